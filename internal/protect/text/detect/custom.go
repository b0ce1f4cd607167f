package detect

import (
	"errors"
	"fmt"
	"regexp"
	"regexp/syntax"
	"strings"
	"unicode/utf8"

	"github.com/dataprism-go/dataprism/internal/protect/text/fold"
	"github.com/dataprism-go/dataprism/internal/protect/text/textview"
)

var errType = errors.New("its type must be 1 to 64 upper-case letters, digits and underscores, such as BADGE_NUMBER")

func (t Type) valid() bool {
	return t != "" && len(t) <= 64 && strings.Trim(string(t), "ABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789_") == ""
}

// pattern is an operator's regular expression.
type pattern struct {
	kind  Type
	re    *regexp.Regexp
	group int
}

func compilePatterns(in []Pattern) ([]pattern, error) {
	if len(in) > MaxPatterns {
		return nil, fmt.Errorf("more than %d patterns", MaxPatterns)
	}
	out := make([]pattern, len(in))
	for i, p := range in {
		var err error
		if out[i], err = compilePattern(p); err != nil {
			return nil, fmt.Errorf("pattern %d: %w", i+1, err)
		}
	}
	return out, nil
}

func compilePattern(p Pattern) (pattern, error) {
	if !p.Type.valid() {
		return pattern{}, errType
	}
	if len(p.Regexp) > MaxPatternBytes {
		return pattern{}, fmt.Errorf("it is longer than %d bytes", MaxPatternBytes)
	}
	re, err := regexp.Compile(p.Regexp)
	if err != nil {
		cause := "it does not compile"
		if e, ok := errors.AsType[*syntax.Error](err); ok {
			cause = e.Code.String() // the error itself quotes the expression
		}
		return pattern{}, fmt.Errorf("%s; write it in RE2 syntax, which has no look-around or back-references", cause)
	}
	if re.MatchString("") {
		return pattern{}, errors.New("it matches the empty text")
	}
	return pattern{p.Type, re, max(0, re.SubexpIndex("value"))}, nil
}

func (p pattern) find(s *scan) {
	for _, m := range p.re.FindAllStringSubmatchIndex(string(s.source), -1) {
		if start, end := m[2*p.group], m[2*p.group+1]; start < end {
			s.add(start, end, p.kind)
		}
	}
}

// phrases maps folded words, joined by spaces, to their list's type. The start
// of a longer phrase maps to no type.
type phrases map[string]Type

func indexPhrases(lists []WordList) (phrases, error) {
	index, total := phrases{}, 0
	for i, list := range lists {
		if !list.Type.valid() {
			return nil, fmt.Errorf("word list %d: %w", i+1, errType)
		}
		if total += len(list.Words); total > MaxWords {
			return nil, fmt.Errorf("the word lists have more than %d entries together", MaxWords)
		}
		err := index.add(list)
		if err != nil {
			return nil, fmt.Errorf("word list %d, %w", i+1, err)
		}
	}
	return index, nil
}

func (p phrases) add(list WordList) error {
	for k, entry := range list.Words {
		words := foldedWords(textview.New(entry).Text)
		if len(words) == 0 || len(entry) > MaxWordBytes {
			return fmt.Errorf("entry %d: it needs a letter or digit, and at most %d bytes", k+1, MaxWordBytes)
		}
		key := words[0].text
		for _, w := range words[1:] {
			if _, ok := p[key]; !ok {
				p[key] = ""
			}
			key += " " + w.text
		}
		p[key] = list.Type
	}
	return nil
}

func (p phrases) find(s *scan) {
	if len(p) == 0 {
		return
	}
	words := foldedWords(string(s.source))
	for i, first := range words {
		for key, k := first.text, i; ; key += " " + words[k].text {
			kind, ok := p[key]
			if kind != "" {
				s.add(first.start, words[k].end, kind)
			}
			if k++; !ok || k == len(words) {
				break
			}
		}
	}
}

type foldedWord struct {
	text       string
	start, end int
}

// foldedWords counts each character of a script without spaces as a word.
func foldedWords(text string) (words []foldedWord) {
	for i := 0; i < len(text); {
		end := i
		for size := source(text).wordRuneAt(end); size > 0; size = source(text).wordRuneAt(end) {
			end += size
		}
		if end == i {
			r, size := utf8.DecodeRuneInString(text[i:])
			if end += size; !fold.IsUnspaced(r) {
				i = end
				continue
			}
		}
		words, i = append(words, foldedWord{fold.String(text[i:end]), i, end}), end
	}
	return words
}
