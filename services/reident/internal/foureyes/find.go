package foureyes

import (
	"regexp"
	"strings"
	"unicode/utf8"

	"github.com/dataprism-go/dataprism/internal/model/tag"
	"github.com/dataprism-go/dataprism/internal/protect/text/marks"
)

const (
	// MaxText limits a text to reveal, or to find pseudonyms in.
	MaxText  = marks.MaxText
	maxFound = 200
	// An excerpt has at most these many bytes before and after its pseudonym.
	bytesBefore = 60
	bytesAfter  = 30
)

// Mention is a pseudonym, and the words around the first place that shows it.
type Mention struct {
	Pseudonym string `json:"pseudonym"`
	Context   string `json:"context"`
}

// Find lists the pseudonyms in a text. It keeps nothing and looks nothing up.
func Find(text string) ([]Mention, error) {
	if len(text) > MaxText || !utf8.ValidString(text) {
		return nil, invalid("The text must be UTF-8, of 256 KiB at most.")
	}
	tags := tag.Find(text)
	if len(tags) > maxFound {
		return nil, invalid("The text shows more than 200 pseudonyms. Give a part of it.")
	}
	all := make([]Mention, len(tags))
	for i, t := range tags {
		all[i].Pseudonym = t.Subject()
		if at := regexp.MustCompile("(?i)" + string(t)).FindStringIndex(text); at != nil {
			all[i].Context = excerpt(text, at[0], at[1])
		}
	}
	return all, nil
}

// excerpt returns text[start:end] with the words around it, on one line. A word
// that the excerpt would cut in two is dropped.
func excerpt(text string, start, end int) string {
	from := max(0, start-bytesBefore)
	left := text[from:start]
	if from > 0 {
		firstSpace := strings.IndexAny(left, " \n")
		left = "…" + left[firstSpace+1:]
	}

	to := min(len(text), end+bytesAfter)
	right := text[end:to]
	if to < len(text) {
		if lastSpace := strings.LastIndexAny(right, " \n"); lastSpace >= 0 {
			right = right[:lastSpace]
		}
		right += "…"
	}

	// A side without a space may have been cut inside a character.
	whole := strings.ToValidUTF8(left+text[start:end]+right, "")
	return strings.Join(strings.Fields(whole), " ")
}
