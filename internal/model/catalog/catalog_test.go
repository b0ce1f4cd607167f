package catalog

import (
	"errors"
	"fmt"
	"slices"
	"strings"
	"testing"

	"github.com/dataprism-go/dataprism/internal/base/jsontree"
	"github.com/dataprism-go/dataprism/internal/base/yamlconf"
)

const name = "class: PII, namespace: PERSON_NAME"

// sourceFile puts the keys of entity on line 7 and fields on line 8.
func sourceFile(source, entity, fields string) File {
	return File{source + ".yaml", fmt.Appendf(nil, `version: 1
source: %s
connector: {rest: {base_url: "https://api.invalid"}}
entities:
  CUSTOMER:
    get: /c/{id}
    %s
    fields: {%s}
`, source, entity, fields)}
}

func expectFault(t *testing.T, line int, want string, files ...File) {
	t.Helper()
	_, err := Parse(files...)
	faults, _ := errors.AsType[yamlconf.Faults](err)
	if !slices.ContainsFunc(faults, func(f yamlconf.Fault) bool {
		return f.File == files[0].Path && f.Line == line && strings.Contains(f.Message, want)
	}) || strings.Contains(faults.Error(), "hunter2") {
		t.Errorf("got %v, want line %d and %q, for\n%s", err, line, want, files[0].Data)
	}
}

func TestDocumentedExample(t *testing.T) {
	cat, err := Parse(sourceFile("crm", "", "billingNo: {drop: key}"), File{"billing.yaml", []byte(`
version: 1
source: billing
description: Invoices, by customer
tier: T1
connector:
  rest:
    base_url: ${BILLING_URL}
    timeout: 2s
    headers: {Tenant-Id: "${TENANT}"}
    auth: {bearer_file: billing.token}
    ca_file: billing-ca.pem
entities:
  CUSTOMER:
    get: /customers/{id}/invoices
    records: [data, items]
    where: {Kind: invoice}
    key: {from: crm, field: billingNo}
    fields:
      InvoiceId:  {id: INVOICE}
      CustomerId: {ref: CUSTOMER, owner: true}
      BilledTo:   {class: PII, namespace: PERSON_NAME}
      Total:      {class: FINANCIAL, namespace: FINANCIAL_VALUE}
      Kind:       {safe: "closed set"}
      Note:       {text: true}
      RiskModel:  {drop: "not needed by agents"}
      Contacts:
        fields:
          system: {safe: "closed set"}
          value: {by: system, cases: {email: {class: CONTACT, namespace: EMAIL}}, else: {drop: "unknown kind"}}
  INVOICE:
    get: /invoices/{id}
    search:
      path: /invoices
      records: [results]
      filters:
        kind:     {field: Kind, param: kind}
        customer: {field: CustomerId, param: filter, ops: {eq: "customer=={value}"}, required: true}
    fields: {InvoiceId: {id: INVOICE}, CustomerId: {ref: CUSTOMER, owner: true}, Kind: {safe: "closed set"}}
`)})
	if err != nil {
		t.Fatal(err)
	}
	e := cat.Entity("billing", "CUSTOMER")
	var kinds []Kind
	for _, r := range e.Rules {
		kinds = append(kinds, r.Kind)
	}
	got := fmt.Sprintln(kinds, e.Owner.Path, e.HasText, e.Source.Keyspace("CUSTOMER"), len(cat.Warnings))
	if want := "[id ref class class safe text drop fields safe by class drop] [CustomerId] true billing 0\n"; got != want {
		t.Errorf("got %swant %s", got, want)
	}
	if !cat.Reaches("", e) || cat.Reaches("billing", cat.Entity("crm", "CUSTOMER")) {
		t.Error("a key must lead from crm to billing, and not back")
	}
}

func TestRuleFaults(t *testing.T) {
	for fields, want := range map[string]string{
		"a: {}":                                "give it one of",
		"a: {safe: x, text: true}":             "keep exactly one",
		"a: {safe: true}":                      "needs a reason",
		"a: {drop: ' '}":                       "needs a reason",
		"a: {text: false}":                     "can only be true",
		"a: {todo: x}":                         "replace todo",
		"a: {values: {todo: x}}":               "a.* is not reviewed",
		"a: {fields: {b: {todo: x}}}":          "a.b is not reviewed",
		"a: {klass: PII}":                      `nearest valid key is "class"`,
		"a: {class: hunter2}":                  "use one of",
		"a: {class: []}":                       "name at least one",
		"a: {class: PII, namespace: SUBJ}":     "reserved",
		"a: {class: PII, owner: true}":         "remove it",
		"a: {class: CREDENTIAL, action: pass}": "can never pass",
		"a: {id: hunter2}":                     "upper-case",
		"a: {id: A}, b: {id: B}":               "keep one id",

		"a: {id: A, owner: true}, b: {fields: {c: {ref: B, owner: true}}}": "keep owner: true on one field",
		"a: {values: {ref: A, owner: true}}":                               "remove owner",
		"a: {values: {fields: {b: {ref: A, owner: true}}}}":                "remove owner",
		"a: {by: a, cases: {x: {drop: x}}, else: {drop: x}}":               "another field",
		"k: {safe: x}, a: {by: k, cases: {x: {drop: x}}}":                  "needs else",
		"k: {safe: x}, a: {by: k, else: {drop: x}}":                        "needs cases",
		"k: {safe: x}, a: {class: PII, subject: k}":                        "must name an id or ref",
		"i: {id: A}, r: {ref: B}, a: {" + name + "}":                       "mark one of them owner",
		"i: {id: A}, r: {ref: B}, a: {class: PHI, namespace: DATE}":        "mark one of them owner",
		"i: {id: A}, r: {values: {ref: B}}, a: {" + name + "}":             "mark one of them owner",

		"i: {id: A, owner: true}, o: {fields: {r: {ref: B}, a: {" + name + "}}}": "give it a subject",
	} {
		expectFault(t, 8, want, sourceFile("crm", "", fields))
	}
}

func TestSourceFaults(t *testing.T) {
	for _, c := range []struct {
		from, to string
		line     int
		want     string
	}{
		{"version: 1", "tier: T1", 1, `"version" is missing`},
		{"version: 1", "tier: T4", 1, "use T3"},
		{"version: 1", "region: UK", 1, "ISO 3166"},
		{"source: crm", "source: a b", 2, "letters, digits"},
		{"https://", "ftp://", 3, "must be a URL"},
		{"https://", "https://a:hunter2@", 3, "use auth"},
		{"rest: {", "rest: {headers: {X-Api-Key: hunter2}, ", 3, "never inline"},
		{"rest: {", "rest: {headers: {Authorization:Bearer hunter2}, ", 3, "has no value"},
		{"CUSTOMER", "customer", 5, "upper-case"},
		{"/c/{id}", "/c", 6, "with {id}"},
		{"/c/{id}", "/c/{key}", 6, "no placeholder but"},
		{"/c/{id}", "//c/{id}", 6, "one /"},
	} {
		file := sourceFile("crm", "", "")
		file.Data = []byte(strings.Replace(string(file.Data), c.from, c.to, 1))
		expectFault(t, c.line, c.want, file)
	}
	keyed := func(source, from string) File {
		return sourceFile(source, "key: {from: "+from+", field: k}", "k: {drop: key}")
	}
	expectFault(t, 7, "circle", keyed("a", "a"))
	expectFault(t, 7, "circle", keyed("a", "b"), keyed("b", "c"), keyed("c", "a"))
	expectFault(t, 7, "must name a source", keyed("a", "b"))
	expectFault(t, 7, "must name a field", keyed("a", "b"), sourceFile("b", "", ""))
	expectFault(t, 2, "rename or merge", sourceFile("a", "", ""), sourceFile("a", "", ""))
	expectFault(t, 8, "refers to itself", sourceFile("a", "", "a: &r {fields: {b: *r}}"))
}

func TestAllFaultsComeAtOnce(t *testing.T) {
	_, err := Parse(sourceFile("a", "recods: x", "a: {todo: x}"), File{"b.yaml", []byte("{")}, sourceFile("c", "key: {from: z, field: k}", ""))
	if faults, _ := errors.AsType[yamlconf.Faults](err); len(faults) != 4 {
		t.Errorf("want four faults, got:\n%v", err)
	}
}

func TestWhoseValueIsIt(t *testing.T) {
	const record = "i: {id: A}, r: {ref: B, owner: true}, "
	for _, c := range []struct {
		fields, want string
		warns        bool
	}{
		{record + "o: {fields: {j: {id: C}, v: {" + name + ", subject: i}}}", "0 [i]", false},
		{record + "o: {fields: {j: {id: C}, v: {" + name + ", subject: $requested}}}", "0 []", false},
		{record + "o: {fields: {j: {id: C}, v: {" + name + "}}}", "1 [j]", false},
		{record + "v: {" + name + "}", "0 [r]", false},
		{"i: {id: A}, o: {fields: {r: {ref: B, owner: true}}}, v: {" + name + "}", "0 [o r]", false},
		{"i: {id: A}, v: {" + name + "}", "0 [i]", false},
		{"i: {id: A}, o: {fields: {v: {" + name + "}}}", "0 [i]", true},
		{"v: {" + name + "}", "nobody", true},
	} {
		cat, err := Parse(sourceFile("crm", "", c.fields))
		if err != nil {
			t.Fatal(err)
		}
		rules, got := cat.Entity("crm", "CUSTOMER").Rules, "nobody"
		if a := rules[len(rules)-1].Anchor; a != nil {
			got = fmt.Sprint(a.Base.Depth, a.Path)
		}
		if got != c.want || (len(cat.Warnings) > 0) != c.warns {
			t.Errorf("%s: got %s with warnings %q, want %s", c.fields, got, cat.Warnings.Error(), c.want)
		}
	}
}

func TestFindOwner(t *testing.T) {
	cat, err := Parse(sourceFile("crm", "", `p: {fields: {k: {safe: x},
      r: {by: k, cases: {doctor: {ref: DOCTOR}}, else: {ref: PATIENT, owner: true, prefix: P/}}}}`))
	if err != nil {
		t.Fatal(err)
	}
	for record, want := range map[string]string{
		`{"p":{"r":" P/7 "}}`:                        "7",
		`{"p":[{"r":"P/7"},{"r":"P/7"}]}`:            "7",
		`{"p":[{"r":"P/7"},{"r":"P/8"}]}`:            "",
		`{"p":[{"r":"P/7"},{"k":"doctor","r":9}]}`:   "7",
		`{"p":{"k":"doctor","r":9}}`:                 "",
		`{"p":[{"r":"Group/7"},{"r":"P/"},{},null]}`: "",
	} {
		node, _ := jsontree.Parse([]byte(record))
		if got, ok := cat.Entity("crm", "CUSTOMER").Owner.Find(node); ok != (want != "") || ok && got != (Reference{"PATIENT", want}) {
			t.Errorf("%s: got %v, %t, want %q", record, got, ok, want)
		}
	}
}
