package state

import (
	"context"
	"encoding/json"
	"errors"
	"strings"
	"sync"

	"golang.org/x/sync/errgroup"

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
	Approvals     Kind = "approvals"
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

// Spent returns a budget's total.
func (s *Store) Spent(ctx context.Context, b Budget) (int64, error) {
	message, err := s.bus.Get(ctx, bus.CounterStream, bus.Selector{LastOn: b.subject()})
	if errors.Is(err, bus.ErrNotFound) {
		return 0, nil
	}
	var counter struct {
		Total int64 `json:"val,string"`
	}
	if err == nil {
		err = json.Unmarshal(message.Data, &counter)
	}
	if err != nil {
		return 0, unavailable(err)
	}
	return counter.Total, nil
}

// parallel bounds the requests that one charge has on the bus at a time.
const parallel = 32

// ChargeDistinct charges one for each of some distinct markers that the budget
// has not seen. A marker counts as seen only once its charge has succeeded, so
// asking twice does not get a subject past the limit.
func (s *Store) ChargeDistinct(ctx context.Context, b Budget, markers ...string) error {
	var marks []string
	for _, marker := range markers {
		if mark := b.subject() + "." + marker; !s.seen.Contains(mark) {
			marks = append(marks, mark)
		}
	}
	if len(marks) == 0 {
		return nil
	}
	// Concurrent calls about one subject share a charge, which must not end with the first of them.
	_, err, _ := s.flights.Do(strings.Join(marks, " "), func() (any, error) { return nil, s.chargeMarks(context.WithoutCancel(ctx), b, marks) })
	return err
}

func (s *Store) chargeMarks(ctx context.Context, b Budget, marks []string) error {
	var mu sync.Mutex
	var unseen []string
	err := each(ctx, marks, func(ctx context.Context, mark string) error {
		_, err := s.bus.Get(ctx, bus.CounterStream, bus.Selector{LastOn: mark})
		if !errors.Is(err, bus.ErrNotFound) {
			return err
		}
		mu.Lock()
		defer mu.Unlock()
		unseen = append(unseen, mark)
		return nil
	})
	if err == nil && len(unseen) > 1 {
		// One wide search that cannot fit should not use up what is left for narrow ones.
		var spent int64
		if spent, err = s.Spent(ctx, b); err == nil && spent+int64(len(unseen)) > b.Limit {
			return refusal.ScopeReadBudget
		}
	}
	if err == nil && len(unseen) > 0 {
		err = s.Charge(ctx, b, int64(len(unseen)), "")
	}
	if err == nil {
		err = each(ctx, unseen, func(ctx context.Context, mark string) error {
			_, err := s.bus.Add(ctx, mark, 1, "")
			return err
		})
	}
	for i := 0; err == nil && i < len(marks); i++ {
		s.seen.Add(marks[i], struct{}{})
	}
	return err
}

func each[T any](ctx context.Context, items []T, do func(context.Context, T) error) error {
	group, ctx := errgroup.WithContext(ctx)
	group.SetLimit(parallel)
	for _, item := range items {
		group.Go(func() error { return do(ctx, item) })
	}
	if err := group.Wait(); err != nil {
		return unavailable(err)
	}
	return nil
}
