package describe

import (
	"encoding/json"
	"fmt"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/dataprism-go/dataprism/internal/base/keys"
	"github.com/dataprism-go/dataprism/internal/model/catalog"
	"github.com/dataprism-go/dataprism/internal/model/policy"
	"github.com/dataprism-go/dataprism/internal/model/scope"
	"github.com/dataprism-go/dataprism/internal/protect/engine"
	"github.com/dataprism-go/dataprism/internal/protect/pseudonym"
)

func check(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

// wideCatalog has a source of WIDE with some fields, and 200 sources of NARROW with one.
func wideCatalog(t *testing.T, fields int) *catalog.Catalog {
	t.Helper()
	const file = "{version: 1, source: %s, connector: {rest: {base_url: 'https://x'}}, entities: {%s: {get: '/{id}', " +
		"search: {path: /, filters: {f0: {field: f0, param: f}}}, fields: {%s}}}}"
	var rules []string
	for n := range fields {
		rules = append(rules, fmt.Sprintf("f%d: {safe: count}", n))
	}
	files := []catalog.File{{Path: "wide", Data: fmt.Appendf(nil, file, "wide", "WIDE", strings.Join(rules, ","))}}
	for n := range 200 {
		name := fmt.Sprint("narrow", n)
		files = append(files, catalog.File{Path: name, Data: fmt.Appendf(nil, file, name, "NARROW", rules[0])})
	}
	cat, err := catalog.Parse(files...)
	check(t, err)
	return cat
}

func newCall(t *testing.T, pageBytes int) *engine.Call {
	t.Helper()
	const text = "{version: 1, purposes: [p], limits: {page_bytes: %d}, roles: {r: {tools: [], sources: '*', show_source_names: true}}}"
	pol, err := policy.Parse("policy", fmt.Appendf(nil, text, pageBytes))
	check(t, err)
	return &engine.Call{Role: pol.RoleFor("r"), Limits: pol.Limits, Scope: pseudonym.NewScope(keys.NewSymmetric(), scope.ID{})}
}

// nextPage returns a call's page, and moves the call on to the one after it.
func nextPage(t *testing.T, cat *catalog.Catalog, call *engine.Call) model {
	t.Helper()
	encoded, err := Model(cat, call)
	check(t, err)
	var page model
	check(t, json.Unmarshal(encoded, &page))
	handles, err := call.Scope.Handles()
	check(t, err)
	cursor, hasMore := handles.OpenCursor(call.Question, page.NextCursor, []string{""})
	if len(encoded) > int(call.Limits.PageBytes) || hasMore != page.Truncated {
		t.Fatalf("%s", encoded)
	}
	call.Cursor = cursor
	return page
}

func TestThePagesHoldEveryFieldAndFilterOfEverySourceOnce(t *testing.T) {
	cat := wideCatalog(t, 1000)
	for _, pageBytes := range []int{1 << 10, 8 << 10, 1 << 20} {
		call := newCall(t, pageBytes)
		var entries []string
		for more := true; more; {
			page := nextPage(t, cat, call)
			for _, v := range slices.Concat(page.EntityTypes["WIDE"], page.EntityTypes["NARROW"]) {
				if isWide := v.Sources[0] == "wide"; isWide && v.Partial != (len(v.Fields) < 1000) {
					t.Errorf("%d fields are marked wrongly", len(v.Fields))
				}
				for _, name := range v.Sources {
					for _, f := range v.Fields {
						entries = append(entries, name+" field "+f.Name)
					}
					for _, f := range v.Search {
						entries = append(entries, name+" filter "+f.Field)
					}
				}
			}
			more = page.Truncated
		}
		const want = 1000 + 1 + 200*2
		if distinct := slices.Compact(slices.Sorted(slices.Values(entries))); len(entries) != want || len(distinct) != want {
			t.Errorf("pages of %d bytes have %d entries, %d of them distinct", pageBytes, len(entries), len(distinct))
		}
	}
}

func TestADescriptionThatHasChangedStartsAgain(t *testing.T) {
	call := newCall(t, 16<<10)
	first := nextPage(t, wideCatalog(t, 1000), call)
	second := nextPage(t, wideCatalog(t, 999), call)
	if first.Changed || !second.Changed || len(second.EntityTypes["NARROW"]) == 0 || second.EntityTypes["WIDE"][0].Fields[0].Name != "f0" {
		t.Errorf("got %+v", second)
	}
}

func TestTheTimeIsNoChange(t *testing.T) {
	cat := wideCatalog(t, 1000)
	call := newCall(t, 16<<10)
	first := nextPage(t, cat, call)
	call.Now = call.Now.Add(time.Hour)
	second := nextPage(t, cat, call)
	if second.Changed || second.Now == first.Now {
		t.Errorf("changed is %t, from %s to %s", second.Changed, first.Now, second.Now)
	}
}
