package exposure

import (
	"encoding/json"
	"fmt"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/dataprism-go/dataprism/internal/base/keys"
	"github.com/dataprism-go/dataprism/internal/model/catalog"
	"github.com/dataprism-go/dataprism/internal/model/scope"
	"github.com/dataprism-go/dataprism/internal/model/source"
	"github.com/dataprism-go/dataprism/internal/model/tool"
	"github.com/dataprism-go/dataprism/internal/protect/engine"
	"github.com/dataprism-go/dataprism/internal/protect/pseudonym"
	"github.com/dataprism-go/dataprism/internal/protect/text/detect"
)

var (
	someRules = []string{
		"{drop: x}", "{safe: x}", "{text: true}", "{ref: OTHER}", "{class: PII}", "{class: CREDENTIAL}", "{class: [PHI, FINANCIAL]}",
		"{class: PII, namespace: PERSON_NAME, subject: id}", "{class: PII, namespace: DATE, subject: id}", "{class: PII, namespace: BIRTH_DATE, subject: id}",
		"{class: FINANCIAL, namespace: FINANCIAL_VALUE}", "{class: FINANCIAL, action: hash}", "{class: PHI, action: remove}",
		"{safe: x, one_of: [zorblatt]}", "{safe: x, one_of: [other]}", "{fields: {inner: {safe: x}}}", "{fields: {inner: {class: PII}}}", "{values: {class: PHI}}", "{values: {text: true}}",
		"{by: kind, cases: {a: {safe: x}}, else: {drop: x}}", "{by: kind, cases: {b: {class: PII}}, else: {safe: x}}",
		"{by: kind, cases: {a: {class: PHI}, b: {fields: {inner: {text: true}}}}, else: {class: PII}}",
	}
	someProfiles = []string{
		"", "extends: strict,", "text: withhold,", "actions: {PII: pass},", "actions: {PHI: pass, FINANCIAL: pass},", "actions: {PII: shift},",
		"actions: {PII: generalize, PHI: synthesize},", "actions: {PII: remove, FINANCIAL: tokenize},",
		"actions: {PII: generalize}, buckets: {DATE: {unit: day}, BIRTH_DATE: {ages: [18]}},", "actions: {PII: generalize}, buckets: {DATE: {unit: month}},",
	}
	someValues = []string{"zorblatt", "1984-06-02", "73519.25"}
	// someShapes are members of a record, around a value. The last ones are absent or empty.
	someShapes = []string{
		`"field": "VALUE",`, `"field": "VALUE",`, `"field": ["VALUE"],`, `"field": {"inner": "VALUE"},`, `"field": {"VALUE": 1},`,
		``, `"field": null,`, `"field": "",`, `"field": " ",`, `"field": [],`, `"field": {},`, `"field": [null],`, `"field": {"inner": null},`,
	}
)

// oneField has a field under any rule, and free text that repeats its value.
func oneField(t *testing.T, rule, profile string) Setup {
	return setupOf(t, fmt.Sprintf(`{version: 1, purposes: p, roles: {r: {tools: get_entity_context, sources: s, profile: p, show_source_names: true}},
  profiles: {p: {%s unclassified: redact}}}
---
{version: 1, source: s, connector: {rest: {base_url: "https://s.test"}},
  entities: {PERSON: {get: "/{id}", fields: {id: {id: PERSON}, kind: {safe: x}, note: {text: true}, field: %s}}}}`, profile, rule))
}

// protect returns the field and the note as the real engine shows them, or false if it refuses.
func protect(t *testing.T, detector *detect.Detector, s Setup, record string) (shown [2]string, ok bool) {
	call := &engine.Call{
		Tool: tool.GetEntityContext, Requested: pseudonym.Subject{Type: "PERSON", ID: "1"}, Sources: []string{"s"},
		Scope: pseudonym.NewScope(keys.NewSymmetric(), scope.ID{}), Role: s.Policy.RoleFor("r"), Limits: s.Policy.Limits,
		Now: time.Date(2026, time.December, 24, 0, 0, 0, 0, time.UTC),
	}
	reply := engine.Reply{Source: "s", Outcome: source.Outcome{Status: source.Answered}, Records: []byte("[" + record + "]")}
	result := (&engine.Engine{Catalog: s.Catalog, Detector: detector}).Protect(t.Context(), call, []engine.Reply{reply})
	if result.Refusal != "" {
		return shown, false
	}
	var answer struct {
		Sources map[string]struct{ Records []map[string]json.RawMessage }
	}
	if err := json.Unmarshal(result.Answer, &answer); err != nil {
		t.Fatal(err)
	}
	return [2]string{string(answer.Sources["s"].Records[0]["field"]), string(answer.Sources["s"].Records[0]["note"])}, true
}

func TestWhatTheEngineNewlyShowsIsAlwaysReported(t *testing.T) {
	detector, err := detect.New(detect.Options{})
	if err != nil {
		t.Fatal(err)
	}
	random := rand.New(rand.NewPCG(9, 9))
	pick := func(from ...string) string { return from[random.IntN(len(from))] }
	revealed, quiet := 0, 0
	for range 800 {
		rules, profiles := [2]string{pick(someRules...), pick(someRules...)}, [2]string{pick(someProfiles...), pick(someProfiles...)}
		if random.IntN(2) == 0 {
			rules[1] = rules[0]
		} else {
			profiles[1] = profiles[0]
		}
		before, after := oneField(t, rules[0], profiles[0]), oneField(t, rules[1], profiles[1])
		reported := diff(t, before, after).More != nil
		if !reported {
			quiet++
		}
		for range 8 {
			value := pick(someValues...)
			field := strings.ReplaceAll(pick(someShapes...), "VALUE", value)
			record := fmt.Sprintf(`{%s "id": 1, "kind": %q, "note": "about %s today"}`, field, pick("a", "b", "c"), value)
			was, answered := protect(t, detector, before, record)
			now, _ := protect(t, detector, after, record)
			shows := func(shown [2]string) bool {
				return slices.ContainsFunc(shown[:], func(s string) bool { return strings.Contains(s, value) })
			}
			if !answered || shows(was) || !shows(now) {
				continue
			}
			if revealed++; !reported {
				t.Fatalf("from %s under {%s} to %s under {%s}, nothing is reported, but %s went from %s to %s",
					rules[0], profiles[0], rules[1], profiles[1], record, was, now)
			}
		}
	}
	if revealed < 50 || quiet < 100 {
		t.Errorf("only %d records showed more, and %d changes showed nothing", revealed, quiet)
	}
}

func TestAFieldThatIsCalledHiddenNeverShows(t *testing.T) {
	detector, err := detect.New(detect.Options{})
	if err != nil {
		t.Fatal(err)
	}
	hidden := 0
	for _, rule := range someRules {
		for _, profile := range someProfiles {
			setup := oneField(t, rule, profile)
			view := View{Catalog: setup.Catalog, Role: setup.Policy.RoleFor("r")}
			field := setup.Catalog.Entity("s", "PERSON").Root.Rule("field")
			isLeaf := field.Kind == catalog.KindClass || field.Kind == catalog.KindDrop
			if !isLeaf || view.Treat(field, true).Level != Hidden {
				continue
			}
			hidden++
			for _, shape := range someShapes {
				shown, answered := protect(t, detector, setup, `{`+shape+` "id": 1}`)
				if !answered || shown[0] != "" {
					t.Errorf("%s under {%s}: %s is shown as %s", rule, profile, shape, shown[0])
				}
			}
		}
	}
	if hidden < 20 {
		t.Errorf("only %d fields were hidden", hidden)
	}
}
