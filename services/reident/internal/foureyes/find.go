package foureyes

import (
	"regexp"
	"strings"
	"unicode/utf8"

	"github.com/dataprism-go/dataprism/internal/model/tag"
)

const (
	// MaxText limits a text to find pseudonyms in.
	MaxText  = 256 << 10
	maxFound = 200
	before   = 60
	after    = 30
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

// excerpt drops the words that its ends would cut.
func excerpt(text string, start, end int) string {
	left, right := text[max(0, start-before):start], text[end:min(len(text), end+after)]
	if len(left) < start {
		left = "…" + left[strings.IndexAny(left, " \n")+1:]
	}
	if end+len(right) < len(text) {
		if i := strings.LastIndexAny(right, " \n"); i >= 0 {
			right = right[:i]
		}
		right += "…"
	}
	return strings.Join(strings.Fields(strings.ToValidUTF8(left+text[start:end]+right, "")), " ")
}
