package state

import (
	"context"
	"errors"

	"github.com/dataprism-go/dataprism/internal/bus"
	"github.com/dataprism-go/dataprism/internal/refusal"
	"github.com/dataprism-go/dataprism/internal/scope"
)

// Kind names what a budget counts.
type Kind string

// The budgets.
const (
	Reads         Kind = "reads"
	Subjects      Kind = "subjects"
	DailySubjects Kind = "daily"
	RealIDs       Kind = "realids"
	Bytes         Kind = "bytes"
)

// Budget is one counter and its limit.
type Budget struct {
	Scope scope.ID
	Kind  Kind
	// Marker narrows the budget to one subject or role.
	Marker string
	Limit  int64
}

func (b Budget) subject() string {
	subject := bus.CounterPrefix + b.Scope.String() + "." + string(b.Kind)
	if b.Marker != "" {
		subject += "." + b.Marker
	}
	return subject
}

// ErrRepeated means that a charge with this id has been made before.
var ErrRepeated = errors.New("the call was already charged")

// Charge increments a budget and then compares. Nothing is ever refunded, so
// replicas that race can only err towards refusing. An id makes it once-only.
func (s *Store) Charge(ctx context.Context, b Budget, amount int64, id string) error {
	total, err := s.bus.Add(ctx, b.subject(), amount, id)
	switch {
	case errors.Is(err, bus.ErrDuplicate):
		return ErrRepeated
	case err != nil:
		return unavailable(err)
	case total > b.Limit:
		return refusal.ScopeReadBudget
	}
	return nil
}

// ChargeDistinct charges one for a marker that the budget has not seen. It
// counts as seen only once its charge has succeeded, so asking twice does not
// get a subject past the limit.
func (s *Store) ChargeDistinct(ctx context.Context, b Budget, marker string) error {
	mark := b.subject() + "." + marker
	if _, ok := s.seen.Get(mark); ok {
		return nil
	}
	// Concurrent calls about one subject share a charge, which must not end with the first of them.
	ctx = context.WithoutCancel(ctx)
	_, err, _ := s.charging.Do(mark, func() (any, error) {
		_, err := s.bus.Last(ctx, bus.CounterStream, mark)
		if errors.Is(err, bus.ErrNotFound) {
			if err := s.Charge(ctx, b, 1, ""); err != nil {
				return nil, err
			}
			_, err = s.bus.Add(ctx, mark, 1, "")
		}
		if err != nil {
			return nil, unavailable(err)
		}
		s.seen.Add(mark, struct{}{})
		return nil, nil
	})
	return err
}
