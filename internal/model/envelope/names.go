package envelope

import (
	"maps"
	"regexp"
	"strings"
	"unicode"

	"github.com/dataprism-go/dataprism/internal/base/jsontree"
)

// Role is what a member says about its reply.
type Role uint8

// The roles.
const (
	noRole Role = iota
	// HasMore is true, and IsLast false, if there is another page.
	HasMore
	IsLast
	// IsPartial is true if the source left something out.
	IsPartial
	// Next is the next page's URL, cursor or number.
	Next
	// Cursor is a position. Some sources give one on the last page too.
	Cursor
	// Total counts the records of all pages, and PageCount the pages.
	Total
	PageCount
	// Error is set, and Success false, if the request failed.
	Error
	Success
	// Status is a word or an HTTP status code.
	Status
)

func (r Role) needsList() bool { return r == Next || r == Cursor || r == Total || r == PageCount }

// Names are written as nameOf gives them. A name is one word from each list of its
// line, where "-" stands for no word.
var (
	roles = rolesOf(map[Role][]names{
		HasMore: {
			spell("- has is", "more next", "- page pages data items records results rows entries", "- available exists incollection"),
		},
		IsLast: {
			spell("- is", "last lastpage done endofstream endoflist"),
		},
		IsPartial: {
			spell("- is", "truncated partial incomplete", "- result results search data"),
			spell("timedout exceededtransferlimit"),
		},
		Next: {
			spell("next", "- page record records results query continuation start", "- url uri link href path cursor token offset marker key id number index after position"),
			spell("continuation skip", "token"),
			spell("after", "cursor url"),
			spell("continuation continue lastevaluatedkey"),
		},
		Cursor: {
			spell("cursor endcursor after marker bookmark scrollid pagetoken pagingtoken querylocator"),
		},
		Total: {
			spell("total", "- num numberof", "- item items record records result results row rows entries elements hits matches objects", "- count size"),
			spell("- item items record records result results row rows", "count total"),
			spell("numfound nbhits numresults"),
		},
		PageCount: {
			spell("- total num nb numberof", "pages"),
			spell("- total", "page pages", "count"),
			spell("totalpage"),
		},
		Error: {
			spell("- has is user validation", "error errors err", "- message messages msg code description detail details list count no"),
			spell("fault faults exception problem failure failures"),
		},
		Success: {
			spell("- is was", "ok success successful succeeded"),
		},
		Status: {
			spell("- http response result", "status code statuscode"),
			spell("result outcome stat ack"),
		},
	})

	// groups are the objects that gather such members.
	groups = union(
		spell("- response result search", "meta metadata header info status"),
		spell("page pages paging pagination pager", "- info meta metadata data context details"),
		spell("link links cursor navigation summary additionaldata"),
	)

	// wrappers are keys under which only an envelope holds its records.
	wrappers = spell("data result results records value response hits entry")
	// idKey matches the name of an id. Those in requestIDs name the request, and not a subject.
	idKey      = regexp.MustCompile(`(_id|_ID|[a-z]Id|[a-z]ID)$`)
	requestIDs = spell("request req trace correlation query", "id")
	// recordFields show that an object on the way to the records is itself a record.
	recordFields = spell("id uuid currency subtotal tax")
	// alsoFields are the names that such a record may use for something of its own.
	alsoFields = spell("total count itemcount totalitems pages pagecount next last done after marker status code result outcome partial problem")
)

// IsPagingName reports whether a member of this name says whether a list goes on.
func IsPagingName(key string) bool {
	role := roles[nameOf(key)]
	return role == HasMore || role == IsLast || role == IsPartial || role.needsList()
}

// names is a set of members' names.
type names map[string]bool

func spell(lists ...string) names {
	all := names{"": true}
	for _, list := range lists {
		longer := names{}
		for start := range all {
			for word := range strings.FieldsSeq(list) {
				longer[start+strings.TrimPrefix(word, "-")] = true
			}
		}
		all = longer
	}
	return all
}

func union(sets ...names) names {
	all := names{}
	for _, set := range sets {
		maps.Copy(all, set)
	}
	return all
}

func rolesOf(byRole map[Role][]names) map[string]Role {
	byName := map[string]Role{}
	for role := HasMore; role <= Status; role++ { // of two roles, the later wins
		for name := range union(byRole[role]...) {
			byName[name] = role
		}
	}
	return byName
}

// nameOf makes has_more, hasMore and HAS-MORE the same, and @odata.nextLink the same as nextLink.
func nameOf(key string) string {
	letters := strings.Map(func(r rune) rune {
		if !unicode.IsLetter(r) && !unicode.IsDigit(r) {
			return -1
		}
		return unicode.ToLower(r)
	}, key)
	return strings.TrimPrefix(letters, "odata")
}

// roleOf lets the value's type decide where a name has two meanings.
func roleOf(name string, value *jsontree.Node) Role {
	role := roles[name]
	_, isCount := countOf(value)
	switch {
	case value.Kind == jsontree.Object && groups[name]:
		return noRole
	case role == Next && value.Kind == jsontree.Bool && value.Text == "true":
		return HasMore
	case name == "lastpage" && isCount:
		return PageCount
	case name == "offset" && value.Kind == jsontree.String && !isCount:
		return Cursor
	}
	return role
}
