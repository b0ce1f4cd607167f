package delivery

import (
	"strings"
	"testing"
	"time"

	"github.com/dataprism-go/dataprism/internal/base/identity"
	"github.com/dataprism-go/dataprism/internal/format/auditlog"
	"github.com/dataprism-go/dataprism/internal/format/prooflog"
)

func TestEveryAnswerAndObservationIsListedOnce(t *testing.T) {
	var sent Sent
	var l prooflog.Ledger
	day := time.Date(2026, 3, 1, 0, 0, 0, 0, time.UTC)
	for call := range strings.FieldsSeq("seen untrusted unseen altered withheld leaked disputed") {
		sent.Apply(identity.Privacy, &auditlog.Event{Time: day, Kind: auditlog.Release, Decision: auditlog.Allow, CallID: call, AnswerDigest: "d", Actor: auditlog.Actor{Principal: call}})
	}
	sent.Apply(identity.Gateway, &auditlog.Event{Kind: auditlog.Release, Decision: auditlog.Allow, CallID: "forged", AnswerDigest: "d"})
	sent.Apply(identity.Privacy, &auditlog.Event{Kind: auditlog.Release, Decision: auditlog.Deny, CallID: "withheld"})
	sent.Apply(identity.Gateway, &auditlog.Event{Kind: auditlog.Request, Decision: auditlog.Deny, CallID: "leaked"})
	observe := func(call, digest string, trust prooflog.Trust) {
		l.Apply(prooflog.Record{Kind: prooflog.Delivery, CallID: call, AnswerDigest: digest, Proof: prooflog.Proof{
			ID: call + string(trust), FileDigest: call + digest + string(trust), Trust: trust, Finished: day.Add(time.Hour),
		}})
	}
	for _, call := range []string{"seen", "leaked", "forged", "", "disputed"} {
		observe(call, "d", prooflog.HostToolResult)
	}
	observe("seen", "d", prooflog.Caller)
	observe("untrusted", "d", prooflog.Caller)
	observe("altered", "other", prooflog.HostToolResult)
	observe("disputed", "other", prooflog.HostToolResult)

	expect := func(f Filter, ok bool, want string) {
		t.Helper()
		r, got := Match(&sent, &l, f), ""
		for _, items := range [][]Item{r.Delivered, r.NeverObserved, r.Withheld, r.NeverSent, r.Conflicts} {
			for _, item := range items {
				got += " " + item.CallID + " " + string(item.Code)
				if item.Trust == prooflog.Caller {
					got += " (caller)"
				}
			}
			got += " |"
		}
		if got = strings.Join(strings.Fields(got), " "); got != want || r.OK != ok {
			t.Errorf("%+v: got %v and %s", f, r.OK, got)
		}
	}
	const strange = "leaked DENIED_AFTER_ALLOW forged UNKNOWN_CALL NOT_AN_ANSWER altered DIGEST_DIFFERS | disputed |"
	expect(Filter{}, false, "seen untrusted (caller) | unseen altered disputed | withheld | "+strange)
	expect(Filter{Since: day.Add(time.Minute)}, false, "| | | "+strange)
	expect(Filter{Until: day.Add(time.Minute), Principal: "seen"}, true, "seen | | | | |")
}
