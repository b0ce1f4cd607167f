package foureyes

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/go-json-experiment/json"

	deskv1 "github.com/dataprism-go/dataprism/gen/dataprism/desk/v1"
	"github.com/dataprism-go/dataprism/internal/format/auditlog"
	"github.com/dataprism-go/dataprism/internal/model/tag"
	"github.com/dataprism-go/dataprism/services/reident/internal/outcome"
	"github.com/dataprism-go/dataprism/services/reident/internal/store"
)

func TestOnlyATagOfOneSubjectInTheScopeIsRevealedOrRecorded(t *testing.T) {
	r := newRig(t)
	r.OpenURLs = OpenURLs{"PERSON": "https://crm.example/p/{id}"}
	r.index("C", 1, "a/b c")
	r.index("OTHER", 2, "foreign")
	r.index("C", 3, "one")
	r.index("C", 3, "another")
	var sent *deskv1.AdmitRevealRequest
	r.privacy.reveal = func(req *deskv1.AdmitRevealRequest) (*deskv1.Revealed, error) {
		sent = req
		return &deskv1.Revealed{}, nil
	}

	answer := r.collect(r.approved(store.Reveal, revealOf(1, 2, 3, 4)), nil)
	if answer.Revealed.Text != "About a/b c SUBJ-A000000002 SUBJ-A000000003 SUBJ-A000000004" || len(answer.Revealed.Unresolved) != 3 {
		t.Errorf("%+v", answer.Revealed)
	}
	if got := answer.OpenURLs[pseudonymOf(1)]; got != "https://crm.example/p/a%2Fb%20c" {
		t.Errorf("the address is %q", got)
	}
	if len(sent.GetSubjects()) != 1 || sent.GetWarrant().GetApprover().GetPrincipal() != "bo" {
		t.Errorf("privacy was sent %v", sent)
	}
	event := r.lastEvent()
	if event.Kind != auditlog.ReidentReveal || !slices.Equal(event.Tags, []tag.Tag{"A000000001"}) || event.CallID != sent.GetWarrant().GetCallId() {
		t.Errorf("recorded %+v", event)
	}
}

func TestWhatWasTypedIsInNoListingOrRecordAndEndsWithItsRequest(t *testing.T) {
	r := newRig(t)
	ctx := t.Context()
	q := revealOf(1)
	q.Text += " secret"
	q.Justification = "a remark"
	endings := map[string]func(id string){
		"collected": func(id string) {
			want[store.Request](t, nil)(r.Decide(ctx, bo, id, true))
			r.collect(id, nil)
		},
		"rejected":  func(id string) { want[store.Request](t, nil)(r.Reject(ctx, bo, id, "another remark")) },
		"cancelled": func(id string) { want[store.Request](t, nil)(r.Cancel(ctx, ana, id)) },
		"expired": func(string) {
			r.now = r.now.Add(r.Lifetime)
			r.check(r.Vault.SweepExpired())
		},
	}
	r.finds()
	for name, end := range endings {
		for kind, q := range map[store.Kind]Question{store.Reveal: q, store.Lookup: lookupOf("secret")} {
			asked := r.ask(kind, q, store.Pending)
			viewed := want[store.Request](t, nil)(r.View(bo, asked.ID))
			listed := want[Listing](t, nil)(r.List(bo)).Requests[0]
			announced := r.announced[len(r.announced)-1]
			for _, shown := range []store.Request{asked, viewed, listed, announced} {
				if shown.ID != asked.ID || shown.Private != nil || strings.Contains(fmt.Sprint(shown), "secret") {
					t.Errorf("shown as %+v", shown)
				}
			}
			end(asked.ID)
			if r.stored(asked.ID).Private != nil {
				t.Errorf("a %s that is %s still holds what was typed", kind, name)
			}
		}
	}
	recorded := string(want[[]byte](t, nil)(json.Marshal(r.events)))
	if strings.Contains(recorded, "secret") || strings.Contains(recorded, "remark") {
		t.Errorf("recorded: %s", recorded)
	}
}

func TestAFailureLeavesARevealApproved(t *testing.T) {
	r := newRig(t)
	r.index("C", 1, "one")
	known := r.approved(store.Reveal, revealOf(1))
	unknown := r.approved(store.Reveal, revealOf(2))

	r.privacy.reveal = func(*deskv1.AdmitRevealRequest) (*deskv1.Revealed, error) { return nil, outcome.Paused }
	r.collect(known, outcome.Paused)
	r.privacy.reveal = nil

	record := r.Record
	r.Record = func(context.Context, auditlog.Event) error { return errors.New("down") }
	r.collect(known, outcome.AuditUnavailable)
	r.Record = record

	behind := errors.New("behind")
	r.Settle = func(context.Context) error { return behind }
	r.collect(unknown, behind)
	r.collect(known, nil)
	r.collect(known, outcome.AlreadyCollected)
}

// Each step here is taken from within the call to privacy, so it would deadlock if the mutex were held.
func TestWhatHappensWhilePrivacyIsAskedWins(t *testing.T) {
	for _, kind := range []store.Kind{store.Reveal, store.Lookup} {
		for code, meanwhile := range map[outcome.Code]func(r *rig, permit, id string){
			outcome.ScopePurged: func(r *rig, _, _ string) { r.approved(store.Purge, Question{Where: inCase, Purpose: "support"}) },
			outcome.PermitEnded: func(r *rig, permit, _ string) { want[store.Request](t, nil)(r.End(t.Context(), bo, permit)) },
			outcome.NotApproved: func(r *rig, _, id string) { want[store.Request](t, nil)(r.Cancel(t.Context(), ana, id)) },
			outcome.Expired:     func(r *rig, _, _ string) { r.now = r.now.Add(2 * time.Hour) },
		} {
			r := newRig(t)
			r.index("C", 1, "one")
			permit := r.permit(5)
			q := map[store.Kind]Question{store.Reveal: revealOf(1), store.Lookup: lookupOf("a@b")}[kind]
			id := r.ask(kind, q, store.Approved).ID
			r.privacy.reveal = func(*deskv1.AdmitRevealRequest) (*deskv1.Revealed, error) {
				meanwhile(r, permit, id)
				return &deskv1.Revealed{}, nil
			}
			r.privacy.lookup = func(*deskv1.AdmitLookupRequest) (*deskv1.Found, error) {
				meanwhile(r, permit, id)
				return &deskv1.Found{}, nil
			}
			r.collect(id, code)
		}
	}
}

func TestConcurrentCollectionsAskPrivacyOnce(t *testing.T) {
	r := newRig(t)
	id := r.approved(store.Reveal, revealOf(1))
	var calls, answers atomic.Int32
	r.privacy.reveal = func(*deskv1.AdmitRevealRequest) (*deskv1.Revealed, error) {
		calls.Add(1)
		return &deskv1.Revealed{}, nil
	}
	var all sync.WaitGroup
	for range 50 {
		all.Go(func() {
			_, err := r.Collect(t.Context(), ana, id)
			if err == nil {
				answers.Add(1)
			} else if !errors.Is(err, outcome.AlreadyCollected) {
				t.Error(err)
			}
		})
	}
	all.Wait()
	if calls.Load() != 1 || answers.Load() != 1 {
		t.Errorf("%d calls, and %d answers", calls.Load(), answers.Load())
	}
}

func TestAPurgedScopeRevealsNothingAndRefusesLookups(t *testing.T) {
	r := newRig(t)
	r.index("C", 1, "one")
	lookup := r.approved(store.Lookup, lookupOf("a@b"))
	r.approved(store.Purge, Question{Where: inCase, Purpose: "support"})
	r.collect(lookup, outcome.ScopePurged)
	want[store.Request](t, outcome.ScopePurged)(r.Ask(t.Context(), ana, store.Lookup, lookupOf("a@b")))
	revealed := r.collect(r.approved(store.Reveal, revealOf(1)), nil).Revealed
	if len(revealed.Replaced) != 0 || len(revealed.Unresolved) != 1 {
		t.Errorf("%+v", revealed)
	}
}
