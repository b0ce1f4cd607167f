package state

import (
	"context"
	"errors"
	"strings"
	"time"

	"github.com/dataprism-go/dataprism/internal/model/scope"
	"github.com/dataprism-go/dataprism/internal/platform/bus"
	"github.com/dataprism-go/dataprism/services/privacy/internal/ledger"
)

// Pin is what a scope fixes when it is opened. It stays after the scope has
// ended, as the tombstone that keeps the scope from starting again.
type Pin struct {
	KeyID     string    `json:"keyId"`
	Algorithm int32     `json:"algorithm"`
	Opened    time.Time `json:"opened"`
	Ends      time.Time `json:"ends"`
	Closed    bool      `json:"closed,omitempty"`
	// Case or Principal says whose scope it is, for those who watch the budgets.
	Case      string `json:"case,omitempty"`
	Principal string `json:"principal,omitempty"`
}

// Live reports whether calls can still be made in the scope.
func (p Pin) Live(now time.Time) bool { return !p.Closed && now.Before(p.Ends) }

// pinKey makes a remembered pin lapse when any scope is closed.
type pinKey struct {
	id       scope.ID
	closures uint64
}

// Open returns a scope's pin, as it is no earlier than switches were. If the
// scope is new, that is the one proposed.
func (s *Store) Open(ctx context.Context, id scope.ID, switches *Switches, proposed Pin) (Pin, error) {
	key := pinKey{id: id, closures: switches.Closures}
	if pin, remembered := s.pins.Get(key); remembered {
		return pin, nil
	}
	pin, err := update(ctx, s, bus.ScopeStream, bus.ScopePrefix+id.String(), func(stored *Pin, exists bool) error {
		if exists {
			return errUnchanged
		}
		*stored = proposed
		return nil
	})
	if err != nil {
		return Pin{}, err
	}
	s.pins.Add(key, pin)
	return pin, nil
}

// Close ends a scope for good, even one that was never opened.
func (s *Store) Close(ctx context.Context, id scope.ID) error {
	_, err := update(ctx, s, bus.ScopeStream, bus.ScopePrefix+id.String(), func(pin *Pin, _ bool) error {
		pin.Closed = true
		return nil
	})
	if err != nil {
		return err
	}
	return s.ChangeSwitches(ctx, func(switches *Switches) error {
		switches.Closures++
		return nil
	})
}

// Use is a scope with what it has spent.
type Use struct {
	ID scope.ID
	Pin
	Subjects, Bytes, Scanned int64
}

// maxLookups bounds a listing, which passes over the places of replaced messages.
const maxLookups = 2000

// Uses returns the scopes that were opened or closed last, or only one.
func (s *Store) Uses(ctx context.Context, only *scope.ID, limit int) (uses []*Use, err error) {
	selector := bus.Selector{LastOn: bus.ScopePrefix + ">"}
	if only != nil {
		selector.LastOn = bus.ScopePrefix + only.String()
		limit = 1
	}
	for lookups := 0; lookups < maxLookups && len(uses) < limit; lookups++ {
		message, err := s.bus.Get(ctx, bus.ScopeStream, selector)
		if errors.Is(err, bus.ErrNotFound) {
			message.Seq = selector.Seq
		} else if err != nil {
			return nil, unavailable(err)
		}
		if id, err := scope.Parse(strings.TrimPrefix(message.Subject, bus.ScopePrefix)); err == nil {
			uses = append(uses, &Use{ID: id})
			if err := decode(message.Data, &uses[len(uses)-1].Pin); err != nil {
				return nil, err
			}
		}
		if message.Seq <= 1 {
			break
		}
		selector = bus.Selector{Seq: message.Seq - 1}
	}
	kinds := []Kind{Subjects, Bytes, Scanned}
	var budgets []ledger.Budget
	for _, use := range uses {
		for _, kind := range kinds {
			budgets = append(budgets, Budget{Scope: use.ID, Kind: kind}.inLedger())
		}
	}
	totals, err := s.ledger.Totals(ctx, budgets...)
	if err != nil {
		return nil, unavailable(err)
	}
	for i, use := range uses {
		spent := totals[i*len(kinds):]
		use.Subjects = spent[0]
		use.Bytes = spent[1]
		use.Scanned = spent[2]
	}
	return uses, nil
}
