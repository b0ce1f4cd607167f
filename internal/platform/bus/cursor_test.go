package bus

import (
	"fmt"
	"slices"
	"testing"

	"github.com/dataprism-go/dataprism/internal/format/auditlog"
)

func TestWhatAQueueShowsAgainstACursor(t *testing.T) {
	replaced := []auditlog.LossRecord{{Cause: auditlog.Replaced}}
	for name, c := range map[string]struct {
		queue    queueState
		arrivals []arrival
		want     []auditlog.LossRecord
	}{
		"all read":              {queue: queueState{first: 11, last: 10}},
		"more waiting":          {queue: queueState{first: 11, last: 12}, arrivals: []arrival{{seq: 11}, {seq: 12}}},
		"redelivery with holes": {queue: queueState{first: 4, last: 11}, arrivals: []arrival{{seq: 4}, {seq: 7}, {seq: 10, stored: 100}, {seq: 11}}},
		"another creation time": {queue: queueState{created: 5, first: 11, last: 10}},
		"the front is gone":     {queue: queueState{first: 15, last: 14}, want: []auditlog.LossRecord{{Cause: auditlog.Skipped, First: 11, Last: 14}}},
		"a hole":                {queue: queueState{first: 11, last: 14}, arrivals: []arrival{{seq: 11}, {seq: 14}}, want: []auditlog.LossRecord{{Cause: auditlog.Skipped, First: 12, Last: 13}}},
		"a new queue":           {queue: queueState{}, arrivals: []arrival{{seq: 1}}, want: replaced},
		"an old copy":           {queue: queueState{first: 5, last: 6}, arrivals: []arrival{{seq: 5}, {seq: 6}}, want: replaced},
		"numbers used again":    {queue: queueState{first: 9, last: 11}, arrivals: []arrival{{seq: 9}, {seq: 10, stored: 200}, {seq: 11}}, want: replaced},
	} {
		at := cursor{Seq: 10, Stored: 100}
		got := at.inspect(c.queue)
		for _, m := range c.arrivals {
			got = append(got, at.advance(m)...)
		}
		if !slices.Equal(got, c.want) {
			t.Errorf("%s: got %v", name, got)
		}
	}
}

func TestAQueueThatWasNeverReadIsKnownByItsCreation(t *testing.T) {
	at := adopt(queueState{created: 1})
	if len(at.inspect(queueState{created: 1})) != 0 || len(at.inspect(queueState{created: 2})) != 1 || len(at.inspect(queueState{created: 2})) != 0 {
		t.Error("a new queue was not reported exactly once")
	}
}

func TestASenderThatWasNotWatchedRaisesNoAlarm(t *testing.T) {
	at := adopt(queueState{last: 5})
	if got := at.expect(auditlog.Progress{Writer: "earlier", Batches: 3, BatchSeq: 5}); got != nil {
		t.Errorf("a sender from before the cursor: %v", got)
	}
	for i := range uint64(maxSenders + 1) {
		at.advance(arrival{seq: 6 + i, label: label{Writer: fmt.Sprint(i), Batch: 1}})
	}
	if got := at.expect(auditlog.Progress{Writer: "0", Batches: 1, BatchSeq: 6}); got != nil || len(at.Senders) != maxSenders {
		t.Errorf("a forgotten sender: %v, among %d", got, len(at.Senders))
	}
	unseen := auditlog.Progress{Writer: "unseen", Batches: 2, BatchSeq: 900}
	if len(at.expect(unseen)) != 1 || len(at.expect(unseen)) != 0 {
		t.Error("a sender whose every batch was lost was not reported exactly once")
	}
}

func TestNoDamagedCursorIsBelieved(t *testing.T) {
	at := adopt(queueState{created: 7, last: 1234})
	data := must(at.encode())
	if got := must(decodeCursor(data)); got.Seq != 1234 {
		t.Fatalf("got %+v", got)
	}
	for i := range data {
		flipped := slices.Clone(data)
		flipped[i] ^= 1
		for _, damaged := range [][]byte{flipped, data[:i]} {
			if _, err := decodeCursor(damaged); err == nil {
				t.Fatalf("believed %q", damaged)
			}
		}
	}
}
