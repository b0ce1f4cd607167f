package fanout_test

import (
	"bytes"
	"fmt"
	"log/slog"
	"net/http"
	"path"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	grantv1 "github.com/dataprism-go/dataprism/gen/dataprism/grant/v1"
	privacyv1 "github.com/dataprism-go/dataprism/gen/dataprism/privacy/v1"
)

const (
	noteEntity = `get: "/things/{id}", fields: {id: {id: THING}, by: {ref: PERSON, owner: true}, note: {text: true},
  replies: {fields: {by: {id: PERSON}, note: {text: true}}}},
  search: {path: /things, scan: true, filters: {by: {field: by, param: by}}}`
	personEntity = `PERSON: {get: "/people/{id}", identity: true, fields: {id: {id: PERSON}, account: {drop: a key}}}`
)

// notesBy serves one note for each owner, with ids from 1.
func notesBy(owners ...int) http.HandlerFunc {
	notes := make([]string, len(owners))
	for i, owner := range owners {
		notes[i] = fmt.Sprintf(`{"id":%d,"by":%d,"note":"text"}`, i+1, owner)
	}
	return replying("[" + strings.Join(notes, ",") + "]")
}

func anyPerson(w http.ResponseWriter, r *http.Request) {
	fmt.Fprintf(w, `{"id":%[1]s,"account":"K%[1]s"}`, path.Base(r.URL.Path))
}

func notesRig(t *testing.T, notes, people *api, options string) *rig {
	return newRig(t).rest("notes", notes.URL, "", noteEntity).addUnplanned("people", people.URL, options, personEntity).open()
}

func (r *rig) textPlan() *grantv1.Plan {
	plan := r.streamPlan()
	for _, query := range plan.Queries {
		query.NeedsText = true
	}
	return plan
}

func TestIdentitiesComeBeforeTheTextAboutThem(t *testing.T) {
	people := serve(t, anyPerson)
	r := notesRig(t, serve(t, notesBy(8, 7, 8)), people, "")
	plan := r.textPlan()
	r.wantFlow(plan, "people on 7: ANSWERED 7", "people on 8: ANSWERED 8", "batch: ANSWERED 1 2 3", "ANSWERED")

	plan.Queries[0].Scan = false
	plan.SearchRecords = 1
	r.wantFlow(plan, "people on 8: ANSWERED 8", "ANSWERED 1 truncated")

	people.take()
	r.wantFlow(r.streamPlan(), "batch: ANSWERED 1 2 3", "ANSWERED")
	plan.PausedSources = []string{"people"}
	r.wantFlow(plan, "people on 8: REFUSED PAUSED", "ANSWERED 1 truncated")
	people.wantRequests(t)
}

func TestAThousandOwnersAreIdentifiedWithinTheSourcesLimits(t *testing.T) {
	owners := make([]int, 1000)
	for i := range owners {
		owners[i] = i
	}
	var inFlight atomic.Int32
	people := serve(t, func(w http.ResponseWriter, r *http.Request) {
		if inFlight.Add(1) > 32 {
			t.Error("identities took more than half of the source's turns")
		}
		defer inFlight.Add(-1)
		slowly(5*time.Millisecond, anyPerson)(w, r)
	})
	r := notesRig(t, serve(t, notesBy(owners...)), people, "")
	replies := r.fanout.Gather(t.Context(), r.textPlan())
	if len(replies) != 1002 || summary(replies[1001]) != "ANSWERED" {
		t.Fatalf("got %d replies, and last %s", len(replies), summary(replies[len(replies)-1]))
	}
	for _, reply := range replies[:1000] {
		if summary(reply) != "ANSWERED "+reply.GetIdentity().GetId() {
			t.Fatalf("got %s%s", kindOf(reply), summary(reply))
		}
	}
}

func TestIdentitiesWaitForTheirTurnLongerThanTheTimeout(t *testing.T) {
	t.Parallel()
	owners := make([]int, 30)
	for i := range owners {
		owners[i] = i
	}
	r := notesRig(t, serve(t, notesBy(owners...)), serve(t, slowly(50*time.Millisecond, anyPerson)), "timeout: 1s, max_concurrent: 1")
	for _, reply := range r.fanout.Gather(t.Context(), r.textPlan()) {
		if reply.GetStatus() != "ANSWERED" {
			t.Errorf("got %s%s", kindOf(reply), summary(reply))
		}
	}
}

func TestTooMuchTextIsRefusedBeforeAnyIdentityIsFetched(t *testing.T) {
	const tooLarge = "REFUSED TEXT_SCAN_TOO_LARGE"
	people := serve(t, anyPerson)
	r := notesRig(t, serve(t, notesBy(7, 7, 7)), people, "")
	plan := r.textPlan()
	plan.ScanLimits.MaxTextRecords = 2
	r.wantFlow(plan, "batch: ANSWERED 1 2", tooLarge)
	plan.Queries[0].Scan = false
	plan.SearchRecords = 3
	r.wantFlow(plan, tooLarge)

	manyOwners := serve(t, replying(`[{"id":1,"by":7,"replies":[{"by":8,"note":"a"},{"by":9,"note":"b"}]}]`))
	notesRig(t, manyOwners, people, "").wantFlow(plan, tooLarge)
	people.wantRequests(t)
}

func TestTextIsRefusedIfItsIdentitiesOutrunTheCall(t *testing.T) {
	t.Parallel()
	r := notesRig(t, serve(t, notesBy(7)), serve(t, hanging), "timeout: 1h")
	plan := r.textPlan()
	plan.FetchUntilUnixMs = time.Now().Add(time.Second).UnixMilli()
	r.wantFlow(plan, "people on 7: TIMED_OUT", "batch: ANSWERED 1", "REFUSED TEXT_SCAN_TOO_LARGE")

	r = notesRig(t, serve(t, notesBy(7)), serve(t, anyPerson), "")
	plan = r.textPlan()
	plan.ScanLimits.MaxBytes = 40
	r.wantFlow(plan, "people on 7: REFUSED SCAN_TOO_LARGE", "batch: ANSWERED 1", "REFUSED TEXT_SCAN_TOO_LARGE")

	// A source that fails is no fault of the search's. Privacy withholds that text.
	r = notesRig(t, serve(t, notesBy(7)), serve(t, failing(500)), "")
	r.wantFlow(r.textPlan(), "people on 7: FAILED UPSTREAM_ERROR", "batch: ANSWERED 1", "ANSWERED")
}

func TestAnOwnerUnderTheSourcesOwnKeyIsTheSubjectOfTheSearch(t *testing.T) {
	notes := serve(t, replying(`[{"id":1,"by":"K7","note":"text"}]`))
	const keyed = `PERSON: {get: "/accounts/{id}", key: {from: keys, field: account}, fields: {id: {id: PERSON}}}`
	r := newRig(t).
		addUnplanned("notes", notes.URL, "", keyed+", THING: {"+noteEntity+"}").
		addUnplanned("keys", serve(t, anyPerson).URL, "", strings.Replace(personEntity, "identity: true,", "", 1)).
		addUnplanned("people", serve(t, anyPerson).URL, "", personEntity).open()
	r.names = []string{"notes"}
	plan := r.textPlan()
	plan.Queries[0].Conditions = []*grantv1.Condition{{Filter: "by", Op: "eq", Unresolved: []*privacyv1.Identity{person("7")}}}
	r.wantFlow(plan, "keys on 7: ANSWERED 7", "people on 7: ANSWERED 7", "batch: ANSWERED 1", "ANSWERED")
	notes.wantRequests(t, "GET /things?by=K7")
	for _, reply := range r.fanout.Gather(t.Context(), plan)[2:] {
		if len(reply.GetResolutions()) != 1 {
			t.Errorf("%s%s lacks the resolution", kindOf(reply), summary(reply))
		}
	}
}

func TestAFailingIdentitySourceIsLoggedOnceInACall(t *testing.T) {
	r := notesRig(t, serve(t, notesBy(7, 8, 9)), serve(t, failing(400)), "")
	var log bytes.Buffer
	r.fanout.Log = slog.New(slog.NewTextHandler(&log, nil))
	r.fanout.Gather(t.Context(), r.textPlan())
	r.fanout.Gather(t.Context(), r.textPlan())
	if strings.Count(log.String(), "source=people") != 2 {
		t.Errorf("two calls logged:\n%s", &log)
	}
}
