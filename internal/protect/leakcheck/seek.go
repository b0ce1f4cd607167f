package leakcheck

import (
	"slices"
	"strings"
	"unicode"
	"unicode/utf8"

	"github.com/dataprism-go/dataprism/internal/model/catalog"
	"github.com/dataprism-go/dataprism/internal/protect/text/dates"
	"github.com/dataprism-go/dataprism/internal/protect/text/fold"
	"github.com/dataprism-go/dataprism/internal/protect/text/normal"
)

const (
	// minIdentifier is the length below which equal values are mere coincidence.
	minIdentifier = 6
	// maxWord is the length from which letters alone are no ordinary word.
	maxWord = 13
)

// SeekID seeks a subject's id.
func (c *Checker) SeekID(id string) {
	if utf8.RuneCountInString(id) >= minIdentifier {
		c.seekCode(id)
	}
}

// seekCode seeks an id or a credential. One of letters alone may be an ordinary
// word, such as "active" or "password", so it has to match to the letter.
func (c *Checker) seekCode(value string) {
	if len(value) < maxWord && !strings.ContainsFunc(value, func(r rune) bool { return r > unicode.MaxASCII || !unicode.IsLetter(r) }) {
		c.strings[value] |= protected
		c.words[value] = true
	} else {
		c.seek(value, value, asWritten)
	}
}

// placeholders stand in name fields, and in other fields too, for no name at all.
var placeholders = []string{
	"not available", "not applicable", "not provided", "not known", "not given", "not set", "not specified", "no name", "unknown unknown", "none none",
}

// SeekName seeks a full name, with the surname last or first, and without the
// middle names. One name alone is too often an ordinary word.
func (c *Checker) SeekName(name string) {
	words := fold.Words(name)
	if len(words) == 1 && strings.ContainsFunc(name, fold.IsUnspaced) {
		c.seek(name, name, asWritten)
	}
	if len(words) < 2 || slices.Contains(placeholders, strings.Join(words, " ")) {
		return
	}
	last := len(words) - 1
	c.seek(name, name, asWritten)
	if len(words[0]) > 1 && len(words[last]) > 1 { // with an initial, "long a" would be a name
		c.seek(name, words[last]+" "+strings.Join(words[:last], " "), asWritten)
		c.seek(name, strings.Join(words[1:], " ")+" "+words[0], asWritten)
		c.seek(name, words[0]+" "+words[last], asWritten)
	}
}

// Seek seeks a classified value, if it is of a kind that identifies someone.
// Amounts, dates, codes and places recur honestly, so they are never sought.
func (c *Checker) Seek(rule *catalog.Rule, value, normalised string) {
	has := func(classes ...catalog.Class) bool {
		return slices.ContainsFunc(classes, func(class catalog.Class) bool { return slices.Contains(rule.Classes, class) })
	}
	hasDigit := strings.ContainsFunc(value, unicode.IsDigit)
	switch namespace := rule.Namespace; {
	case namespace == catalog.PersonName:
		c.SeekName(value)
	case utf8.RuneCountInString(value) < minIdentifier:
	case has(catalog.Credential):
		c.seekCode(value)
	case namespace.IsPerson(), namespace.IsDate(), namespace == catalog.FinancialValue, namespace == catalog.City,
		namespace == catalog.Postcode, namespace == catalog.OrganisationName:
	case namespace == catalog.Street, has(catalog.Address):
		if isStreetLine(value, namespace == catalog.Street) {
			c.seek(value, value, asWritten)
		}
	case namespace == catalog.Phone && hasDigit:
		c.seekPhone(value, normalised)
	case strings.Contains(value, "@") && (namespace == catalog.Email || has(catalog.Contact, catalog.PII)):
		c.seek(value, value, asWritten)
	case !hasDigit: // a word in such a field is a kind or a placeholder: "savings", "unknown"
	case namespace == catalog.GovernmentID, namespace == catalog.BankAccount,
		has(catalog.GovernmentIdentifier, catalog.TaxIdentifier, catalog.Banking, catalog.Contact):
		c.seek(value, value, anySpacing)
	case has(catalog.PII, catalog.Security) && !isDateOrAmount(value):
		c.seek(value, value, asWritten)
	}
}

func (c *Checker) seekPhone(value, e164 string) {
	c.seek(value, value, anySpacing)
	if national := normal.NationalNumber(e164); len(national) >= minAnySpacing {
		for _, form := range []string{e164, national, "0" + national} {
			c.seek(value, form, anySpacing)
		}
	}
}

// isStreetLine tells a street from a place or a postcode, where the catalogue does not.
func isStreetLine(value string, declared bool) bool {
	words := fold.Words(value)
	isName := func(word string) bool { return len(word) >= 3 && !strings.ContainsFunc(word, unicode.IsDigit) }
	return len(words) >= 2 && (declared || strings.ContainsFunc(value, unicode.IsDigit) && slices.ContainsFunc(words, isName))
}

func isDateOrAmount(value string) bool {
	_, isDate := dates.Parse(value, dates.DayFirst)
	if !isDate {
		_, isDate = dates.Parse(value, dates.MonthFirst)
	}
	return isDate && !isDigits(value) || isDecimal(value)
}

func (c *Checker) seek(value, form string, how spacing) {
	c.strings[value] |= protected
	c.needles.add(form, how, &c.scanner)
}
