package jsontree

import (
	"bytes"
	"encoding/json"
	"errors"
	"os"
	"reflect"
	"slices"
	"strings"
	"testing"

	"github.com/dataprism-go/dataprism/internal/testing/testenv"
)

// A case's name starts with y_ if it must be accepted, n_ if it must be
// refused, and i_ if the standard leaves that open.
func TestConformance(t *testing.T) {
	data, err := os.ReadFile(testenv.Data(t, "json-parsing/cases.jsonl"))
	if err != nil {
		t.Fatal(err)
	}
	seen := map[byte]int{}
	for line := range bytes.Lines(data) {
		var c struct {
			Name   string
			Base64 []byte
		}
		if err := json.Unmarshal(line, &c); err != nil {
			t.Fatal(err)
		}
		seen[c.Name[0]]++
		err := agreesWithStandardLibrary(t, c.Base64)
		switch {
		case strings.Contains(c.Name, "duplicated_key"):
			if !errors.Is(err, ErrDuplicateKey) {
				t.Errorf("%s: got %v", c.Name, err)
			}
		case c.Name[0] == 'y' && err != nil, c.Name[0] == 'n' && err == nil:
			t.Errorf("%s: got %v", c.Name, err)
		}
	}
	if seen['y'] == 0 || seen['n'] == 0 {
		t.Errorf("the data set lacks cases: %v", seen)
	}
}

func FuzzParse(f *testing.F) {
	for _, seed := range []string{`{"a":[1.50,"\u00e9\n",null,true],"b":{}}`, `{"a":1,"a":2}`, "1\n2", "[\"\xff\"]", `"\ud800"`, "[[[["} {
		f.Add([]byte(seed))
	}
	f.Fuzz(func(t *testing.T, data []byte) { _ = agreesWithStandardLibrary(t, data) })
}

// agreesWithStandardLibrary returns the error of Parse, having checked that it
// is a fixed one, or else that the tree is what encoding/json reads.
func agreesWithStandardLibrary(t *testing.T, data []byte) error {
	t.Helper()
	input := bytes.Clone(data)
	node, err := Parse(input)
	if !bytes.Equal(input, data) {
		t.Errorf("%q: the input was changed", data)
	}
	if err != nil {
		if !slices.Contains([]error{ErrSyntax, ErrEncoding, ErrDuplicateKey, ErrTooDeep}, err) {
			t.Errorf("%q: the error %q is not a fixed one", data, err)
		}
		return err
	}
	var want any
	decoder := json.NewDecoder(bytes.NewReader(data))
	decoder.UseNumber()
	if !json.Valid(data) || decoder.Decode(&want) != nil || !reflect.DeepEqual(plain(node), want) {
		t.Errorf("%q: got %v, want %v", data, plain(node), want)
	}
	return nil
}

func plain(n *Node) any {
	items, members := []any{}, map[string]any{}
	for i := range n.Children {
		value := plain(&n.Children[i])
		items, members[n.Children[i].Key] = append(items, value), value
	}
	return []any{Null: nil, Bool: n.Text == "true", Number: json.Number(n.Text), String: n.Text, Array: items, Object: members}[n.Kind]
}

func TestLimits(t *testing.T) {
	nested := func(depth int) string { return strings.Repeat("[", depth) + strings.Repeat("]", depth) }
	for text, want := range map[string]error{
		nested(MaxDepth): nil, nested(MaxDepth + 1): ErrTooDeep, `{"a":1,"\u0061":2}`: ErrDuplicateKey, "\"\xe9\"": ErrEncoding, "1\n2": ErrSyntax,
	} {
		if _, err := Parse([]byte(text)); !errors.Is(err, want) {
			t.Errorf("%q: got %v, want %v", text, err, want)
		}
	}
}

func TestHalfASurrogatePairIsRepairedOnlyForSources(t *testing.T) {
	for text, want := range map[string]string{
		`"a\ud83d"`: "a\uFFFD", `"\ude00b"`: "\uFFFDb", `"\ud83d\ud83d\ude00\n"`: "\uFFFD😀\n", `"\ud83d\u0041"`: "\uFFFDA", `"\ud83d\\"`: "\uFFFD\\",
	} {
		values, err := ParseAll([]byte(text))
		if err != nil || values[0].Text != want || !values[0].Repaired {
			t.Errorf("%s is not repaired to %q: %v", text, want, err)
		}
		if _, err := Parse([]byte(text)); !errors.Is(err, ErrSyntax) {
			t.Errorf("%s: Parse gave %v", text, err)
		}
	}
	if values, err := ParseAll([]byte(`"\ufffd\ud83d\ude00"`)); err != nil || values[0].Repaired {
		t.Errorf("whole characters count as repaired: %v", err)
	}
	for text, want := range map[string]error{"\"\xe9\"": ErrEncoding, `"\ud83"`: ErrSyntax, `"\ud83d\u12"`: ErrSyntax, `{"\ud83d":1,"\ud83e":2}`: ErrDuplicateKey} {
		if _, err := ParseAll([]byte(text)); !errors.Is(err, want) {
			t.Errorf("%q: got %v, want %v", text, err, want)
		}
	}
}

func TestAtCrossesArraysAndScalarKeepsDigits(t *testing.T) {
	node, err := Parse([]byte(`[{"a":[{"b":7.00},{"b":["7.0",[7.50]]}]},{"a":1},{"a":{"b":12345678901234567890}}]`))
	if err != nil {
		t.Fatal(err)
	}
	var got []string
	for value := range node.At([]string{"a", "b"}) {
		got = append(got, value.Scalar())
	}
	if want := []string{"7", "7.0", "7.50", "12345678901234567890"}; !slices.Equal(got, want) {
		t.Errorf("got %q, want %q", got, want)
	}
}
