package foureyes

import (
	"fmt"
	"os"
	"slices"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	deskv1 "github.com/dataprism-go/dataprism/gen/dataprism/desk/v1"
	privacyv1 "github.com/dataprism-go/dataprism/gen/dataprism/privacy/v1"
	"github.com/dataprism-go/dataprism/internal/base/keys"
	"github.com/dataprism-go/dataprism/internal/format/auditlog"
	"github.com/dataprism-go/dataprism/internal/model/tag"
	"github.com/dataprism-go/dataprism/services/reident/internal/outcome"
	"github.com/dataprism-go/dataprism/services/reident/internal/store"
)

func TestAPermitCountsDistinctSubjectsOfEveryKindOfUse(t *testing.T) {
	r := newRig(t)
	permit := r.permit(4)
	r.ask(store.Reveal, revealOf(1, 2, 1), store.Approved)
	r.ask(store.Reidentification, Question{Where: inCase, Purpose: "support", Pseudonym: pseudonymOf(2)}, store.Approved)
	r.wantUsed(permit, 2)

	r.finds()
	r.collect(r.ask(store.Lookup, lookupOf("miss"), store.Approved).ID, nil)
	r.collect(r.ask(store.Lookup, lookupOf("miss"), store.Approved).ID, nil)
	r.wantUsed(permit, 3)

	tooLarge := r.ask(store.Reveal, revealOf(3, 4), store.Pending)
	if !tooLarge.PermitExceeded || tooLarge.PermitID != "" {
		t.Errorf("%+v", tooLarge)
	}

	r.finds(3)
	r.collect(r.ask(store.Lookup, lookupOf("hit"), store.Approved).ID, nil)
	use := r.lastEvent()
	if use.PermitID != permit || use.Permit.Used != 4 || !slices.Equal(use.Tags, []tag.Tag{"A000000003"}) {
		t.Errorf("recorded %+v", use)
	}
	r.ask(store.Reveal, revealOf(1, 2, 3), store.Approved)
	r.ask(store.Lookup, lookupOf("another"), store.Pending)
	r.wantUsed(permit, 4)
	if len(r.announced) != 3 {
		t.Errorf("want the permit and the two that wait announced, got %+v", r.announced)
	}
}

func TestAValuePaysForOneHitOnly(t *testing.T) {
	r := newRig(t)
	permit := r.permit(4)
	r.finds(1, 2)
	r.collect(r.ask(store.Lookup, lookupOf("shared"), store.Approved).ID, nil)
	r.wantUsed(permit, 2)
	r.finds(1, 2, 3)
	r.collect(r.ask(store.Lookup, lookupOf("shared"), store.Approved).ID, nil)
	r.wantUsed(permit, 3)
}

func TestCountedValuesCannotBeTriedInNewPairsForNothing(t *testing.T) {
	r := newRig(t)
	pair := func(email, name string) Question {
		q := lookupOf(email)
		q.Filters = append(q.Filters, store.Filter{Field: "name", Op: "eq", Value: []string{name}})
		return q
	}
	r.permit(4)
	r.ask(store.Lookup, pair("a", "x"), store.Approved)
	r.ask(store.Lookup, pair("b", "y"), store.Approved)
	r.ask(store.Lookup, pair("a", "x"), store.Approved)
	r.ask(store.Lookup, pair("a", "y"), store.Pending)
}

func TestALookupWithMoreHitsThanRemainWaitsForAnApprover(t *testing.T) {
	r := newRig(t)
	permit := r.permit(2)
	r.finds(1, 2, 3)
	id := r.ask(store.Lookup, lookupOf("shared"), store.Approved).ID
	r.collect(id, outcome.PermitExceeded)
	r.collect(id, outcome.NotApproved)
	r.wantUsed(permit, 1)
	if waiting := r.announced[len(r.announced)-1]; waiting.ID != id || !waiting.PermitExceeded {
		t.Errorf("announced %+v", waiting)
	}

	r.now = r.now.Add(3 * time.Hour) // it no longer depends on the permit
	r.check(r.Vault.SweepExpired())
	if got := want[store.Sought](t, nil)(r.Sought(t.Context(), bo, id)); got.Filters[0].Value[0] != "shared" {
		t.Errorf("the approver sees %+v", got)
	}
	want[store.Request](t, nil)(r.Decide(t.Context(), bo, id, true))
	if found := r.collect(id, nil).Found; len(found.Subjects) != 3 {
		t.Errorf("%+v", found)
	}
}

func TestAPermitCoversNothingElse(t *testing.T) {
	r := newRig(t)
	asked := r.ask(store.Permit, Question{Where: inCase, Purpose: "support", Hours: 2, Subjects: 9}, store.Pending)
	r.ask(store.Reveal, revealOf(1), store.Pending)
	want[store.Request](t, outcome.SelfApproval)(r.Decide(t.Context(), ana, asked.ID, true))
	want[store.Request](t, nil)(r.Decide(t.Context(), bo, asked.ID, true))
	r.collect(asked.ID, outcome.NotApproved)

	r.ask(store.Purge, Question{Where: inCase, Purpose: "support"}, store.Pending)
	r.ask(store.Exposure, exposure, store.Pending)
	r.ask(store.Permit, Question{Where: inCase, Purpose: "support", Hours: 1, Subjects: 1}, store.Pending)
	r.ask(store.Reveal, Question{Where: inCase, Purpose: "fraud", Text: pseudonymOf(1)}, store.Pending)
	r.ask(store.Reveal, Question{Where: Where{Case: "D"}, Purpose: "support", Text: pseudonymOf(1)}, store.Pending)

	byID := Question{Where: Where{Scope: asked.Scope}, Purpose: "support", Text: pseudonymOf(1)}
	namesake := &privacyv1.Caller{Principal: "ana", Tenant: "other", Roles: both}
	for _, other := range []*privacyv1.Caller{bo, namesake} {
		if got := want[store.Request](t, nil)(r.Ask(t.Context(), other, store.Reveal, byID)); got.Status != store.Pending {
			t.Errorf("%v used the permit", other)
		}
	}
	r.ask(store.Reveal, byID, store.Approved)
}

func TestAPermitCanCoverAPrincipalsDailyScopes(t *testing.T) {
	r := newRig(t)
	permit := r.approved(store.Permit, Question{Where: Where{Principal: "agent"}, Purpose: "support", Hours: 1, Subjects: 9})
	in := func(where Where) Question { return Question{Where: where, Purpose: "support", Text: pseudonymOf(1)} }
	r.ask(store.Reveal, in(Where{Principal: "agent", Day: "2026-01-30"}), store.Approved)
	r.ask(store.Reveal, in(Where{Principal: "agent", Day: "2026-01-31"}), store.Approved)
	r.wantUsed(permit, 2) // one tag is two subjects in two scopes
	r.ask(store.Reveal, in(Where{Principal: "other", Day: "2026-01-31"}), store.Pending)
	r.ask(store.Reveal, in(Where{Principal: "agent", Day: "2026-01-31", Tenant: "other"}), store.Pending)
	r.ask(store.Reveal, in(inCase), store.Pending)
}

func TestAPermitsHoursRunFromItsApproval(t *testing.T) {
	r := newRig(t)
	permit := r.ask(store.Permit, Question{Where: inCase, Purpose: "support", Hours: 2, Subjects: 9}, store.Pending).ID
	r.now = r.now.Add(23 * time.Hour)
	want[store.Request](t, nil)(r.Decide(t.Context(), bo, permit, true))
	r.now = r.now.Add(2*time.Hour - time.Second)
	r.check(r.Vault.SweepExpired())
	use := r.ask(store.Reveal, revealOf(1), store.Approved).ID
	r.now = r.now.Add(time.Second)
	r.collect(use, outcome.Expired)
	r.ask(store.Reveal, revealOf(1), store.Pending)
}

func TestEndingAPermitStopsWhatItApproved(t *testing.T) {
	r := newRig(t)
	ctx := t.Context()
	reviewed := r.approved(store.Reveal, revealOf(1))
	for _, end := range []func(permit string) (store.Request, error){
		func(permit string) (store.Request, error) { return r.End(ctx, bo, permit) },
		func(permit string) (store.Request, error) { return r.End(ctx, ana, permit) },
		func(permit string) (store.Request, error) { return r.Cancel(ctx, ana, permit) },
	} {
		permit := r.permit(9)
		use := r.ask(store.Reveal, revealOf(1), store.Approved).ID
		stranger := &privacyv1.Caller{Principal: "cy", Roles: []string{"requester"}}
		want[store.Request](t, outcome.NotFound)(r.End(ctx, stranger, permit))
		want[store.Request](t, outcome.InvalidArgument)(r.End(ctx, bo, use))
		want[store.Request](t, outcome.NotRequester)(r.Cancel(ctx, bo, use))
		want[store.Request](t, nil)(end(permit))
		r.collect(use, outcome.PermitEnded)
		r.ask(store.Reveal, revealOf(1), store.Pending)
		if r.stored(use).Private != nil {
			t.Error("an ended reveal still holds its text")
		}
	}
	r.collect(reviewed, nil)
}

func TestNoRestartRotationOrRestoreRefundsAPermit(t *testing.T) {
	r := newRig(t)
	permit := r.permit(1)
	unspent := want[[]byte](t, nil)(os.ReadFile(r.options.StorePath))
	use := r.ask(store.Reveal, revealOf(1), store.Approved).ID

	r.check(r.Vault.Close())
	r.options.StoreKeys = slices.Insert(r.options.StoreKeys, 0, keys.NewSymmetric())
	r.start()
	r.collect(use, nil)
	r.ask(store.Reveal, revealOf(1), store.Approved)
	r.ask(store.Reveal, revealOf(2), store.Pending)

	r.check(r.Vault.Close())
	r.check(os.WriteFile(r.options.StorePath, unspent, 0o600))
	r.start()
	r.ask(store.Reveal, revealOf(2), store.Pending)
	if got := r.stored(permit); got.Status != store.Void {
		t.Errorf("%+v", got)
	}
}

func TestWhatAPermitApprovedCountsAsPendingUntilItIsCollected(t *testing.T) {
	r := newRig(t)
	r.MaxPending = 1
	r.permit(1)
	use := r.ask(store.Reveal, revealOf(1), store.Approved).ID
	want[store.Request](t, outcome.TooManyPending)(r.Ask(t.Context(), ana, store.Reveal, revealOf(1)))
	r.collect(use, nil)
	r.ask(store.Reveal, revealOf(1), store.Approved)
}

func TestFiftyConcurrentUsesNeverPassTheCap(t *testing.T) {
	const limit = 7
	r := newRig(t)
	permit := r.permit(limit)
	var approved atomic.Int32
	var all sync.WaitGroup
	for n := range 50 {
		all.Go(func() {
			kind := []store.Kind{store.Reveal, store.Lookup, store.Reidentification}[n%3]
			q := []Question{revealOf(n), lookupOf(tagOf(n)), {Where: inCase, Purpose: "support", Pseudonym: pseudonymOf(n)}}[n%3]
			asked, err := r.Ask(t.Context(), ana, kind, q)
			if err != nil {
				t.Error(err)
			}
			if asked.Status == store.Approved {
				approved.Add(1)
			}
		})
	}
	all.Wait()
	r.wantUsed(permit, limit)
	uses := slices.DeleteFunc(r.events, func(e auditlog.Event) bool { return e.Kind != auditlog.PermitUse })
	if approved.Load() != limit || len(uses) != limit {
		t.Errorf("%d were approved, and %d recorded", approved.Load(), len(uses))
	}
}

func TestConcurrentLookupsNeverShowMoreThanTheCap(t *testing.T) {
	r := newRig(t)
	permit := r.permit(20)
	var next, shown atomic.Int32
	r.privacy.lookup = func(*deskv1.AdmitLookupRequest) (*deskv1.Found, error) {
		found := &deskv1.Found{}
		for range 4 {
			found.Subjects = append(found.Subjects, &deskv1.FoundSubject{Pseudonym: pseudonymOf(int(next.Add(1)))})
		}
		return found, nil
	}
	var ids []string
	for n := range 10 {
		ids = append(ids, r.ask(store.Lookup, lookupOf(fmt.Sprint(n)), store.Approved).ID)
	}
	var all sync.WaitGroup
	for _, id := range ids {
		all.Go(func() {
			answer, _ := r.Collect(t.Context(), ana, id)
			for range answer.Found.Subjects {
				shown.Add(1)
			}
		})
	}
	all.Wait()
	// Ten values leave ten, and each lookup that is shown costs three more.
	r.wantUsed(permit, 19)
	if shown.Load() != 12 {
		t.Errorf("%d subjects were shown", shown.Load())
	}
}
