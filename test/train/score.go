package main

import (
	"fmt"
	"slices"
	"unicode"

	"github.com/dataprism-go/dataprism/internal/protect/text/detect"
)

// score counts what a detector did to labelled texts.
type score struct {
	people, addresses ratio // found
	ordinary, others  ratio // words lost: those with no label, and those of other names
}

type ratio struct{ part, whole int }

func (r ratio) share() float64 { return float64(r.part) / float64(max(r.whole, 1)) }

func (r *ratio) count(isPart bool) {
	r.whole++
	if isPart {
		r.part++
	}
}

func (r ratio) decimal() string {
	if r.whole == 0 {
		return "-"
	}
	return fmt.Sprintf("%.2f", r.share())
}

func (r ratio) percent() string { return fmt.Sprintf("%.1f%%", 100*r.share()) }

// add scores one example, given the type of the span that removed each byte, if any did. A name or an
// address is found only if none of its letters and digits is left.
func (s *score) add(e example, removedBy []detect.Type) {
	start := 0
	for _, p := range e {
		own := removedBy[start : start+len(p.text)]
		start += len(p.text)
		switch p.labels {
		case person:
			s.people.count(isAllRemoved(p.text, own))
		case address:
			s.addresses.count(isAllRemoved(p.text, own))
		case ordinary:
			countLostWords(&s.ordinary, p.text, own)
		case place, other:
			countLostWords(&s.others, p.text, own)
		default: // the corpus leaves it open
		}
	}
}

func isAllRemoved(text string, removedBy []detect.Type) bool {
	for i, r := range text {
		isLetterOrDigit := unicode.IsLetter(r) || unicode.IsDigit(r)
		if isLetterOrDigit && removedBy[i] == "" {
			return false
		}
	}
	return true
}

// countLostWords counts a word as lost if any of it is removed. A handle or an email address
// is no ordinary word, though most corpora give it no label.
func countLostWords(lost *ratio, text string, removedBy []detect.Type) {
	for _, word := range letters.FindAllStringIndex(text, -1) {
		types := removedBy[word[0]:word[1]]
		if types[0] == detect.Handle || types[0] == detect.Email {
			continue
		}
		lost.count(slices.ContainsFunc(types, func(t detect.Type) bool { return t != "" }))
	}
}
