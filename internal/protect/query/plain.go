package query

import (
	"math/big"
	"regexp"
	"slices"
	"strings"

	"github.com/dataprism-go/dataprism/internal/base/jsontree"
	"github.com/dataprism-go/dataprism/internal/model/catalog"
	"github.com/dataprism-go/dataprism/internal/model/refusal"
	"github.com/dataprism-go/dataprism/internal/protect/bucket"
	"github.com/dataprism-go/dataprism/internal/protect/pseudonym"
	"github.com/dataprism-go/dataprism/internal/protect/text/dates"
)

// plainOperand is an operand for a field that is shown as it is, in each way that it can be read.
type plainOperand struct {
	text string
	// number is nil if the text is no number.
	number *big.Rat
	moment dates.Moment
	isDate bool
}

// A number outside these is far more likely an amount or a code than a year.
const (
	firstYear = 1900
	lastYear  = 2099
)

// codeSystem matches the URI and bar that FHIR lets a search put before a code.
var codeSystem = regexp.MustCompile(`^((https?://|urn:)[^\s|]+)?\|`)

// plainTest compares a field that is shown as it is.
func (c *compiler) plainTest(f filter, isSent bool) (func(Value) Verdict, error) {
	var operands []plainOperand
	for _, typed := range f.values {
		o, err := c.plainOperand(f, typed)
		if err != nil {
			return nil, err
		}
		operands = append(operands, o)
		if isSent && codeSystem.MatchString(typed) {
			operands = append(operands, plainOperand{text: codeSystem.ReplaceAllString(typed, "")})
		}
	}
	if f.op == catalog.Eq || f.op == catalog.In || f.op == catalog.NotIn {
		return f.column.equalsOneOf(operands), nil
	}

	bound := operands[0]
	if bound.number == nil && !bound.isDate {
		return nil, refusal.NotNumberOrDate.In(f.argument)
	}
	return func(v Value) Verdict {
		comparison, ok := f.column.compareWith(v, bound)
		if !ok {
			return Undecided
		}
		return verdictOf(f.op.Allows(comparison))
	}, nil
}

func (c *compiler) plainOperand(f filter, typed string) (plainOperand, error) {
	// Ordinary text can end as a persona does, so only the other stand-ins are refused.
	kind := c.StandInKind(typed)
	if kind != pseudonym.NoStandIn && kind != pseudonym.PersonaStandIn {
		return plainOperand{}, AdviseOnStandIn(kind, f.argument)
	}
	if len(c.TypesOfLink(typed)) > 0 {
		return plainOperand{}, refusal.LinkForValue.In(f.argument)
	}
	return f.column.readOperand(typed), checkOneOf(f, typed)
}

func (c *Column) readOperand(typed string) plainOperand {
	o := plainOperand{text: strings.TrimSpace(typed)}
	o.number, _ = bucket.Number(typed)
	o.moment, o.isDate = dates.ReadMoment(typed, c.dateOrder)
	return o
}

// equalsOneOf takes numbers and dates as equal however they are spelled. Digits in a
// string may be a code, in which a leading zero counts, so they have to be the same text.
func (c *Column) equalsOneOf(operands []plainOperand) func(Value) Verdict {
	hasNumbers := slices.ContainsFunc(operands, func(o plainOperand) bool { return o.number != nil })
	hasDates := slices.ContainsFunc(operands, plainOperand.isPeriod)
	return func(v Value) Verdict {
		// Reading a value costs far more than comparing it, so it is read once for all the operands.
		held := plainOperand{text: strings.TrimSpace(v.Text)}
		if hasNumbers && v.Kind == jsontree.Number {
			held.number, _ = bucket.Number(v.Text)
		}
		if hasDates {
			held.moment, held.isDate = dates.ReadMoment(v.Text, c.dateOrder)
		}
		return verdictOf(slices.ContainsFunc(operands, held.equals))
	}
}

// isPeriod reports whether an operand stands for the dates within it. Of numbers, only a year does.
func (o plainOperand) isPeriod() bool {
	year := o.moment.Instant.Year()
	isYear := o.moment.Precision == dates.Year && firstYear <= year && year <= lastYear
	return o.isDate && (o.number == nil || isYear)
}

// isOnlyDate reports whether a value is a date that could not be a number or a code of digits.
func (o plainOperand) isOnlyDate() bool {
	_, isNumber := bucket.Number(o.text)
	return o.isDate && !isNumber
}

// equals reports whether a field's value, read like an operand, is the one that is wanted.
func (o plainOperand) equals(wanted plainOperand) bool {
	switch {
	case o.text == wanted.text:
		return true
	case o.number != nil && wanted.number != nil:
		return o.number.Cmp(wanted.number) == 0
	case !o.isDate || !wanted.isPeriod() || compareMoments(o.moment, wanted.moment) != 0:
		return false
	default:
		return wanted.number == nil || o.isOnlyDate()
	}
}

// compareWith compares a value with an operand as numbers, or else as dates. It is false if they are neither.
func (c *Column) compareWith(v Value, o plainOperand) (int, bool) {
	if o.number != nil {
		if number, isNumber := bucket.Number(v.Text); isNumber {
			return number.Cmp(o.number), true
		}
	}
	if !o.isDate {
		return 0, false
	}
	held, isDate := dates.ReadMoment(v.Text, c.dateOrder)
	return compareMoments(held, o.moment), isDate
}

// compareMoments takes an operand without a time for all of its day, month or year in UTC.
func compareMoments(held, operand dates.Moment) int {
	switch {
	case held.Instant.Before(operand.Instant):
		return -1
	case held.Instant.Before(operand.End()):
		return 0
	default:
		return 1
	}
}

// isWholeDay reports whether an operand is a day, a month or a year.
func (c *Column) isWholeDay(typed string) bool {
	o := c.readOperand(typed)
	return o.isPeriod() && !o.moment.HasTime
}
