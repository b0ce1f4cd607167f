package engine_test

import (
	"maps"
	"reflect"
	"slices"
	"strings"
	"testing"

	"pgregory.net/rapid"

	"github.com/dataprism-go/dataprism/internal/model/tool"
)

// Links and cursors are sealed deterministically, so they have to be the same bytes too.
func TestDatabasesWithTheSameProtectedViewGiveTheSameAnswers(t *testing.T) {
	const callsInSequence = 14
	t.Parallel()
	callers := newCallers()
	seen := census{}
	rapid.Check(t, func(t *rapid.T) {
		view := drawView(t)
		random := drawRandom(t)
		c := pick(random, callers...)
		db := view.realise(random)
		twin := view.realise(random)
		agent := newAgent(c, random, db, twin)
		seen.noteDifferences(db, twin)

		askBoth := func(req request) {
			got := c.ask(db, req, random)
			gotOfTwin := c.ask(twin, req, random)
			if !reflect.DeepEqual(got, gotOfTwin) {
				t.Fatalf("as %s, %s tells the twins apart:\n%+v\n%+v", c.Role.Name, req, got, gotOfTwin)
			}
			if strings.HasPrefix(got.refusal, "INTERNAL") {
				t.Fatalf("%s is refused as %s", req, got.refusal)
			}
			parsed := got.parsed()
			agent.learn(req, parsed)
			seen.noteCall(req, parsed)
		}
		for _, req := range firstLook() {
			askBoth(req)
		}
		for range callsInSequence {
			askBoth(agent.next())
		}
	})
	seen.check(t)
}

// census counts what the generators produced. Twins that were equal, or calls that were
// all refused or empty, would pass the test and show nothing.
type census map[string]int

func (c census) noteIf(happened bool, what string) {
	if happened {
		c[what]++
	}
}

func (c census) noteDifferences(db, twin database) {
	c.noteIf(db.payments[0]["id"] != twin.payments[0]["id"], "twins differ in order")
	twinRows := byID(slices.Concat(twin.customers, twin.payments))
	for i, row := range byID(slices.Concat(db.customers, db.payments)) {
		for key := range row {
			c.noteIf(row.text(key) != twinRows[i].text(key), "twins differ in "+key)
		}
	}
}

func (c census) noteCall(req request, got answer) {
	mostShown := 0
	for _, entry := range got.Sources {
		mostShown = max(mostShown, len(entry.Records), len(entry.Groups))
	}
	c["calls"]++
	c[string(req.tool)]++
	c.noteIf(got.Sources == nil, "refused")
	c.noteIf(mostShown > 1, string(req.tool)+" shows several")
	if mostShown == 0 {
		return
	}
	c["hits"]++
	for _, filter := range req.args.GetFilters() {
		c["hits by "+filter.GetOp()]++
	}
	c.noteIf(len(req.args.GetOrderBy()) > 0, "hits in order")
	c.noteIf(len(req.args.GetHaving()) > 0, "hits by having")
	c.noteIf(req.args.GetCursor() != "", "hits on a later page")
	c.noteIf(slices.Contains(req.args.GetFields(), "memo"), "hits with text")
	c.noteIf(len(got.Sources["archive"].Records) > 0, "hits without a scan")
}

func (c census) check(t *testing.T) {
	t.Helper()
	for _, what := range slices.Sorted(maps.Keys(c)) {
		t.Log(c[what], what)
	}
	if 5*c["hits"] < 3*c["calls"] {
		t.Errorf("only %d of %d calls had hits", c["hits"], c["calls"])
	}
	for _, name := range []tool.Name{tool.SearchEntityData, tool.AggregateEntityData, tool.GetEntityContext} {
		if several := c[string(name)+" shows several"]; 5*several < c[string(name)] {
			t.Errorf("only %d of %d calls of %s showed several records or groups", several, c[string(name)], name)
		}
	}

	wanted := []string{"refused", "hits in order", "hits by having", "hits on a later page", "hits with text", "hits without a scan"}
	for _, op := range allOps {
		wanted = append(wanted, "hits by "+string(op))
	}
	for hidden := range strings.FieldsSeq("order name previous_name email born password holder iban amount at route memo risk pin internal") {
		wanted = append(wanted, "twins differ in "+hidden)
	}
	for _, what := range wanted {
		if c[what] == 0 {
			t.Errorf("it never happened that: %s", what)
		}
	}
}
