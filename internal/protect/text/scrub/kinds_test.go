package scrub

import (
	"os"
	"slices"
	"strings"
	"testing"

	"github.com/dataprism-go/dataprism/internal/protect/text/detect"
)

func TestEachKindInOtherLanguagesAndForms(t *testing.T) {
	data, err := os.ReadFile("testdata/kinds.txt")
	if err != nil {
		t.Fatal(err)
	}
	d := newDetector(t)
	controls := strings.NewReplacer("␤", "\n", "␛", "\x1b")
	for line := range strings.SplitSeq(string(data), "\n") {
		value, marked, isCase := strings.Cut(controls.Replace(line), "|")
		if !isCase {
			continue
		}
		var known []Known
		if value != "" {
			known = append(known, Known{Kind: kindOf(value, FullName), Value: value})
		}
		text, mustGo := withoutMarks(marked)
		s := New(known, d)
		out, _ := s.Text(text, Options{})

		// What is taken for an unknown name or address is measured elsewhere, and proves nothing here.
		guesses := slices.DeleteFunc(d.Find(text), func(s detect.Span) bool { return !isWordy(s.Type) })
		edits := s.editsFor(text, Options{})
		for i, r := range text {
			isGone := slices.ContainsFunc(edits, func(e hit) bool { return e.start <= i && i < e.end })
			isGuess := slices.ContainsFunc(guesses, func(g detect.Span) bool { return g.Start <= i && i < g.End })
			leaks := mustGo[i] && !isGone
			isLost := !mustGo[i] && isGone && !isGuess
			if hasWord(string(r)) && (leaks || isLost) {
				t.Errorf("%q became %q", marked, out)
				break
			}
		}
	}
}

// withoutMarks returns a text without its ⟦ and ⟧, and for each byte whether it stood between them.
func withoutMarks(marked string) (text string, isMarked []bool) {
	isInside := false
	for _, r := range marked {
		if r == '⟦' || r == '⟧' {
			isInside = r == '⟦'
			continue
		}
		text += string(r)
		isMarked = append(isMarked, slices.Repeat([]bool{isInside}, len(string(r)))...)
	}
	return text, isMarked
}
