package engine

import (
	"fmt"
	"strings"
	"testing"

	"github.com/dataprism-go/dataprism/internal/model/tool"
)

// searchFor asks for the records whose field v meets a condition, of a source that sends the records given.
func searchFor(rule, records, op string, values ...string) scenario {
	s := one(id+note+"v: "+rule, records)
	s.sources[0].entity = "search: {path: /, filters: {q: {field: v, param: q}}}"
	s.profile = "actions: {FINANCIAL: pass}"
	return s.asking(tool.SearchEntityData, "{"+where("q", op, values...)+"}")
}

func TestAFilterOnAReadableFieldIsNoSearchOfRawText(t *testing.T) {
	records := `{"id": 1, "v": "email", "note": "Marit called"}, {"id": 2, "note": "Marit wrote"}, {"id": 3, "v": null, "note": "Marit"}`
	for _, rule := range []string{"{safe: closed set}", "{class: FINANCIAL}"} {
		for _, value := range []string{"Marit", "email Marit"} {
			searchFor(rule, records, "eq", value).run(t).want(t, "a", "NO_SOURCE_DATA")
		}
		searchFor(rule, records, "eq", "EMAIL").run(t).want(t, "a", `{"id":"<id 1>","v":"email"}`)
	}
}

func TestAnEmptySearchDoesNotBlameTheID(t *testing.T) {
	got := fmt.Sprint(searchFor("{safe: closed set}", "", "eq", "email").run(t).Err())
	if want := "NO_SOURCE_DATA: No record meets all the filters"; !strings.HasPrefix(got, want) {
		t.Errorf("got %q", got)
	}
}
