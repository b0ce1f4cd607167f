package query

import (
	"math/big"
	"regexp"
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
		return verdictOf(allows(f.op, comparison))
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
	o := plainOperand{text: strings.TrimSpace(typed)}
	o.number, _ = bucket.Number(typed)
	o.moment, o.isDate = dates.ReadMoment(typed, f.column.dateOrder)
	return o, checkOneOf(f, typed)
}

// equalsOneOf takes numbers and dates as equal however they are spelled. Digits in a
// string may be a code, in which a leading zero counts, so they have to be the same text.
func (c *Column) equalsOneOf(operands []plainOperand) func(Value) Verdict {
	return func(v Value) Verdict {
		for _, o := range operands {
			if strings.TrimSpace(v.Text) == o.text {
				return Holds
			}
			areNumbers := o.number != nil && v.Kind == jsontree.Number
			isOnlyDate := o.isDate && o.number == nil
			if !areNumbers && !isOnlyDate {
				continue
			}
			if comparison, ok := c.compareWith(v, o); ok && comparison == 0 {
				return Holds
			}
		}
		return Fails
	}
}

// compareWith compares a value with an operand as numbers, or else as dates. A date without
// a time stands for all of its day, month or year in UTC. It is false if they are neither.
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
	switch {
	case !isDate:
		return 0, false
	case held.Instant.Before(o.moment.Instant):
		return -1, true
	case held.Instant.Before(o.moment.End()):
		return 0, true
	default:
		return 1, true
	}
}

// isWholeDay reports whether an operand is a date without a time, and no number.
func (c *Column) isWholeDay(typed string) bool {
	if _, isNumber := bucket.Number(typed); isNumber {
		return false
	}
	moment, isDate := dates.ReadMoment(typed, c.dateOrder)
	return isDate && !moment.HasTime
}
