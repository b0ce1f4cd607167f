package state

// This file finds scopes for the people who oversee them.

import (
	"context"
	"errors"
	"strings"

	"golang.org/x/sync/errgroup"

	"github.com/dataprism-go/dataprism/internal/model/scope"
	"github.com/dataprism-go/dataprism/internal/platform/bus"
	"github.com/dataprism-go/dataprism/internal/platform/integrity"
	"github.com/dataprism-go/dataprism/internal/platform/ledger"
)

const (
	// maxLookups bounds the messages that one listing asks the bus for.
	maxLookups = 10_000
	// lookupsAtOnce is how many of them are asked for together.
	lookupsAtOnce = 32
)

// Scope is a scope that has been opened or closed.
type Scope struct {
	ID scope.ID
	Pin
}

// Scopes returns those of the scopes that have a pin, in the order given.
func (s *Store) Scopes(ctx context.Context, ids ...scope.ID) ([]Scope, error) {
	selectors := make([]bus.Selector, len(ids))
	for i, id := range ids {
		selectors[i] = bus.Selector{LastOn: bus.ScopePrefix + id.String()}
	}
	view, err := s.view(ctx)
	if err != nil {
		return nil, err
	}
	stored, err := readScopes(ctx, view, selectors)
	if err != nil {
		return nil, err
	}
	scopes := make([]Scope, len(stored))
	for i := range stored {
		scopes[i] = stored[i].Scope
	}
	return scopes, nil
}

// SearchScopes returns up to limit scopes that match, starting with the one that was opened
// or closed last. It looks back from a position in the stream, or from the end if that is 0.
//
// next is the position from which to go on, or 0 if nothing is left. A search that runs out
// of lookups returns fewer than limit scopes, and still has a next.
func (s *Store) SearchScopes(ctx context.Context, from uint64, limit int, matches func(Scope) bool) (found []Scope, next uint64, err error) {
	view, err := s.view(ctx)
	if err != nil {
		return nil, 0, err
	}
	stream, err := view.Census(ctx, bus.ScopeStream)
	if err != nil {
		return nil, 0, unavailable(err)
	}
	next = stream.LastSeq
	if from != 0 {
		next = min(from, stream.LastSeq)
	}
	for lookups := 0; next > 0 && lookups < maxLookups; lookups += lookupsAtOnce {
		var selectors []bus.Selector
		for next > 0 && len(selectors) < lookupsAtOnce {
			selectors = append(selectors, bus.Selector{Seq: next})
			next--
		}
		stored, err := readScopes(ctx, view, selectors)
		if err != nil {
			return nil, 0, err
		}
		for _, candidate := range stored {
			if !matches(candidate.Scope) {
				continue
			}
			if len(found) == limit {
				return found, candidate.position, nil
			}
			found = append(found, candidate.Scope)
		}
	}
	return found, next, nil
}

type storedScope struct {
	Scope
	position uint64
}

// readScopes returns the scopes that the selectors find, in their order. A selector finds
// none if its message has been replaced, or holds the pauses or the generation.
func readScopes(ctx context.Context, view integrity.View, selectors []bus.Selector) ([]storedScope, error) {
	messages := make([]bus.Message, len(selectors))
	lookups, lookupCtx := errgroup.WithContext(ctx)
	lookups.SetLimit(lookupsAtOnce)
	for i, selector := range selectors {
		lookups.Go(func() (err error) {
			if selector.LastOn != "" {
				messages[i], err = view.Last(lookupCtx, bus.ScopeStream, selector.LastOn)
			} else {
				messages[i], err = view.Get(lookupCtx, bus.ScopeStream, selector)
			}
			if errors.Is(err, bus.ErrNotFound) {
				return nil
			}
			return err
		})
	}
	if err := lookups.Wait(); err != nil {
		return nil, unavailable(err)
	}

	var all []storedScope
	for _, message := range messages {
		id, err := scope.Parse(strings.TrimPrefix(message.Subject, bus.ScopePrefix))
		if err != nil {
			continue
		}
		stored := storedScope{Scope: Scope{ID: id}, position: message.Seq}
		if err := decodeOrReport(ctx, view, bus.ScopeStream, message, &stored.Pin); err != nil {
			return nil, err
		}
		all = append(all, stored)
	}
	return all, nil
}

// Use is a scope with what it has spent.
type Use struct {
	Scope
	Subjects, Bytes, Scanned int64
}

// Uses returns what each of the scopes has spent.
func (s *Store) Uses(ctx context.Context, scopes []Scope) ([]Use, error) {
	kinds := []Kind{Subjects, Bytes, Scanned}
	var budgets []ledger.Budget
	for _, one := range scopes {
		for _, kind := range kinds {
			budgets = append(budgets, Budget{Scope: one.ID, Kind: kind}.InLedger())
		}
	}
	totals, err := s.ledger.Totals(ctx, budgets...)
	if err != nil {
		return nil, unavailable(err)
	}
	uses := make([]Use, len(scopes))
	for i, one := range scopes {
		spent := totals[i*len(kinds):]
		uses[i] = Use{Scope: one, Subjects: spent[0], Bytes: spent[1], Scanned: spent[2]}
	}
	return uses, nil
}
