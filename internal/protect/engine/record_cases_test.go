package engine

import (
	"bytes"
	"encoding/json"
	"os"
	"reflect"
	"slices"
	"strings"
	"testing"

	"github.com/dataprism-go/dataprism/internal/testing/testenv"
)

// recordCase is one line of pii-text/record-cases.jsonl.
type recordCase struct {
	ID     string                 `json:"id"`
	Kind   string                 `json:"kind"`
	Fields json.RawMessage        `json:"fields"`
	Record json.RawMessage        `json:"record"`
	Expect map[string]expectation `json:"expect"`
}

// expectation is what a case says of one field of the answer.
type expectation struct {
	Has    []string `json:"has"`
	Lacks  []string `json:"lacks"`
	OneOf  []any    `json:"one_of"`
	NoneOf []any    `json:"none_of"`
	Absent bool     `json:"absent"`
}

func TestRecordCases(t *testing.T) {
	cases := readRecordCases(t)
	if len(cases) == 0 {
		t.Fatal("there are no cases")
	}
	for _, c := range cases {
		t.Run(c.ID, func(t *testing.T) {
			record := c.answer(t)
			for field, want := range c.Expect {
				want.check(t, field, record)
			}
		})
	}
}

func readRecordCases(t *testing.T) []recordCase {
	t.Helper()
	data, err := os.ReadFile(testenv.Data(t, "pii-text/record-cases.jsonl"))
	if err != nil {
		t.Fatal(err)
	}
	decoder := exactDecoder(data)
	decoder.DisallowUnknownFields() // an expectation that is not understood must not pass
	var cases []recordCase
	for decoder.More() {
		var c recordCase
		if err := decoder.Decode(&c); err != nil {
			t.Fatal(err)
		}
		cases = append(cases, c)
	}
	return cases
}

// exactDecoder keeps the digits of numbers, which a float would round.
func exactDecoder(data []byte) *json.Decoder {
	decoder := json.NewDecoder(bytes.NewReader(data))
	decoder.UseNumber()
	return decoder
}

// answer returns the case's record as the default profile shows it.
func (c recordCase) answer(t *testing.T) map[string]any {
	t.Helper()
	members := c.Fields[1 : len(c.Fields)-1] // a JSON object is a YAML mapping too
	shown := one(string(members), string(c.Record)).run(t).records("a")
	var record map[string]any
	if err := exactDecoder([]byte(shown)).Decode(&record); err != nil {
		t.Fatalf("the answer has no record: %s", shown)
	}
	return record
}

func (want expectation) check(t *testing.T, field string, record map[string]any) {
	t.Helper()
	got, isPresent := record[field]
	if want.Absent && isPresent {
		t.Errorf("%s is %#v, want it absent", field, got)
	}

	isGot := func(other any) bool { return reflect.DeepEqual(got, other) }
	if want.OneOf != nil && !slices.ContainsFunc(want.OneOf, isGot) {
		t.Errorf("%s is %#v, want one of %v", field, got, want.OneOf)
	}
	if slices.ContainsFunc(want.NoneOf, isGot) {
		t.Errorf("%s is %#v, want none of %v", field, got, want.NoneOf)
	}

	text, isText := got.(string)
	if !isText {
		text = string(must(json.Marshal(got)))
	}
	for _, part := range want.Has {
		if !strings.Contains(text, part) {
			t.Errorf("%s is %q, which lacks %q", field, text, part)
		}
	}
	for _, part := range want.Lacks {
		if strings.Contains(text, part) {
			t.Errorf("%s is %q, which has %q", field, text, part)
		}
	}
}
