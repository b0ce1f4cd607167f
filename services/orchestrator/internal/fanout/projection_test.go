package fanout

import (
	"cmp"
	"testing"

	"github.com/dataprism-go/dataprism/internal/base/jsontree"
	"github.com/dataprism-go/dataprism/internal/model/catalog"
)

func TestAProjectionHidesNothingThatTheCatalogueLacks(t *testing.T) {
	cat, err := catalog.Parse(catalog.File{Data: []byte(`{version: 1, source: s, connector: {rest: {base_url: "https://s.test"}},
  entities: {E: {get: "/{id}", fields: {id: {id: E}, kept: {safe: a word}, spare: {safe: a word}, junk: {drop: unused},
  inner: {fields: {a: {safe: a word}}}, map: {values: {fields: {a: {safe: a word}}}}}}}}`)})
	if err != nil {
		t.Fatal(err)
	}
	wanted := newProjection(cat.Entity("s", "E"), []string{"id", "kept"})
	const whole = ""
	for record, want := range map[string]string{
		`{"spare": 1, "id": 1.50, "kept": "a\"\n\u00e9"}`:                   `{"id":1.50,"kept":"a\"\né"}`,
		`{"kept": [{"new": "\ud83d"}], "spare": [1, null]}`:                 `{"kept":[{"new": "\ud83d"}]}`,
		`{"junk": {"new": 1}, "inner": [{"a": 1}], "map": {"k": {"a": 1}}}`: `{}`,
		`{"id": 1, "kept": 2}`:                     whole,
		`{"id": 1, "spare": 1, "new": null}`:       whole,
		`{"id": 1, "inner": [{"a": 1, "new": 1}]}`: whole,
		`{"id": 1, "map": {"k": {"new": 1}}}`:      whole,
		`{"id": 1, "spare": {"new": 1}}`:           whole,
		`{"id": 1, "inner": "no object"}`:          whole,
		`{"id": "1\ud83d", "spare": 1}`:            whole,
	} {
		parsed, err := jsontree.ParseAll([]byte(record))
		if err != nil {
			t.Fatal(err)
		}
		if got := string(wanted.appendRecord(nil, &parsed[0])); got != cmp.Or(want, record) {
			t.Errorf("%s: got %s", record, got)
		}
	}
}
