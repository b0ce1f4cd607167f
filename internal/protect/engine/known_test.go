package engine

import (
	"context"
	"encoding/json"
	"fmt"
	"strings"
	"testing"

	"github.com/dataprism-go/dataprism/internal/model/catalog"
	"github.com/dataprism-go/dataprism/internal/model/source"
	"github.com/dataprism-go/dataprism/internal/protect/pseudonym"
)

func TestValuesThatAreLeftOutGoFromText(t *testing.T) {
	const drop = "x: {drop: unused}"
	for title, c := range map[string]struct{ rule, value, profile string }{
		"dropped":                   {rule: drop, value: `"533401827"`},
		"a number":                  {rule: drop, value: `533401827`},
		"in a dropped object":       {rule: drop, value: `{"documents":[{"kind":"desk","no":["533401827"]}]}`},
		"a key of one":              {rule: drop, value: `{"533401827":{"desk":true}}`},
		"dropped by its case":       {rule: "x: {by: id, cases: {2: {safe: set}}, else: {drop: unused}}", value: `"533401827"`},
		"removed":                   {rule: "x: {class: PII, action: remove}", value: `["533401827"]`},
		"a key in a removed object": {rule: "x: {class: PII, action: remove}", value: `{"533401827":true}`},
		"omitted":                   {value: `{"no":"533401827"}`, profile: "unclassified: redact"},
	} {
		t.Run(title, func(t *testing.T) {
			s := one(id+note+c.rule, `{"id":1,"note":"Showed 533401827 at the desk.","x":`+c.value+`}`)
			s.profile = c.profile
			s.run(t).want(t, "a", `{"id":"<id 1>","note":"Showed [REDACTED] at the desk."}`)
		})
	}
}

func TestWhatARefusedSourceLeftOutGoesFromAnothersText(t *testing.T) {
	scenario{sources: []src{
		{fields: id + note, records: `{"id":1,"note":"Showed 533401827 and C01X00T47."}`},
		{fields: id + "x: {drop: unused}", records: `{"id":1,"new":"533401827","x":"C01X00T47"}`},
	}}.run(t).wantAll(t, `{"id":"<id 1>","note":"Showed [REDACTED] and [REDACTED]."}`, "UNCLASSIFIED_FIELD")
}

func TestADroppedCopyOfWhatIsShownIsNeitherRedactedNorRefused(t *testing.T) {
	one(id+safe+note+"x: {drop: unused}", `{"id":1,"s":"ZX-48213","note":["Sent ZX-48213.","Zentrix box"],"x":["ZX-48213","Zentrix box"]}`).
		run(t).want(t, "a", `{"id":"<id 1>","s":"ZX-48213","note":["Sent ZX-48213.","Zentrix box"]}`)
}

// ticketDesk is a catalogue in which a ticket is read by its customer or by its own id.
const (
	ticketFields = "id: {id: TICKET}, customer: {ref: PERSON, owner: true}, agent: {ref: AGENT}, note: {text: true}"
	identityFile = "identity: true, fields: {id: {id: PERSON, owner: true}, manager: {ref: AGENT}}"
	accountsFile = "fields: {id: {id: ACCOUNT}, holder: {ref: PERSON, owner: true}}"
)

// wayIn is one call that returns the ticket.
type wayIn struct {
	requested pseudonym.Subject
	// records holds what each source sends. The identity source is never shown.
	records map[string]string
}

// noteBy returns the note of the first ticket. With no byTicket fields, tickets are read only by their customer.
func noteBy(t *testing.T, byTicket string, way wayIn) string {
	t.Helper()
	file := func(name, entities string) catalog.File {
		return catalog.File{Path: name, Data: fmt.Appendf(nil,
			"version: 1\nsource: %s\nconnector: {rest: {base_url: 'https://x'}}\nentities: {%s}", name, entities)}
	}
	tickets := "PERSON: {get: '/{id}', fields: {" + ticketFields + "}}"
	if byTicket != "" {
		tickets += ", TICKET: {get: '/t/{id}', fields: {" + byTicket + "}}"
	}
	e, call, _ := one(id, "").prepare(t)
	e.Catalog = must(catalog.Parse(file("tickets", tickets),
		file("crm", "PERSON: {get: '/{id}', "+identityFile+"}"), file("accounts", "PERSON: {get: '/{id}', "+accountsFile+"}")))
	call.Requested = way.requested
	call.Sources = nil
	var replies []Reply
	for name, records := range way.records {
		reply := Reply{Source: name, Outcome: source.Outcome{Status: source.Answered}, Records: []byte("[" + records + "]")}
		if name == "crm" {
			reply.Identity = new(person("1"))
		} else {
			call.Sources = append(call.Sources, name)
		}
		replies = append(replies, reply)
	}
	result := e.Protect(context.Background(), call, replies)
	var answer struct {
		Sources map[string]struct{ Records []struct{ Note string } }
	}
	if err := json.Unmarshal(result.Answer, &answer); err != nil || len(answer.Sources["tickets"].Records) == 0 {
		t.Fatalf("%s %s", result.Refusal, result.Answer)
	}
	return answer.Sources["tickets"].Records[0].Note
}

func TestNoTwoReadingsOfATextMapAnIDToItsPseudonym(t *testing.T) {
	const (
		ticketOwnsItself = "id: {id: TICKET, owner: true}, customer: {ref: PERSON}, agent: {ref: AGENT}, note: {text: true}"
		agentIsDropped   = "id: {id: TICKET}, customer: {ref: PERSON, owner: true}, agent: {drop: unused}, note: {text: true}"
	)
	for title, c := range map[string]struct {
		byTicket string
		// The note names an id of this type, which the place holds.
		idType, place string
		// isAlwaysKnown says that both calls can show the pseudonym.
		isAlwaysKnown bool
	}{
		"a ref of the record":                          {ticketFields, "AGENT", "agent", true},
		"a ref of the owner's identity":                {ticketFields, "AGENT", "manager", true},
		"another record, in the only list":             {"", "TICKET", "sibling", true},
		"another record, which one way lacks":          {ticketFields, "TICKET", "sibling", false},
		"a source that one entity type lacks":          {ticketFields, "ACCOUNT", "account", false},
		"a source that the caller can leave out":       {"", "ACCOUNT", "account", false},
		"an identity that one entity type never needs": {ticketOwnsItself, "AGENT", "manager", false},
		"a ref that one entity type drops":             {agentIsDropped, "AGENT", "agent", false},
	} {
		for _, realID := range []string{"42", "4821", "X-4821377"} {
			t.Run(title+"/"+realID, func(t *testing.T) {
				ids := map[string]string{"agent": "5", "manager": "6", "sibling": "8", "account": "9", c.place: realID}
				label := "see " + strings.ToLower(c.idType) + " "
				ticket := fmt.Sprintf(`{"id":7,"customer":1,"agent":%q,"note":%q}`, ids["agent"], label+realID)
				list := fmt.Sprintf(`%s,{"id":%q,"customer":1}`, ticket, ids["sibling"])
				identity := fmt.Sprintf(`{"id":1,"manager":%q}`, ids["manager"])
				accounts := fmt.Sprintf(`{"id":%q,"holder":1}`, ids["account"])

				wide := wayIn{person("1"), map[string]string{"tickets": list, "crm": identity, "accounts": accounts}}
				narrow := wayIn{pseudonym.Subject{Type: "TICKET", ID: "7"}, map[string]string{"tickets": ticket, "crm": identity}}
				switch c.byTicket {
				case "":
					narrow = wayIn{person("1"), map[string]string{"tickets": list, "crm": identity}}
				case ticketOwnsItself:
					delete(narrow.records, "crm")
				}

				want := label + Redacted
				if c.isAlwaysKnown {
					named := pseudonym.Subject{Type: catalog.EntityType(c.idType), ID: realID}
					want = label + testScope.Persona(named).Tag.Subject()
				}
				byWide, byNarrow := noteBy(t, c.byTicket, wide), noteBy(t, c.byTicket, narrow)
				if byWide != want || (c.isAlwaysKnown && byNarrow != want) {
					t.Errorf("one call shows %q and the other %q, want %q", byWide, byNarrow, want)
				}
			})
		}
	}
}

func TestOtherFormsOfANameAreRedacted(t *testing.T) {
	s := one(id+note+"n: {class: PII, namespace: PERSON_NAME, action: remove}", `{"id":1,"n":"Оксана Зимина","note":"sent by ozimina for зиминой"}`)
	s.run(t).want(t, "a", `{"id":"<id 1>","note":"sent by [REDACTED] for [REDACTED]"}`)
}

func TestAPlaceholderNameStaysInTextAndRefusesNothing(t *testing.T) {
	s := one(id+note+"n: {class: PII, namespace: PERSON_NAME, action: remove}", `{"id":1,"n":"Deleted User","note":"left by a deleted user"}`)
	s.run(t).want(t, "a", `{"id":"<id 1>","note":"left by a deleted user"}`)
}

func TestAPlaceholderHasNoFirstNameToReveal(t *testing.T) {
	if first, last := partsOfName(&realValue{text: "Deleted User"}); first != nil || last != nil {
		t.Error("it was parted")
	}
}
