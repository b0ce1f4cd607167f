package sink

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/dataprism-go/dataprism/internal/base/identity"
	"github.com/dataprism-go/dataprism/internal/format/auditlog"
	"github.com/dataprism-go/dataprism/internal/format/verify"
	"github.com/dataprism-go/dataprism/internal/platform/bus"
)

func (r *rig) event(chain *auditlog.Chain, e auditlog.Event) []byte {
	body, err := auditlog.Encode(e)
	r.must(err)
	return r.signed(chain, body)
}

func (r *rig) writerOf(batch []byte) string {
	link, err := auditlog.ParseLink(bytes.TrimSpace(batch))
	r.must(err)
	return link.Writer
}

// vouch asks with some messages still waiting in the queue.
func (r *rig) vouch(request bus.VouchRequest, waiting ...[]byte) (auditlog.Position, error) {
	live := &shared{sink: r.sink, settle: func(context.Context) error { return r.store(waiting) }}
	return live.vouch(r.t.Context(), request)
}

func (r *rig) hasNotice(code auditlog.Code) bool {
	posted, err := r.LossPosted(code)
	r.must(err)
	return !posted.IsZero()
}

func TestThePositionOutlastsRestartsAndArchiving(t *testing.T) {
	r := newRig(t, 1)
	first := r.event(&r.writer, auditlog.Event{Kind: auditlog.Release, Position: &auditlog.Position{Generation: 2, Ledger: 9}})
	request := bus.VouchRequest{Writer: r.writerOf(first)}
	if _, err := r.vouch(request); !errors.Is(err, errUnknownWriter) {
		t.Fatalf("vouched for a writer that the log lacks: %v", err)
	}
	other := auditlog.NewChain(identity.Reident, key)
	r.send(first,
		r.event(&r.writer, auditlog.Event{Kind: auditlog.Release, Position: &auditlog.Position{Generation: 2, Ledger: 3, Scopes: 4}}),
		r.event(&r.writer, auditlog.Event{Kind: auditlog.Pause, Note: `,"position":{"generation":7}`}),
		r.event(&other, auditlog.Event{Kind: auditlog.Release, Position: &auditlog.Position{Generation: 8}}))
	r.send(r.next())
	for _, step := range []func(){
		func() {},
		r.restart,
		func() {
			r.archived()
			r.must(os.Remove(filepath.Join(r.Dir, snapshotName)))
			r.restart()
		},
	} {
		step()
		if got, err := r.vouch(request); err != nil || got != (auditlog.Position{Generation: 2, Ledger: 9, Scopes: 4}) {
			t.Fatalf("got %+v, %v", got, err)
		}
	}
}

func TestALostTailIsRecordedOnceAndReportedForGood(t *testing.T) {
	r := newRig(t, 1)
	first := r.next()
	r.send(first)
	writer := r.writerOf(first)
	upTo := func(records uint64) bus.VouchRequest {
		return bus.VouchRequest{Writer: writer, Progress: []auditlog.Progress{{Writer: writer, Records: records}}}
	}
	_, err := r.vouch(upTo(2), r.next())
	r.must(err)
	r.expect(3, "")

	_, err = r.vouch(upTo(5))
	r.must(err)
	r.expect(4, "numbers 3 to 5 of "+writer, auditlog.RecordsLost)
	r.must(os.Remove(r.LossNotice(auditlog.RecordsLost)))
	r.restart()
	_, err = r.vouch(upTo(5))
	r.must(err)
	if got := r.archived(); got.OK || !got.Gapped() || got.Incidents[auditlog.RecordsLost] != 1 || r.hasNotice(auditlog.RecordsLost) {
		t.Errorf("got %+v", got)
	}
}

func TestReidentsLossLeavesANoticeAndAWarning(t *testing.T) {
	r := newRig(t, 1<<20)
	loss := auditlog.Event{Kind: auditlog.Incident, Code: auditlog.EntriesLost, Loss: &auditlog.LossRecord{Queue: bus.ReverseStream, Cause: auditlog.Replaced}}
	reident := auditlog.NewChain(identity.Reident, key)
	batch := r.event(&reident, loss)
	r.send(batch, batch)
	r.expect(2, "", auditlog.EntriesLost)
	report, err := verify.Log(t.Context(), r.Log, verify.Options{})
	r.must(err)
	if !r.hasNotice(auditlog.EntriesLost) || !strings.Contains(strings.Join(report.Warnings(), "\n"), "reverse index lacks entries") {
		t.Errorf("got %q", report.Warnings())
	}
}

func TestWhatIsSentAgainIsNoForkOnceItHasLeftTheCache(t *testing.T) {
	r := newRig(t, 1<<20)
	old := r.next()
	r.send(old, r.next())
	r.recent.Purge()
	r.must(r.deliver(bus.Delivery{Messages: []bus.Queued{{Data: old, Again: true}, {Data: r.next(), Again: true}}}))
	r.expect(4, "")
}

func TestJunkBeyondTheCapIsCountedAndLeavesRoomForBatches(t *testing.T) {
	r := newRig(t, 1<<20)
	r.asideBytes = 8 * blockBytes
	for round := range 2 {
		var junk [][]byte
		for i := range 500 {
			junk = append(junk, fmt.Append(nil, round, "junk", i))
		}
		r.send(junk...)
		r.restart()
	}
	unlisted := auditlog.NewChain(identity.Gateway, key)
	r.send(r.event(&unlisted, auditlog.Event{Kind: auditlog.Start}))

	files, err := os.ReadDir(r.asideDir())
	r.must(err)
	report, err := verify.Log(t.Context(), r.Log, verify.Options{})
	r.must(err)
	if len(files) != 5 || r.unkept != 996 || report.Incidents[auditlog.AsideFull] != 996 || report.Records != 10 {
		t.Errorf("%d files, %d discarded, and %+v", len(files), r.unkept, report)
	}
}

func TestReadinessTestsAWrite(t *testing.T) {
	r := newRig(t, 1<<20)
	live := &shared{sink: r.sink}
	canWrite := func() bool {
		live.probedAt = time.Time{}
		return live.canWrite(t.Context())
	}
	r.must(os.Rename(r.CheckpointDir, r.CheckpointDir+"-away"))
	if canWrite() {
		t.Error("ready with nowhere to write a checkpoint")
	}
	r.must(os.Rename(r.CheckpointDir+"-away", r.CheckpointDir))
	if !canWrite() {
		t.Error("not ready once the folder is back")
	}
}

func TestAnotherServicesIncidentDoesNotHideALoss(t *testing.T) {
	r := newRig(t, 1<<20)
	first := r.next()
	writer := r.writerOf(first)
	other := auditlog.NewChain(identity.Reident, key)
	claimed := auditlog.LossRecord{Writer: writer, Last: 5}
	r.send(first, r.event(&other, auditlog.Event{Kind: auditlog.Incident, Code: auditlog.RecordsLost, Loss: &claimed}))

	_, err := r.vouch(bus.VouchRequest{Writer: writer, Progress: []auditlog.Progress{{Writer: writer, Records: 5}}})
	r.must(err)
	if !r.hasNotice(auditlog.RecordsLost) {
		t.Error("the loss was not recorded")
	}
}
