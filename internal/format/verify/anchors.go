package verify

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io/fs"
	"slices"
	"sync"

	"golang.org/x/mod/sumdb/tlog"

	"github.com/dataprism-go/dataprism/internal/format/checkpoint"
	"github.com/dataprism-go/dataprism/internal/format/store"
	"github.com/dataprism-go/dataprism/internal/format/trust"
)

// anchor is a tree that the log has to begin with.
type anchor struct {
	tlog.Tree
	// from is the file or URL that it came from.
	from string
	// independent is set if it came from a witness or the verifier, and not from the log's own folder.
	independent bool
}

// anchors gathers the checkpoints. That comes before the segments are read, so
// that a live log is never behind them.
type anchors struct {
	keys      *trust.Keys
	all       []anchor
	latest    tlog.Tree
	witnesses []WitnessReport
	answers   []Answer
	// contradicted is set if the first anchor that the log failed to extend was an independent one.
	contradicted bool
	// acknowledged holds the rollbacks that witnesses have signed, and pending those that the sink has yet to record.
	acknowledged []Rollback
	pending      []checkpoint.Rollback
}

func gather(ctx context.Context, log store.Log, o Options) (*anchors, error) {
	a := &anchors{keys: log.Keys, witnesses: make([]WitnessReport, len(log.Keys.Witnesses))}
	for i, w := range log.Keys.Witnesses {
		a.witnesses[i].Name = w.Key.Name()
	}
	if o.Ask {
		a.askAll(ctx)
	}
	for _, url := range o.Witnesses {
		data, err := url.Latest(ctx, log.Keys.Origin())
		if err == nil {
			err = a.addCosigned(data, string(url))
		}
		if err != nil {
			return a, fileFault(string(url), "%v", err)
		}
	}
	files := make([]trust.Checkpoint, len(o.Checkpoints))
	for i, path := range o.Checkpoints {
		data, err := checkpoint.ReadFile(path, checkpoint.MaxSize)
		if err != nil {
			return a, err
		}
		if files[i], err = a.keys.Open(data); err != nil {
			return a, fileFault(path, "%v", err)
		}
		if err := a.addAcknowledgements(files[i]); err != nil {
			return a, fileFault(path, "%v", err)
		}
	}
	for i, c := range files {
		if !a.givenUp(c) {
			a.add(c, o.Checkpoints[i], true)
		}
	}
	var err error
	if a.pending, err = log.PendingRollbacks(); err != nil {
		return a, err
	}
	for _, name := range []string{store.Witnessed, store.Latest} {
		path := log.Path(name)
		data, err := checkpoint.ReadFile(path, checkpoint.MaxSize)
		if errors.Is(err, fs.ErrNotExist) && name == store.Witnessed {
			continue
		} else if errors.Is(err, fs.ErrNotExist) {
			return a, fileFault(path, "the checkpoint is missing, so nothing shows where the log ends")
		} else if err != nil {
			return a, err
		}
		c, err := a.keys.OpenOwn(data)
		if err != nil {
			return a, fileFault(path, "%v", err)
		}
		a.add(c, path, false)
		a.latest = c.Tree
	}
	slices.SortStableFunc(a.all, func(x, y anchor) int { return cmp.Compare(x.N, y.N) })
	return a, nil
}

// askAll asks each witness that has a URL. One that does not answer is no fault.
func (a *anchors) askAll(ctx context.Context) {
	var asking sync.WaitGroup
	var mu sync.Mutex
	for i, w := range a.keys.Witnesses {
		if w.URL == "" {
			continue
		}
		asking.Go(func() {
			data, err := w.URL.Latest(ctx, a.keys.Origin())
			mu.Lock()
			defer mu.Unlock()
			if err == nil {
				err = a.addCosigned(data, string(w.URL))
			}
			if err != nil {
				a.witnesses[i].Problem = err.Error()
			}
		})
	}
	asking.Wait()
}

func (a *anchors) addCosigned(data []byte, from string) error {
	c, err := a.keys.Open(data)
	if err != nil {
		return fmt.Errorf("the witness's reply does not count: %w", err)
	}
	if len(c.Cosignatures) == 0 {
		return errors.New("the witness's reply has no cosignature by a known witness key")
	}
	if err := a.addAcknowledgements(c); err != nil {
		return fmt.Errorf("the witness's reply does not count: %w", err)
	}
	a.add(c, from, true)
	for i, signature := range c.Cosignatures {
		a.answers = append(a.answers, Answer{URL: from, Witness: a.witnesses[i].Name, Records: c.N, Time: checkpoint.CosignedAt(signature)})
	}
	slices.SortFunc(a.answers, func(x, y Answer) int { return cmp.Or(cmp.Compare(x.URL, y.URL), cmp.Compare(x.Witness, y.Witness)) })
	return nil
}

func (a *anchors) add(c trust.Checkpoint, from string, independent bool) {
	a.all = append(a.all, anchor{c.Tree, from, independent})
	for i, signature := range c.Cosignatures {
		w := &a.witnesses[i]
		w.Confirmed = w.Confirmed || independent
		if c.N >= w.Records {
			w.Records = c.N
			w.Time = checkpoint.CosignedAt(signature)
		}
	}
}

// seenBy returns how many records at least n witnesses have seen.
func (a *anchors) seenBy(n int) int64 {
	if n < 1 || n > len(a.witnesses) {
		return 0
	}
	sorted := slices.SortedFunc(slices.Values(a.witnesses), func(x, y WitnessReport) int { return cmp.Compare(y.Records, x.Records) })
	return sorted[n-1].Records
}
