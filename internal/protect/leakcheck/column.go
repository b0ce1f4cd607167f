package leakcheck

import (
	"iter"
	"strings"

	"github.com/dataprism-go/dataprism/internal/protect/text/detect"
	"github.com/dataprism-go/dataprism/internal/protect/text/fold"
	"github.com/dataprism-go/dataprism/internal/protect/text/textview"
)

// maxForms bounds the passes over one column. With hits of more forms, it leaks.
const maxForms = 32

// form is a sort of hit that chance can make: a short number that equals a sought one, or
// a number that passes a checksum.
type form struct {
	// layout is the hit with an x for each letter and digit.
	layout string
	// checksum is set if isChecksummed is.
	checksum      detect.Checksum
	isChecksummed bool
}

// set holds distinct values. A value that recurs is no more evidence than it was once.
type set map[string]bool

// Coincidences judges a column, which is every value of one field. It returns the texts
// that have hits, if chance explains them all. Otherwise the column leaks, and it is false.
// It excuses nothing itself.
func (c *Checker) Coincidences(column []string) (texts []string, ok bool) {
	hitsByForm := map[form]set{}
	seen := set{}
	for _, text := range column {
		if seen[text] {
			continue
		}
		seen[text] = true
		hits := c.hitsIn(text)
		if len(hits) > 0 {
			texts = append(texts, text)
		}
		for _, h := range hits {
			f, mayBeChance := formOf(h)
			if !mayBeChance {
				return nil, false
			}
			if hitsByForm[f] == nil {
				hitsByForm[f] = set{}
			}
			hitsByForm[f][h.found()] = true
		}
	}

	if len(hitsByForm) > maxForms {
		return nil, false
	}
	for f, hits := range hitsByForm {
		if !c.sampleOf(f, hits, seen).isChance() {
			return nil, false
		}
	}
	return texts, true
}

// formOf returns a hit's form, or false if chance does not make such hits.
func formOf(h hit) (form, bool) {
	layout := layoutOf(h.found())
	if h.isPattern {
		checksum, ok := detect.ChecksumOf(h.text, h.span)
		return form{layout: layout, checksum: checksum, isChecksummed: true}, ok
	}
	_, isShort := shortNumber(h.found())
	return form{layout: layout}, isShort
}

// sampleOf sets the hits of one form against the column's misses: the values of that
// form which are not sought, or which fail the checksum.
func (c *Checker) sampleOf(f form, hits, column set) sample {
	if f.isChecksummed {
		return checksumSample(f, len(hits), column)
	}

	misses := set{}
	sought := c.soughtNumbers()
	for piece := range piecesLike(f.layout, column) {
		digits, isShort := shortNumber(piece)
		if isShort && !c.needles.has(digits) {
			misses[digits] = true
		}
	}
	length := strings.Count(f.layout, "x")
	return sample{hits: len(hits), misses: len(misses), rate: sought.hitRate(length, len(hits), misses)}
}

func checksumSample(f form, hits int, column set) sample {
	misses := set{}
	for piece := range piecesLike(f.layout, column) {
		if f.checksum.Rejects(piece) {
			misses[piece] = true
		}
	}
	return sample{hits: hits, misses: len(misses), rate: f.checksum.PassRate()}
}

// piecesLike yields each run of whole words, in any of the texts, that has a layout.
func piecesLike(layout string, texts set) iter.Seq[string] {
	return func(yield func(string) bool) {
		for written := range texts {
			text := textview.New(written).Text
			whole := layoutOf(text)
			for start := 0; start+len(layout) <= len(whole); start++ {
				end := start + len(layout)
				isWholeWords := !strings.HasSuffix(whole[:start], "x") && !strings.HasPrefix(whole[end:], "x")
				if !isWholeWords || whole[start:end] != layout || isInDecimal(text, start, end) {
					continue
				}
				if !yield(text[start:end]) {
					return
				}
			}
		}
	}
}

func layoutOf(text string) string {
	layout := []byte(text)
	for i, c := range layout {
		if fold.IsWordByte(c) {
			layout[i] = 'x'
		}
	}
	return string(layout)
}
