package engine

import (
	"context"
	"encoding/json"
	"flag"
	"fmt"
	"os"
	"slices"
	"strings"
	"testing"

	"pgregory.net/rapid"

	"github.com/dataprism-go/dataprism/internal/model/tag"
	"github.com/dataprism-go/dataprism/internal/protect/pseudonym"
)

func TestMain(m *testing.M) {
	if err := flag.Set("rapid.seed", "1"); err != nil { // the command line can still choose another
		panic(err)
	}
	os.Exit(m.Run())
}

func TestNoClassifiedValueSurvivesAndEachSubjectHasOnePseudonym(t *testing.T) {
	word := rapid.StringMatching(`[QXZ][aeiouéø][qxz][aeiou][qxz][a-z]{1,4}`)
	filler := rapid.SampledFrom([]string{" ", ", ", "\n", " said ", " (", "\" ", " 🎉 ", "/"})
	rapid.Check(t, func(t *rapid.T) {
		type human struct{ name, email, account string }
		people := make([]human, rapid.IntRange(1, 4).Draw(t, "people"))
		var values []string
		for i := range people {
			first, last := word.Draw(t, "first"), word.Draw(t, "last")
			people[i] = human{first + " " + last, fmt.Sprintf("u%d.%x@mail.example", i, last), rapid.StringMatching(`[1-9]\d{3}-\d{7}`).Draw(t, "account")}
			values = append(values, first, last, people[i].email, people[i].account)
		}
		var s scenario
		for range rapid.IntRange(1, 3).Draw(t, "sources") {
			var records []string
			for i, p := range people {
				var text strings.Builder
				for _, value := range rapid.SliceOfN(rapid.SampledFrom(values), 0, 5).Draw(t, "mentions") {
					text.WriteString(filler.Draw(t, "filler") + rapid.SampledFrom([]func(string) string{strings.ToUpper, strings.ToLower, strings.Clone}).Draw(t, "case")(value))
				}
				records = append(records, string(must(json.Marshal(map[string]any{
					"id": rapid.SampledFrom([]any{i + 1, fmt.Sprint(i + 1)}).Draw(t, "id"), "name": p.name, "note": text.String(),
					"deep": []any{[]any{map[string]any{"email": p.email, "account": []string{p.account}}}},
				}))))
			}
			s.sources = append(s.sources, src{fields: id + name + note + "deep: {fields: {" + email + "account: {class: BANKING}}}", records: strings.Join(records, ",")})
		}

		out := s.run(t)
		for _, value := range values {
			if strings.Contains(strings.ToLower(string(out.Answer)), strings.ToLower(value)) {
				t.Fatalf("%q survived in %s", value, out.Answer)
			}
		}
		for _, name := range out.call.Sources {
			for i := range people {
				if want := expand(fmt.Sprintf(`"id":"<id %d>","name":"<PERSON_NAME %[1]d>"`, i+1)); !strings.Contains(out.records(name), want) {
					t.Fatalf("%s lacks %s: %s", name, want, out.records(name))
				}
			}
		}
		for _, shown := range tag.Find(string(out.Answer)) {
			if !slices.ContainsFunc(out.Released, func(s pseudonym.Tagged) bool { return s.Tag == shown }) {
				t.Fatalf("%s is shown and not recorded as released", shown)
			}
		}
	})
}

func TestPagesFitAndTogetherHoldEveryRecordOnce(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		limit := rapid.IntRange(1500, 6000).Draw(t, "page")
		s, want := scenario{limits: fmt.Sprint("page_bytes: ", limit)}, map[string][]int{}
		for i := range rapid.IntRange(1, 4).Draw(t, "sources") {
			var records []string
			for n, size := range rapid.SliceOfN(rapid.IntRange(0, 700), 1, 25).Draw(t, "sizes") {
				records = append(records, fmt.Sprintf(`{"id":%d,"email":"%d@x.org","n":%d,"s":"%s"}`, n+1, i, n, strings.Repeat("x", size)))
				want[string(rune('a'+i))] = append(want[string(rune('a'+i))], n)
			}
			s.sources = append(s.sources, src{fields: id + email + safe + "n: {safe: count}", records: strings.Join(records, ",")})
		}

		got := map[string][]int{}
		var follow func(scenario)
		follow = func(s scenario) {
			out := s.run(t)
			if out.Refusal != "" || len(out.Answer) > limit {
				t.Fatalf("%d bytes, %s", len(out.Answer), out.Refusal)
			}
			for name, entry := range out.frame.Sources {
				for _, record := range entry.Records {
					var r struct{ N int }
					_ = json.Unmarshal(record, &r)
					got[name] = append(got[name], r.N)
				}
				if entry.Truncated != (len(got[name]) < len(want[name])) || out.call.Cursor.Source != "" && len(entry.Records) == 0 {
					t.Fatalf("the page misleads or stalls: %s", out.Answer)
				}
				if cursor, ok := must(testScope.Handles()).OpenCursor(out.call.Question, entry.NextCursor, out.call.Sources); ok {
					s.call = func(_ *Engine, c *Call) { c.Cursor = cursor }
					follow(s)
				}
			}
		}
		if follow(s); fmt.Sprint(got) != fmt.Sprint(want) {
			t.Fatalf("got %v, want %v", got, want)
		}
	})
}

func TestAPageIsSharedFairlyAndPassesOverWhatCannotFit(t *testing.T) {
	record := func(size int) string { return `{"s":"` + strings.Repeat("x", size) + `"}` }
	many := strings.Repeat(record(100)+",", 99) + record(100)
	const byKey = "m: {values: {safe: closed set}}"
	uncuttable := `{"m":{"` + strings.Repeat("x", 5000) + `":1}}`
	out := scenario{limits: "page_bytes: 4KiB", sources: []src{
		{fields: safe, records: many}, {fields: safe, records: many},
		{fields: safe + byKey, records: uncuttable + "," + record(1)}, {fields: byKey, records: uncuttable},
	}}.run(t)
	a, b, c := out.frame.Sources["a"], out.frame.Sources["b"], out.frame.Sources["c"]
	if gap := len(a.Records) - len(b.Records); gap < 0 || gap > 1 || len(b.Records) < 14 ||
		out.records("c") != record(1) || !c.Truncated || c.OmittedRecords != 1 || out.records("d") != "RESPONSE_TOO_LARGE" {
		t.Errorf("%s", out.Answer)
	}
}

// FuzzWalker feeds any bytes through a catalogue with every rule.
func FuzzWalker(f *testing.F) {
	const secret = "Xq7plantedZ"
	e, call, replies := one(id+name+phone+safe+note+`d: {drop: x}, c: {class: CREDENTIAL}, on: {class: PII, namespace: DATE},
		pay: {class: FINANCIAL, namespace: FINANCIAL_VALUE}, m: {values: {fields: {id: {id: PERSON}, `+name+note+`}}},
		v: {by: s, cases: {e: {class: CONTACT, namespace: EMAIL}, o: {fields: {r: {ref: PERSON, prefix: P/}}}}, else: {text: true}}`, "").prepare(f)
	f.Add(`"id":1,"name":["Ann Rowe"],"phone":"+442079460772","s":"o","v":{"r":"P/2"},"on":"2020-01-31","pay":1e3,"d":{"x":[]}`)
	f.Add(`"note":"Ann%20Rowe ` + secret + `","m":{"` + secret + `":[{"id":2,"name":"Bo Pike","note":"Bo on 1 May 2020"}],"":null}`)
	f.Fuzz(func(t *testing.T, members string) {
		replies[0].Records = []byte(`[{"c":"` + secret + `"},{` + members + `}]`)
		result := e.Protect(context.Background(), call, replies)
		if result.Refusal == "" && (!json.Valid(result.Answer) || len(result.Answer) > int(call.Limits.PageBytes)) {
			t.Fatalf("%s", result.Answer)
		}
		if strings.Contains(string(result.Answer), `"`+secret+`"`) || strings.Contains(string(result.Answer), " "+secret+" ") {
			t.Fatalf("the credential survived: %s", result.Answer)
		}
	})
}
