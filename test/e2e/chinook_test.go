package e2e

import (
	"bytes"
	"encoding/json"
	"fmt"
	"net/http"
	"os"
	"path"
	"regexp"
	"strings"
	"testing"

	"github.com/dataprism-go/dataprism/internal/format/auditlog"
	"github.com/dataprism-go/dataprism/internal/testing/testenv"
	"github.com/dataprism-go/dataprism/test/stack"
)

const chinookPerson = `      FirstName: {class: PII, namespace: PERSON_FIRST_NAME}
      LastName: {class: PII, namespace: PERSON_LAST_NAME}
      Address: {class: ADDRESS, namespace: ADDRESS}
      City: {class: ADDRESS, namespace: CITY}
      State: {safe: a region}
      Country: {safe: closed set}
      PostalCode: {class: ADDRESS, namespace: POSTCODE}
      Phone: {class: CONTACT, namespace: PHONE}
      Fax: {class: CONTACT, namespace: PHONE, compare: false}
      Email: {class: CONTACT, namespace: EMAIL}
`

const chinookCustomerFields = `    fields:
      CustomerId: {id: CUSTOMER, owner: true}
      SupportRepId: {ref: EMPLOYEE}
      Company: {class: PII, namespace: ORGANISATION_NAME}
` + chinookPerson

const chinookEmployeeFields = `    fields:
      EmployeeId: {id: EMPLOYEE, owner: true}
      ReportsTo: {ref: EMPLOYEE}
      Title: {safe: closed set}
      BirthDate: {class: PII, namespace: BIRTH_DATE}
      HireDate: {class: PII, namespace: DATE}
` + chinookPerson

const chinookInvoiceFields = `    fields:
      InvoiceId: {id: INVOICE}
      CustomerId: {ref: CUSTOMER, owner: true}
      InvoiceDate: {class: PII, namespace: DATE}
      BillingAddress: {class: ADDRESS, namespace: ADDRESS}
      BillingCity: {class: ADDRESS, namespace: CITY}
      BillingState: {safe: a region}
      BillingCountry: {safe: closed set}
      BillingPostalCode: {class: ADDRESS, namespace: POSTCODE}
      Total: {class: FINANCIAL, namespace: FINANCIAL_VALUE}
`

type row map[string]any

func chinookTable(t *testing.T, name string) (rows []row) {
	t.Helper()
	data, err := os.ReadFile(testenv.Data(t, "chinook/"+name+".jsonl"))
	stack.Check(t, err)
	for line := range bytes.Lines(data) {
		var r row
		stack.Check(t, json.Unmarshal(line, &r))
		rows = append(rows, r)
	}
	return rows
}

func where(rows []row, column, value string) []row {
	found := []row{}
	for _, r := range rows {
		if fmt.Sprint(r[column]) == value {
			found = append(found, r)
		}
	}
	return found
}

func serveRows(rows []row, column string) http.HandlerFunc {
	return func(w http.ResponseWriter, r *http.Request) {
		_ = json.NewEncoder(w).Encode(where(rows, column, path.Base(r.URL.Path)))
	}
}

// personalValues returns people's full names, addresses, phones and emails.
func personalValues(people []row) (values []string) {
	for _, p := range people {
		values = append(values, fmt.Sprint(p["FirstName"], " ", p["LastName"]))
		for _, column := range []string{"Address", "Phone", "Fax", "Email"} {
			if value, _ := p[column].(string); value != "" {
				values = append(values, value)
			}
		}
	}
	return values
}

// lacksNames looks for each first and last name as a word of its own.
func lacksNames(t *testing.T, evidence stack.Evidence, people []row) {
	t.Helper()
	names := map[string]bool{}
	for _, p := range people {
		names[fmt.Sprint(p["FirstName"])], names[fmt.Sprint(p["LastName"])] = true, true
	}
	// Random base64 and ciphertext spell a short name now and then.
	random := regexp.MustCompile(`[A-Za-z0-9+/_=-]{40,}`)
	word := regexp.MustCompile(`[\pL']+`)
	for place, content := range evidence {
		for _, w := range word.FindAllString(random.ReplaceAllString(content, ""), -1) {
			if names[w] && (len(w) > 4 || !strings.Contains(place, "/store/")) {
				t.Errorf("the name %q is in %s", w, place)
			}
		}
	}
}

func TestEveryChinookCustomerIsAnsweredUnderOnePseudonym(t *testing.T) {
	t.Parallel()
	stack.WithPlainServices(t)
	customers, invoices, employees := chinookTable(t, "Customer"), chinookTable(t, "Invoice"), chinookTable(t, "Employee")
	s := stack.New(t)
	s.Serve("customers", "", "entities:\n  CUSTOMER:\n    get: /customers/{id}\n"+chinookCustomerFields, serveRows(customers, "CustomerId"))
	s.Serve("invoices", "", "entities:\n  CUSTOMER:\n    get: /by-customer/{id}\n"+chinookInvoiceFields, serveRows(invoices, "CustomerId"))
	s.Serve("employees", "", "entities:\n  EMPLOYEE:\n    get: /employees/{id}\n"+chinookEmployeeFields, serveRows(employees, "EmployeeId"))
	stack.Must(t, "catalog", "check", "--strict", s.Dir)

	seen, calls := stack.Evidence{}, map[string]bool{}
	askAll := func(caseID string) map[string]string {
		client, pseudonyms := s.Connect(stack.Who{Role: "investigator", Case: caseID}), map[string]string{}
		for _, customer := range customers {
			id := fmt.Sprint(customer["CustomerId"])
			reply := wantAnswer(t, client.Get("CUSTOMER", id))
			checkCustomer(t, reply, len(where(invoices, "CustomerId", id)))
			rep := reply.Sources["customers"].Records[0]["SupportRepId"].(string)
			followed := wantAnswer(t, client.Get(reply.Links[rep].EntityType, reply.Links[rep].SubjectID))
			if followed.Subject != rep || followed.Sources["employees"].Records[0]["EmployeeId"] != rep {
				t.Errorf("the link of %s led to %s", rep, followed.Subject)
			}
			for _, r := range []stack.Reply{reply, followed} {
				seen["the answer "+r.CallID], calls[r.CallID] = r.Text+r.Structured, true
			}
			pseudonyms[reply.Subject] = id
		}
		if len(pseudonyms) != 59 {
			t.Fatalf("59 customers have %d pseudonyms", len(pseudonyms))
		}
		return pseudonyms
	}

	// With its readers frozen, all that goes over the bus stays in its store.
	s.Up()
	thawAudit, thawReident := s.Freeze("audit"), s.Freeze("reident")
	first := askAll("CASE-A")
	onTheBus := s.Files("bus/store")
	thawAudit()
	thawReident()
	firstRun := s.Telemetry()
	s.Down()

	s.Up()
	for pseudonym, id := range askAll("CASE-A") {
		if first[pseudonym] != id {
			t.Errorf("customer %s has another pseudonym after a restart", id)
		}
	}
	for pseudonym := range askAll("CASE-B") {
		if first[pseudonym] != "" {
			t.Errorf("%s is a pseudonym in both cases", pseudonym)
		}
	}
	for pseudonym, id := range first {
		if got := s.Reverse("CASE-A", pseudonym); got.EntityType != "CUSTOMER" || got.SubjectID != id {
			t.Errorf("%s reversed to %+v, want customer %s", pseudonym, got, id)
		}
	}
	secondRun := s.Telemetry()
	s.Down()

	stack.Must(t, "audit", "verify", s.Dir)
	for _, event := range s.Audit() {
		if event.Decision == auditlog.Allow {
			if !calls[event.CallID] {
				t.Errorf("call %s has an ALLOW record too many", event.CallID)
			}
			delete(calls, event.CallID)
		}
	}
	if len(calls) > 0 || !onTheBus.Holds(`"ALLOW"`) {
		t.Errorf("%d answers have no ALLOW record, or the bus was not caught holding one", len(calls))
	}
	people := append(customers, employees...)
	for _, evidence := range []stack.Evidence{seen, onTheBus, firstRun, secondRun, s.Files("audit/log", "bus/store", "reident/store")} {
		evidence.Lacks(t, personalValues(people)...)
		lacksNames(t, evidence, people)
	}
}

func checkCustomer(t *testing.T, reply stack.Reply, invoices int) {
	t.Helper()
	customer, billed := reply.Sources["customers"].Records[0], reply.Sources["invoices"].Records
	tag := strings.TrimPrefix(reply.Subject, "SUBJ-")
	if customer["CustomerId"] != reply.Subject || !strings.HasSuffix(customer["LastName"].(string), "("+tag+")") ||
		len(billed) != invoices || len(reply.Findings) != 0 {
		t.Errorf("want one pseudonym, %d invoices and no finding: %s", invoices, reply.Text)
	}
	for _, invoice := range billed {
		if invoice["CustomerId"] != reply.Subject || invoice["BillingAddress"] != customer["Address"] {
			t.Errorf("an invoice does not match its customer: %s", reply.Text)
		}
	}
}
