package fanout_test

import (
	"context"
	"errors"
	"fmt"
	"io"
	"net/http"
	"slices"
	"strconv"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	grantv1 "github.com/dataprism-go/dataprism/gen/dataprism/grant/v1"
	privacyv1 "github.com/dataprism-go/dataprism/gen/dataprism/privacy/v1"
	"github.com/dataprism-go/dataprism/internal/base/jsontree"
	"github.com/dataprism-go/dataprism/internal/model/catalog"
	"github.com/dataprism-go/dataprism/internal/model/source"
)

const (
	pagedScan    = `search: {path: /things, scan: true, paging: {by: page, param: p}, filters: {kind: {field: kind, param: kind}}}`
	scannedThing = getThing + ", " + pagedScan
	// touchy opens its breaker at the first failure.
	touchy = "breaker: {failures: 1, open_for: 1h}"
	// endless is a number of pages that no scan reaches.
	endless = 1 << 30
)

// streamPlan scans every source. Its other limits are so low that a scan would fail if they held.
func (r *rig) streamPlan() *grantv1.Plan {
	plan := r.plan("")
	plan.MaxRecords = 5
	plan.MaxSourceBytes = 1000
	plan.MaxCallBytes = 1000
	plan.ScanLimits = &grantv1.ScanLimits{MaxRecords: 200_000, MaxBytes: 256 << 20, MaxTextRecords: 1000}
	for _, name := range r.names {
		plan.Queries = append(plan.Queries, &grantv1.Query{Source: name, Scan: true})
	}
	return plan
}

// addUnplanned describes a source that plans do not name. Both arguments are the inside of a YAML flow mapping.
func (r *rig) addUnplanned(name, url, options, entities string) *rig {
	r.files = append(r.files, catalog.File{Path: name + ".yaml", Data: fmt.Appendf(nil,
		"version: 1\nsource: %s\nconnector: {rest: {base_url: %q, %s}}\nentities: {%s}\n", name, url, options, entities)})
	return r
}

// wantFlow compares every reply with its kind and its summary.
func (r *rig) wantFlow(plan *grantv1.Plan, want ...string) {
	r.t.Helper()
	var got []string
	for _, reply := range r.fanout.Gather(r.t.Context(), plan) {
		got = append(got, kindOf(reply)+summary(reply))
	}
	if !slices.Equal(got, want) {
		r.t.Errorf("got %q, want %q", got, want)
	}
}

func kindOf(reply *privacyv1.SourceReply) string {
	switch {
	case reply.GetIdentity() != nil:
		return fmt.Sprintf("%s on %s: ", reply.GetSource(), reply.GetIdentity().GetId())
	case reply.GetStage() == privacyv1.Stage_STAGE_SEEDS:
		return "seeds: "
	case reply.GetStage() == privacyv1.Stage_STAGE_BATCH:
		return "batch: "
	default:
		return ""
	}
}

// streamed is what privacy would make of a call's scans.
type streamed struct {
	ids      []string
	batches  int
	outcomes []string
}

func (r *rig) stream(plan *grantv1.Plan) (s streamed) {
	r.t.Helper()
	for _, reply := range r.fanout.Gather(r.t.Context(), plan) {
		if reply.GetIdentity() != nil {
			continue
		}
		if reply.GetStage() == privacyv1.Stage_STAGE_UNSPECIFIED {
			s.outcomes = append(s.outcomes, summary(reply))
			continue
		}
		records, err := jsontree.ParseList(nil, reply.GetRecords())
		check(r.t, err)
		if len(records.Children) > 1 && len(reply.GetRecords()) > 256<<10 {
			r.t.Errorf("a batch has %d bytes", len(reply.GetRecords()))
		}
		s.batches++
		for id := range records.At([]string{"id"}) {
			s.ids = append(s.ids, id.Text)
		}
	}
	return s
}

func (s streamed) want(t *testing.T, records int, outcomes ...string) {
	t.Helper()
	if len(s.ids) != records || !slices.Equal(s.outcomes, outcomes) {
		t.Errorf("got %d records and %q, want %d and %q", len(s.ids), s.outcomes, records, outcomes)
	}
}

// pagesOf serves things with the ids 0, 1 and so on, each of about 100 bytes. It also answers a get.
func pagesOf(pages, perPage int) http.HandlerFunc {
	return func(w http.ResponseWriter, r *http.Request) {
		if strings.HasPrefix(r.URL.Path, "/things/") {
			replying(one)(w, r)
			return
		}
		page, _ := strconv.Atoi(r.URL.Query().Get("p"))
		var records []string
		for i := 0; i < perPage && page <= pages; i++ {
			records = append(records, fmt.Sprintf(`{"id":%d,"kind":"%080d"}`, (page-1)*perPage+i, page))
		}
		fmt.Fprintf(w, "[%s]", strings.Join(records, ","))
	}
}

// slowly stands for a source that takes a while over each request.
func slowly(each time.Duration, handler http.HandlerFunc) http.HandlerFunc {
	return func(w http.ResponseWriter, r *http.Request) {
		select {
		case <-time.After(each):
			handler(w, r)
		case <-r.Context().Done():
		}
	}
}

func TestStreamSendsEveryRecordOfAScanInBatches(t *testing.T) {
	r := newRig(t).rest("a", serve(t, pagesOf(120, 100)).URL, "", scannedThing).open()
	var observed []source.Status
	r.fanout.Observe = func(_ string, outcome source.Outcome, _ time.Duration) { observed = append(observed, outcome.Status) }
	got := r.stream(r.streamPlan())
	got.want(t, 12_000, "ANSWERED")
	for i, id := range got.ids {
		if id != strconv.Itoa(i) {
			t.Fatalf("record %d has the id %s", i, id)
		}
	}
	if got.batches != 5 || !slices.Equal(observed, []source.Status{source.Answered}) {
		t.Errorf("got %d batches, and observed %v", got.batches, observed)
	}
}

func TestStreamAppliesWhereAndConditions(t *testing.T) {
	a := serve(t, replying(`[{"id":1,"kind":"a"},{"id":2,"kind":"b"}]`))
	const search = `, search: {path: /things, scan: true, filters: {size: {field: size, param: n}}}`
	r := newRig(t).
		rest("some", a.URL, "", getThing+search+", where: {kind: b}").
		rest("none", a.URL, "", getThing+search+", where: {kind: c}").open()
	plan := r.streamPlan()
	for _, query := range plan.Queries {
		query.Conditions = []*grantv1.Condition{{Filter: "size", Op: "eq", Values: []string{"3"}}}
	}
	r.wantFlow(plan, "batch: ANSWERED 2", "ANSWERED", "NO_DATA")
	a.wantRequests(t, "GET /things?n=3", "GET /things?n=3")
}

func TestStreamTriesTheSpellingsOfAnID(t *testing.T) {
	const id = "3f2a9c1e-7b4d-4e8a-9c55-0d1e2f3a4b5c"
	a := serve(t, func(w http.ResponseWriter, r *http.Request) {
		if r.URL.Query().Get("id") == strings.ToUpper(id) {
			fmt.Fprint(w, `[{"id":1}]`)
			return
		}
		fmt.Fprint(w, `[]`)
	})
	r := newRig(t).rest("a", a.URL, "", getThing+`, search: {path: /things, scan: true, filters: {id: {field: id, param: id}}}`)
	r.files[0].Data = append(r.files[0].Data, "ids: {THING: {form: uuid}}\n"...)
	plan := r.open().streamPlan()
	plan.Queries[0].Conditions = []*grantv1.Condition{{Filter: "id", Op: "eq", Values: []string{id}}}
	r.wantFlow(plan, "batch: ANSWERED 1", "ANSWERED")
}

func TestStreamRefusesAScanPastItsLimitsAndStillSendsWhatItRead(t *testing.T) {
	const tooLarge = "REFUSED SCAN_TOO_LARGE"
	r := newRig(t).rest("a", serve(t, pagesOf(3, 10)).URL, touchy, scannedThing).open()

	plan := r.streamPlan()
	plan.ScanLimits.MaxRecords = 30
	r.stream(plan).want(t, 30, "ANSWERED")
	plan.ScanLimits.MaxRecords = 29
	r.stream(plan).want(t, 29, tooLarge)

	plan = r.streamPlan()
	plan.ScanLimits.MaxBytes = 2500
	r.stream(plan).want(t, 20, tooLarge)
	r.want(r.plan("7"), "ANSWERED 1")
}

func TestStreamHoldsAllScansToTheLimitsTogether(t *testing.T) {
	a := serve(t, pagesOf(3, 10))
	r := newRig(t).rest("a", a.URL, "", scannedThing).rest("b", a.URL, "", scannedThing).open()
	plan := r.streamPlan()
	plan.ScanLimits.MaxRecords = 60
	r.stream(plan).want(t, 60, "ANSWERED", "ANSWERED")

	for _, limits := range []*grantv1.ScanLimits{{MaxRecords: 59, MaxBytes: 1 << 20}, {MaxRecords: 60, MaxBytes: 5000}} {
		plan.ScanLimits = limits
		got := r.stream(plan)
		if len(got.ids) >= 60 || !slices.Contains(got.outcomes, "REFUSED SCAN_TOO_LARGE") {
			t.Errorf("%v: got %d records and %q", limits, len(got.ids), got.outcomes)
		}
	}
}

func TestStreamRefusesAScanAtItsDeadline(t *testing.T) {
	r := newRig(t).rest("a", serve(t, slowly(10*time.Millisecond, pagesOf(endless, 1))).URL, "timeout: 1h, "+touchy, scannedThing).open()
	plan := r.streamPlan()
	plan.FetchUntilUnixMs = time.Now().Add(500 * time.Millisecond).UnixMilli()
	if got := r.stream(plan).outcomes; !slices.Equal(got, []string{"REFUSED SCAN_TOO_LARGE"}) {
		t.Errorf("got %q", got)
	}
	r.want(r.plan("7"), "ANSWERED 1")
}

func TestStreamLetsAScanOutlastItsSourcesTimeout(t *testing.T) {
	t.Parallel()
	a := serve(t, slowly(50*time.Millisecond, pagesOf(30, 1)))
	lastPageOnly := fmt.Sprintf(`, where: {kind: "%080d"}`, 30)
	r := newRig(t).rest("all", a.URL, "timeout: 1s", scannedThing).rest("last", a.URL, "timeout: 1s", scannedThing+lastPageOnly).open()
	r.stream(r.streamPlan()).want(t, 31, "ANSWERED", "ANSWERED")
}

func TestStreamFailsASourceThatStalls(t *testing.T) {
	t.Parallel()
	for stallsAt, thenARead := range map[int]string{1: "CIRCUIT_OPEN", 3: "ANSWERED 1"} {
		a := serve(t, func(w http.ResponseWriter, r *http.Request) {
			if r.URL.Query().Get("p") == strconv.Itoa(stallsAt) {
				hanging(w, r)
				return
			}
			pagesOf(5, 1)(w, r)
		})
		r := newRig(t).rest("a", a.URL, "timeout: 1s, "+touchy, scannedThing).open()
		r.stream(r.streamPlan()).want(t, stallsAt-1, "TIMED_OUT")
		r.want(r.plan("7"), thenARead)
	}
}

func TestStreamPassesOverAReplicaThatHangs(t *testing.T) {
	t.Parallel()
	options := fmt.Sprintf("timeout: 2s, replicas: [%q]", serve(t, pagesOf(2, 1)).URL)
	r := newRig(t).rest("a", serve(t, hanging).URL, options, scannedThing).open()
	r.stream(r.streamPlan()).want(t, 2, "ANSWERED")
}

func TestStreamReadsNoFurtherThanPrivacyAndStopsWithIt(t *testing.T) {
	t.Parallel()
	a := serve(t, pagesOf(endless, 1000))
	r := newRig(t).rest("a", a.URL, "timeout: 1s, "+touchy, scannedThing).open()
	var observed source.Status
	r.fanout.Observe = func(_ string, outcome source.Outcome, _ time.Duration) { observed = outcome.Status }
	sent := 0
	err := r.fanout.Stream(t.Context(), r.streamPlan(), r.fanout.Memory.Hold(nil), func(*privacyv1.SourceReply) error {
		sent++
		if sent == 1 {
			<-time.After(1500 * time.Millisecond) // privacy takes longer than the source's timeout
		}
		if sent == 3 {
			return io.EOF
		}
		return nil
	})
	// Three batches take eight pages, and the driver reads one batch ahead at most.
	pages := len(a.take())
	if !errors.Is(err, io.EOF) || sent != 3 || pages > 11 || observed != source.Refused {
		t.Errorf("got %v after %d replies and %d pages, and observed %s", err, sent, pages, observed)
	}
	r.want(r.plan("7"), "ANSWERED 1")
}

func TestStreamLeavesHalfOfASourcesTurnsToReads(t *testing.T) {
	a, held := hold(t)
	r := newRig(t).rest("a", a.URL, "timeout: 1h, max_concurrent: 2", scannedThing).open()
	ctx, cancel := context.WithCancel(t.Context())
	var ended atomic.Int32
	for range 3 {
		go func() {
			r.fanout.Gather(ctx, r.streamPlan())
			ended.Add(1)
		}()
	}
	eventually(t, "a scan has begun", func() bool { return held.Load() > 0 })
	late := r.streamPlan()
	late.FetchUntilUnixMs = time.Now().Add(200 * time.Millisecond).UnixMilli()
	r.wantFlow(late, "SKIPPED_OVER_LIMIT")
	r.want(r.plan("quick"), "ANSWERED 1")
	cancel()
	eventually(t, "the scans have ended", func() bool { return ended.Load() == 3 })
}

func TestStreamSendsOnlyTheKeysThatAreNeeded(t *testing.T) {
	a := serve(t, replying(`[{"id":1,"kind":"a","size":2},{"id":2,"kind":"a","new":2}]`))
	r := newRig(t).rest("a", a.URL, "", getThing+", search: {path: /things, scan: true}").open()
	plan := r.streamPlan()
	plan.Queries[0].Keys = []string{"id"}
	got := string(r.fanout.Gather(t.Context(), plan)[0].GetRecords())
	if got != `[{"id":1},{"id":2,"kind":"a","new":2}]` {
		t.Errorf("got %s", got)
	}
}

func TestStreamAsksNoSourceWhatItsCatalogueForbids(t *testing.T) {
	a := serve(t, replying(`[]`))
	const entity = `get: "/things/{id}", fields: {id: {id: THING}, kind: {safe: closed set}, size: {safe: a count}, note: {text: true}},
  search: {path: /things, filters: {kind: {field: kind, param: k}, size: {field: size, param: n, pivot: true},
  words: {field: note, param: q, terms: [refund]}}}`
	r := newRig(t).rest("a", a.URL, "", entity).open()
	links := []*privacyv1.Identity{thing("1")}
	only := func(conditions ...*grantv1.Condition) *grantv1.Query { return &grantv1.Query{Conditions: conditions} }
	onSize := &grantv1.Condition{Filter: "size", Op: "same_as", SameAs: links}

	for name, query := range map[string]*grantv1.Query{
		"a scan":                 {Scan: true},
		"a word that is no term": only(&grantv1.Condition{Filter: "words", Op: "contains", Values: []string{"Halvorsen"}}),
		"eq on text":             only(&grantv1.Condition{Filter: "words", Op: "eq", Values: []string{"refund"}}),
		"no pivot":               only(&grantv1.Condition{Filter: "kind", Op: "same_as", SameAs: links}),
		"no such filter":         only(&grantv1.Condition{Filter: "other", Op: "same_as", SameAs: links}),
		"no links":               only(&grantv1.Condition{Filter: "size", Op: "same_as"}),
		"too many links":         only(&grantv1.Condition{Filter: "size", Op: "same_as", SameAs: slices.Repeat(links, 51)}),
		"links beside eq":        only(&grantv1.Condition{Filter: "size", Op: "eq", Values: []string{"1"}, SameAs: links}),
		"a link without a way":   only(&grantv1.Condition{Filter: "size", Op: "same_as", SameAs: []*privacyv1.Identity{person("1")}}),
		"two same_as":            only(onSize, onSize),
	} {
		plan := r.streamPlan()
		plan.SearchRecords = 5
		query.Source = "a"
		plan.Queries[0] = query
		if got := r.gather(t.Context(), plan); !slices.Equal(got, []string{"FAILED INVALID_FILTER"}) {
			t.Errorf("%s: got %q", name, got)
		}
	}
	withoutLimits := r.searchPlan(5, []string{"words", "contains", "refund"})
	withoutLimits.Queries[0].NeedsText = true
	r.want(withoutLimits, "FAILED INVALID_FILTER")
	a.wantRequests(t)

	r.want(r.searchPlan(5, []string{"words", "contains", "refund"}), "NO_DATA")
	a.wantRequests(t, "GET /things?q=refund")
}
