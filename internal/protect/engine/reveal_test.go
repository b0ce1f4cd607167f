package engine

import (
	"encoding/json"
	"slices"
	"strconv"
	"strings"
	"testing"

	"github.com/dataprism-go/dataprism/internal/model/catalog"
	"github.com/dataprism-go/dataprism/internal/model/source"
	"github.com/dataprism-go/dataprism/internal/protect/pseudonym"
	"github.com/dataprism-go/dataprism/internal/protect/text/marks"
)

const (
	isIdentity = "identity: true"
	totalField = "total: {class: FINANCIAL, namespace: FINANCIAL_VALUE}, "
)

// reveal reveals a text about person 1, with every built-in namespace listed.
func reveal(t *testing.T, text string, sources []src, change func(*RevealCall)) (marks.Result, RevealReport) {
	t.Helper()
	e, read, replies := scenario{sources: sources}.prepare(t)
	for i := range replies {
		replies[i].Identity = &read.Requested
	}
	call := RevealCall{
		Scope:      testScope,
		Text:       expand(text),
		Subjects:   []pseudonym.Subject{person("1")},
		Sources:    read.Sources,
		Namespaces: catalog.Namespaces(),
	}
	if change != nil {
		change(&call)
	}
	revealed, report, err := e.Reveal(t.Context(), call, replies)
	if err != nil {
		t.Fatal(err)
	}
	result, err := marks.Assemble(call.Text, nil, revealed)
	if err != nil {
		t.Fatal(err)
	}
	if len(result.Replaced) != len(revealed.GetReplacements()) {
		t.Errorf("%d values left, and %d were put in", len(revealed.GetReplacements()), len(result.Replaced))
	}
	return result, report
}

func TestARevealGivesOnlyWhatIsCertainAndListed(t *testing.T) {
	named := func(full string) []src {
		return []src{{fields: id + name, records: `{"id":1,"name":"` + full + `"}`, entity: isIdentity}}
	}
	crm := src{fields: id + name + email, records: `{"id":1,"name":"Ann Lee","email":"Ann@x.org"}`, entity: isIdentity}
	other := src{fields: id + name + email + totalField, records: `{"id":1,"name":"A Lee","email":"lee@y.org","total":12.50}`}
	failed := other
	failed.reply = func(r *Reply) { r.Outcome = source.OutcomeOf(source.Unreachable) }
	cut := other
	cut.reply = func(r *Reply) { r.Truncated = true }
	invoices := src{
		fields:  "id: {id: INVOICE}, by: {ref: PERSON, owner: true}, " + totalField,
		records: `{"id":7,"by":1,"total":5},{"id":8,"by":1,"total":6}`,
	}
	invoice := pseudonym.Subject{Type: "INVOICE", ID: "8"}
	invoiceTotal := "{{" + testScope.Persona(invoice).Tag.Subject() + ".total}}"
	only := func(namespaces ...catalog.Namespace) func(*RevealCall) {
		return func(c *RevealCall) { c.Namespaces = namespaces }
	}
	const allNames = "<PERSON_NAME 1>|<PERSON_FIRST_NAME 1>|<PERSON_LAST_NAME 1>"

	for why, c := range map[string]struct {
		sources []src
		change  func(*RevealCall)
		// text has marks between bars, and want what each becomes, or - if it stays.
		text, want string
	}{
		"names from the identity source": {sources: []src{other, crm}, text: allNames, want: "Ann Lee|Ann|Lee"},
		"a surname first":                {sources: named("Lee, Ann"), text: allNames, want: "Lee, Ann|Ann|Lee"},
		"three words":                    {sources: named("Mary Ann Lee"), text: allNames, want: "Mary Ann Lee|-|-"},
		"a title":                        {sources: named("Mrs Lee"), text: allNames, want: "Mrs Lee|-|-"},
		"a name from its parts": {
			sources: []src{{fields: id + parts, records: `{"id":1,"first":"Mary Ann","last":"Lee"}`, entity: isIdentity}},
			text:    allNames, want: "Mary Ann Lee|Mary Ann|Lee",
		},
		"two first names": {
			sources: []src{{fields: id + parts, records: `{"id":1,"first":["Mary","Ann"],"last":"Lee"}`, entity: isIdentity}},
			text:    allNames, want: "-|-|Lee",
		},
		"an identity source that is not the desk's": {
			sources: []src{crm, other}, change: func(c *RevealCall) { c.Sources = []string{"b"} },
			text: "<PERSON_NAME 1>|<token EMAIL ann@x.org>|<token EMAIL lee@y.org>", want: "-|-|lee@y.org",
		},
		"no identity source": {sources: []src{other}, text: "<PERSON_NAME 1>", want: "A Lee"},
		"a variant, and another's name": {
			sources: []src{crm},
			text:    "<PERSON_NAME 1> #2|<PERSON_NAME 2>|" + strings.Split(expand("<PERSON_NAME 2>"), "(")[0] + "(" + string(testScope.Persona(person("1")).Tag) + ")",
			want:    "-|-|-",
		},
		"an email that sources agree on":    {sources: []src{crm}, text: "<EMAIL 1>", want: "Ann@x.org"},
		"an email that sources disagree on": {sources: []src{crm, other}, text: "<EMAIL 1>|{{<id 1>.email}}", want: "-|-"},
		"tokens and hashes": {
			sources: []src{crm, other},
			text:    "<id 1>|<token EMAIL ann@x.org>|<token EMAIL bo@x.org>|" + testScope.Hash("lee@y.org"), want: "-|Ann@x.org|-|lee@y.org",
		},
		"a token without its subject": {sources: []src{crm}, text: "<token EMAIL ann@x.org>|https://x.example/<id 1>", want: "-|-"},
		"a subject that was not admitted": {
			sources: []src{crm}, change: func(c *RevealCall) { c.Subjects = nil }, text: "<PERSON_NAME 1>|{{<id 1>.email}}", want: "-|-",
		},
		"a URL": {sources: []src{crm}, text: "<PERSON_NAME 1>|x.example/<PERSON_NAME 1>", want: "Ann Lee|-"},
		"namespaces that are not listed": {
			sources: []src{crm}, change: only(catalog.FirstName),
			text: allNames + "|<token EMAIL ann@x.org>|{{<id 1>.email}}|" + testScope.Hash("Ann@x.org"), want: "-|Ann|-|-|-|-",
		},
		"fields of each kind": {
			sources: []src{{
				fields: id + safe + note + "boss: {ref: PERSON}, d: {drop: why not}, pin: {class: [PII, CREDENTIAL], namespace: EMAIL}, " +
					"gone: {class: PII, namespace: CITY, action: remove}, bill: {fields: {" + totalField + "}}",
				records: `{"id":1,"s":"open","note":"hi","boss":2,"d":"x","pin":"p","gone":"Leeds","new":"y","bill":{"total":12.50}}`,
			}},
			text: "{{<id 1>.bill.total}}|{{<id 1>.s}}|{{<id 1>.note}}|{{<id 1>.boss}}|{{<id 1>.d}}|{{<id 1>.pin}}|<token EMAIL p>|{{<id 1>.gone}}|{{<id 1>.new}}|{{<id 1>.bill}}",
			want: "12.50|-|-|-|-|-|-|-|-|-",
		},
		"a second value that is dropped": {
			sources: []src{{
				fields:  id + "c: {fields: {k: {safe: a kind}, v: {by: k, cases: {e: {class: CONTACT, namespace: EMAIL}}, else: {drop: unknown}}}}",
				records: `{"id":1,"c":[{"k":"e","v":"a@x.org"},{"k":"f","v":"123"}]}`,
			}},
			text: "{{<id 1>.c.v}}", want: "-",
		},
		"one of a subject's many records": {
			sources: []src{invoices}, change: func(c *RevealCall) { c.Subjects = append(c.Subjects, invoice) },
			text: "{{<id 1>.total}}|" + invoiceTotal, want: "-|6",
		},
		"the record of someone else": {
			sources: []src{{fields: id + email, records: `{"id":2,"email":"bo@x.org"}`}},
			text:    "{{<id 1>.email}}|<token EMAIL bo@x.org>", want: "-|-",
		},
		"a source that failed": {
			sources: []src{crm, failed},
			text:    "<PERSON_NAME 1>|<token EMAIL ann@x.org>|<EMAIL 1>|{{<id 1>.email}}|<token EMAIL lee@y.org>", want: "Ann Lee|Ann@x.org|-|-|-",
		},
		"a source that was cut short": {sources: []src{cut}, text: "{{<id 1>.total}}|<token EMAIL lee@y.org>", want: "-|lee@y.org"},
		"a source that did not reply": {
			sources: []src{crm, {fields: id + email, reply: func(r *Reply) { r.Source = "z" }}},
			text:    "{{<id 1>.email}}|{{<id 1>.name}}", want: "-|Ann Lee",
		},
		"a source without data": {sources: []src{crm, {fields: id + email}}, text: "{{<id 1>.email}}", want: "Ann@x.org"},
		"a paused source": {
			sources: []src{crm}, change: func(c *RevealCall) { c.PausedSources = []string{"a"} }, text: "<PERSON_NAME 1>", want: "-",
		},
		"too many records": {
			sources: []src{crm, other}, change: func(c *RevealCall) { c.MaxRecords = 1 }, text: "<PERSON_NAME 1>|{{<id 1>.total}}", want: "Ann Lee|-",
		},
	} {
		t.Run(why, func(t *testing.T) {
			written := strings.Split(expand(c.text), "|")
			want := strings.Split(c.want, "|")
			for i := range want {
				if want[i] == "-" {
					want[i] = written[i]
				}
			}
			result, _ := reveal(t, strings.Join(written, "\n"), c.sources, c.change)
			if got := strings.Split(result.Text, "\n"); !slices.Equal(got, want) {
				t.Errorf("\n got %q\nwant %q", got, want)
			}
		})
	}
}

func TestARevealListsUntaggedStandInsAndShiftedDates(t *testing.T) {
	first := strings.Fields(expand("<PERSON_NAME 1>"))[0]
	text := "<PERSON_NAME 1>: dear " + first + ", not " + first + "son, on 3 March 2026"
	sources := []src{{fields: id + name, records: `{"id":1,"name":"Ann Lee"}`}}
	for shifts, want := range map[bool]string{false: "untagged " + first, true: "untagged " + first + "|date 3 March 2026"} {
		result, _ := reveal(t, text, sources, func(c *RevealCall) { c.ShiftsDates = shifts })
		var listed []string
		for _, u := range result.Unresolved {
			listed = append(listed, u.Kind+" "+u.Text)
		}
		if got := strings.Join(listed, "|"); got != want {
			t.Errorf("got %q, want %q", got, want)
		}
	}
}

func TestARevealIsReportedInTheCataloguesWords(t *testing.T) {
	_, report := reveal(t, "<PERSON_NAME 1> {{<id 1>.secret words}}", []src{
		{fields: id + parts + email, records: `{"id":1,"first":"Ann","last":"Lee","email":"a@x.org"}`, entity: isIdentity},
		{fields: id, reply: func(r *Reply) { r.Outcome = source.Outcome{Status: source.TimedOut} }},
	}, nil)
	const want = `{"Sources":[{"name":"a","status":"ANSWERED","fields":{"reveal":["first","last"]}},{"name":"b","status":"TIMED_OUT"}],"Kinds":["PERSON_NAME"]}`
	if got := string(must(json.Marshal(report))); got != want {
		t.Errorf("\n got %s\nwant %s", got, want)
	}
}

func TestEveryStandInIsFoundWhole(t *testing.T) {
	for i := range 300 {
		persona := testScope.Persona(person(strconv.Itoa(i)))
		for _, namespace := range append(catalog.Namespaces(), "DEVICE_2") {
			standIn := persona.StandIn(namespace)
			found := marks.Scan("Dear " + standIn + ".")
			if len(found) != 1 || found[0].Name != standIn || found[0].Namespace != namespace || !found[0].IsResolvable() {
				t.Fatalf("%q is scanned as %+v", standIn, found)
			}
		}
	}
}
