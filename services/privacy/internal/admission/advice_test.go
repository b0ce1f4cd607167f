package admission

import (
	"strings"
	"testing"

	privacyv1 "github.com/dataprism-go/dataprism/gen/dataprism/privacy/v1"
	"github.com/dataprism-go/dataprism/internal/model/catalog"
	"github.com/dataprism-go/dataprism/internal/protect/pseudonym"
)

// refusalText returns what the client reads of a call that has to be refused at no cost.
func (w *world) refusalText(req *privacyv1.AdmitRequest) string {
	w.t.Helper()
	before := w.state.spent()
	_, err := w.gate.Admit(w.t.Context(), req, w.now, func(*Decision) {})
	if err == nil {
		w.t.Fatal("the call was admitted")
	}
	if w.state.spent() != before {
		w.t.Error("the call was charged")
	}
	return err.Error()
}

func TestARefusalNamesTheArgumentAndWhatWouldBeValid(t *testing.T) {
	const canary = "canary"
	w := newWorld(t, "")
	first := w.want(admitted, get("analyst", "1"))
	link := w.link(first, "2")
	ofType := func(entityType string, req *privacyv1.AdmitRequest) *privacyv1.AdmitRequest {
		req.Arguments.EntityType = entityType
		req.Caller.Purpose = "fraud"
		return req
	}
	apart := search("analyst", "crm_only", "eq", canary)
	apart.Arguments.Filters = append(apart.Arguments.Filters, &privacyv1.Filter{Field: "vault_only", Op: "eq", Values: []string{canary}})
	badCursor := get("analyst", "1")
	badCursor.Arguments.Cursor = canary
	aliases := distinct([]string{first.Call.Scope.Alias("crm"), first.Call.Scope.Alias("vault")})
	const usableFilters = "Valid: crm_only, email, manager, name, pay, plan, vault_only."

	cases := []struct {
		req          *privacyv1.AdmitRequest
		starts, ends string
	}{
		{search("reader", "plan", "eq", canary), "TOOL_NOT_PERMITTED: ", "Valid: get_entity_context."},
		{ofType(canary, get("analyst", "1")), "UNKNOWN_ENTITY_TYPE: entityType: ", "Valid: ORDER, PERSON, SAFE."},
		{ofType("SAFE", get("reader", "1")), "UNKNOWN_ENTITY_TYPE: entityType: ", "Valid: ORDER, PERSON."},
		{get("analyst", "1", canary), "INVALID_ARGUMENT: sources: ", "Valid: crm, vault."},
		{get("guesser", "1", canary), "INVALID_ARGUMENT: sources: ", "Valid: " + strings.Join(aliases, ", ") + "."},
		{get("analyst", strings.Repeat(canary, 100)), "INVALID_ARGUMENT: subjectId: ", "512 bytes."},
		{get("analyst", "ref_"+canary), "INVALID_LINK: subjectId: ", ""},
		{ofType("ORDER", get("analyst", link)), "INVALID_LINK: entityType: ", "Valid: PERSON."},
		{get("follower", canary), "SCOPE_READ_BUDGET: Your role may type no real id", ""},
		{badCursor, "INVALID_ARGUMENT: cursor: ", ""},
		{ofType("ORDER", search("analyst", "plan", "eq", canary)), "INVALID_ARGUMENT: entityType: ", ""},
		{search("analyst", canary, "eq", canary), "INVALID_ARGUMENT: filters[0].field: ", usableFilters},
		{search("analyst", "secret", "eq", canary), "INVALID_ARGUMENT: filters[0].field: ", usableFilters},
		{apart, "INVALID_ARGUMENT: filters[1].field: No one source", ""},
		{search("analyst", "plan", canary, canary), "INVALID_ARGUMENT: filters[0].op: ", "Valid: eq, in."},
		{search("analyst", "pay", "gte", "150"), "INVALID_ARGUMENT: filters[0].value: This field is shown as a range", "000."},
		{search("analyst", "email", "eq", canary+"*"), "INVALID_ARGUMENT: filters[0].value: This field takes one whole", ""},
		{search("analyst", "plan", "eq", canary+"';"), "INVALID_ARGUMENT: filters[0].value: The source could read", ""},
		{search("analyst", "manager", "eq", canary), "INVALID_ARGUMENT: filters[0].value: This filter takes a link", "Valid: PERSON."},
		{search("analyst", "manager", "eq", "ref_"+canary), "INVALID_LINK: filters[0].value: ", "Valid: PERSON."},
		{search("analyst", "email", "eq", link), "INVALID_ARGUMENT: filters[0].value: This filter takes a value", ""},
	}
	for _, c := range cases {
		got := w.refusalText(c.req)
		if !strings.HasPrefix(got, c.starts) || !strings.HasSuffix(got, c.ends) || strings.Contains(got, canary) {
			t.Errorf("got %q, want %q ... %q", got, c.starts, c.ends)
		}
	}
}

func TestAStandInIsRefusedWhereAnIDOrAValueIsExpected(t *testing.T) {
	w := newWorld(t, "")
	in := w.want(admitted, get("analyst", "1")).Call.Scope
	persona := in.Persona(pseudonym.Subject{Type: "PERSON", ID: "1"})
	standIns := map[string]string{
		persona.Tag.Subject():                       "This is a pseudonym",
		" " + persona.Tag.Subject() + " ":           "This is a pseudonym",
		persona.StandIn(catalog.PersonName):         "This is a pseudonym",
		persona.StandIn(catalog.PersonName) + " #2": "This is a pseudonym",
		persona.StandIn(catalog.Email):              "This is a pseudonym",
		in.Token(catalog.Email, "a@example.com"):    "This is a token",
		in.Hash("a"):                                "This is a token",
		"[REDACTED]":                                "withheld",
	}
	for standIn, want := range standIns {
		for _, req := range []*privacyv1.AdmitRequest{
			get("analyst", standIn),
			search("analyst", "email", "eq", standIn),
			search("analyst", "name", "eq", standIn),
			search("analyst", "manager", "eq", standIn),
		} {
			if got := w.refusalText(req); !strings.HasPrefix(got, "INVALID_ARGUMENT: ") || !strings.Contains(got, want) {
				t.Errorf("%s: got %q", standIn, got)
			}
		}
	}
	w.refusalText(search("analyst", "plan", "in", "gold", persona.Tag.Subject()))
}

func TestARealValueThatResemblesAStandInIsAdmitted(t *testing.T) {
	w := newWorld(t, "")
	// The catalogue has no namespace ORDER, and names are not shown as tokens.
	for _, id := range []string{"ORDER-7QF2K9XA3M", "PERSON_NAME-7QF2K9XA3M", "SUBJ-001", "SUBJ-7QF2K9XA3MM", "EMAIL-12345", "HASH-12", "7QF2K9XA3M"} {
		w.want(admitted, get("analyst", id))
	}
	w.want(admitted, search("analyst", "plan", "eq", "ref_2024"))
}
