package main

import (
	"bytes"
	"context"
	"fmt"
	"maps"
	"os"
	"slices"
	"sync"
	"sync/atomic"
	"time"

	"github.com/dataprism-go/dataprism/internal/testing/workload"
)

const (
	neighbourSpell = 7 * time.Second
	// smallCallEvery is the pace of the small calls, which do not wait for one another.
	smallCallEvery = 25 * time.Millisecond
	// refusedPause keeps a caller whose calls are refused at once from using up the cores.
	refusedPause = 250 * time.Millisecond
)

// nuisance is one principal's load, beside which another makes small calls.
type nuisance struct {
	name    string
	callers int
	// entity and subject are what each call asks for, and sources is how many hold it.
	entity  string
	subject int
	sources int
	// leastAnswers is how many answers the load has to get, so that the peak of memory is that of real work.
	leastAnswers int64
	// hangsPlugin gives the deployment a detector plugin that never answers.
	hangsPlugin bool
}

var nuisances = []nuisance{
	{name: "300 calls to a slow source", callers: 300, entity: smallEntity, subject: slowSubject, sources: 1},
	{name: "bad ids against a breaker", callers: 5, entity: smallEntity, subject: badSubject, sources: 1},
	{name: "64 calls of 8 MiB", callers: 64, entity: largeEntity, subject: largeSubject, sources: 1, leastAnswers: 8},
	{name: "8 calls of 32 MiB", callers: 8, entity: largestEntity, subject: largeSubject, sources: largestSources, leastAnswers: 2},
	{name: "64 calls to a hung plugin", callers: 64, entity: textEntity, subject: textSubject, sources: 1, hangsPlugin: true},
}

// measureNeighbours gives each load a new deployment, so that its peak memory and its breakers are its own.
func measureNeighbours(ctx context.Context, s *site) ([]row, error) {
	address, err := s.spawn(role{})
	if err != nil {
		return nil, err
	}
	var rows []row
	for i, n := range nuisances {
		own := &site{
			processes: processes{logs: s.logs},
			binary:    s.binary,
			dir:       fmt.Sprintf("%s-%d", s.dir, i),
			sources:   "http://" + address,
		}
		measured, err := n.measure(ctx, own)
		if err != nil {
			return nil, fmt.Errorf("%s: %w", n.name, err)
		}
		rows = append(rows, measured)
	}
	return rows, nil
}

func (n nuisance) measure(ctx context.Context, s *site) (row, error) {
	defer s.stop()
	if n.hangsPlugin {
		plugin := &hungPlugin{}
		defer plugin.stop()
		s.prepare = plugin.addTo
	}
	if err := s.upWith(ctx, neighbourFiles(s.sources)); err != nil {
		return row{}, err
	}
	small := mcpClient(s.MCP, shape{Entity: smallEntity, Sources: make([]upstream, 1)}, isProtected)
	callSmall := func() error { return small(ctx, s.tokens[1][0], newSubject()) }
	if err := callSmall(); err != nil {
		return row{}, fmt.Errorf("before the load: %w", err)
	}

	loadCtx, stopLoad := context.WithCancel(ctx)
	var callers sync.WaitGroup
	var loadAnswered atomic.Int64
	for range n.callers {
		callers.Go(func() { n.keepCalling(loadCtx, s, &loadAnswered) })
	}
	times, failures := timeAtAPace(callSmall)
	err := await(ctx, "the load has been answered too", func() bool { return loadAnswered.Load() >= n.leastAnswers })
	stopLoad()
	callers.Wait()
	if err != nil {
		return row{}, err
	}

	peaks, err := peakMB.of(s.PIDs)
	if err != nil {
		return row{}, err
	}
	if len(failures) > 0 {
		fmt.Fprintf(os.Stderr, "beside %s, a small call failed: %v\n", n.name, failures[0])
	}
	for _, name := range slices.Sorted(maps.Keys(peaks)) {
		fmt.Fprintf(os.Stderr, "%s %.0f MB, ", name, peaks[name])
	}
	fmt.Fprintln(os.Stderr, "beside", n.name)
	slices.Sort(times)
	p99 := times[len(times)*99/100]
	return row{
		measure: "Small calls beside " + n.name,
		ours: fmt.Sprintf("%d of %d answered, p99 %s; peak %s; the load got %d answers",
			len(times)-len(failures), len(times), milliseconds(p99), largest("", peaks).ours, loadAnswered.Load()),
	}, nil
}

// keepCalling makes one caller's calls until ctx ends, and counts those that every source answered.
func (n nuisance) keepCalling(ctx context.Context, s *site, answered *atomic.Int64) {
	call := mcpClient(s.MCP, shape{Entity: n.entity}, func(_ shape, reply []byte, _ workload.Person) bool {
		return bytes.Count(reply, []byte(`"ANSWERED"`)) == n.sources
	})
	for ctx.Err() == nil {
		next := time.After(refusedPause)
		if call(ctx, s.tokens[0][0], workload.PersonOf(n.subject)) == nil {
			answered.Add(1)
		}
		select {
		case <-next:
		case <-ctx.Done():
		}
	}
}

// timeAtAPace returns how long each call took, whether or not it failed. The time
// counts from when a call was due, so a stall shows in every call that it delays.
func timeAtAPace(call func() error) (times []time.Duration, failures []error) {
	times = make([]time.Duration, neighbourSpell/smallCallEvery)
	failures = make([]error, len(times))
	var calls sync.WaitGroup
	began := time.Now()
	for i := range times {
		due := began.Add(time.Duration(i) * smallCallEvery)
		time.Sleep(time.Until(due))
		calls.Go(func() {
			failures[i] = call()
			times[i] = time.Since(due)
		})
	}
	calls.Wait()
	return times, slices.DeleteFunc(failures, func(err error) bool { return err == nil })
}
