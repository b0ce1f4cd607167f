package fanout

import (
	"context"
	"errors"
	"slices"
	"strings"

	"github.com/dataprism-go/dataprism/internal/base/jsontree"
	"github.com/dataprism-go/dataprism/internal/base/secret"
	"github.com/dataprism-go/dataprism/internal/model/catalog"
	"github.com/dataprism-go/dataprism/internal/model/source"
	"github.com/dataprism-go/dataprism/services/orchestrator/internal/driver"
)

// spelled is a driver that sends each id as its source spells it. Where the catalogue
// does not say how that is, it tries the standard spellings until one finds records,
// since a source that compares ids as text would otherwise seem to hold nothing.
type spelled struct{ driver.Driver }

func (s spelled) Fetch(ctx context.Context, req driver.Request) (driver.Result, error) {
	for i, attempt := range spellingsOf(req) {
		result, err := s.Driver.Fetch(ctx, attempt)
		if i > 0 && refusesSpelling(err) {
			continue
		}
		if err != nil || len(result.Records) > 0 || result.Truncated {
			return result, err
		}
	}
	return driver.Result{}, nil
}

func (s spelled) Scan(ctx context.Context, scan driver.Scan, each driver.Batch) error {
	found := false
	noting := func(records []*jsontree.Node) error {
		found = true
		return each(records)
	}
	for i, attempt := range spellingsOf(driver.Request{Entity: scan.Entity, Search: scan.Search}) {
		scan.Search = attempt.Search
		err := s.Driver.Scan(ctx, scan, noting)
		if found {
			return err
		}
		isOtherSpelling := i > 0 && refusesSpelling(err)
		if err != nil && !isOtherSpelling {
			return err
		}
	}
	return nil
}

// refusesSpelling reports whether a source would not take an id. If it has answered that
// it knows nothing under another spelling, then that is the spelling which it uses.
func refusesSpelling(err error) bool {
	return errors.Is(err, source.Rejected) || errors.Is(err, source.InvalidID) || errors.Is(err, source.InvalidFilter)
}

// spellingsOf returns a request once for each spelling that is to be tried.
func spellingsOf(req driver.Request) []driver.Request {
	src := req.Entity.Source
	var attempts []driver.Request
	if req.Search == nil {
		for _, id := range src.Spell(req.Entity.Type, req.ID.Reveal()) {
			attempt := req
			attempt.ID = secret.New(id)
			attempts = append(attempts, attempt)
		}
		return attempts
	}
	for n := 0; ; n++ {
		attempt := req
		search, hasMore := spellSearch(src, req.Search, n)
		attempt.Search = search
		attempts = append(attempts, attempt)
		if !hasMore {
			return attempts
		}
	}
}

// spellSearch gives each id of a search its spelling number n, or its last if it has
// fewer. It also reports whether any id has a further one.
func spellSearch(src *catalog.Source, search *driver.Search, n int) (respelled *driver.Search, hasMore bool) {
	conditions := slices.Clone(search.Conditions)
	for i, condition := range search.Conditions {
		rule := condition.Filter.Rule
		if !rule.Identifies() {
			continue
		}
		conditions[i].Values = nil
		for _, value := range condition.Reveal() {
			spellings := src.Spell(rule.Type(), strings.TrimPrefix(value, rule.Prefix))
			last := len(spellings) - 1
			hasMore = hasMore || n < last
			conditions[i].Values = append(conditions[i].Values, secret.New(rule.Prefix+spellings[min(n, last)]))
		}
	}
	return &driver.Search{Conditions: conditions}, hasMore
}
