// Package normal reduces the spellings of a value to one, by what its namespace
// means. Tokens are keyed on the result, so it is part of pseudonym algorithm 1
// and must not change.
package normal

import (
	"strconv"
	"strings"
	"time"

	"github.com/nyaruka/phonenumbers"
	"golang.org/x/text/unicode/norm"

	"github.com/dataprism-go/dataprism/internal/base/jsontree"
	"github.com/dataprism-go/dataprism/internal/model/catalog"
	"github.com/dataprism-go/dataprism/internal/protect/text/dates"
	"github.com/dataprism-go/dataprism/internal/protect/text/fold"
)

// Locale is how one source writes phone numbers and dates.
type Locale struct {
	Region string
	Order  dates.Order
}

// LocaleOf returns what a source's catalogue file says.
func LocaleOf(s *catalog.Source) Locale {
	return Locale{Region: s.Region, Order: dates.OrderOf(s.DateOrder)}
}

// Value returns the normal form of a scalar. What a namespace cannot make sense
// of only has its spacing evened out: case and zeros can tell two codes apart.
func Value(namespace catalog.Namespace, value *jsontree.Node, l Locale) string {
	var normal string
	text := value.Scalar()
	switch namespace {
	case catalog.PersonName:
		normal = personName(text)
	case catalog.FirstName, catalog.LastName, catalog.OrganisationName, catalog.Street, catalog.City:
		normal = words(text)
	case catalog.Postcode, catalog.GovernmentID, catalog.BankAccount:
		normal = strings.Join(fold.Words(text), "")
	case catalog.Phone:
		normal = phone(text, l.Region)
	case catalog.BirthDate:
		if d, ok := dates.Parse(text, l.Order); ok {
			normal = d.Civil.Format([]string{"2006", "2006-01", time.DateOnly}[d.Precision])
		}
	case catalog.Email:
		text = strings.ToLower(text)
	default:
		if value.Kind == jsontree.Number && strings.Contains(text, ".") && !strings.ContainsAny(text, "eE") {
			normal = strings.TrimRight(text, "0")
		}
	}
	if normal == "" {
		return strings.Join(strings.Fields(norm.NFC.String(text)), " ")
	}
	return normal
}

var apostrophes = strings.NewReplacer("'", "", "’", "", "ʼ", "")

func words(text string) string { return strings.Join(fold.Words(apostrophes.Replace(text)), " ") }

// personName puts "Murphy, Patrick" in the usual order, but not "Patrick Murphy, Jr".
func personName(text string) string {
	surname, given, _ := strings.Cut(text, ",")
	switch words(given) {
	case "", "jr", "sr", "ii", "iii", "iv", "md", "phd", "esq":
		return words(text)
	}
	return words(given + " " + surname)
}

// phone returns E.164 where the country is known, and otherwise the digits.
func phone(text, region string) string {
	if number, err := phonenumbers.Parse(text, region); err == nil {
		e164 := phonenumbers.Format(number, phonenumbers.E164)
		if extension := number.GetExtension(); extension != "" {
			return e164 + "x" + extension
		}
		return e164
	}
	return strings.Join(fold.Words(text), "")
}

// NationalNumber returns the digits after the country code of a normal phone
// number, or "" if it has no country code.
func NationalNumber(normal string) string {
	e164, _, _ := strings.Cut(normal, "x")
	for end := 2; strings.HasPrefix(e164, "+") && end <= 4 && end < len(e164); end++ {
		if code, _ := strconv.Atoi(e164[1:end]); phonenumbers.GetRegionCodeForCountryCode(code) != phonenumbers.UNKNOWN_REGION {
			return e164[end:]
		}
	}
	return ""
}
