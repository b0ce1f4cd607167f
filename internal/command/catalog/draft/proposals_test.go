package draft_test

import (
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/dataprism-go/dataprism/internal/model/catalog"
	"github.com/dataprism-go/dataprism/internal/testing/testenv"
)

const bank = `{openapi: 3.1.0, paths: {
	"/payments/{id}": {get: {responses: {200: {content: {application/json: {schema: {$ref: "#/components/schemas/Payment"}}}}}}},
	"/payments": {get: {parameters: [
			{name: customer, in: query, explode: false, schema: {type: array}}, {name: deviceId, in: query}, {name: card_fingerprint, in: query},
			{name: status, in: query, schema: {default: held}}, {name: "created[gte]", in: query}, {name: max_amount, in: query},
			{name: tax_id, in: query}, {name: memo, in: query}, {name: cursor, in: query}, {name: limit, in: query, schema: {default: 10}}],
		responses: {200: {content: {application/json: {schema: {properties: {
			data: {type: array, items: {$ref: "#/components/schemas/Payment"}}, next_cursor: {type: string}}}}}}}}}},
	components: {schemas: {Payment: {properties: {
		id: {type: string}, customer_id: {type: string}, device_id: {type: string}, session_id: {type: string}, tax_id: {type: string},
		card: {properties: {fingerprint: {type: string}}}, amount: {type: number}, created_at: {type: string, format: date-time}, memo: {type: string},
		status: {type: string, enum: [held, settled, null], description: Where it stands. More.},
		gender: {type: string, enum: [brackwater, quillfeather]}}}}}}`

// catalogFile is a draft that has been saved.
type catalogFile struct {
	*testing.T
	path string
	// input is what it was drafted from.
	input []string
}

func saveDraft(t *testing.T, stdin string, input ...string) catalogFile {
	t.Helper()
	f := catalogFile{T: t, path: filepath.Join(t.TempDir(), "crm.yaml"), input: input}
	f.write(draftOf(t, stdin, "PAYMENT", input...).text)
	return f
}

func saveBank(t *testing.T) catalogFile {
	t.Helper()
	return saveDraft(t, bank, "--openapi", "-", "--path", "/payments/{id}")
}

func (f catalogFile) write(text string) {
	f.Helper()
	if err := os.WriteFile(f.path, []byte(text), 0o600); err != nil {
		f.Fatal(err)
	}
}

func (f catalogFile) text() string {
	f.Helper()
	data, err := os.ReadFile(f.path)
	if err != nil {
		f.Fatal(err)
	}
	return string(data)
}

func (f catalogFile) review(answers string, flags ...string) string {
	f.Helper()
	out, notes, err := run(answers, append([]string{"review", f.path}, flags...)...)
	if err != nil {
		f.Fatalf("%v\n%s%s\n%s", err, notes, out, f.text())
	}
	return notes + out
}

func (f catalogFile) update(stdin string) string {
	f.Helper()
	out, notes, err := run(stdin, append([]string{"draft", "--source", "crm", "--entity", "PAYMENT", "--update", f.path}, f.input...)...)
	if err != nil || out != "" {
		f.Fatal(err, out)
	}
	return notes
}

func (f catalogFile) entity() *catalog.Entity {
	f.Helper()
	loaded, err := catalog.Load(filepath.Dir(f.path))
	if err != nil || len(loaded.Warnings) > 0 {
		f.Fatalf("%v\n%s", err, f.text())
	}
	return loaded.Entity("crm", "PAYMENT")
}

func (f catalogFile) has(lines ...string) {
	f.Helper()
	for _, line := range lines {
		if !strings.Contains(f.text(), line) {
			f.Errorf("want %s in:\n%s", line, f.text())
		}
	}
}

// bankFields settles every field of the bank's draft.
var bankFields = []string{"--accept-protective", "--rule", "status=safe two fixed words"}

func TestAcceptedProposalsMakeASearch(t *testing.T) {
	for name, accept := range map[string]func(catalogFile){
		"by all":     func(f catalogFile) { f.review("all\n\ntwo fixed words\nall\n") },
		"one by one": func(f catalogFile) { f.review("n\nu\n"+strings.Repeat("y\n", 20), bankFields...) },
		"by a flag":  func(f catalogFile) { f.review("", append(bankFields, "--accept-proposals")...) },
	} {
		t.Run(name, func(t *testing.T) {
			f := saveBank(t)
			f.has("despite the default of status\"")
			accept(f)
			f.has(`
    search:
      path: /payments
      records: [data]
      paging: {by: cursor, next: [next_cursor], param: cursor}
      scan: true
      filters:
        customer_id: {field: customer_id, param: customer, ops: [eq, in]}
        device_id: {field: device_id, param: deviceId, ops: [eq], pivot: true}
        card.fingerprint: {field: [card, fingerprint], param: card_fingerprint, ops: [eq], pivot: true}
        status: {field: status, param: status, ops: [eq]}
        created_gte: {field: created_at, param: "created[gte]", ops: [gte]}
        max_amount: {field: amount, param: max_amount, ops: [lte]}
    proposals:`,
				"status: {safe: two fixed words, one_of: [held, settled], about: Where it stands}",
				"session_id: {class: PII, namespace: SESSION, action: tokenize, compare: false}")
			if !f.entity().Search.Scan || strings.Contains(f.text(), "brackwater") {
				t.Error(f.text())
			}
		})
	}
}

func TestAProposalFailsTheCheckUntilItIsDecided(t *testing.T) {
	f := saveBank(t)
	f.review("q\n", bankFields...)
	_, err := catalog.Load(filepath.Dir(f.path))
	for _, want := range []string{
		"search is not reviewed yet; decide whether agents may search", "scan is not reviewed yet; decide whether agents may filter, sort and count",
		"pivot.device_id is not reviewed yet; decide whether agents may find everyone", "one_of.status is not reviewed yet; decide whether agents may be told",
		"about.status is not reviewed yet; decide whether this line", "token.session_id is not reviewed yet; decide whether agents may see a token",
	} {
		if err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("want %q in %v", want, err)
		}
	}

	pending := f.text()
	if f.review(""); f.text() != pending {
		t.Errorf("a review that settled nothing decided proposals:\n%s", f.text())
	}
	for _, edit := range [][2]string{{`todo: "totals[^"]*", `, ""}, {`todo: "totals[^"]*"`, "decided: accepted"}} {
		f.write(regexp.MustCompile(edit[0]).ReplaceAllString(pending, edit[1]))
		if _, err := catalog.Load(filepath.Dir(f.path)); err == nil || !strings.Contains(err.Error(), "proposals.scan is") {
			t.Errorf("%s: %v", edit[1], err)
		}
	}
}

func TestAScriptThatKnowsOnlyFieldsShowsAgentsNothingMore(t *testing.T) {
	for answers, flags := range map[string][]string{
		"":                         bankFields,
		"all\n\ntwo fixed words\n": nil,
		"all\n" + strings.Repeat("\ntwo fixed words\n", 30): nil,
	} {
		f := saveBank(t)
		f.review(answers, flags...)
		e := f.entity()
		status := e.Root.Rule("status")
		if e.Search != nil || status.OneOf != nil || status.About != "" || e.Root.Rule("session_id").Classes[0] != catalog.Credential {
			t.Errorf("%q:\n%s", answers, f.text())
		}
	}
}

func TestAProposalYieldsToTheReviewedFields(t *testing.T) {
	f := saveBank(t)
	said := f.review("", "--accept-protective", "--accept-proposals", "--rule", "proposals.scan=no",
		"--rule", "status=class PHI", "--rule", "device_id=drop", "--rule", "session_id=class SECURITY")
	f.has("session_id: {class: SECURITY}", "one_of.status: {decided: declined}", "pivot.device_id: {decided: declined}")
	search := f.entity().Search
	if search.Scan || search.Filter("device_id") != nil || search.Filter("customer_id") == nil || !strings.Contains(said, "Declined PAYMENT.proposals.pivot.device_id") {
		t.Errorf("%s\n%s", said, f.text())
	}
}

func TestProposalsThatBuildOnASkippedSearchStay(t *testing.T) {
	f := saveBank(t)
	f.review("n\ns\nall\n", bankFields...)
	f.has("scan: {todo:", "one_of: [held, settled], about:")
	f.review("all\n")
	if !f.entity().Search.Scan {
		t.Error(f.text())
	}
}

func TestASearchWhosePagingIsUnknownNeedsATypedRule(t *testing.T) {
	f := saveDraft(t, strings.Replace(bank, "name: cursor", "name: offset", 1), "--openapi", "-", "--path", "/payments/{id}")
	f.review("all\n\n", append(bankFields, "--accept-proposals")...)
	if said := f.review("", "--accept-protective"); !strings.Contains(said, "0 reviewed, 1 left") {
		t.Fatal(said)
	}
	f.review("", "--rule", "search.paging={by: link}")
	if f.entity().Search.Paging.By != "link" {
		t.Error(f.text())
	}
}

func TestAListThatCannotBeSearchedIsNotProposed(t *testing.T) {
	const items = `items: {$ref: "#/components/schemas/Payment"}`
	for want, description := range map[string]string{
		"needs the parameter tax_id": strings.Replace(bank, "name: tax_id,", "name: tax_id, required: true,", 1),
		"have fields that":           strings.Replace(bank, items, "items: {properties: {card: {properties: {other: {}}}}}", 1),
		"pass the path that lists":   strings.Replace(bank, `"/payments":`, `"/all":`, 1),
	} {
		d := draftOf(t, description, "PAYMENT", "--openapi", "-", "--path", "/payments/{id}")
		if !strings.Contains(d.notes, want) || strings.Contains(d.text, "scan:") {
			t.Errorf("want %q:\n%s%s", want, d.notes, d.text)
		}
	}
	moved := strings.Replace(bank, `"/payments":`, `"/orgs/{org}/all":`, 1)
	f := saveDraft(t, moved, "--openapi", "-", "--path", "/payments/{id}", "--search", "/orgs/a%20b/all?status=any")
	f.has(`path: "/orgs/a%20b/all?status=any"`)
	if strings.Contains(f.text(), "filter.status") {
		t.Error(f.text())
	}
	wantError(t, bank, "--search: the description has no such path", "--openapi", "-", "--path", "/payments/{id}", "--search", "/none")
	wantError(t, `{"a": 1}`, "--search: path", "--sample", "-", "--search", "https://Brackwater.example/all")
}

func TestASampleGivesAGuessedSearchAndOnlyHarmlessValues(t *testing.T) {
	const pair = `{"id": 1, "customerId": 1, "ip": "10.9.8.7", "status": "open", "kind": "brackwater", "plan": "Gold", "type": "female", "mode": "live"},
		{"id": 2, "customerId": 2, "ip": "10.9.8.6", "status": "closed", "kind": "open", "plan": "Silver", "type": "open", "mode": "live"},`
	sample := func(pairs int) string {
		return `{"data": [` + strings.TrimSuffix(strings.Repeat(pair, pairs), ",") + `]}`
	}
	f := saveDraft(t, sample(10), "--sample", "-", "--get", "/payments?v=2&customer={id}")
	f.has(`search: {path: "/payments?v=2", records: [data]}`, "{field: customerId, param: customer, ops: [eq]}",
		"{field: ip, param: ip, ops: [eq], pivot: true}", "{status: {one_of: [closed, open]}}")
	if strings.Count(f.text(), "one_of: ") != 1 {
		t.Error(f.text())
	}
	fromSample(t, sample(9), "PAYMENT").lacks(t, "one_of", "scan:")

	saveDraft(t, sample(1), "--sample", "-", "--get", "/v1/users/{id}/payments").has("path: /v1/payments,")
	saveDraft(t, `{"resourceType": "Claim", "id": "1"}`, "--sample", "-", "--get", "/Claim/{id}").
		has("{path: /Claim, records: [entry, resource], paging: {by: fhir}}, optional: true")
}

func TestTracesGetNamespacesOfTheirOwn(t *testing.T) {
	d := fromSample(t, `{"id": 1, "deviceId": "a1", "device": "9f-3321", "clientIP": "x", "origin": "::1", "macAddress": "x", "cardFingerprint": "x",
		"cookie_id": "x", "zip": "1", "ip_country": "x", "tip": 1, "hasCookie": true, "app": {"device": "mobile"}}`, "PERSON")
	d.suggests(t, map[string]string{
		"deviceId": "{class: PII, namespace: DEVICE, action: tokenize", "device": "{class: PII, namespace: DEVICE",
		"clientIP": "{class: PII, namespace: IP_ADDRESS", "origin": "{class: PII, namespace: IP_ADDRESS", "macAddress": "{class: PII, namespace: MAC_ADDRESS",
		"cardFingerprint": "{class: BANKING, namespace: CARD_FINGERPRINT", "cookie_id": "{class: CREDENTIAL, namespace: COOKIE}",
		"zip": "{class: ADDRESS", "ip_country": "{class: ADDRESS}", "tip": "{class: FINANCIAL", "hasCookie": "{class: CREDENTIAL}", "app.device": "{class: CONFIDENTIAL}",
	})
}

func TestDraftingAgainKeepsEveryDecision(t *testing.T) {
	grown := strings.Replace(bank, "card: {properties: {", "ip: {type: string}, card: {properties: {issuer: {type: string}, ", 1)
	grown = strings.Replace(grown, "{name: memo,", "{name: ip,", 1)
	for name, c := range map[string]struct {
		flags []string
		added string
	}{
		"accepted":         {[]string{"--accept-proposals"}, "2 fields and 1 proposal"},
		"declined":         {nil, "2 fields and 0 proposals"},
		"some of each one": {[]string{"--accept-proposals", "--rule", "proposals.scan=no", "--rule", "device_id=drop"}, "2 fields and 1 proposal"},
	} {
		t.Run(name, func(t *testing.T) {
			f := saveBank(t)
			f.review("", slices.Concat(bankFields, c.flags)...)
			reviewed := strings.ReplaceAll("# ours\n"+f.text(), "\n", "\r\n")
			f.write(reviewed)
			if said := f.update(bank); f.text() != reviewed || !strings.Contains(said, "Nothing is new") {
				t.Fatalf("%s\n%s", said, f.text())
			}

			said := f.update(grown)
			kept := slices.DeleteFunc(strings.SplitAfter(f.text(), "\r\n"), func(line string) bool { return strings.Contains(line, "{todo:") })
			if strings.Join(kept, "") != reviewed || !strings.Contains(said, c.added) {
				t.Fatalf("%s\n%s", said, f.text())
			}
			f.review("all\nall\n")
			if f.entity().Root.Sole([]string{"card", "issuer"}) == nil {
				t.Error(f.text())
			}
		})
	}
}

func TestAFileWrittenByHandGetsOnlyWhatItLacks(t *testing.T) {
	f := saveBank(t)
	const byHand = `version: 1
source: crm
connector: {rest: {base_url: "https://crm.example"}}
entities:
  PAYMENT:
    get: /payments/{id}
    search: {path: /all, filters: {payer: {field: customer_id, param: p}}}
    fields:
      id: {id: PAYMENT, owner: true}
      customer_id: {ref: CUSTOMER}
      status:
        safe: two words # checked
      device_id: &hidden {drop: not needed}
      session_id: *hidden
      tax_id: *hidden
      card: *hidden
      amount: *hidden
      created_at: *hidden
      memo: *hidden
      gender: *hidden`
	f.write(byHand)
	if said := f.update(bank); !strings.Contains(said, "0 fields and 4 proposals") {
		t.Fatalf("%s\n%s", said, f.text())
	}
	f.review("all\n")
	f.has("search: {path: /all, filters: {payer: {field: customer_id, param: p}, status: {field: status, param: status, ops: [eq]}}, scan: true}",
		"safe: two words # checked\n        one_of: [held, settled]\n        about: Where it stands\n")

	// Values that hold for one field must not come to hold for another that shares its rule.
	f.write(strings.NewReplacer("status:\n", "status: &set\n", "gender: *hidden", "gender: *set").Replace(byHand))
	f.update(strings.Replace(bank, "enum: [brackwater, quillfeather]", "format: x", 1))
	f.review("all\n")
	if f.entity().Root.Rule("gender").OneOf != nil {
		t.Error(f.text())
	}

	for want, text := range map[string]string{
		"another source": strings.Replace(byHand, "source: crm", "source: other", 1), "lacks the entity": byHand, "is empty": "",
	} {
		f.write(text)
		wantError(t, bank, want, append(f.input, "--update", f.path)...)
	}
}

func TestAProposalWidensNoOtherEntitysSearch(t *testing.T) {
	const file = `version: 1
source: crm
connector: {rest: {base_url: "https://crm.example"}}
entities:
  PAYMENT: %s
    get: /payments/{id}
    search: %s {path: /all, filters: {payer: {field: payer, param: p}}}
    fields: {payer: {ref: CUSTOMER}, status: {safe: two words}}
  REFUND:
%s
`
	const proposals = `    proposals:
      scan: {todo: why, search: {scan: true}}
      status: {todo: why, search: {filters: {status: {field: status, param: s}}}}`
	const ownKeys = "    get: /refunds/{id}\n    fields: {payer: {ref: CUSTOMER}, status: {safe: two words}}\n"
	for title, text := range map[string]string{
		"a shared search": strings.Replace(fmt.Sprintf(file, "", "&all", ownKeys+"    search: *all"), "  REFUND:", proposals+"\n  REFUND:", 1),
		"a merged entity": fmt.Sprintf(file, "&base", "", "    <<: *base\n"+proposals),
	} {
		f := saveBank(t)
		f.write(text)
		f.review("all\n")
		if search := f.entity().Search; search.Scan || len(search.Filters) != 1 {
			t.Errorf("%s was changed:\n%s", title, f.text())
		}
	}
}

func TestATableGivesFiltersAndValues(t *testing.T) {
	database := testenv.Postgres(t)
	testenv.Exec(t, database, `
		CREATE TYPE progress AS ENUM ('held', 'settled'); CREATE DOMAIN channel AS text CHECK (VALUE IN ('web', 'app'));
		CREATE TABLE people (id int PRIMARY KEY);
		CREATE TABLE payments (id int PRIMARY KEY, payer int REFERENCES people, status progress, channel channel, tier varchar(9) CHECK (tier IN ('gold')),
			plan char(9) CHECK (plan IN ('pro')), mode text, amount numeric, fee numeric, ssn text UNIQUE, ip inet, emails text[], created date);
		ALTER TABLE payments ADD CHECK (mode IN ('live')) NOT VALID;
		CREATE INDEX ON payments (status, fee); CREATE INDEX ON payments (amount); COMMENT ON COLUMN payments.fee IS 'What the bank keeps'`)
	t.Setenv("DRAFT_URL", database)
	f := saveDraft(t, "", "--table", "payments", "--postgres-env", "DRAFT_URL")
	f.review(strings.Repeat("\nfixed words\n", 5), "--accept-protective", "--accept-proposals")
	f.has(`FROM "public"."payments"'
      scan: true
      filters:
        id: {field: id, ops: [eq, in]}
        payer: {field: payer, ops: [eq, in]}
        status: {field: status, ops: [eq, in]}
        amount: {field: amount, ops: [gte, gt, lte, lt]}
        ip: {field: ip, ops: [eq, in], pivot: true}
        created: {field: created, ops: [gte, gt, lte, lt]}
    proposals:`, "one_of: [held, settled]", "one_of: [web, app]", "one_of: [gold]", "about: What the bank keeps",
		"plan: {safe: fixed words}", "mode: {safe: fixed words}")
	f.entity()
}
