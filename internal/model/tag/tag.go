// Package tag is the 50-bit mark that stands for one subject within one scope
// and shows in all of that subject's pseudonyms.
package tag

import (
	"encoding/binary"
	"regexp"
	"strings"
)

// Tag is ten Crockford base32 characters.
type Tag string

// Length is the number of characters in a tag.
const Length = 10

const alphabet = "0123456789ABCDEFGHJKMNPQRSTVWXYZ"

// FromDigest encodes the first 50 bits of a digest.
func FromDigest(digest [32]byte) Tag {
	bits := binary.BigEndian.Uint64(digest[:])
	var out [Length]byte
	for i := range out {
		out[i] = alphabet[bits>>(59-5*i)&31]
	}
	return Tag(out[:])
}

// Subject returns the pseudonym of the subject's id.
func (t Tag) Subject() string { return "SUBJ-" + string(t) }

// Pattern is a regular expression that matches a tag.
const Pattern = `[0-9A-HJKMNP-TV-Z]{10}`

const shape = `(` + Pattern + `)`

var (
	// The places where a pseudonym shows its tag. A token such as
	// EMAIL-0123456789 stands for a value and not a subject, so it is not one.
	inPseudonym = regexp.MustCompile(`(?i:SUBJ-` + shape + `\b|\.` + shape + `@example\.)|\(` + shape + `\)`)
	alone       = regexp.MustCompile(`(?i)^\W*` + shape + `\W*$`)
	asWord      = regexp.MustCompile(`(?:^|[^\w-])` + shape + `\b`)
)

// Find returns the distinct tags that text shows, in order. A bare word counts
// only where the text holds no pseudonym. Ten digits count only after SUBJ-: they
// are far more often a real id or a phone number, and a tag gets recorded.
func Find(text string) []Tag {
	var found []Tag
	seen := map[Tag]bool{}
	for _, form := range []*regexp.Regexp{inPseudonym, alone, asWord} {
		for _, match := range form.FindAllStringSubmatch(text, -1) {
			t := Tag(strings.ToUpper(strings.Join(match[1:], "")))
			if !seen[t] && (strings.Trim(string(t), "0123456789") != "" || strings.EqualFold(match[0], t.Subject())) {
				seen[t], found = true, append(found, t)
			}
		}
		if len(found) > 0 {
			break
		}
	}
	return found
}
