package restconf

import (
	"regexp"
	"strings"
)

var (
	// afterOperator matches text whose end makes what follows an operand, as in
	// RSQL, SQL, OData, FHIR, PostgREST and the ranges of Lucene.
	afterOperator = regexp.MustCompile(`([=<>]\s*|\b(eq|ne|gt|ge|lt|le)\s*|\b(gte?|lte?)\.|\b(?i:in)[= ]?\(|\[|\[\S+ TO )$`)
	// plainTerm matches what has no sign before it, and names no field with a colon.
	plainTerm = regexp.MustCompile(`^[\pL\p{Nd}_][^:]*$`)
	timestamp = regexp.MustCompile(`^\d{4}-\d\d-\d\dT[\d:.+Z-]+$`)
	booleanOp = regexp.MustCompile(`(?i)^(and|or|not)$`)
)

// fitsExpression reports whether a value stays one value at each hole of a
// template. The template's language is not known, so the value has to be
// harmless in all the usual ones.
func fitsExpression(template, hole, value string) bool {
	pieces := strings.Split(template, hole)
	for i := 1; i < len(pieces); i++ {
		before, after := pieces[i-1], pieces[i]
		if !isInert(value, template) || !fitsBetween(before, after, value) {
			return false
		}
	}
	return true
}

// isInert holds wherever in an expression a value stands. A space is enough to
// add a condition, and a leading slash to start a regular expression.
func isInert(value, template string) bool {
	if !onlyMarks(value, plainMarks) || strings.HasPrefix(value, "/") || strings.Contains(value, "..") {
		return false
	}
	// A template that has one of these uses it to separate its parts.
	for _, separator := range []string{":", "/"} {
		if strings.Contains(template, separator) && strings.Contains(value, separator) {
			return false
		}
	}
	return true
}

func fitsBetween(before, after, value string) bool {
	switch {
	case isQuoted(before, after):
		return true
	case afterOperator.MatchString(before):
		return isOperand(value)
	default:
		return isOperand(value) && isTerm(value)
	}
}

func isQuoted(before, after string) bool {
	for _, quote := range []string{`'`, `"`} {
		if strings.HasSuffix(before, quote) && strings.HasPrefix(after, quote) {
			return true
		}
	}
	return false
}

// isOperand refuses what is syntax outside quotes. Two slashes enclose a regular
// expression even within a word, two dashes start a comment, and null matches
// every record that lacks the field.
func isOperand(value string) bool {
	return strings.Count(value, "/") < 2 && !strings.Contains(value, "--") && !strings.EqualFold(value, "null")
}

// isTerm refuses what is syntax where a term of a search can start: -word,
// field:word or NOT.
func isTerm(value string) bool {
	if timestamp.MatchString(value) {
		return true
	}
	return plainTerm.MatchString(value) && !booleanOp.MatchString(value)
}
