package engine

import (
	"fmt"
	"strings"
	"testing"
	"time"

	"github.com/dataprism-go/dataprism/internal/protect/pseudonym"
)

func TestRules(t *testing.T) {
	for title, c := range map[string]struct{ fields, in, want string }{
		"7 and \"7\" are one id": {"a: {ref: PERSON}", `{"a":[7,"7",7.0," 7"]}`, `{"a":["<id 7>","<id 7>","<id 7>","<id 7>"]}`},
		"a prefix is stripped, and without it there is no id": {
			"a: {ref: PERSON, prefix: P/}", `{"a":["P/7","Q/7",true]}`, `{"a":["<id 7>","[REDACTED]","[REDACTED]"]}`,
		},
		"absent values stay": {id + name + safe, `{"id":null,"name":[" ","",null,{}],"s":[ ]}`, `{"id":null,"name":[" ","",null,{}],"s":[]}`},
		"drop takes any shape, and remove any list": {
			"d: {drop: unused}, c: {class: CREDENTIAL}, " + safe, `{"d":{"x":[1]},"c":["p4ss"],"s":1}`, `{"s":1}`,
		},
		"numbers keep their digits": {
			safe, `{"s":[1.10,-0,1E2,9007199254740992,9007199254740993,1e999]}`, `{"s":[1.10,-0,1E2,9007199254740992,"9007199254740993","1e999"]}`,
		},
		"a sibling chooses the rule": {
			"c: {fields: {k: {safe: set}, v: {by: k, cases: {e: {class: CONTACT, namespace: EMAIL}}, else: {drop: unknown}}}}",
			`{"c":[{"v":"A@x.org","k":"e"},{"k":"z","v":"b"},{"v":"c"}]}`, `{"c":[{"v":"<token EMAIL a@x.org>","k":"e"},{"k":"z"},{}]}`,
		},
		"keys that are data are scrubbed and stay distinct": {
			id + name + "m: {values: {safe: count}}", `{"id":1,"name":"Ann Rowe","m":{"Ann Rowe":1,"x@y.org":2,"z@y.org":3,"total":4}}`,
			`{"id":"<id 1>","name":"<PERSON_NAME 1>","m":{"<PERSON_NAME 1>":1,"[REDACTED]":2,"[REDACTED] #2":3,"total":4}}`,
		},
		"a scalar where an object belongs": {"o: {fields: {" + safe + "}}", `{"o":"x"}`, "UNCLASSIFIED_FIELD"},
		"an unknown key, even if null":     {safe, `{"x":null}`, "UNCLASSIFIED_FIELD"},
		"an object under remove":           {"c: {class: CREDENTIAL}", `{"c":{"x":1}}`, "{}"},
		"a text past the limit":            {note, `{"note":"` + strings.Repeat("a", MaxText+1) + `"}`, "RESPONSE_TOO_LARGE"},

		"further names are numbered within a record": {
			id + name, `{"id":1,"name":["Ann Rowe","A. Smith","ROWE, Ann"]},{"id":1,"name":"A. Smith"}`,
			`{"id":"<id 1>","name":["<PERSON_NAME 1>","<PERSON_NAME 1> #2","<PERSON_NAME 1>"]},{"id":"<id 1>","name":"<PERSON_NAME 1>"}`,
		},
		"a nested id owns its object": {
			id + "kin: {fields: {id: {id: PERSON}, " + name + "}}", `{"kin":[{"name":"B B","id":2},{"name":"C C"}],"id":1}`,
			`{"kin":[{"name":"<PERSON_NAME 2>","id":"<id 2>"},{"name":"[REDACTED]"}],"id":"<id 1>"}`,
		},
		"subject beats the owner": {
			id + "rep: {ref: PERSON}, n: {class: PII, namespace: PERSON_NAME, subject: rep}, r: {class: PII, namespace: PERSON_NAME, subject: $requested}",
			`{"id":3,"rep":2,"n":"B B","r":"A A"}`, `{"id":"<id 3>","rep":"<id 2>","n":"<PERSON_NAME 2>","r":"<PERSON_NAME 1>"}`,
		},
		"the owner may be nested": {
			name + "about: {fields: {r: {ref: PERSON, owner: true}}}", `{"name":"B B","about":{"r":2}},{"name":"B B","about":[{"r":2},{"r":3}]}`,
			`{"name":"<PERSON_NAME 2>","about":{"r":"<id 2>"}},{"name":"[REDACTED]","about":[{"r":"<id 2>"},{"r":"<id 3>"}]}`,
		},
		"elements with no id are never given to the owner": {
			id + "kin: {fields: {" + name + "}}, m: {values: {class: PII, namespace: PERSON_NAME}}",
			`{"id":1,"kin":[{"name":"B B"}],"m":{"spouse":"C C"}},{"id":1,"kin":{"name":"A A"}}`,
			`{"id":"<id 1>","kin":[{"name":"[REDACTED]"}],"m":{"spouse":"[REDACTED]"}},{"id":"<id 1>","kin":{"name":"<PERSON_NAME 1>"}}`,
		},
		"a record about someone else keeps its own pseudonym": {id + name, `{"id":2,"name":"B B"}`, `{"id":"<id 2>","name":"<PERSON_NAME 2>"}`},

		"money is bucketed": {
			"v: {class: FINANCIAL, namespace: FINANCIAL_VALUE}", `{"v":[-1,0,9.999999999999999999,10,"99.5",1e3,5e9,"1,234",true]}`,
			`{"v":["(-inf, 0)","[0, 10)","[0, 10)","[10, 100)","[10, 100)","[1000, 10000)","[1000000000, inf)","[REDACTED]","[REDACTED]"]}`,
		},
		"birth dates are bucketed": {
			"v: {class: PII, namespace: BIRTH_DATE}", `{"v":["1962-02-18","01/02/1970","soon"]}`, `{"v":["[1960, 1970)","[1970, 1980)","[REDACTED]"]}`,
		},
		"no bucket, no value": {"v: {class: FINANCIAL, namespace: SCORE}", `{"v":5}`, `{"v":"[REDACTED]"}`},
		"the strictest class wins, and a field only tightens": {
			"a: {class: [CONTACT, PHI]}, b: {class: CONTACT, action: pass}, c: {class: CONTACT, action: remove}, d: {class: CONTACT, action: hash}",
			`{"a":"x","b":"x","c":"x","d":"x"}`, `{"a":"[REDACTED]","b":"<token CONTACT x>","d":"` + testScope.Hash("x") + `"}`,
		},
	} {
		t.Run(title, func(t *testing.T) { one(c.fields, c.in).run(t).want(t, "a", c.want) })
	}
}

func TestProfiles(t *testing.T) {
	s := one(id+parts+email+note+"pay: {class: FINANCIAL, namespace: FINANCIAL_VALUE}", `{"id":1,"first":"Ann","last":"Rowe","email":"ann@x.org","note":"ann@x.org rang","pay":25}`)
	const start = `{"id":"<id 1>","first":"<PERSON_FIRST_NAME 1>","last":"<PERSON_LAST_NAME 1>",`
	for profile, want := range map[string]string{
		"extends: strict": `"email":"[REDACTED]","note":"[REDACTED]","pay":"[REDACTED]"}`,
		"actions: {CONTACT: pass, FINANCIAL: pass}":                                                     `"email":"ann@x.org","note":"ann@x.org rang","pay":25}`,
		"actions: {CONTACT: redact, CONTACT/EMAIL: synthesize}, buckets: {FINANCIAL_VALUE: [20, 25.5]}": `"email":"<EMAIL 1>","note":"<EMAIL 1> rang","pay":"[20, 25.5)"}`,
	} {
		s.profile = profile
		s.run(t).want(t, "a", start+want)
	}
}

func TestOnePersonsDatesMoveTogetherInFieldsAndText(t *testing.T) {
	moved := func(layout, date string) string {
		return must(time.Parse(layout, date)).AddDate(0, 0, testScope.Persona(person("1")).Offset()).Format(layout)
	}
	scenario{sources: []src{
		{fields: id + "on: {class: PHI, namespace: DATE}", records: `{"id":1,"on":["2020-02-28T23:10:00-05:00","03/04/2020","never"]}`, top: "date_order: day-first"},
		{fields: id + note, records: `{"id":1,"note":"Seen 2020-03-09, again on 5 May and 01/02/2021."}`},
	}}.run(t).wantAll(t,
		fmt.Sprintf(`{"id":"<id 1>","on":["%s","%s","[REDACTED]"]}`, moved("2006-01-02", "2020-02-28")+"T23:10:00-05:00", moved("02/01/2006", "03/04/2020")),
		fmt.Sprintf(`{"id":"<id 1>","note":"Seen %s, again on [REDACTED] and [REDACTED]."}`, moved(time.DateOnly, "2020-03-09")))
}

func (o outcome) wantAll(t tester, records ...string) {
	t.Helper()
	for i, want := range records {
		o.want(t, string(rune('a'+i)), want)
	}
}

func TestASourcesOwnKeyIsTheSubjectOnlyWhereItWasResolved(t *testing.T) {
	own := testScope.Persona(pseudonym.Subject{Type: "PERSON", Keyspace: "b", ID: "1"}).Tag.Subject()
	scenario{sources: []src{
		{fields: id + "no: {drop: a key}", records: `{"id":1,"no":7}`},
		{fields: id, records: `{"id":7},{"id":1}`, entity: "key: {from: a, field: no}", reply: func(r *Reply) { r.ResolvedKeys = []string{"7"} }},
	}}.run(t).want(t, "b", `{"id":"<id 1>"},{"id":"`+own+`"}`)
}

func TestAnIDThatSourcesReadAsSomethingElseIsRefused(t *testing.T) {
	for asked, records := range map[string]string{"007": `{"id":7}`, "ab-1": `{"id":"AB-1"}`, "5,6": `{"id":6}`, "*": `{"id":5},{"id":6}`} {
		s := one(id, records)
		s.call = func(_ *Engine, c *Call) { c.Requested = person(asked) }
		s.run(t).want(t, "a", "INVALID_ARGUMENT")
	}
}
