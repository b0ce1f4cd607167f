package query

import (
	"strings"

	"github.com/dataprism-go/dataprism/internal/model/catalog"
)

// Verdict says whether a record meets a filter.
type Verdict int

// The verdicts, from the least to the most that can be said for a record.
const (
	Fails Verdict = iota
	// Undecided is for a value that is withheld, or that is not the number or date which a
	// comparison needs. The record is no hit, and the answer has to say how many such there are.
	Undecided
	Holds
)

// test is one filter on the protected view.
type test struct {
	// column is an index in a Row.
	column int
	op     catalog.Op
	// holds judges one value that is not withheld. For exists it is nil.
	holds func(Value) Verdict
	// isNegated is set for not_in, and for exists with false.
	isNegated bool
}

// Judge says whether a record meets all of the query's filters, other than its RawConditions.
func (q *Query) Judge(row Row) Verdict {
	verdict := Holds
	for _, t := range q.tests {
		verdict = min(verdict, t.judge(row[t.column]))
		if verdict == Fails {
			break
		}
	}
	return verdict
}

// judge lets any one of a field's values meet the test.
func (t test) judge(values []Value) Verdict {
	verdict := Fails
	for _, v := range values {
		verdict = max(verdict, t.judgeValue(v))
	}
	if !t.isNegated || verdict == Undecided {
		return verdict
	}
	return verdictOf(verdict == Fails)
}

func (t test) judgeValue(v Value) Verdict {
	switch {
	case t.op == catalog.Exists:
		return Holds
	case v.IsWithheld:
		return Undecided
	default:
		return t.holds(v)
	}
}

func verdictOf(holds bool) Verdict {
	if holds {
		return Holds
	}
	return Fails
}

func showsOneOf(wanted map[string]bool) func(Value) Verdict {
	return func(v Value) Verdict { return verdictOf(wanted[v.Text]) }
}

// variantMark comes before the number that tells a subject's stand-ins apart within one record.
const variantMark = " #"

func withoutVariant(standIn string) string {
	plain, _, _ := strings.Cut(standIn, variantMark)
	return plain
}
