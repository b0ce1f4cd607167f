// Package cosign takes the log's checkpoints to its witnesses, and stores each
// one that a quorum cosigns. The log never waits for it.
package cosign

import (
	"context"
	"errors"
	"log/slog"
	"slices"
	"sync"
	"sync/atomic"
	"time"

	"github.com/prometheus/client_golang/prometheus"
	"github.com/prometheus/client_golang/prometheus/promauto"
	"golang.org/x/mod/sumdb/tlog"

	"github.com/dataprism-go/dataprism/internal/base/durable"
	"github.com/dataprism-go/dataprism/internal/format/checkpoint"
	"github.com/dataprism-go/dataprism/internal/format/store"
	"github.com/dataprism-go/dataprism/internal/format/trust"
)

// lastRoundTime is how long a stopping sink waits for its witnesses.
const lastRoundTime = 2 * time.Second

// Collector gathers cosignatures in rounds. In each, every witness gets the same
// checkpoint, so that one note can carry the whole quorum.
type Collector struct {
	log       store.Log
	logger    *slog.Logger
	results   *prometheus.CounterVec
	witnesses []*witness

	latest    atomic.Pointer[offer]
	witnessed atomic.Int64
}

type offer struct {
	size   int64
	signed []byte
}

type witness struct {
	trust.Witness
	// size is where the witness is believed to be, and line its cosignature there.
	size int64
	line []byte
	// result is that of the last attempt.
	result string
}

// New returns a collector for the log's witnesses, and registers its metrics.
func New(log store.Log, logger *slog.Logger, metrics promauto.Factory) *Collector {
	c := &Collector{log: log, logger: logger}
	c.latest.Store(&offer{})
	if stored, _, err := log.Checkpoint(store.Witnessed); err == nil && len(stored.Cosignatures) >= log.Keys.Quorum {
		c.witnessed.Store(stored.N)
	}
	c.results = metrics.NewCounterVec(prometheus.CounterOpts{
		Name: "dataprism_audit_cosignatures_total", Help: "Checkpoints taken to a witness, by result.",
	}, []string{"witness", "result"})
	metrics.NewCounterFunc(prometheus.CounterOpts{Name: "dataprism_audit_records_total", Help: "Records under the latest checkpoint."},
		func() float64 { return float64(c.latest.Load().size) })
	metrics.NewGaugeFunc(prometheus.GaugeOpts{Name: "dataprism_audit_unwitnessed_records", Help: "Records that no quorum of witnesses has seen."},
		func() float64 { return float64(c.latest.Load().size - c.witnessed.Load()) })
	for _, w := range log.Keys.Witnesses {
		c.witnesses = append(c.witnesses, &witness{Witness: w})
		c.results.WithLabelValues(w.Key.Name(), "inconsistent")
	}
	return c
}

// Offer makes a signed checkpoint the one for the next round.
func (c *Collector) Offer(size int64, signed []byte) { c.latest.Store(&offer{size, signed}) }

// Run holds a round every interval until ctx ends, and a last one once the sink has stopped.
func (c *Collector) Run(ctx context.Context, hashes tlog.HashReader, interval time.Duration, stopped <-chan struct{}) {
	for ctx.Err() == nil {
		c.round(ctx, hashes)
		select {
		case <-time.After(interval):
		case <-ctx.Done():
		}
	}
	<-stopped
	last, cancel := context.WithTimeout(context.WithoutCancel(ctx), lastRoundTime)
	defer cancel()
	c.round(last, hashes)
}

func (c *Collector) round(ctx context.Context, hashes tlog.HashReader) {
	o := c.latest.Load()
	var asking sync.WaitGroup
	var fresh atomic.Bool
	for _, w := range c.witnesses {
		if w.size != o.size || w.line == nil {
			asking.Go(func() {
				err := w.ask(ctx, o, hashes)
				if c.report(w, err); err == nil {
					fresh.Store(true)
				}
			})
		}
	}
	asking.Wait()
	cosigned, count := slices.Clone(o.signed), 0
	for _, w := range c.witnesses {
		if w.size == o.size && w.line != nil {
			cosigned, count = append(cosigned, w.line...), count+1
		}
	}
	if count == 0 || count < c.log.Keys.Quorum || !fresh.Load() && c.witnessed.Load() == o.size {
		return
	}
	if err := durable.WriteFile(c.log.Path(store.Witnessed), cosigned); err != nil {
		c.logger.Error("cannot store the cosignatures", "error", err)
		return
	}
	c.witnessed.Store(o.size)
}

// report counts every result, and logs a change of result.
func (c *Collector) report(w *witness, err error) {
	result, level := "cosigned", slog.LevelInfo
	switch {
	case errors.Is(err, context.Canceled):
		return
	case errors.Is(err, checkpoint.ErrInconsistent):
		result, level = "inconsistent", slog.LevelError
	case err != nil:
		result, level = "failed", slog.LevelWarn
	}
	c.results.WithLabelValues(w.Key.Name(), result).Inc()
	if result != w.result {
		c.logger.Log(context.Background(), level, "asked a witness", "witness", w.Key.Name(), "result", result, "error", err)
	}
	w.result = result
}

func (w *witness) ask(ctx context.Context, o *offer, hashes tlog.HashReader) error {
	w.line = nil
	reply, err := w.submit(ctx, o, hashes)
	if size, conflict := errors.AsType[checkpoint.Conflict](err); conflict {
		if int64(size) > o.size {
			return checkpoint.ErrInconsistent // it has seen records that the log no longer has
		}
		w.size = int64(size)
		reply, err = w.submit(ctx, o, hashes)
	}
	if err != nil {
		return err
	}
	signed, err := checkpoint.Open(slices.Concat(o.signed, reply), w.Key)
	// A reply with a blank line could make the note's text something else.
	if err != nil || len(signed.Note.Text) >= len(o.signed) {
		return errors.New("the reply holds no cosignature by the witness's key")
	}
	w.size, w.line = o.size, checkpoint.SignatureLine(signed.Note.Sigs[0])
	return nil
}

func (w *witness) submit(ctx context.Context, o *offer, hashes tlog.HashReader) (reply []byte, err error) {
	request := checkpoint.Request{Old: w.size, Checkpoint: o.signed}
	if w.size > 0 {
		if request.Proof, err = tlog.ProveTree(o.size, w.size, hashes); err != nil {
			return nil, err
		}
	}
	return w.URL.Add(ctx, request)
}
