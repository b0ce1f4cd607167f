package yamlnode

import (
	"slices"
	"strings"
	"testing"

	"go.yaml.in/yaml/v4"
)

func TestEntriesAndGetAgreeOnWhatAMappingMeans(t *testing.T) {
	for _, c := range []struct {
		text, want string
		problems   []Problem
	}{
		{"{<<: {a: merged, b: merged}, a: own}", "a=own b=merged", nil},
		{"{<<: [{<<: {a: first}}, {a: second}]}", "a=first", nil},
		{"{<<: [&m {a: &v x}, *m], b: *v}", "b=x a=x", nil},
		{`{"<<": quoted}`, "<<=quoted", nil},
		{"[a, b]", "", nil},
		{"{a: first, a: second}", "a=first", []Problem{KeyTwice}},
		{"{a: own, <<: {a: x, a: y}}", "a=own", []Problem{KeyTwice}},
		{"{[a]: x}", "", []Problem{KeyNotScalar}},
		{"{<<: {a: x}, <<: {b: y}}", "a=x b=y", []Problem{MergeKeyTwice}},
		{"{<<: x}", "", []Problem{MergeOfNonMapping}},
		{"&m {a: x, <<: *m}", "a=x", []Problem{MergeOfItself}},
	} {
		var document yaml.Node
		if err := yaml.Unmarshal([]byte(c.text), &document); err != nil {
			t.Fatal(err)
		}
		root := document.Content[0]
		var got []string
		var problems []Problem
		w := Walker{Report: func(p Problem, _ *yaml.Node) { problems = append(problems, p) }}
		for _, e := range w.Entries(root) {
			got = append(got, e.Key.Value+"="+e.Value.Value)
			if Get(root, e.Key.Value) != e.Value {
				t.Errorf("%s: Get differs for %s", c.text, e.Key.Value)
			}
		}
		if strings.Join(got, " ") != c.want || !slices.Equal(problems, c.problems) {
			t.Errorf("%s: got %v with problems %v", c.text, got, problems)
		}
	}
}
