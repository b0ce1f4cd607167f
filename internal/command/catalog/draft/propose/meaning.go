package propose

import (
	"regexp"
	"slices"
	"strings"
	"unicode"
	"unicode/utf8"

	"github.com/dataprism-go/dataprism/internal/command/catalog/draft/ruletext"
	"github.com/dataprism-go/dataprism/internal/command/catalog/draft/shape"
	"github.com/dataprism-go/dataprism/internal/command/catalog/draft/words"
)

const (
	// maxValues is the longest list that is proposed as one_of.
	maxValues = 50
	// maxAbout is the most characters of a proposed about.
	maxAbout = 160
)

var (
	// code matches a value of at most four words. A model reads the values, so a sentence is not taken.
	code    = regexp.MustCompile(`^[\pL\p{Nd}_./:+-]{1,40}( [\pL\p{Nd}_./:+&-]{1,20}){0,3}$`)
	integer = regexp.MustCompile(`^(0|-?[1-9]\d*)$`)
)

// oneOf proposes the values of a field that passes unchanged. Those of any other field stay out of the file.
func oneOf(f field) []Proposal {
	if !f.rule.Has("safe") || f.rule.Has("one_of") || len(f.Listed) == 0 || len(f.Listed) > maxValues {
		return nil
	}
	// A number such as 1.0 has other spellings, which a record could use.
	form := code
	if f.Form&shape.Number != 0 {
		form = integer
	}
	if slices.ContainsFunc(f.Listed, func(value string) bool { return !form.MatchString(value) }) {
		return nil
	}
	why := "the source declares these values"
	if !f.Enumerated {
		why = "the sample has only these values, but the source may have more"
	}
	return onField("one_of", f, "one_of: "+ruletext.List(f.Listed), why)
}

func about(f field) []Proposal {
	line := aboutLine(f.Comment)
	if f.rule.Has("about") || !tellsMore(line, f.path) {
		return nil
	}
	return onField("about", f, "about: "+ruletext.Quote(line), "the source describes the field so")
}

var (
	// endOfMeaning matches where a description's first sentence or paragraph ends, or its examples begin.
	endOfMeaning = regexp.MustCompile(`(?i)\(?\b(e\.g\b|eg\b|i\.e\b|for example\b|for instance\b|such as\b|examples?:)|[.!?](\s|$)|\n\s*(\n|[-*] )`)
	emphasis     = strings.NewReplacer("`", "", "**", "")
	// plainProse has no markup, address, quotation or invisible character.
	plainProse = regexp.MustCompile(`^\pL[\pL\p{Nd} ,;:()'’/%&_–-]*$`)
	// likeValue matches a link, a word in quotes, and enough digits for a date or a part of an account's number.
	likeValue = regexp.MustCompile(`//|(^|[ (])['’]|(\p{Nd}.*){5}`)
	// addressesReader matches the usual words of an instruction to a model.
	addressesReader = regexp.MustCompile(`(?i)\b(you|your|please|ignore|disregard|forget|instructions?|prompts?|assistant|llm|ai|reveal|must|always|never)\b|_entity_`)
)

// aboutLine returns the first sentence of a description, or "" if that is not fit to
// propose. Descriptions hold examples of real values, and whoever wrote one is not
// trusted. These tests only spare a reviewer the plain cases, and the reviewer decides.
func aboutLine(description string) string {
	line := emphasis.Replace(description)
	if end := endOfMeaning.FindStringIndex(line); end != nil {
		line = line[:end[0]]
	}
	line = strings.Join(strings.Fields(line), " ")
	line = strings.TrimRight(line, " ,;:(–-")

	isPlain := utf8.RuneCountInString(line) <= maxAbout && plainProse.MatchString(line)
	if !isPlain || likeValue.MatchString(line) || addressesReader.MatchString(line) || mayNameSomeone(line) {
		return ""
	}
	return line
}

// mayNameSomeone finds a common name, or a capitalised word within the sentence that is not in the word list.
func mayNameSomeone(line string) bool {
	// maxAcronym is the length of ISO, IBAN and SWIFT.
	const maxAcronym = 5
	for i, word := range strings.FieldsFunc(line, func(r rune) bool { return !unicode.IsLetter(r) }) {
		first, _ := utf8.DecodeRuneInString(word)
		isAcronym := word == strings.ToUpper(word) && len(word) <= maxAcronym
		isProperNoun := i > 0 && unicode.IsUpper(first) && !isAcronym
		if isProperNoun && !words.Read(word).Known() {
			return true
		}
	}
	return words.NamesSomeone(line)
}

// tellsMore is false for a line that only repeats the field's name, which is not worth a question.
func tellsMore(line string, path []string) bool {
	known := []string{"a", "an", "the", "of", "for", "s", "this"}
	for _, word := range words.Split(strings.Join(path, " ")) {
		known = append(known, words.Singular(word))
	}
	return slices.ContainsFunc(words.Split(line), func(word string) bool { return !slices.Contains(known, words.Singular(word)) })
}
