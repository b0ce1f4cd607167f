package vault

import (
	"crypto/ecdh"
	"crypto/rand"
	"errors"
	"os"
	"testing"

	"github.com/dataprism-go/dataprism/internal/format/auditlog"
	"github.com/dataprism-go/dataprism/internal/platform/bus"
	"github.com/dataprism-go/dataprism/services/reident/internal/intake"
)

// stranger seals to an index key that the vault lacks.
func (r *rig) stranger() *rig {
	other := &rig{signer: r.signer}
	other.options.IndexKeys = []*ecdh.PrivateKey{must(ecdh.X25519().GenerateKey(rand.Reader))}
	return other
}

func TestABatchForAnotherKeyWaitsAsideAndRevivesNoPurge(t *testing.T) {
	r := newRig(t)
	other := r.stranger()
	expiring := other.seal(kept, "OLD", "0")
	must(r.Add(delivery(expiring)))
	r.now = r.now.Add(60 * day)
	tally := must(r.Add(delivery(other.seal(kept, "A", "1"), other.seal(doomed, "B", "2"), r.seal(kept, "C", "3"), expiring)))
	if gaps := must(r.Gaps()); tally.Unreadable != 3 || gaps != (Gaps{Aside: 3}) {
		t.Errorf("%+v, %+v", tally, gaps)
	}
	r.want(kept, "A", "")
	r.want(kept, "C", "3")
	r.check(errors.Join(r.Purge(doomed), r.Close()))

	r.now = r.now.Add(60 * day)
	r.options.IndexKeys = append(r.options.IndexKeys, other.options.IndexKeys...)
	if report := r.start(); report.Purged != 1 || must(r.Gaps()) != (Gaps{}) {
		t.Errorf("%+v", report)
	}
	r.want(kept, "A", "1")
	r.want(doomed, "B", "")
	r.want(kept, "OLD", "")
}

func TestBatchesBeyondTheLimitAreALossThatARestoreCanMend(t *testing.T) {
	r := newRig(t)
	r.store.LimitAside(1)
	other := r.stranger()
	tally := must(r.Add(delivery(other.seal(kept, "A", "1"), other.seal(kept, "B", "2"), r.seal(kept, "C", "3"))))
	if gaps := must(r.Gaps()); tally.Dropped != 1 || gaps != (Gaps{Lost: true, Aside: 1}) {
		t.Errorf("%+v, %+v", tally, gaps)
	}
	r.want(kept, "C", "3")
	if discarded := must(r.DiscardAside()); discarded != 1 || must(r.Gaps()).Aside != 0 {
		t.Errorf("discarded %d", discarded)
	}
	incidents := r.Intake().Unrecorded
	if len(incidents) != 2 || incidents[0].Loss.Cause != auditlog.NoRoomAside || incidents[1].Loss.Cause != auditlog.Discarded {
		t.Errorf("%+v", incidents)
	}
	r.check(r.Close())
	r.options.IndexKeys = other.options.IndexKeys
	must(Restore(r.options, nil, false))
	r.start()
	r.want(kept, "B", "2")
}

func TestALossAndTheCursorOutlastARestore(t *testing.T) {
	r := newRig(t)
	backup := r.backup()
	must(r.Add(bus.Delivery{Cursor: []byte("one"), Incidents: []auditlog.Event{{Kind: auditlog.Incident, Code: auditlog.QueueReplaced}}}))
	if must(r.Gaps()).Lost {
		t.Error("a queue that was replaced while it was empty counts as a loss")
	}
	must(r.Add(bus.Delivery{Cursor: []byte("two"), Incidents: []auditlog.Event{intake.Loss(auditlog.Skipped)}}))
	r.check(errors.Join(r.IncidentRecorded(), r.Close(), os.Remove(r.options.StorePath)))
	must(Restore(r.options, backup, false))
	r.start()
	got := r.Intake()
	if string(got.Cursor) != "two" || len(got.Unrecorded) != 1 || got.Unrecorded[0].Code != auditlog.EntriesLost || !must(r.Gaps()).Lost {
		t.Errorf("%+v", got)
	}
	r.now = r.now.Add(r.options.Retention)
	if must(r.Gaps()).Lost {
		t.Error("the loss is mentioned after its entries would have expired")
	}
}
