package policy

import (
	"errors"
	"strings"
	"testing"

	"github.com/dataprism-go/dataprism/internal/base/yamlconf"
	"github.com/dataprism-go/dataprism/internal/model/catalog"
)

const example = `version: 1
purposes: [support, fraud-review]
roles:
  analyst:
    tools: [get_entity_context, compare_entity_sources, search_entity_data, describe_entity_model]
    sources: ["*"]
    profile: default
    scope: case
    purpose: support
    show_source_names: true
    real_ids: 20
    approval_from: T3
  agent: {tools: get_entity_context, sources: crm}
limits:
  reads_per_subject: 100
  subjects_per_scope: 1000
  subjects_per_principal_per_day: 5000
  bytes_per_scope: 64MiB
  calls_per_minute: 600
  page_bytes: 48KiB
  max_records: 5000
  max_source_bytes: 8MiB
  max_call_bytes: 32MiB
  scope_lifetime: 90d
profiles:
  child: {extends: fraud, actions: {ADDRESS: remove}, buckets: {BIRTH_DATE: {years: 1}}}
  fraud:
    extends: default
    actions: {FINANCIAL: pass, ADDRESS/CITY: pass}
    buckets: {FINANCIAL_VALUE: [0, 10, 100, 1000], BIRTH_DATE: {years: 5}}
    unclassified: refuse
`

func parseExample(t *testing.T) *Policy {
	t.Helper()
	p, err := Parse("policy.yaml", []byte(example))
	if err != nil {
		t.Fatal(err)
	}
	return p
}

func TestRoles(t *testing.T) {
	p := parseExample(t)
	if r := p.RoleFor("agent", "analyst"); r.Name != "analyst" || r.RealIDs != 20 || !r.MayRead("billing") {
		t.Errorf("the first listed role must win; got %+v", r)
	}
	if r := p.RoleFor("other", "agent"); r.Profile.Name != Default || r.Scope != CaseScope || r.MayRead("billing") || !r.MayRead("crm") {
		t.Errorf("got %+v", r)
	}
	if p.RoleFor("Analyst", "*") != nil {
		t.Error("a role must match exactly")
	}
}

func TestProfiles(t *testing.T) {
	p := parseExample(t)
	for _, c := range []struct{ profile, rule, want string }{
		{Default, "class: FINANCIAL", "generalize"},
		{Default, "class: PII, namespace: BIRTH_DATE", "generalize"},
		{Default, "class: PHI, namespace: DATE", "shift"},
		{Default, "class: PII, namespace: PERSON_LAST_NAME", "synthesize"},
		{Default, "class: PII, namespace: ORGANISATION_NAME, subject: i", "synthesize"},
		{Default, "class: PII, namespace: ORGANISATION_NAME", "tokenize"},
		{Default, "class: [ADDRESS, CONTACT, BANKING, TAX_IDENTIFIER, GOVERNMENT_IDENTIFIER]", "tokenize"},
		{Default, "class: [PHI, FINANCIAL]", "redact"},
		{Default, "class: PII, action: hash", "hash"},
		{Default, "class: PII, action: pass", "tokenize"},
		{"fraud", "class: FINANCIAL", "pass"},
		{"fraud", "class: FINANCIAL, action: redact", "redact"},
		{"fraud", "class: [FINANCIAL, CREDENTIAL]", "remove"},
		{"fraud", "class: ADDRESS, namespace: POSTCODE", "tokenize"},
		{"child", "class: ADDRESS, namespace: POSTCODE", "remove"},
		{"child", "class: ADDRESS, namespace: CITY", "pass"},
		{Strict, "class: PII, namespace: PERSON_NAME", "synthesize"},
		{Strict, "class: FINANCIAL", "redact"},
		{Strict, "class: CREDENTIAL", "remove"},
	} {
		var rule catalog.Rule
		if faults := yamlconf.Decode("rule", []byte("{"+c.rule+"}"), &rule); faults != nil {
			t.Fatal(faults)
		}
		if got := p.Profile(c.profile).Action(&rule); got.String() != c.want {
			t.Errorf("%s, %s: got %s, want %s", c.profile, c.rule, got, c.want)
		}
	}
	for name, years := range map[string]int{Default: 10, "fraud": 5, "child": 1, Strict: 10} {
		if got := p.Profile(name); got.Buckets[catalog.BirthDate].Years != years || got.WithholdText != (name == Strict) {
			t.Errorf("%s: got %+v", name, got)
		}
	}
	if got := p.Profile("child").Buckets[catalog.FinancialValue].Edges; len(got) != 4 {
		t.Errorf("inherited edges: got %v", got)
	}
}

func TestFaults(t *testing.T) {
	for _, c := range []struct {
		from, to string
		line     int
		want     string
	}{
		{", sources: crm", "", 13, `"sources" is missing`},
		{"profile: default", "profile: other", 7, "defined under profiles"},
		{"scope: case", "scope: day", 8, "case or principal"},
		{"purpose: support", "purpose: other", 9, "add it there"},
		{"48KiB", "12", 20, "from 1KiB"},
		{"32MiB", "2GiB", 23, "at most"},
		{"90d", "731d", 24, "at most"},
		{"extends: default", "extends: child", 28, "must not in turn extend"},
		{"extends: default", "extends: other", 28, "must name another profile"},
		{"child:", "strict:", 26, "built in"},
		{"FINANCIAL: pass", "CREDENTIAL: pass", 29, "can never pass"},
		{"FINANCIAL: pass", "CREDENTIAL/PIN: pass", 29, "can never pass"},
		{"FINANCIAL: pass", "MONEY: pass", 29, "CLASS or CLASS/NAMESPACE"},
		{"FINANCIAL: pass", "FINANCIAL: show", 29, "use one of"},
		{"10, 100,", "10, 10,", 30, "must rise"},
		{"1000]", "1,000]", 30, "no separator"},
		{"{years: 5}", "[1990]", 30, "by years"},
		{"[0, 10, 100, 1000]", "{years: 5}", 30, "list its edges"},
		{"years: 5", "years: 0", 30, "from 1 to 100"},
		{"years: 5", "years: 5, unit: day", 30, "exactly one of"},
		{"{years: 5}", "{}", 30, "exactly one of"},
		{"years: 5", "unit: week", 30, "use minute, hour"},
		{"years: 5", "ages: []", 30, "list the ages"},
		{"years: 5", "ages: [65, 18]", 30, "must rise"},
		{"years: 5", "ages: [17.5]", 30, "whole numbers"},
		{"years: 5", "ages: [18, 151]", 30, "from 1 to 150"},
		{"years: 5", "steps: [1, 2]", 30, "a date has no steps"},
		{"[0, 10, 100, 1000]", "{unit: day}", 30, "list its edges"},
		{"[0, 10, 100, 1000]", "{steps: []}", 30, "from 1 to 20 steps"},
		{"[0, 10, 100, 1000]", "{steps: [2, 5]}", 30, "start at 1"},
		{"[0, 10, 100, 1000]", "{steps: [1, 5, 10]}", 30, "below 10"},
		{"max_records: 5000", "max_scan_records: 100000001", 21, "at most"},
		{"max_records: 5000", "max_scan_bytes: 65GiB", 21, "at most"},
		{"max_records: 5000", "scan_timeout: 91s", 21, "at most"},
		{"max_records: 5000", "max_text_scan_records: 100001", 21, "at most"},
		{"max_records: 5000", "scanned_records_per_scope: 9223372036854775807", 21, "at most"},
		{"unclassified: refuse", "unclassified: pass", 31, "refuse or redact"},
	} {
		_, err := Parse("policy.yaml", []byte(strings.Replace(example, c.from, c.to, 1)))
		faults, _ := errors.AsType[yamlconf.Faults](err)
		if len(faults) == 0 || faults[0].File != "policy.yaml" || faults[0].Line != c.line || !strings.Contains(faults.Error(), c.want) {
			t.Errorf("%s: got %v, want line %d and %q", c.to, err, c.line, c.want)
		}
	}
	_, err := Parse("policy.yaml", []byte("roles: {a: {tools: x}}\nlimits: {page_bytes: 1}"))
	if faults, _ := errors.AsType[yamlconf.Faults](err); len(faults) != 5 {
		t.Errorf("want five faults at once, got:\n%v", err)
	}
}
