package datescan

import (
	_ "embed"
	"slices"
	"strings"
	"time"

	"github.com/dataprism-go/dataprism/internal/protect/text/fold"
)

//go:embed words.txt
var wordsFile string

// The sections of words.txt, which says what each is for.
var (
	months        = monthsByName(section("months"))
	particles     = wordSet("particles")
	marks         = wordSet("marks")
	rangeWords    = wordSet("range words")
	weekdays      = wordSet("weekdays")
	shortWeekdays = wordSet("short weekdays")
	weekWords     = wordSet("week words")
	dateCues      = wordSet("date cues")
	weakDateCues  = wordSet("weak date cues")
	measureCues   = wordSet("measure cues")
	units         = wordSet("units")
)

// section returns the folded lines between a heading and the next blank line.
func section(name string) string {
	_, rest, _ := strings.Cut(wordsFile, "["+name+"]\n")
	lines, _, _ := strings.Cut(rest, "\n\n")
	return fold.String(lines)
}

func wordSet(name string) map[string]bool {
	set := map[string]bool{}
	for word := range strings.FieldsSeq(section(name)) {
		set[word] = true
	}
	return set
}

// naming is how surely a word names a month, from the least sure up.
type naming uint8

const (
	// unlisted is a word that may name a month in a language that words.txt lacks. The zero naming is no month.
	unlisted naming = iota + 1
	roman
	// abbreviated is the first letters of a name, which may be another word.
	abbreviated
	foreign
	english
)

// monthName is what a word says of a month.
type monthName struct {
	naming naming
	// months has more than one where an abbreviation fits several. For an unlisted word it has 0.
	months []int
}

const minAbbreviation = 3

func monthsByName(lines string) map[string]monthName {
	names := map[string]monthName{}
	add := func(word string, how naming, month int) {
		name := names[word]
		if how > name.naming {
			name = monthName{naming: how}
		}
		if how == name.naming && !slices.Contains(name.months, month) {
			name.months = append(name.months, month)
		}
		names[word] = name
	}

	numerals := strings.Fields("i ii iii iv v vi vii viii ix x xi xii")
	for i, line := range strings.Split(lines, "\n") {
		month := i + 1
		words := strings.Fields(line)
		add(numerals[i], roman, month)
		add(words[0], english, month)
		add(words[0][:minAbbreviation], english, month)
		for _, word := range words {
			add(word, foreign, month)
			letters := []rune(word)
			for length := minAbbreviation; length < len(letters); length++ {
				add(string(letters[:length]), abbreviated, month)
			}
		}
	}
	add("sept", english, int(time.September))
	return names
}
