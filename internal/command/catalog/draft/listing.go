package draft

import (
	"errors"
	"fmt"
	"net/url"
	"path"
	"slices"
	"strings"

	"github.com/dataprism-go/dataprism/internal/command/catalog/draft/openapi"
	"github.com/dataprism-go/dataprism/internal/command/catalog/draft/propose"
	"github.com/dataprism-go/dataprism/internal/command/catalog/draft/ruletext"
	"github.com/dataprism-go/dataprism/internal/command/catalog/draft/shape"
	"github.com/dataprism-go/dataprism/internal/command/catalog/draft/words"
	"github.com/dataprism-go/dataprism/internal/platform/cli"
)

// listPath returns where APIs usually list the records that a path gives for one subject:
// /orders, for /orders/{id} and for /users/{id}/orders. It is "" if there is no such place.
func listPath(get string) string {
	before, after, hasID := strings.Cut(get, "/"+idHole)
	switch {
	case !hasID:
		return get
	case before == "":
		return ""
	case strings.Trim(after, "/") == "", strings.HasPrefix(after, "."):
		return before + after
	case strings.HasPrefix(after, "/"):
		return strings.TrimSuffix(path.Dir(before), "/") + after
	}
	return ""
}

// listSample guesses at the listing of a source of which only a reply is known.
func (d *drafter) listSample(o *origin) {
	getPath, getQuery, _ := strings.Cut(d.get, "?")
	var fixed []string
	var parameters []propose.Parameter
	for pair := range strings.FieldsFuncSeq(getQuery, func(r rune) bool { return r == '&' }) {
		if name, isID := strings.CutSuffix(pair, "="+idHole); isID {
			parameters = append(parameters, propose.Parameter{Name: name})
		} else if !strings.Contains(pair, idHole) {
			fixed = append(fixed, pair)
		}
	}

	isFHIR := o.records.ResourceType != ""
	request := d.search
	why := "--search names the path; check that records and paging fit its reply"
	if request == "" {
		request = listPath(getPath)
		isGuessable := request != "" && !strings.Contains(request, idHole) && (o.records.Paging.IsList || isFHIR)
		if !isGuessable {
			o.whyNoListing = "For a search to be proposed, draft from a reply that lists records, and pass its path in --search."
			return
		}
		request = withQuery(request, fixed)
		why = "the path is a guess from get; check that it lists the records, and that records and paging fit its reply"
	}

	records := o.records
	if isFHIR { // a FHIR search answers with a Bundle, whatever the sample was
		records = &shape.Records{Path: []string{"entry", "resource"}, Bundle: true}
	}
	o.listing = &propose.Listing{Kind: propose.Guessed, Why: why, Keys: searchKeys(request, records, &openapi.Operation{}), Optional: isFHIR}
	if requestPath, _, _ := strings.Cut(request, "?"); requestPath == getPath {
		o.listing.Parameters = parameters
	}
}

// listDescribed finds the operation that lists the records of op. Only one that --search names has to exist.
func (d *drafter) listDescribed(o *origin, description *openapi.Description, op *openapi.Operation) error {
	request := d.search
	if request == "" {
		request = listPath(strings.Replace(op.Path, "{"+d.keyOf(op)+"}", idHole, 1))
		request = strings.ReplaceAll(request, " ", "%20")
		for name, value := range d.params {
			request = strings.ReplaceAll(request, "{"+name+"}", url.PathEscape(value))
		}
	}
	listing, err := d.describedListing(o.records, description, op, request)
	switch {
	case err == nil:
		o.listing = listing
	case d.search != "":
		return cli.Usage("--search: %v", err)
	case errors.Is(err, errNoList):
		o.whyNoListing = "For a search to be proposed, pass the path that lists these records in --search."
	default:
		o.whyNoListing = fmt.Sprintf("No search is proposed from %s, because %v.", request, err)
	}
	return nil
}

var errNoList = errors.New("the description has no such path whose GET gives a list of records; --list prints the paths")

func (d *drafter) describedListing(drafted *shape.Records, description *openapi.Description, get *openapi.Operation, request string) (*propose.Listing, error) {
	requestPath, query, _ := strings.Cut(request, "?")
	op, err := description.Serving(requestPath)
	if err != nil || requestPath == "" || len(holes(requestPath)) > 0 {
		return nil, errNoList
	}
	records := drafted
	if op.Path != get.Path {
		records, err = op.Records(d.entity, nil)
	}
	if err != nil || !records.Paging.IsList {
		return nil, errNoList
	}
	if !covers(drafted.Root, records.Root) {
		return nil, errors.New("its records have fields that those of --path lack; draft from it with --path, and give --get")
	}

	fixed, parameters := d.listParameters(op, query)
	return &propose.Listing{
		Kind:       propose.Described,
		Why:        "the description has this list of the same records",
		Keys:       searchKeys(withQuery(requestPath, fixed), records, op),
		Parameters: parameters,
	}, nil
}

// listParameters sorts a list's query parameters into those with a fixed value, as NAME=VALUE,
// and those that could carry a filter. The query is the one that --search gave.
func (d *drafter) listParameters(op *openapi.Operation, query string) (fixed []string, free []propose.Parameter) {
	given, _ := url.ParseQuery(query) // checkSettings has had the catalogue judge it
	if query != "" {
		fixed = append(fixed, query)
	}
	for _, p := range op.Parameters {
		name := words.Read(p.Name)
		value := d.params[p.Name]
		if value == "" && p.Required && !name.Has(words.Credential) { // a default may be a working key
			value = p.Fixed
		}
		switch {
		case p.In != "query", given.Has(p.Name):
		case value != "":
			fixed = append(fixed, url.QueryEscape(p.Name)+"="+url.QueryEscape(value))
		case !isPagingParameter(p):
			isOfReply := name.Only(words.Meta) && !name.Ends(words.Closed) // as limit and sort are, and status is not
			free = append(free, propose.Parameter{Name: p.Name, Required: p.Required, TakesList: p.TakesList, HasDefault: p.Fixed != "" && !isOfReply})
		}
	}
	return fixed, free
}

// covers reports whether every member of an object is a member of the drafted one too, at any depth.
func covers(drafted, listed *shape.Field) bool {
	return !slices.ContainsFunc(listed.Fields, func(member *shape.Field) bool {
		known := drafted.Field(member.Name)
		return known == nil || (known.Nested() && !covers(known, member))
	})
}

func withQuery(path string, pairs []string) string {
	if len(pairs) == 0 {
		return path
	}
	return path + "?" + strings.Join(pairs, "&")
}

// searchKeys returns the keys of a REST search. Paging that is not known gets a todo with no
// suggestion, since a scan that took the first page for all would give wrong totals.
func searchKeys(request string, records *shape.Records, op *openapi.Operation) []string {
	keys := []string{"path: " + ruletext.Quote(request)}
	if len(records.Path) > 0 {
		keys = append(keys, "records: "+ruletext.List(records.Path))
	}
	list := &origin{records: records, get: request}
	list.paging(op)
	switch {
	case list.pagingRule != "":
		keys = append(keys, "paging: "+list.pagingRule)
	case list.pagingTodo != "":
		const hint = "the list has pages, and the draft cannot tell how to ask for the next. Give a rule such as {by: page, param: page, first: 1}"
		keys = append(keys, "paging: {todo: "+ruletext.Quote(hint)+"}")
	}
	return keys
}
