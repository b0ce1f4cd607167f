package connector

import (
	"errors"
	"slices"
)

// Op is an operator of the search grammar.
type Op string

// The operators.
const (
	Eq  Op = "eq"
	In  Op = "in"
	Lt  Op = "lt"
	Lte Op = "lte"
	Gt  Op = "gt"
	Gte Op = "gte"
	// Contains carries one of a filter's terms. The source may return more records than hold it.
	Contains Op = "contains"
)

// The operators that no source is sent as they are. Privacy evaluates them.
const (
	NotIn  Op = "not_in"
	Exists Op = "exists"
	SameAs Op = "same_as"
)

// Ops lists the operators that a source can apply.
func Ops() []Op { return []Op{Eq, In, Lt, Lte, Gt, Gte, Contains} }

// Allows reports whether the operator holds where a value compares so with its operand: -1, 0 or +1.
func (o Op) Allows(comparison int) bool {
	switch o {
	case Eq, In:
		return comparison == 0
	case Lt:
		return comparison < 0
	case Lte:
		return comparison <= 0
	case Gt:
		return comparison > 0
	case Gte:
		return comparison >= 0
	default:
		return false
	}
}

// UnmarshalText accepts an operator.
func (o *Op) UnmarshalText(text []byte) error {
	if !slices.Contains(Ops(), Op(text)) {
		return errors.New("not an operator; use eq, in, lt, lte, gt, gte or contains")
	}
	*o = Op(text)
	return nil
}
