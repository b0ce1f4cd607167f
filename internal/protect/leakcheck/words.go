package leakcheck

import (
	"unicode"
	"unicode/utf8"

	"github.com/dataprism-go/dataprism/internal/protect/text/fold"
)

// splitText is a text as words, folded so that case and accents make no difference.
type splitText struct {
	// folded is all the words, with nothing between them.
	folded []byte
	words  []word
}

// word is at start:end in the text, and at foldedStart:foldedEnd in the folded bytes.
type word struct {
	start, end             int
	foldedStart, foldedEnd int
}

// splitter splits one text after another. It reuses its memory, so a result is valid
// only until the next call.
type splitter struct{ latest splitText }

func (s *splitter) split(text string) *splitText {
	out := &s.latest
	out.folded = out.folded[:0]
	out.words = out.words[:0]

	inWord := false
	start := 0
	// Scripts such as Chinese put no space between words, so each of their letters is one.
	afterUnspaced := false
	for i, r := range text {
		if isMarkOrInvisible(r) { // it belongs to the letter before it
			continue
		}
		isWordRune := fold.IsWordRune(r)
		isUnspaced := isWordRune && fold.IsUnspaced(r)
		endsWord := !isWordRune || isUnspaced || afterUnspaced
		if inWord && endsWord {
			out.addWord(text, start, i)
			inWord = false
		}
		if isWordRune && !inWord {
			start = i
			inWord = true
		}
		afterUnspaced = isUnspaced
	}
	if inWord {
		out.addWord(text, start, len(text))
	}
	return out
}

func isMarkOrInvisible(r rune) bool {
	return r >= utf8.RuneSelf && (unicode.IsMark(r) || unicode.Is(unicode.Cf, r))
}

func (t *splitText) addWord(text string, start, end int) {
	foldedStart := len(t.folded)
	t.folded = appendFolded(t.folded, text[start:end])
	t.words = append(t.words, word{start: start, end: end, foldedStart: foldedStart, foldedEnd: len(t.folded)})
}

func appendFolded(out []byte, word string) []byte {
	before := len(out)
	for i := range len(word) {
		if word[i] >= utf8.RuneSelf {
			return append(out[:before], fold.String(word)...)
		}
		out = append(out, word[i]|0x20) // this bit lowers an ASCII letter, and a digit has it already
	}
	return out
}
