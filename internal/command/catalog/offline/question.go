package offline

import (
	"encoding/csv"
	"regexp"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	privacyv1 "github.com/dataprism-go/dataprism/gen/dataprism/privacy/v1"
	"github.com/dataprism-go/dataprism/internal/model/catalog"
	"github.com/dataprism-go/dataprism/internal/model/tool"
	"github.com/dataprism-go/dataprism/internal/platform/cli"
	"github.com/dataprism-go/dataprism/internal/protect/engine"
	"github.com/dataprism-go/dataprism/internal/protect/pseudonym"
	"github.com/dataprism-go/dataprism/internal/protect/query"
)

// question is the flags of a preview that stand for a tool's arguments.
type question struct {
	filters, fields, orderBy  []string
	measures, groupBy, having []string
	search                    bool
	limit                     uint16
}

func (q *question) addFlags(cmd *cobra.Command) {
	flags := cmd.Flags()
	flags.StringArrayVar(&q.filters, "filter", nil, "a filter, such as 'amount gte 100' or 'status in held,settled'")
	flags.StringSliceVar(&q.fields, "fields", nil, "the only fields to show")
	flags.BoolVar(&q.search, "search", false, "preview a search, of which FILE is the reply")
	flags.StringArrayVar(&q.orderBy, "order-by", nil, "an order of a search or an aggregate, such as 'amount desc'")
	flags.StringSliceVar(&q.measures, "measure", nil, "a measure of an aggregate, such as count or 'sum(amount)'")
	flags.StringSliceVar(&q.groupBy, "group-by", nil, "a key of an aggregate's groups, such as status or 'month(made)'")
	flags.StringArrayVar(&q.having, "having", nil, "a condition on an aggregate's groups, such as 'count gte 3'")
	flags.Uint16Var(&q.limit, "limit", 0, "the most hits or groups to show (default: all)")
}

// tool returns the tool that takes the arguments.
func (q *question) tool() tool.Name {
	switch {
	case len(q.measures) > 0 || len(q.groupBy) > 0 || len(q.having) > 0:
		return tool.AggregateEntityData
	case q.search || len(q.orderBy) > 0 || q.limit > 0:
		return tool.SearchEntityData
	default:
		return tool.GetEntityContext
	}
}

func (q *question) arguments() (*privacyv1.Arguments, error) {
	isAggregate := q.tool() == tool.AggregateEntityData
	if isAggregate && (len(q.measures) == 0 || len(q.fields) > 0) {
		return nil, cli.Usage("an aggregate needs a --measure, such as count, and takes no --fields")
	}
	filters, err := parseFilters("--filter", q.filters)
	if err != nil {
		return nil, err
	}
	having, err := parseFilters("--having", q.having)
	if err != nil {
		return nil, err
	}
	args := &privacyv1.Arguments{Filters: filters, Fields: q.fields, Measures: q.measures, GroupBy: q.groupBy, Having: having}
	for _, written := range q.orderBy {
		field, isDescending := strings.CutSuffix(strings.TrimSpace(written), " desc")
		if !isDescending {
			field = strings.TrimSuffix(field, " asc")
		}
		args.OrderBy = append(args.OrderBy, &privacyv1.Order{Field: strings.TrimSpace(field), Descending: isDescending})
	}
	return args, nil
}

// filterForm is a field, whose name may have spaces, an operator and a value.
var filterForm = regexp.MustCompile(`^\s*(\S.*?)\s+(eq|in|not_in|lte?|gte?|exists|contains|same_as)\s+(\S.*?)\s*$`)

func parseFilters(flag string, written []string) ([]*privacyv1.Filter, error) {
	var filters []*privacyv1.Filter
	for _, text := range written {
		match := filterForm.FindStringSubmatch(text)
		if match == nil {
			return nil, cli.Usage("%s is a field, an operator and a value; the operators are eq, in, not_in, lt, lte, gt, gte, exists and contains", flag)
		}
		filter := &privacyv1.Filter{Field: match[1], Op: match[2], Values: []string{match[3]}}
		if op := catalog.Op(filter.Op); op == catalog.In || op == catalog.NotIn {
			list := csv.NewReader(strings.NewReader(match[3]))
			list.TrimLeadingSpace = true
			values, err := list.Read()
			if err != nil {
				return nil, cli.Usage("%s takes a list as a,b,c, with double quotes around a value that holds a comma", flag)
			}
			filter.Values = values
		}
		filters = append(filters, filter)
	}
	return filters, nil
}

// ask compiles the arguments as admission would, and adds them to a call about one entity.
func (q *question) ask(call *engine.Call, cat *catalog.Catalog, entity *catalog.Entity) error {
	args, err := q.arguments()
	if err != nil {
		return err
	}
	handles, err := call.Scope.Handles()
	if err != nil {
		return err
	}
	asker := query.Asker{Catalog: cat, Role: call.Role, Scope: call.Scope, Handles: handles, Now: call.Now}

	// A stand-in from anywhere else would match no record, which would look like an answer.
	isOfOtherScope := func(value string) bool { return query.IsLink(value) || asker.StandInKind(value) != pseudonym.NoStandIn }
	for _, filter := range args.GetFilters() {
		if catalog.Op(filter.GetOp()) == catalog.SameAs || slices.ContainsFunc(filter.GetValues(), isOfOtherScope) {
			return cli.Usage("each preview has a key of its own, so --filter takes no link, tag or token, and no same_as; group by the field instead")
		}
	}

	spec := call.Tool.Spec()
	call.Asked, err = asker.Plan(spec, []*catalog.Entity{entity}, args)
	if err != nil {
		return err
	}
	if spec.Plan == tool.PlanSearch {
		call.Queries = append(call.Queries, call.Asked[0].ForOrchestrator())
	}
	return nil
}
