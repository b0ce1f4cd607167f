package main

import (
	"context"
	"slices"
	"sync/atomic"
	"time"

	"golang.org/x/sync/errgroup"

	"github.com/dataprism-go/dataprism/internal/testing/workload"
)

const (
	maxCallers = 32
	// Each caller takes its cases in turn, and stays on each for some calls.
	casesPerCaller    = 32
	casesPerPrincipal = 4
	callsPerCase      = 50
)

// load is callers who each make their next call as soon as the last is answered.
type load struct {
	client  client
	callers int
	// next returns the token and the subject of a caller's next call.
	next func(caller int) (string, workload.Person)
}

var lastSubject atomic.Int64

// newSubject has never been asked about, so nothing of it is cached or already paid for.
func newSubject() workload.Person { return workload.PersonOf(1_000_000 + int(lastSubject.Add(1))) }

// sample is one spell of load.
type sample struct {
	calls     int
	perSecond float64
	p50       time.Duration
}

// run ends at the first wrong answer.
func (l load) run(ctx context.Context, spell time.Duration) (sample, error) {
	times := make([][]time.Duration, l.callers)
	callers, ctx := errgroup.WithContext(ctx)
	began := time.Now()
	for caller := range l.callers {
		callers.Go(func() error {
			for time.Since(began) < spell {
				token, about := l.next(caller)
				sent := time.Now()
				if err := l.client(ctx, token, about); err != nil {
					return err
				}
				times[caller] = append(times[caller], time.Since(sent))
			}
			return nil
		})
	}
	if err := callers.Wait(); err != nil {
		return sample{}, err
	}
	all := slices.Concat(times...)
	return sample{len(all), float64(len(all)) / time.Since(began).Seconds(), median(all)}, nil
}

func median[T time.Duration | float64](values []T) T {
	return slices.Sorted(slices.Values(values))[len(values)/2]
}

const (
	rounds     = 3
	shortSpell = 1500 * time.Millisecond
	// longSpell is for the main figures. Less of the readers' work spills from it into the baseline's turn.
	longSpell = 4 * time.Second
)

// compare warms two loads up and then runs them in turn, so that whatever else
// the machine does falls on both. It returns each one's medians.
func compare(ctx context.Context, spell time.Duration, subject, against load) (medians [2]sample, err error) {
	var rates [2][]float64
	var p50s [2][]time.Duration
	for round := range rounds + 1 {
		for i, l := range []load{subject, against} {
			s, err := l.run(ctx, spell)
			if err != nil {
				return medians, err
			} else if round > 0 {
				rates[i], p50s[i] = append(rates[i], s.perSecond), append(p50s[i], s.p50)
			}
		}
	}
	for i := range medians {
		medians[i] = sample{perSecond: median(rates[i]), p50: median(p50s[i])}
	}
	return medians, nil
}
