package detect

import (
	_ "embed"
	"iter"
	"strings"
	"unicode/utf8"

	"github.com/dataprism-go/dataprism/internal/protect/text/fold"
)

// cue is a set of things that a nearby word says a number is.
type cue uint32

const (
	cueCard cue = 1 << iota
	cuePayment
	cuePhone
	cueContact
	cueSSN
	cuePPSN
	cueNINO
	cueNHS
	cueDNI
	cuePESEL
	cueBSN
	cueCPF
	cueAadhaar
	cueSIN
	cueIP
	cueVersion
	cueOther     // a number that is about nobody
	cueUnrelated // the same, but not for the leak check
	cueQuantity
)

//go:embed words/cues.txt
var cueList string

var cues, unspacedCues = func() (spaced, unspaced map[string]cue) {
	names := map[string]cue{
		"card": cueCard, "payment": cuePayment, "phone": cuePhone, "contact": cueContact,
		"ssn": cueSSN, "ppsn": cuePPSN, "nino": cueNINO,
		"nhs": cueNHS, "dni": cueDNI, "pesel": cuePESEL, "bsn": cueBSN, "cpf": cueCPF, "aadhaar": cueAadhaar,
		"sin": cueSIN, "ip": cueIP, "version": cueVersion, "other": cueOther,
		"unrelated": cueUnrelated, "quantity": cueQuantity,
	}
	spaced, unspaced = map[string]cue{}, map[string]cue{}
	for section, word := range sections(cueList) {
		if r, _ := utf8.DecodeRuneInString(word); fold.IsUnspaced(r) {
			unspaced[word] |= names[section]
		} else {
			spaced[fold.String(word)] |= names[section]
		}
	}
	return spaced, unspaced
}()

// sections yields each word of a list with the [heading] it stands under.
func sections(list string) iter.Seq2[string, string] {
	return func(yield func(section, word string) bool) {
		section := ""
		for line := range strings.Lines(list) {
			if strings.HasPrefix(line, "#") {
				continue
			}
			for word := range strings.FieldsSeq(line) {
				if strings.HasPrefix(word, "[") {
					section = strings.Trim(word, "[]")
				} else if !yield(section, word) {
					return
				}
			}
		}
	}
}

// maxWord is the longest word, in bytes, that is looked up in a list.
const maxWord = 32

// lookUp finds a word in a list of folded words, without allocating for ASCII.
func lookUp[V any](list map[string]V, word string) (v V) {
	if len(word) > maxWord {
		return v
	}
	var buf [maxWord]byte
	for i := range len(word) {
		c := word[i]
		if c >= utf8.RuneSelf {
			return list[fold.String(word)]
		}
		if classes[c]&upper != 0 {
			c += 'a' - 'A'
		}
		buf[i] = c
	}
	return list[string(buf[:len(word)])]
}

func cueOf(word string) cue {
	c := lookUp(cues, word)
	if c == 0 && strings.ContainsFunc(word, fold.IsUnspaced) {
		for part, meaning := range unspacedCues {
			if strings.Contains(word, part) {
				c |= meaning
			}
		}
	}
	return c
}

// bytesPerWord bounds how far a search for a number of words may read.
const bytesPerWord = 16

func (t source) inCueWord(i int) bool { return t.is(i, letter) || t.at(i) >= utf8.RuneSelf }

// cuedBefore reports whether one of the given number of words before i says
// want, with no word nearer that says the number is something else. The parts of
// cardNumber and card_number are words.
func (t source) cuedBefore(i, words int, want cue) bool {
	for limit := max(0, i-(words+1)*bytesPerWord); words > 0; words-- {
		var word string
		word, i = t.wordBefore(i, limit)
		c := cueOf(word)
		if c&want != 0 {
			return true
		}
		if c&cueOther != 0 || word == "" {
			return false
		}
	}
	return false
}

// wordBefore returns the last word between limit and i, and where it starts.
func (t source) wordBefore(i, limit int) (word string, start int) {
	for i > limit && !t.inCueWord(i-1) {
		i--
	}
	end := i
	for i > limit && t.inCueWord(i-1) {
		i--
		if t.is(i, upper) && t.is(i-1, lower) {
			break
		}
	}
	return t.slice(i, end), i
}

// cuedAfter is cuedBefore for the words that follow, within their sentence and line.
func (t source) cuedAfter(i, words int, want cue) bool {
	for limit := min(len(t), i+words*bytesPerWord); words > 0; words-- {
		for ; i < limit && !t.inCueWord(i); i++ {
			if t.is(i, newline|digit) || t.isAny(i, ".;,!?") {
				return false
			}
		}
		start := i
		for i < limit && t.inCueWord(i) {
			i++
		}
		if cueOf(t.slice(start, i))&want != 0 {
			return true
		}
	}
	return false
}

// cued reports whether the words around t[start:end] say want.
func (t source) cued(start, end int, want cue) bool {
	return t.cuedBefore(start, 8, want) || t.cuedAfter(end, 4, want) && !t.cuedBefore(start, 2, cueOther)
}
