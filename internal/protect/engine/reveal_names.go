package engine

import (
	"slices"
	"strings"
	"unicode/utf8"

	"github.com/dataprism-go/dataprism/internal/base/jsontree"
	"github.com/dataprism-go/dataprism/internal/model/catalog"
	"github.com/dataprism-go/dataprism/internal/protect/text/detect"
	"github.com/dataprism-go/dataprism/internal/protect/text/normal"
	"github.com/dataprism-go/dataprism/internal/protect/text/placeholder"
)

// valuesByNamespace is what one record holds about one subject. A nil value is unknown.
type valuesByNamespace map[catalog.Namespace][]*realValue

// completeNames adds the forms of a name that the record lacks, since free text shows a stand-in
// for a full name where the fields have its parts, and the reverse. A form that is not certain is unknown.
func (held valuesByNamespace) completeNames() {
	hasFull := len(held[catalog.PersonName]) > 0
	hasFirst := len(held[catalog.FirstName]) > 0
	hasLast := len(held[catalog.LastName]) > 0
	if !hasFull {
		if hasFirst && hasLast {
			held[catalog.PersonName] = []*realValue{joinName(held.only(catalog.FirstName), held.only(catalog.LastName))}
		}
		return
	}
	first, last := partsOfName(held.only(catalog.PersonName))
	if !hasFirst {
		held[catalog.FirstName] = []*realValue{first}
	}
	if !hasLast {
		held[catalog.LastName] = []*realValue{last}
	}
}

// only returns the one value of a namespace, or nil.
func (held valuesByNamespace) only(namespace catalog.Namespace) *realValue {
	var options candidates
	for _, v := range held[namespace] {
		options.offer(v)
	}
	v, isCertain := options.only()
	if !isCertain {
		return nil
	}
	return v
}

func joinName(first, last *realValue) *realValue {
	if first == nil || last == nil {
		return nil
	}
	full := first.asName(catalog.PersonName, first.text+" "+last.text)
	full.paths = slices.Concat(first.paths, last.paths)
	return full
}

// partsOfName parts only a name of two plain words, as "Ann Lee" or "Lee, Ann". With more words,
// a title or an initial, nothing says where the first name ends. A placeholder such as "Deleted User"
// has no first name.
func partsOfName(full *realValue) (first, last *realValue) {
	if full == nil || placeholder.Is(full.text) {
		return nil, nil
	}
	family, given, _ := strings.Cut(full.text, ",")
	words := slices.Concat(strings.Fields(given), strings.Fields(family))
	if len(words) != 2 || !isPlainName(words[0]) || !isPlainName(words[1]) {
		return nil, nil
	}
	return full.asName(catalog.FirstName, words[0]), full.asName(catalog.LastName, words[1])
}

func isPlainName(word string) bool {
	known := detect.LookUp(word)
	isAbbreviated := utf8.RuneCountInString(word) == 1 || strings.ContainsAny(word, ".,")
	return !isAbbreviated && !known.Title() && !known.Suffix() && !known.Particle()
}

// asName returns another form of a name, from the same place.
func (v *realValue) asName(namespace catalog.Namespace, text string) *realValue {
	name := *v
	name.text = text
	name.normalised = normal.Value(namespace, &jsontree.Node{Kind: jsontree.String, Text: text}, normal.Locale{})
	name.kind = string(namespace)
	return &name
}
