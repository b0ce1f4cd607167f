package leakcheck

import "iter"

const (
	// minNeedle is the fewest folded bytes that a value needs to be sought.
	minNeedle = 4
	// maxNeedle bounds the work at each word of a text. Of a longer value, only the
	// words that start within this many folded bytes are sought.
	maxNeedle = 96
	// minAnySpacing is the length from which a number is sought however it is split.
	// With eight digits, an account number would match the date 2021-01-01.
	minAnySpacing = 9
)

// spacing says whether a value is still itself when it is split into other words.
type spacing int

const (
	// asWritten is for a name or an email address: "Ann Rowe" is not "Annrowe".
	asWritten spacing = iota
	// anySpacing is for a number: 536-48-7219 is 536487219.
	anySpacing
)

// wordCounts is a set of numbers of words, with one bit for each. The last bit stands for 63 and more.
type wordCounts uint64

const everyWordCount = ^wordCounts(0)

func wordCount(words int) wordCounts { return 1 << min(words, 63) }

// prefix is the first folded bytes of a value.
type prefix [minNeedle]byte

// needles finds whole-word occurrences of many values in one pass over a text.
type needles struct {
	// counts maps a value's folded bytes to the numbers of words that they may be split into.
	counts map[string]wordCounts
	// longest maps a prefix to the length of the longest value that has it, which
	// says how far to look from a word.
	longest map[prefix]int
}

func newNeedles(values int) needles {
	return needles{counts: make(map[string]wordCounts, values), longest: map[prefix]int{}}
}

func (n needles) add(value *splitText, how spacing) {
	words := value.words
	for len(words) > 0 && words[len(words)-1].foldedStart >= maxNeedle {
		words = words[:len(words)-1]
	}
	if len(words) == 0 {
		return
	}
	needle := value.folded[:words[len(words)-1].foldedEnd]
	if len(needle) < minNeedle {
		return
	}

	counts := wordCount(len(words))
	if how == anySpacing {
		counts |= wordCount(1)
	}
	if how == anySpacing && len(needle) >= minAnySpacing {
		counts = everyWordCount
	}
	n.counts[string(needle)] |= counts
	n.longest[prefix(needle)] = max(n.longest[prefix(needle)], len(needle))
}

// has reports whether some value has these folded bytes.
func (n needles) has(folded string) bool { return n.counts[folded] != 0 }

// occurrences yields the start and end in the text of each run of words that is a needle.
func (n needles) occurrences(text *splitText) iter.Seq2[int, int] {
	return func(yield func(start, end int) bool) {
		for i, first := range text.words {
			rest := text.folded[first.foldedStart:]
			if len(rest) < minNeedle {
				return
			}
			longest := n.longest[prefix(rest)]
			for j, last := range text.words[i:] {
				length := last.foldedEnd - first.foldedStart
				startsTooLate := last.foldedStart-first.foldedStart >= maxNeedle
				if length > longest || startsTooLate {
					break
				}
				isNeedle := n.counts[string(rest[:length])]&wordCount(j+1) != 0
				if !isNeedle {
					continue
				}
				if !yield(first.start, last.end) {
					return
				}
			}
		}
	}
}
