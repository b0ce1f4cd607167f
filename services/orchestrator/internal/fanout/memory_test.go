package fanout_test

import (
	"fmt"
	"net/http"
	"strings"
	"sync"
	"testing"

	privacyv1 "github.com/dataprism-go/dataprism/gen/dataprism/privacy/v1"
	"github.com/dataprism-go/dataprism/services/orchestrator/internal/fanout"
)

const smallPool = 1 << 20

// largeOrSmall answers the id "large" with a record that only the overdraft of smallPool can hold.
func largeOrSmall(w http.ResponseWriter, r *http.Request) {
	padding := 0
	if strings.HasSuffix(r.URL.Path, "/large") {
		padding = smallPool / 2
	}
	fmt.Fprintf(w, `{"id":1,"kind":"%s"}`, strings.Repeat("x", padding))
}

func withSmallPool(r *rig) *rig {
	r.open().fanout.Memory = fanout.NewMemory(smallPool)
	return r
}

func TestAFetchThatWaitsForMemoryHoldsNoTurnAndBlamesNoSource(t *testing.T) {
	t.Parallel()
	a := serve(t, largeOrSmall)
	r := withSmallPool(newRig(t).rest("a", a.URL, "timeout: 1m, max_concurrent: 1, "+touchy, getThing))
	other := r.fanout.Memory.Hold(nil)
	check(t, other.Grow(t.Context(), 2*smallPool))

	var large sync.WaitGroup
	large.Go(func() { r.want(r.plan("large"), "ANSWERED 1") })
	eventually(t, "the source is asked", func() bool { return len(a.take()) > 0 })
	r.want(r.plan("small"), "ANSWERED 1")
	a.wantRequests(t, "GET /things/small")

	other.Release()
	large.Wait()
	a.wantRequests(t, "GET /things/large")
}

func TestCallsThatAreLargerThanThePoolAllFinish(t *testing.T) {
	t.Parallel()
	r := newRig(t)
	for _, name := range []string{"a", "b", "c"} {
		r.rest(name, serve(t, largeOrSmall).URL, "timeout: 1m, max_concurrent: 2", getThing)
	}
	withSmallPool(r)
	var calls sync.WaitGroup
	for range 8 {
		calls.Go(func() { r.want(r.plan("large"), "ANSWERED 1", "ANSWERED 1", "ANSWERED 1") })
	}
	calls.Wait()
}

func TestScansWhosePagesAreLargerThanThePoolAllFinish(t *testing.T) {
	t.Parallel()
	r := newRig(t).rest("a", serve(t, pagesOf(3, 1500)).URL, "timeout: 1m", scannedThing)
	withSmallPool(r)
	var calls sync.WaitGroup
	for range 4 {
		calls.Go(func() { r.stream(r.streamPlan()).want(t, 4500, "ANSWERED") })
	}
	calls.Wait()
}

func TestACallIsNotChargedForTheEnvelopeOfItsRecords(t *testing.T) {
	t.Parallel()
	a := serve(t, replying(`{"items":[{"id":1}],"debug":"`+strings.Repeat("x", smallPool/2)+`"}`))
	r := newRig(t).rest("a", a.URL, "timeout: 1m", "records: items, "+getThing).open()
	held := r.fanout.Memory.Hold(nil)
	var got string
	check(t, r.fanout.Stream(t.Context(), r.plan("1"), held, func(reply *privacyv1.SourceReply) error {
		got = summary(reply)
		return nil
	}))
	if got != "ANSWERED 1" || held.Size() == 0 || held.Size() > 1000 {
		t.Errorf("got %q, and the call holds %d bytes", got, held.Size())
	}
}
