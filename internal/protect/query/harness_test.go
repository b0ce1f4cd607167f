package query

import (
	"bytes"
	"fmt"
	"testing"
	"time"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"

	privacyv1 "github.com/dataprism-go/dataprism/gen/dataprism/privacy/v1"
	"github.com/dataprism-go/dataprism/internal/base/jsontree"
	"github.com/dataprism-go/dataprism/internal/base/keys"
	"github.com/dataprism-go/dataprism/internal/model/catalog"
	"github.com/dataprism-go/dataprism/internal/model/policy"
	"github.com/dataprism-go/dataprism/internal/model/scope"
	"github.com/dataprism-go/dataprism/internal/model/tool"
	"github.com/dataprism-go/dataprism/internal/protect/pseudonym"
)

const testCatalog = `
version: 1
source: %s
connector: {rest: {base_url: 'https://x'}}
entities:
  PERSON:
    get: /people/{id}
    fields: {id: {id: PERSON}}
  ORDER:
    get: /orders/{id}
    search:
      path: /orders
      scan: %t
      filters:
        buyer: {field: buyer_id, param: buyer, ops: [eq, in], separator: ","}
        device: {field: device_id, param: device, pivot: true}
        email: {field: email, param: email, reason: callers give it, normalized: true}
        state: {field: status, param: status}
        total: {field: amount, param: amount, ops: {gte: "ge{value}", lt: "lt{value}"}}
        born: {field: born, param: born, ops: {gte: "ge{value}", lt: "lt{value}"}}
        due: {field: due, param: due, ops: {lte: "le{value}", gte: "ge{value}"}}
        words: {field: memo, param: q, terms: [chargeback, money back]}
    fields:
      id: {id: ORDER}
      buyer_id: {ref: PERSON, owner: true}
      name: {class: PII, namespace: PERSON_NAME}
      device_id: {class: PII, namespace: DEVICE, action: tokenize}
      email: {class: CONTACT, namespace: EMAIL, action: tokenize}
      status: {safe: closed set, one_of: [held, settled]}
      amount: {class: FINANCIAL, namespace: FINANCIAL_VALUE}
      born: {class: PII, namespace: BIRTH_DATE}
      placed: {class: PII, namespace: DATE}
      treated: {class: PII, namespace: DATE, action: shift}
      secret: {class: CREDENTIAL, action: redact}
      gone: {drop: not needed}
      due: {safe: a term of the contract}
      units: {safe: a count}
      ship: {fields: {country: {safe: a code}, note: {text: true}}}
      memo: {text: true}
`

const testPolicy = `
version: 1
purposes: [p]
profiles:
  p:
    actions: {PII/DATE: generalize, PII/BIRTH_DATE: generalize, PII/DEVICE: tokenize, CONTACT/EMAIL: tokenize, FINANCIAL: generalize, CREDENTIAL: redact}
    buckets: {DATE: {unit: day}, BIRTH_DATE: {ages: [18, 65]}, FINANCIAL_VALUE: {steps: [1, 2, 5]}}
roles:
  r: {tools: [], sources: '*', profile: p, real_ids: 5}
`

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

// newAsker returns a role that reads ORDER from two sources: "open", which can be scanned, and "listed".
func newAsker(t *testing.T) Asker {
	t.Helper()
	cat, err := catalog.Parse(
		catalog.File{Path: "open", Data: fmt.Appendf(nil, testCatalog, "open", true)},
		catalog.File{Path: "listed", Data: fmt.Appendf(nil, testCatalog, "listed", false)},
	)
	if err != nil {
		t.Fatal(err)
	}
	pol, err := policy.Parse("policy", []byte(testPolicy))
	if err != nil {
		t.Fatal(err)
	}
	key := must(keys.SymmetricFrom(bytes.Repeat([]byte{1}, keys.Size)))
	inCase := pseudonym.NewScope(key, scope.Realm{}.OfCase("C"))
	now := time.Date(2026, time.December, 24, 0, 0, 0, 0, time.UTC)
	return Asker{Catalog: cat, Role: pol.RoleFor("r"), Scope: inCase, Handles: must(inCase.Handles()), Now: now}
}

func (a Asker) planFor(source string, name tool.Name, args *privacyv1.Arguments) (*Query, error) {
	queries, err := a.Plan(name.Spec(), []*catalog.Entity{a.Catalog.Entity(source, "ORDER")}, args)
	if err != nil {
		return nil, err
	}
	return queries[0], nil
}

func (a Asker) mustPlan(t *testing.T, source string, name tool.Name, args *privacyv1.Arguments) *Query {
	t.Helper()
	q, err := a.planFor(source, name, args)
	if err != nil {
		t.Fatalf("%v: %v", args, err)
	}
	return q
}

var buyer = pseudonym.Subject{Type: "PERSON", ID: "7"}

func (a Asker) linkTo(subject pseudonym.Subject) string { return must(a.Handles.Link(subject)) }

func (a Asker) tagOf(subject pseudonym.Subject) string { return a.Scope.Persona(subject).Tag.Subject() }

func where(field string, op catalog.Op, values ...string) *privacyv1.Arguments {
	return &privacyv1.Arguments{Filters: []*privacyv1.Filter{{Field: field, Op: string(op), Values: values}}}
}

// rowOf returns the row of a protected record that is given as JSON.
func rowOf(t *testing.T, q *Query, record string) Row {
	t.Helper()
	var members map[string]jsontext.Value
	if err := json.Unmarshal([]byte(record), &members); err != nil {
		t.Fatal(err)
	}
	row := make(Row, len(q.Columns))
	for i, column := range q.Columns {
		member, isThere := members[column.Name]
		if !isThere {
			continue
		}
		var elements []jsontext.Value
		inArray := json.Unmarshal(member, &elements) == nil
		if !inArray {
			elements = []jsontext.Value{member}
		}
		for _, element := range elements {
			v := Value{Text: string(element), Kind: jsontree.Number, InArray: inArray}
			if json.Unmarshal(element, &v.Text) == nil {
				v.Kind = jsontree.String
			} else {
				v.Text = string(element)
			}
			v.IsWithheld = v.Text == "[REDACTED]"
			row[i] = append(row[i], v)
		}
	}
	return row
}
