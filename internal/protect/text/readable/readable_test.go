package readable

import (
	"testing"

	"github.com/dataprism-go/dataprism/internal/base/jsontree"
	"github.com/dataprism-go/dataprism/internal/model/catalog"
)

func TestAReadableFieldHasToMeetTheFilterItself(t *testing.T) {
	cat, err := catalog.Parse(catalog.File{Path: "a", Data: []byte(`
version: 1
source: a
connector: {rest: {base_url: 'https://source.test'}}
entities:
  THING:
    get: /{id}
    search: {path: /, filters: {q: {field: v, param: q}}}
    fields: {id: {id: THING}, v: {safe: closed set}}
`)})
	if err != nil {
		t.Fatal(err)
	}
	entity := cat.Entity("a", "THING")

	cases := []struct {
		held   string
		op     catalog.Op
		wanted string
		isHit  bool
	}{
		{`"email"`, "eq", "EMAIL", true},
		{`"Zürich"`, "eq", "zurich", true},
		{`"IN_PROGRESS"`, "eq", "in progress", true},
		{`"gold   "`, "eq", "gold", true},
		{`["a", "vip"]`, "in", "vip", true},
		{`"late, vip"`, "eq", "vip", true},
		{`"http://loinc.org|2339-0"`, "eq", "2339-0", true},
		{`"2339-0"`, "eq", "http://loinc.org|2339-0", true},
		{`"444814009"`, "eq", "http://snomed.info/sct|444814009", true},
		{`"Organization/12"`, "eq", "12", true},
		{`true`, "eq", "1", true},
		{`"N"`, "eq", "false", true},
		{`10.50`, "eq", "10.5", true},
		{`"100"`, "gt", "99", true},
		{`1e3`, "gte", "1000", true},
		{`"$1,234.50"`, "gt", "1000", true},
		{`"12,50 €"`, "eq", "12.5", true},
		{`"V01"`, "gt", "250", true},
		{`"beta"`, "gt", "Alpha", true},
		{`"2024-07-01T10:00:00Z"`, "eq", "2024-07-01", true},
		{`"2024-07-01T10:00:00Z"`, "gt", "2024-07-01", true},
		{`"2024-07-01T10:00:00Z"`, "lte", "2024-07-01", true},
		{`"2024-07-01T23:30:00-05:00"`, "eq", "2024-07-02", true},
		{`"2024-07-01 12:00:00.5+02"`, "lt", "2024-07-01T10:00:01Z", true},
		{`"2024-07-01T12:00:00+02:00"`, "gte", "2024-07-01T12:00", true},
		{`"2024-07-15"`, "eq", "2024-07", true},
		{`"2024-07-15"`, "gte", "2024", true},
		{`"15 July 2024"`, "gt", "2024-07-01", true},
		{`"/Date(1719826200000)/"`, "gte", "2024-07-01T09:00:00Z", true},
		{`1719826200`, "eq", "2024-07-01", true},

		{`"email"`, "eq", "Marit", false},
		{`"email"`, "eq", "email Marit", false},
		{`"email"`, "eq", "Marit|email", false},
		{`"email"`, "eq", "Marit/email", false},
		{`"unpaid"`, "eq", "paid", false},
		{`"not paid"`, "eq", "paid", false},
		{`"paid"`, "eq", "pai", false},
		{`"a,"`, "eq", "-", false},
		{`null`, "eq", "null", false},
		{`""`, "lt", "Marit", false},
		{`[]`, "eq", "Marit", false},
		{`true`, "eq", "false", false},
		{`-5`, "eq", "5", false},
		{`99`, "gt", "100", false},
		{`100`, "lt", "100", false},
		{`100`, "lt", "Marit", false},
		{`9007199254740993`, "eq", "9007199254740992", false},
		{`"2024-07-01"`, "lt", "Marit", false},
		{`"2024-07-01"`, "gt", "2024-07-01", false},
		{`"2024-06-30T10:00:00Z"`, "gte", "2024-07-01", false},
		{`"2024-07-01T12:00:00+02:00"`, "gt", "2024-07-01T11:00:00Z", false},
	}
	for _, c := range cases {
		record, err := jsontree.Parse([]byte(`{"v": ` + c.held + `}`))
		if err != nil {
			t.Fatal(err)
		}
		condition := Condition{Entity: entity, Filter: entity.Search.Filter("q"), Op: c.op, Values: []string{c.wanted}}
		if got := condition.IsMetBy(record); got != c.isHit {
			t.Errorf("%s %s %s: got %t", c.held, c.op, c.wanted, got)
		}
	}
}
