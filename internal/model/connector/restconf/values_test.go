package restconf

import (
	"slices"
	"testing"

	"github.com/dataprism-go/dataprism/internal/base/yamlconf"
	"github.com/dataprism-go/dataprism/internal/model/connector"
)

var (
	ordinaryIDs = []string{"7", "007", "0b7f1c1e-3a51-4c55-9d3e-5d1f0e1c2a77", "cus_123", "C-17", "a.b", "ada+shop@example.com", "Zoë", "_a1", "GE100"}
	// breakOut ends a value in some language, in quotes or not.
	breakOut = []string{
		"x OR diagnosis:hiv", "x\tOR\ty", "x\u3000y", "x'", `x"`, `x\`, "x)", "x*", "x?", "x~2", "x^2", "[1 TO 9]", "{a}", ">5", "!x", "x|y",
		"x&&y", "x,y", "x;y", "x=y", "1..9", "/hiv/", "$ne", "x%", "x#",
	}
	// unquotedSyntax is an operator only outside quotes.
	unquotedSyntax = []string{"x/hiv/", "x/.+/y", "1--", "null", "NULL"}
	// termSyntax is an operator only where a term of a search can start.
	termSyntax = []string{"-x", "+x", "-7", "diagnosis:hiv", "_exists_:diagnosis", "@diagnosis", "NOT", "or"}
)

func expectIDs(t *testing.T, e connector.EntityKeys, want bool, ids ...[]string) {
	t.Helper()
	for _, id := range slices.Concat(ids...) {
		if CanSendID(&e, id) != want {
			t.Errorf("%s %s: sending %q is not %t", e.Get, e.Body, id, want)
		}
	}
}

func TestAnIDBesideOtherTextIsInAnExpression(t *testing.T) {
	for _, e := range []connector.EntityKeys{
		{Get: "/search?q=customer:{id}"},
		{Get: "/search?q=customer%3A{id}"},
		{Get: "/search?q={id}+AND+kind%3Dopen"},
		{Get: "/search?q={id}*"},
		{Get: "/search?q=_id:{id}%20-deleted:true%20%2Bkind:a"},
		{Get: "/search?q=kind:%22a%22%20{id}"},
		{Get: "/search?q=kind:a%20to%20{id}"},
		{Get: "/search?{id}"},
		{Get: "/search/customer:{id}"},
		{Get: "/things/tenant-{id}"},
		{Get: "/things?id=eq.{id}"},
		{Get: "/Observation?subject=Patient/{id}"},
		{Get: "/Patient?identifier=http://a.example/mrn|{id}"},
		{Body: `{"query": {"query_string": {"query": "customer:{id}"}}}`},
		{Body: `{"any": ["a", "customer:{id}"]}`},
		{Body: `{"filter": {"{id}": true}}`},
		{Body: `{"query": "{people(query: \"email:{id}\") {name}}"}`},
	} {
		expectIDs(t, e, true, ordinaryIDs)
		expectIDs(t, e, false, breakOut, unquotedSyntax, termSyntax)
	}
}

func TestAnIDThatIsCompared(t *testing.T) {
	for _, get := range []string{"/a?filter=who=={id}", "/a?$filter=_who%20eq%20{id}", "/a?filter=who=in=({id})"} {
		e := connector.EntityKeys{Get: get}
		expectIDs(t, e, true, ordinaryIDs, []string{"-7", "OR", "Person/7"})
		expectIDs(t, e, false, breakOut, unquotedSyntax)
	}
}

func TestAnIDInQuotes(t *testing.T) {
	for _, get := range []string{"/Customers('{id}')", "/Customers(%27{id}%27)/Orders", "/a?$filter=Who%20eq%20'{id}'"} {
		e := connector.EntityKeys{Get: get}
		expectIDs(t, e, true, ordinaryIDs, unquotedSyntax, termSyntax)
		expectIDs(t, e, false, breakOut)
	}
}

func TestAnIDOnItsOwnIsOnlyEscaped(t *testing.T) {
	for _, e := range []connector.EntityKeys{{Get: "/a/{id}"}, {Get: "/a/{id}.json"}, {Get: "/a?who={id}"}, {Body: `{"who": "{id}"}`}} {
		expectIDs(t, e, true, ordinaryIDs, termSyntax, []string{"INV/2026#7 b", "O'Brien"})
	}
}

func filterWith(op connector.Op, template, separator, join string) *connector.FilterKeys {
	f := &connector.FilterKeys{Separator: separator, Join: join}
	f.Declared.Mapping = &yamlconf.Map[string]{{Key: string(op), Value: template}}
	return f
}

func TestAValueWhereATermCanStart(t *testing.T) {
	for _, c := range []struct {
		op                        connector.Op
		template, separator, join string
	}{
		{connector.Eq, "kind:{value}", ",", ""},
		{connector.Eq, "{value} AND open", ",", ""},
		{connector.Eq, "{value}", ",", " AND "},
		{connector.In, "({value})", " OR ", ""},
		{connector.In, "{value}", " OR ", ""},
		{connector.In, "kind={value}", " OR ", ""},
	} {
		f := filterWith(c.op, c.template, c.separator, c.join)
		for want, values := range map[bool][]string{true: ordinaryIDs, false: slices.Concat(breakOut, unquotedSyntax, termSyntax)} {
			for _, value := range values {
				if new(Settings).CanSend(f, c.op, value) != want {
					t.Errorf("%+v: sending %q is not %t", c, value, want)
				}
			}
		}
	}
}

func TestValuesInRanges(t *testing.T) {
	for _, c := range []struct {
		template, value string
		want            bool
	}{
		{"size:>={value}", "-5", true},
		{"size:[{value} TO *]", "-5", true},
		{"size:[* TO {value}]", "-5", true},
		{"size gt {value}", "-5", true},
		{"gte.{value}", "-5", true},
		{"since {value}", "2024-02-29T10:00:00+01:00", true},
		{"{value}-", "5", true},
		{"{value}-", "5-9", false},
	} {
		if new(Settings).CanSend(filterWith(connector.Gte, c.template, ",", ""), connector.Gte, c.value) != c.want {
			t.Errorf("%s: sending %q is not %t", c.template, c.value, c.want)
		}
	}
}
