package fanout_test

import (
	"context"
	"fmt"
	"net/http"
	"slices"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"go.uber.org/goleak"

	"github.com/dataprism-go/dataprism/services/orchestrator/internal/fanout"
)

func TestOneHangingSourceAmong300CostsOnlyItsTimeout(t *testing.T) {
	const healthy = 299
	var arrived atomic.Int32
	together := make(chan struct{})
	a := serve(t, func(w http.ResponseWriter, r *http.Request) {
		if strings.HasPrefix(r.URL.Path, "/hang/") {
			hanging(w, r)
			return
		}
		// None is answered until all are in flight.
		if arrived.Add(1) == healthy {
			close(together)
		}
		select {
		case <-together:
			replying(one)(w, r)
		case <-r.Context().Done():
		}
	})
	r := newRig(t).rest("hanging", a.URL+"/hang", "timeout: 500ms", getThing)
	for i := range healthy {
		r.rest(fmt.Sprint("s", i), a.URL, "timeout: 1h", getThing)
	}
	// With an hour for the call and for each other source, only the hanging one's timeout can end it.
	plan := r.open().plan("7")
	plan.FetchUntilUnixMs = time.Now().Add(time.Hour).UnixMilli()
	ctx, cancel := context.WithCancel(t.Context())
	defer time.AfterFunc(patience, cancel).Stop()
	got := r.gather(ctx, plan)
	if want := append([]string{"TIMED_OUT"}, slices.Repeat([]string{"ANSWERED 1"}, healthy)...); !slices.Equal(got, want) || ctx.Err() != nil {
		t.Errorf("got %q, with %v", got, ctx.Err())
	}
}

func TestAFailingSourceOpensItsBreakerAndRecovers(t *testing.T) {
	for want, failure := range map[string]http.HandlerFunc{"FAILED UPSTREAM_ERROR": failing(500), "TIMED_OUT": hanging} {
		var mended atomic.Bool
		a := serve(t, func(w http.ResponseWriter, r *http.Request) {
			if mended.Load() {
				replying(one)(w, r)
			} else {
				failure(w, r)
			}
		})
		r := newRig(t).
			rest("soon", a.URL, "timeout: 500ms, breaker: {failures: 2, open_for: 50ms}", getThing).
			rest("late", a.URL+"/late", "timeout: 500ms, breaker: {failures: 2, open_for: 1h}", getThing).
			rest("well", serve(t, replying(one)).URL, "", getThing).open()
		r.want(r.plan("7"), want, want, "ANSWERED 1")
		r.want(r.plan("7"), want, want, "ANSWERED 1")
		mended.Store(true)
		a.take()
		eventually(t, "the breaker closes", func() bool { return r.gather(t.Context(), r.plan("7"))[0] == "ANSWERED 1" })
		r.want(r.plan("7"), "ANSWERED 1", "CIRCUIT_OPEN", "ANSWERED 1")
		if slices.Contains(a.take(), "GET /late/things/7") {
			t.Error("a request passed an open breaker")
		}
	}
}

func TestWhatACallerCausesOpensNoBreaker(t *testing.T) {
	ctx, cancel := context.WithCancel(t.Context())
	defer cancel()
	a := serve(t, func(w http.ResponseWriter, r *http.Request) {
		map[string]http.HandlerFunc{
			"/things/404": failing(404), "/things/400": failing(400), "/things/403": failing(403), "/things/7": replying(one),
			"/things/cancel": func(w http.ResponseWriter, r *http.Request) { cancel(); hanging(w, r) },
		}[r.URL.Path](w, r)
	})
	r := newRig(t).rest("a", a.URL, "breaker: {failures: 1, open_for: 1h}", getThing).open()
	for id, want := range map[string]string{"404": "NO_DATA", "400": "FAILED REQUEST_REJECTED", "403": "FAILED UNAUTHORIZED", "..": "FAILED INVALID_ID"} {
		r.want(r.plan(id), want)
	}
	r.gather(ctx, r.plan("cancel"))
	r.want(r.plan("7"), "ANSWERED 1")
}

// hold serves a source that hangs, and counts the requests that it holds.
func hold(t *testing.T) (*api, *atomic.Int32) {
	var held atomic.Int32
	return serve(t, func(w http.ResponseWriter, r *http.Request) {
		if held.Add(1); r.URL.Path == "/things/quick" {
			replying(one)(w, r)
		} else {
			hanging(w, r)
		}
		held.Add(-1)
	}), &held
}

// background starts a call that only stop can end.
func (r *rig) background(sources ...string) (stop func()) {
	ctx, cancel := context.WithCancel(r.t.Context())
	plan, done := r.plan("7"), make(chan struct{})
	plan.Sources, plan.FetchUntilUnixMs = sources, time.Now().Add(time.Hour).UnixMilli()
	go func() {
		defer close(done)
		r.gather(ctx, plan)
	}()
	return func() { cancel(); <-done }
}

func TestACancelledCallStopsItsFetchesAndLeaksNothing(t *testing.T) {
	a, held := hold(t)
	r := newRig(t)
	for i := range 20 {
		r.rest(fmt.Sprint("s", i), a.URL, "timeout: 1h", getThing)
	}
	r.rest("keyed", a.URL, "timeout: 1h", getThing+", key: {from: s0, field: kind}").open()
	before := goleak.IgnoreCurrent()
	stop := r.background(r.names...)
	eventually(t, "every fetch has begun", func() bool { return held.Load() == 20 })
	stop()
	eventually(t, "the source has seen every fetch end", func() bool { return held.Load() == 0 })
	goleak.VerifyNone(t, before)
}

func TestBulkheadAndGlobalBound(t *testing.T) {
	a, held := hold(t)
	r := newRig(t).rest("narrow", a.URL, "timeout: 1h, max_concurrent: 1, breaker: {failures: 1}", getThing).rest("wide", a.URL, "timeout: 1h", getThing)
	r.limits = fanout.Limits{ConcurrentFetches: 2}
	r.open()
	briefly := func(want ...string) {
		t.Helper()
		plan := r.plan("quick")
		plan.FetchUntilUnixMs = time.Now().Add(time.Second).UnixMilli()
		r.want(plan, want...)
	}
	stopNarrow := r.background("narrow")
	eventually(t, "one turn is taken", func() bool { return held.Load() == 1 })
	briefly("SKIPPED_OVER_LIMIT", "ANSWERED 1")
	eventually(t, "the quick fetch has ended", func() bool { return held.Load() == 1 })
	stopWide := r.background("wide")
	eventually(t, "both turns are taken", func() bool { return held.Load() == 2 })
	briefly("SKIPPED_OVER_LIMIT", "SKIPPED_OVER_LIMIT")
	stopNarrow()
	stopWide()
	r.want(r.plan("quick"), "ANSWERED 1", "ANSWERED 1")
}

func TestLimitsOfOneCall(t *testing.T) {
	a := serve(t, replying(`[{"id":1},{"id":2}]`))
	r := newRig(t).rest("a", a.URL, "", getThing).rest("b", a.URL, "", getThing).rest("c", a.URL+"/c", "", getThing)
	r.limits = fanout.Limits{SourcesPerCall: 2}
	r.open().want(r.plan("7"), "ANSWERED 1 2", "ANSWERED 1 2", "SKIPPED_OVER_LIMIT")
	a.wantRequests(t, "GET /things/7", "GET /things/7")

	fewRecords, fewBytes := r.plan("7"), r.plan("7")
	fewRecords.MaxRecords, fewBytes.MaxCallBytes = 3, 30
	for _, got := range [][]string{r.gather(t.Context(), fewRecords), r.gather(t.Context(), fewBytes)} {
		if slices.Sort(got); !slices.Equal(got, []string{"ANSWERED 1 2", "SKIPPED_OVER_LIMIT", "SKIPPED_OVER_LIMIT"}) {
			t.Errorf("got %q", got)
		}
	}
}

func TestRetryAfterIsRememberedForItsPrincipal(t *testing.T) {
	busy := serve(t, failing(429, "Retry-After", "3600"))
	broken := serve(t, failing(500))
	r := newRig(t).rest("alone", busy.URL, "", getThing).rest("replicated", busy.URL+"/first", `replicas: ["`+broken.URL+`"]`, getThing).open()
	ask := func(principal string) []string {
		plan := r.plan("7")
		plan.PrincipalKey = []byte(principal)
		r.want(plan, "FAILED RATE_LIMITED", "FAILED UPSTREAM_ERROR")
		return busy.take()
	}
	ask("a")
	// Only one of the second source's replicas asked for a wait.
	if got := ask("a"); !slices.Equal(got, []string{"GET /first/things/7"}) {
		t.Errorf("the same principal sent %q", got)
	}
	if got := ask("b"); len(got) != 2 {
		t.Errorf("another principal sent %q", got)
	}
}
