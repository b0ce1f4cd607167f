package dates

import (
	"flag"
	"testing"

	"pgregory.net/rapid"
)

func TestTheShortcutForISODatesChangesNothing(t *testing.T) {
	if err := flag.Set("rapid.seed", "1"); err != nil {
		t.Fatal(err)
	}
	shortcuts := 0
	rapid.Check(t, func(t *rapid.T) {
		for _, text := range rapid.SliceOfN(rapid.StringMatching(
			`[0129]\d{3}[-/][01]\d-[0-3]\d([T _x]\d\d:\d\d(:\d\d)?(\.\d{0,10})?)?(Z|z| Z|[-+*]\d\d:?\d\d)?[ x]?`), 50, 50).Draw(t, "texts") {
			got, ok := Parse(text, Unknown)
			if want, wantOK := parseAs(basicForms, text, Unknown); got != want || ok != wantOK {
				t.Fatalf("%q is read as %+v, want %+v", text, got, want)
			} else if isISO(text) {
				shortcuts++
			}
		}
	})
	if shortcuts == 0 {
		t.Error("no text took the shortcut")
	}
}
