package server

import (
	"context"
	"slices"
	"time"

	"github.com/dataprism-go/dataprism/internal/format/auditlog"
	"github.com/dataprism-go/dataprism/internal/platform/bus"
	"github.com/dataprism-go/dataprism/internal/platform/ledger"
	"github.com/dataprism-go/dataprism/services/privacy/internal/reversefeed"
)

const handOverRetry = 250 * time.Millisecond

// progressKeeper lets the queues' readers notice the loss of a queue's tail. It notes in
// the ledger how far this replica has written, and tells them what earlier replicas noted.
type progressKeeper struct {
	conn   *bus.Conn
	ledger *ledger.Ledger
	audit  *auditlog.Writer
	// reverse is nil while re-identification is off.
	reverse *reversefeed.Feed
}

func (k progressKeeper) own() auditlog.Progress {
	var progress auditlog.Progress
	if k.reverse != nil {
		progress = k.reverse.Acknowledged()
	}
	progress.Writer = k.audit.ID()
	progress.Records = k.audit.Acknowledged()
	return progress
}

// note runs until ctx ends.
func (k progressKeeper) note(ctx context.Context) error {
	k.ledger.NoteProgress(ctx, k.own)
	return nil
}

// handOver returns once both readers have the notes that the ledger held, or ctx ends.
func (k progressKeeper) handOver(ctx context.Context) error {
	var notes []auditlog.Progress
	retry(ctx, func() (err error) {
		notes, err = k.ledger.Progress(ctx)
		return err
	})
	notes = slices.DeleteFunc(notes, func(p auditlog.Progress) bool { return p.Writer == k.audit.ID() })
	if len(notes) == 0 {
		return nil
	}
	if k.reverse != nil {
		retry(ctx, func() error { return k.reverse.Expect(ctx, notes) })
	}
	retry(ctx, func() error {
		_, err := k.conn.Vouch(ctx, bus.VouchRequest{Writer: k.audit.ID(), Progress: notes})
		return err
	})
	return nil
}

// retry logs nothing, since whatever fails these attempts also fails readiness.
func retry(ctx context.Context, attempt func() error) {
	for attempt() != nil {
		select {
		case <-time.After(handOverRetry):
		case <-ctx.Done():
			return
		}
	}
}
