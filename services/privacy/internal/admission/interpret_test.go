package admission

import (
	"slices"
	"strings"
	"testing"

	privacyv1 "github.com/dataprism-go/dataprism/gen/dataprism/privacy/v1"
	"github.com/dataprism-go/dataprism/internal/model/catalog"
	"github.com/dataprism-go/dataprism/internal/model/refusal"
	"github.com/dataprism-go/dataprism/internal/protect/pseudonym"
)

func TestARoleReadsOnlyItsOwnSources(t *testing.T) {
	w := newWorld(t, "")
	req := get("reader", " 1 ")
	req.Caller.Purpose = "fraud"
	plan := w.want(admitted, req).Plan(w.now)
	if plan.GetSubjectId() != "1" || !slices.Equal(plan.GetSources(), []string{"crm"}) {
		t.Errorf("got the plan %v", plan)
	}
}

func TestARoleThatSeesAliasesCannotNameASource(t *testing.T) {
	w := newWorld(t, "")
	d := w.want(refusal.InvalidArgument, get("guesser", "1", "crm"))
	d = w.want(admitted, get("guesser", "1", d.Call.Scope.Alias("crm")))
	if !slices.Equal(d.Call.Sources, []string{"crm"}) {
		t.Errorf("got the sources %v", d.Call.Sources)
	}
}

func TestALinkOpensOnlyInItsOwnScope(t *testing.T) {
	w := newWorld(t, "")
	link := w.link(w.want(admitted, get("analyst", "1")), "2")
	if d := w.want(admitted, get("follower", link)); d.Call.Requested.ID != "2" {
		t.Error("the link opened to another subject")
	}
	elsewhere := get("follower", link)
	elsewhere.Caller.CaseId = "C-2"
	w.want(refusal.InvalidLink, elsewhere)
}

func TestASearchSendsTheIDThatALinkHolds(t *testing.T) {
	w := newWorld(t, "")
	link := w.link(w.want(admitted, get("analyst", "1")), "2")
	d := w.want(admitted, search("follower", "manager", "eq", link))
	if got := d.Call.Queries[0].GetConditions()[0].GetValues(); !slices.Equal(got, []string{"2"}) {
		t.Errorf("got the values %q", got)
	}
}

func TestBadArgumentsAreRefusedAtNoCost(t *testing.T) {
	unknownType := get("analyst", "1")
	unknownType.Arguments.EntityType = "SHIP"
	badCursor := get("analyst", "1")
	badCursor.Arguments.Cursor = "next"

	cases := map[string]struct {
		req  *privacyv1.AdmitRequest
		want refusal.Code
	}{
		"unknown type":       {unknownType, refusal.UnknownEntityType},
		"blank id":           {get("analyst", " "), refusal.InvalidArgument},
		"long id":            {get("analyst", strings.Repeat("7", catalog.MaxID+1)), refusal.InvalidArgument},
		"made-up link":       {get("analyst", "ref_AAAA"), refusal.InvalidLink},
		"unknown source":     {get("analyst", "1", "erp"), refusal.InvalidArgument},
		"made-up cursor":     {badCursor, refusal.InvalidArgument},
		"unknown filter":     {search("analyst", "age", "eq", "1"), refusal.InvalidArgument},
		"unlisted operator":  {search("analyst", "plan", "gt", "a"), refusal.InvalidArgument},
		"two values for eq":  {search("analyst", "plan", "eq", "a", "b"), refusal.InvalidArgument},
		"wildcard":           {search("analyst", "email", "eq", "a*@example.com"), refusal.InvalidArgument},
		"real id for a link": {search("analyst", "manager", "eq", "2"), refusal.InvalidArgument},
	}
	for name, c := range cases {
		t.Run(name, func(t *testing.T) {
			w := newWorld(t, "")
			w.want(c.want, c.req)
			if spent := w.state.spent(); spent > 0 {
				t.Errorf("the call cost %d", spent)
			}
		})
	}
}

func TestACursorOpensOnlyForItsOwnQuestion(t *testing.T) {
	w := newWorld(t, "")
	first := w.want(admitted, search("analyst", "plan", "eq", "gold"))
	handles, err := first.Call.Scope.Handles()
	if err != nil {
		t.Fatal(err)
	}
	cursor, err := handles.SealCursor(first.Call.Question, pseudonym.Cursor{Source: "vault", Offset: 25})
	if err != nil {
		t.Fatal(err)
	}

	next := search("analyst", "plan", "eq", "gold")
	next.Arguments.Cursor = cursor
	d := w.want(admitted, next)
	if d.Call.Cursor.Offset != 25 || !slices.Equal(d.Call.Sources, []string{"vault"}) {
		t.Errorf("got %+v of %v", d.Call.Cursor, d.Call.Sources)
	}

	other := search("analyst", "plan", "eq", "silver")
	other.Arguments.Cursor = cursor
	w.want(refusal.InvalidArgument, other)
}
