package query

import (
	"regexp"
	"slices"
	"strings"

	grantv1 "github.com/dataprism-go/dataprism/gen/dataprism/grant/v1"
	"github.com/dataprism-go/dataprism/internal/model/catalog"
	"github.com/dataprism-go/dataprism/internal/model/refusal"
	"github.com/dataprism-go/dataprism/internal/protect/text/fold"
)

// maxWords limits the words of one contains.
const maxWords = 16

// booleanOperator matches what a search engine would read as an operator, and contains as one more word.
var booleanOperator = regexp.MustCompile(`\S\s+(OR|NOT)\s+\S`)

// addContains adds a search for words. They are tested on the scrubbed text. The source is
// sent only a term that the catalogue lists, since it would match any word against raw text.
func (c *compiler) addContains(f filter) error {
	if len(c.TypesOfLink(f.values[0])) > 0 {
		return refusal.LinkForValue.In(f.argument)
	}
	if booleanOperator.MatchString(f.values[0]) {
		return refusal.OperatorInWords.In(f.argument)
	}
	words := fold.Words(f.values[0])
	if len(words) == 0 || len(words) > maxWords {
		return refusal.NoWords.In(f.argument)
	}
	terms := Terms(c.query.Entity, f.column)
	mayTypeAnyWord := c.Role.RealIDs > 0 || f.column.Form != AsText
	if !mayTypeAnyWord && !areAllInTerms(words, terms) {
		return refusal.NotATerm.In(f.argument, terms...)
	}

	isSent := false
	if f.listed != nil {
		isSent = c.sendTerm(f.listed, words)
	}
	if !isSent && !c.seesAllRecords() {
		return refusal.NotATerm.In(f.argument, terms...)
	}
	c.query.tests = append(c.query.tests, test{column: c.query.use(f.column), op: f.op, holds: hasWords(words)})
	return nil
}

// sendTerm sends the first of a filter's terms that is among some words, and reports whether there was one.
func (c *compiler) sendTerm(listed *catalog.Filter, words []string) bool {
	for _, term := range listed.Terms {
		if isAmong(term, words) {
			condition := &grantv1.Condition{Filter: listed.Name, Op: string(catalog.Contains), Values: []string{term}}
			c.query.Conditions = append(c.query.Conditions, condition)
			return true
		}
	}
	return false
}

// Terms returns the terms of all the listed filters on a column.
func Terms(entity *catalog.Entity, column *Column) []string {
	search := entity.Search
	if search == nil {
		return nil
	}
	var terms []string
	for i := range search.Filters {
		if listed := &search.Filters[i].Value; listed.Rule.Path == column.Name {
			terms = append(terms, listed.Terms...)
		}
	}
	return distinct(terms)
}

// isAmong reports whether a term has words, and all of them are among some others.
func isAmong(term string, words []string) bool {
	own := fold.Words(term)
	isMissing := func(word string) bool { return !slices.Contains(words, word) }
	return len(own) > 0 && !slices.ContainsFunc(own, isMissing)
}

// areAllInTerms reports whether some words are made up of whole terms.
func areAllInTerms(words, terms []string) bool {
	var covered []string
	for _, term := range terms {
		if isAmong(term, words) {
			covered = append(covered, fold.Words(term)...)
		}
	}
	isUncovered := func(word string) bool { return !slices.Contains(covered, word) }
	return !slices.ContainsFunc(words, isUncovered)
}

// hasWords judges whether one of a field's texts has all of some words.
func hasWords(words []string) func(Value) Verdict {
	return func(v Value) Verdict {
		held := fold.Words(v.Text)
		for _, word := range words {
			if !hasWord(held, word) {
				return Fails
			}
		}
		return Holds
	}
}

// hasWord looks for a whole word. In a script without spaces, any run of characters can be one.
func hasWord(held []string, word string) bool {
	if strings.ContainsFunc(word, fold.IsUnspaced) {
		return slices.ContainsFunc(held, func(run string) bool { return strings.Contains(run, word) })
	}
	return slices.Contains(held, word)
}
