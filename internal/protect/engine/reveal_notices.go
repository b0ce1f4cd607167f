package engine

import (
	"cmp"
	"maps"
	"slices"
	"strings"
	"unicode"
	"unicode/utf8"

	deskv1 "github.com/dataprism-go/dataprism/gen/dataprism/desk/v1"
	"github.com/dataprism-go/dataprism/internal/model/catalog"
	"github.com/dataprism-go/dataprism/internal/protect/text/datescan"
	"github.com/dataprism-go/dataprism/internal/protect/text/marks"
	"github.com/dataprism-go/dataprism/internal/protect/text/textview"
)

// notices returns, in order, what looks real in the text and may not be: the stand-ins of its subjects
// without their tags, and its dates if dates are shifted. They depend on no record.
func (rv *revealer) notices(found []marks.Mark) []*deskv1.Unresolved {
	text := rv.call.Text
	isTaken := make([]bool, len(text))
	take := func(start, end int) {
		for i := start; i < end; i++ {
			isTaken[i] = true
		}
	}
	for _, m := range found {
		if m.Kind != marks.Untagged && m.Kind != marks.Control {
			take(m.Start, m.End)
		}
	}

	var notices []*deskv1.Unresolved
	note := func(kind marks.Kind, start, end int) {
		if slices.Contains(isTaken[start:end], true) {
			return
		}
		take(start, end)
		notices = append(notices, &deskv1.Unresolved{Start: int64(start), End: int64(end), Kind: string(kind)})
	}
	for _, standIn := range rv.untaggedStandIns() {
		for _, start := range wholeWordsAt(text, standIn) {
			note(marks.Untagged, start, start+len(standIn))
		}
	}
	if rv.call.ShiftsDates {
		view := textview.New(text)
		isKnown := func(datescan.Reading) bool { return false }
		for _, date := range datescan.Find(view.Text, isKnown) {
			start, end := view.Original(date.Start, date.End)
			note(marks.Date, start, end)
		}
	}
	slices.SortFunc(notices, func(a, b *deskv1.Unresolved) int { return cmp.Compare(a.GetStart(), b.GetStart()) })
	return notices
}

// untaggedStandIns returns the lifelike stand-ins of the text's subjects, less their
// tags. The longest come first, so that a full name is found before its parts.
func (rv *revealer) untaggedStandIns() []string {
	distinct := map[string]bool{}
	for _, s := range rv.subjects {
		for _, namespace := range catalog.Namespaces() {
			words, hasTagAtEnd := strings.CutSuffix(s.persona.StandIn(namespace), " ("+string(s.persona.Tag)+")")
			if hasTagAtEnd && words != string(namespace) {
				distinct[words] = true
			}
		}
	}
	longestFirst := func(a, b string) int { return cmp.Or(len(b)-len(a), strings.Compare(a, b)) }
	return slices.SortedFunc(maps.Keys(distinct), longestFirst)
}

// wholeWordsAt returns each offset at which a text has some words, other than within a longer word.
func wholeWordsAt(text, words string) []int {
	continuesWord := func(r rune) bool { return unicode.In(r, unicode.Latin, unicode.Digit) }
	var offsets []int
	end := 0
	for {
		skipped := strings.Index(text[end:], words)
		if skipped < 0 {
			return offsets
		}
		start := end + skipped
		end = start + len(words)
		before, _ := utf8.DecodeLastRuneInString(text[:start])
		after, _ := utf8.DecodeRuneInString(text[end:])
		if !continuesWord(before) && !continuesWord(after) {
			offsets = append(offsets, start)
		}
	}
}
