package engine

import (
	"context"
	"encoding/json"
	"fmt"
	"maps"
	"slices"
	"strings"
	"testing"

	"pgregory.net/rapid"

	"github.com/dataprism-go/dataprism/internal/model/catalog"
	"github.com/dataprism-go/dataprism/internal/model/source"
	"github.com/dataprism-go/dataprism/internal/model/tag"
	"github.com/dataprism-go/dataprism/internal/model/tool"
	"github.com/dataprism-go/dataprism/internal/protect/pseudonym"
)

func openCursor(t tester, call *Call, sealed string) pseudonym.Cursor {
	t.Helper()
	cursor, ok := must(testScope.Handles()).OpenCursor(call.Question, sealed, call.Sources)
	if !ok {
		t.Fatalf("%q is no cursor", sealed)
	}
	return cursor
}

// after returns the scenario of the page that follows source a's on an earlier one.
func (s scenario) after(t tester, earlier outcome) scenario {
	t.Helper()
	cursor := openCursor(t, earlier.call, earlier.frame.Sources["a"].NextCursor)
	adjust := s.call
	s.call = func(e *Engine, c *Call) {
		if adjust != nil {
			adjust(e, c)
		}
		c.Cursor = cursor
	}
	return s
}

// pages follows source a's cursor to its end.
func (s scenario) pages(t tester) []outcome {
	t.Helper()
	for all := []outcome{s.run(t)}; ; all = append(all, s.after(t, all[len(all)-1]).run(t)) {
		latest := all[len(all)-1]
		if latest.Refusal != "" || len(all) > 1000 {
			t.Fatalf("page %d: %s%s", len(all), latest.Refusal, latest.Answer)
		}
		if latest.frame.Sources["a"].NextCursor == "" {
			return all
		}
	}
}

// numbered is a source with a record for each number, of which a page holds three.
func numbered(hidden string, numbers ...int) scenario {
	var records []string
	for _, n := range numbers {
		records = append(records, fmt.Sprintf(`{"n":%d,"d":%q,"c":%[2]q,"s":%q}`, n, hidden, strings.Repeat("x", 450)))
	}
	s := one(safe+"n: {safe: count}, d: {drop: not needed}, c: {class: CONFIDENTIAL}", strings.Join(records, ","))
	s.limits = "page_bytes: 2KiB"
	return s
}

func (o outcome) numbers() []int {
	var numbers []int
	for _, record := range o.frame.Sources["a"].Records {
		var r struct{ N int }
		_ = json.Unmarshal(record, &r)
		numbers = append(numbers, r.N)
	}
	return numbers
}

func TestACursorNoticesAChangeBeforeIt(t *testing.T) {
	first := numbered("one", 1, 2, 3, 4, 5, 6).run(t)
	for title, c := range map[string]struct {
		now, want []int
		changed   bool
	}{
		"no change":                 {[]int{1, 2, 3, 4, 5, 6}, []int{4, 5, 6}, false},
		"changes after it":          {[]int{1, 2, 3, 9, 6, 5}, []int{9, 6, 5}, false},
		"another order before it":   {[]int{3, 1, 2, 4, 5, 6}, []int{4, 5, 6}, false},
		"inserts":                   {[]int{7, 8, 9, 10, 1, 2, 3, 4, 5, 6}, []int{4, 5, 6}, true},
		"deletes":                   {[]int{3, 4, 5, 6}, []int{4, 5, 6}, true},
		"an insert and a delete":    {[]int{9, 2, 3, 4, 5, 6}, []int{4, 5, 6}, true},
		"a record moved before it":  {[]int{5, 1, 2, 3, 4, 6}, []int{4, 6}, true},
		"the reverse order":         {[]int{6, 5, 4, 3, 2, 1}, []int{2, 1}, true},
		"the last one shown edited": {[]int{1, 2, 30, 4, 5, 6}, []int{4, 5, 6}, true},
		"a list that ends sooner":   {[]int{1}, nil, true},
	} {
		second := numbered("one", c.now...).after(t, first).run(t)
		if got := second.numbers(); !slices.Equal(got, c.want) || second.frame.Sources["a"].Changed != c.changed {
			t.Errorf("%s: got %v, and changed is %t", title, got, second.frame.Sources["a"].Changed)
		}
	}
}

func TestACursorTellsNothingOfHiddenValues(t *testing.T) {
	first := numbered("one", 1, 2, 3, 4).run(t)
	other := numbered("another and longer", 1, 2, 3, 4)
	if got := other.run(t); string(got.Answer) != string(first.Answer) {
		t.Errorf("the answers differ:\n%s\n%s", first.Answer, got.Answer)
	}
	if second := other.after(t, first).run(t); second.frame.Sources["a"].Changed {
		t.Errorf("a hidden change was noticed: %s", second.Answer)
	}
}

func TestASearchThatLostHitsKeepsToItsLimit(t *testing.T) {
	search := func(numbers ...int) scenario {
		s := numbered("one", numbers...)
		s.limits = ""
		s.sources[0].reply = func(r *Reply) { r.Truncated = true }
		s.call = func(_ *Engine, c *Call) {
			c.Tool = tool.SearchEntityData
			c.Requested.ID = ""
			c.Hits = 2
		}
		return s
	}
	second := search(2, 3, 4, 5).after(t, search(1, 2).run(t)).run(t)
	third := search(2, 3, 4, 5, 6).after(t, second).run(t)
	if got := slices.Concat(second.numbers(), third.numbers()); len(second.numbers()) != 2 || !slices.Equal(got, []int{3, 4, 5, 6}) {
		t.Errorf("got %v and then %v", second.numbers(), third.numbers())
	}
}

// join puts a part after those before it, as the manual says. steps lead to the value that was cut.
func join(before, part any, steps []string) any {
	switch before := before.(type) {
	case string:
		return before + part.(string)
	case []any:
		more := part.([]any)
		if len(steps) > 0 {
			before[len(before)-1] = join(before[len(before)-1], more[0], steps[1:])
			more = more[1:]
		}
		return append(before, more...)
	default:
		members := before.(map[string]any)
		for key, member := range part.(map[string]any) {
			if earlier, isCut := members[key]; isCut {
				member = join(earlier, member, steps[1:])
			}
			members[key] = member
		}
		return members
	}
}

// rejoined returns source a's records from all its pages, with their parts put together.
func rejoined(t tester, pages []outcome) []any {
	var records []any
	var steps []string
	isOpen := false
	for _, page := range pages {
		entry := page.frame.Sources["a"]
		continues := entry.Part != nil && !entry.Part.First
		if continues != isOpen || (entry.Part != nil && len(entry.Records) != 1) || entry.Changed {
			t.Fatalf("the page is marked wrongly: %s", page.Answer)
		}
		for _, encoded := range entry.Records {
			var record any
			_ = json.Unmarshal(encoded, &record)
			if continues {
				record = join(records[len(records)-1], record, steps)
				records = records[:len(records)-1]
			}
			records = append(records, record)
		}
		isOpen = entry.Part != nil && !entry.Part.Last
		if isOpen {
			steps = strings.Split(strings.ReplaceAll(entry.Part.CutField, "[]", ".[]"), ".")
		}
	}
	return records
}

func TestThePartsOfRecordsAddUpToThemAndCutNoPseudonym(t *testing.T) {
	word := rapid.SampledFrom([]string{"Ann Rowe ", "Ann Rowe,", "ann@mail.example/", "漢字、", "e\u0301.", "👩‍👩‍👧", "\"\n\x01", "rang ", "GB82WEST12345698765432;"})
	text := rapid.Custom(func(t *rapid.T) string {
		phrase := strings.Join(rapid.SliceOfN(word, 1, 4).Draw(t, "words"), "")
		return strings.Repeat(phrase, rapid.SampledFrom([]int{1, 20, 100}).Draw(t, "times"))
	})
	const fields = id + name + email + note + "refs: {ref: PERSON}, d: {drop: not needed}, items: {fields: {" + note + "}}, m: {values: {text: true}}"
	rapid.Check(t, func(t *rapid.T) {
		var records []string
		for range rapid.IntRange(1, 2).Draw(t, "records") {
			var refs, items []any
			for n := range rapid.SampledFrom([]int{0, 3, 60}).Draw(t, "refs") {
				refs = append(refs, fmt.Sprint("r", n))
			}
			for _, item := range rapid.SliceOfN(text, 0, 2).Draw(t, "items") {
				items = append(items, map[string]string{"note": item})
			}
			records = append(records, string(must(json.Marshal(map[string]any{
				"id": 1, "name": "Ann Rowe", "email": "ann@mail.example", "d": "x", "refs": refs, "items": items,
				"note": text.Draw(t, "note"), "m": map[string]string{"Ann": text.Draw(t, "member")},
			}))))
		}
		s := one(fields, strings.Join(records, ","))
		s.limits = "page_bytes: 1MiB"
		whole := s.pages(t)
		s.limits = fmt.Sprint("page_bytes: ", rapid.IntRange(2500, 6000).Draw(t, "page"))
		pages := s.pages(t)

		if got, want := must(json.Marshal(rejoined(t, pages))), must(json.Marshal(rejoined(t, whole))); string(got) != string(want) {
			t.Fatalf("got  %s\nwant %s", got, want)
		}
		var shown strings.Builder
		links := map[string]link{}
		for _, page := range pages {
			shown.WriteString(page.records("a"))
			maps.Copy(links, page.Links)
			if tags := tag.Find(string(page.Answer)); len(tags) != len(page.Released) {
				t.Fatalf("%v are shown, and %v recorded", tags, page.Released)
			}
		}
		for _, unit := range []string{expand("<PERSON_NAME 1>"), expand("<token EMAIL ann@mail.example>"), Redacted, "e\u0301", "👩‍👩‍👧"} {
			if strings.Count(shown.String(), unit) != strings.Count(whole[0].records("a"), unit) {
				t.Fatalf("%s is cut", unit)
			}
		}
		if !maps.Equal(links, whole[0].Links) {
			t.Fatalf("got the links %v", links)
		}
	})
}

func longNote(word, status string) scenario {
	s := one(id+note+safe, fmt.Sprintf(`{"note":%q,"id":1,"s":%q}`, strings.Repeat(word+" ", 600), status))
	s.limits = "page_bytes: 2KiB"
	return s
}

func TestTheFirstPartHasTheShortFields(t *testing.T) {
	first := longNote("again", "open").run(t)
	entry := first.frame.Sources["a"]
	if !strings.HasPrefix(first.records("a"), expand(`{"id":"<id 1>","s":"open","note":"again `)) || !entry.Truncated || *entry.Part != (partMark{First: true, CutField: "note"}) {
		t.Errorf("%s", first.Answer)
	}
}

func TestARecordThatChangesBetweenItsPartsGoesOnOnlyIfTheCutFieldBeginsAlike(t *testing.T) {
	first := longNote("again", "open").run(t)
	for _, c := range []struct {
		word, status string
		restarts     bool
	}{{"again", "settled", false}, {"later", "open", true}, {"a", "open", true}} {
		second := longNote(c.word, c.status).after(t, first).run(t)
		entry := second.frame.Sources["a"]
		if restarted := entry.Part == nil || entry.Part.First; !entry.Changed || restarted != c.restarts {
			t.Errorf("%+v: %s", c, second.Answer)
		}
	}
}

func TestALongValueThatIsPassedIsCutAndALeakInOneStillRefuses(t *testing.T) {
	long := strings.Repeat("pay GB82WEST12345698765432 now ", 200)
	s := one("c: {class: CONFIDENTIAL}", fmt.Sprintf(`{"c":%q}`, long))
	s.limits = "page_bytes: 2KiB"
	s.profile = "actions: {CONFIDENTIAL: pass}"
	if got := rejoined(t, s.pages(t)); got[0].(map[string]any)["c"] != long {
		t.Errorf("got %v", got)
	}

	s = one(name+safe, fmt.Sprintf(`{"name":"Ann Rowe","s":%q}`, strings.Repeat("filler ", 900)+"Ann Rowe"))
	s.limits = "page_bytes: 2KiB"
	s.run(t).want(t, "a", "VALIDATION_FAILED")
}

func TestEverySourceIsReachedHoweverManyThereAre(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		s := one(safe, "")
		s.limits = fmt.Sprint("page_bytes: ", rapid.SampledFrom([]int{1024, 2048, 9000}).Draw(t, "page"))
		e, call, _ := s.prepare(t)
		call.Role.ShowSourceNames = rapid.Bool().Draw(t, "names")
		call.Sources = nil
		var files []catalog.File
		var replies []Reply
		want := map[string]int{}
		for i := range rapid.SampledFrom([]int{5, 30, 60}).Draw(t, "sources") {
			name := fmt.Sprint("s", i)
			const file = "{version: 1, source: %s, connector: {rest: {base_url: 'https://x'}}, entities: {PERSON: {get: '/{id}', fields: {%s}}}}"
			files = append(files, catalog.File{Path: name, Data: fmt.Appendf(nil, file, name, safe)})
			count := rapid.IntRange(0, 3).Draw(t, "records")
			if i == 0 {
				count++ // or the call may be refused for want of data
			}
			records := slices.Repeat([]map[string]string{{"s": strings.Repeat("x", rapid.IntRange(1, 300).Draw(t, "size"))}}, count)
			replies = append(replies, Reply{Source: name, Outcome: source.Outcome{Status: source.Answered}, Records: must(json.Marshal(records))})
			call.Sources = append(call.Sources, name)
			want[call.Label(name)] = count
		}
		e.Catalog = must(catalog.Parse(files...))

		got := map[string]int{}
		for cursors := []pseudonym.Cursor{{}}; len(cursors) > 0; cursors = cursors[1:] {
			call.Cursor = cursors[0]
			result := e.Protect(context.Background(), call, replies)
			var page frame
			if err := json.Unmarshal(result.Answer, &page); err != nil {
				t.Fatalf("%s at %+v", result.Refusal, call.Cursor)
			}
			for label, entry := range page.Sources {
				got[label] += len(entry.Records)
				if entry.Truncated != (got[label] < want[label]) {
					t.Fatalf("%s misleads: %s", label, result.Answer)
				}
				if entry.NextCursor != "" {
					cursors = append(cursors, openCursor(t, call, entry.NextCursor))
				}
			}
			if page.NextCursor != "" {
				cursors = append(cursors, openCursor(t, call, page.NextCursor))
			}
		}
		if !maps.Equal(got, want) {
			t.Fatalf("got %v, want %v", got, want)
		}
	})
}

func TestACursorNoticesThatARecordInPartsHasMoved(t *testing.T) {
	small := `{"s":"small"}`
	large := `{"note":"` + strings.Repeat("some words here ", 400) + `"}`
	inOrder := func(records ...string) scenario {
		s := one(safe+note, strings.Join(records, ","))
		s.limits = "page_bytes: 2KiB"
		return s
	}
	firstPart := inOrder(small, large).pages(t)[1]

	next := inOrder(large, small).after(t, firstPart).run(t)
	if !next.frame.Sources["a"].Changed {
		t.Errorf("the change went unnoticed: %s", next.Answer)
	}
}

// The end of a long number can equal an id, for which the leak check would refuse the page.
func TestACutFallsBetweenNumbers(t *testing.T) {
	const number = "7777533401827;"
	for padding := range len(number) {
		s := one(safe+"ref: {ref: PERSON}", `{"ref":"533401827","s":"`+strings.Repeat("x", padding)+";"+strings.Repeat(number, 150)+`"}`)
		s.limits = "page_bytes: 2KiB"
		for _, page := range s.pages(t) {
			if part := page.records("a"); !strings.HasSuffix(part, `;"}`) {
				t.Fatalf("a number is cut in %s", part)
			}
		}
	}
}

func TestFindingsLeaveAPartRoomForItsTags(t *testing.T) {
	const fields = id + "others: {fields: {id: {id: PERSON}, city: {class: ADDRESS, namespace: CITY}}}"
	livingIn := func(city string) src {
		var others []string
		for i := range maxTags {
			others = append(others, fmt.Sprintf(`{"id":"p%d","city":%q}`, i, city))
		}
		return src{fields: fields, records: `{"id":"1","others":[` + strings.Join(others, ",") + `]}`}
	}
	first := scenario{sources: []src{livingIn("Otley"), livingIn("Leeds")}, limits: "page_bytes: 16MiB"}.run(t)
	if first.Refusal != "" || len(first.frame.Sources["a"].Records) == 0 {
		t.Errorf("the page shows no part, so its cursor never advances (refusal %q)", first.Refusal)
	}
	if len(first.Released) > maxTags {
		t.Errorf("the page has %d subjects", len(first.Released))
	}
}
