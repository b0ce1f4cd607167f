package service

import (
	"context"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"time"

	"github.com/dataprism-go/dataprism/internal/base/yamlconf"
)

// Files are polled, because notifications miss the symlink swaps by which
// Kubernetes and most secret stores update them.
const pollEvery = 500 * time.Millisecond

// Watch is some files, or folders of files, as they were before they were first read.
type Watch struct {
	paths []yamlconf.Path
	seen  string
}

// NewWatch notes the state of the files. Call it before reading them, so that no change is missed.
func NewWatch(paths ...yamlconf.Path) *Watch {
	w := &Watch{paths: paths}
	w.seen = w.state()
	return w
}

func (w *Watch) state() string {
	var state strings.Builder
	for _, path := range w.paths {
		files := []string{string(path)}
		if entries, err := os.ReadDir(string(path)); err == nil {
			files = files[:0]
			for _, entry := range entries {
				files = append(files, filepath.Join(string(path), entry.Name()))
			}
		}
		for _, file := range files {
			if info, err := os.Stat(file); err == nil {
				fmt.Fprintln(&state, file, info.Size(), info.ModTime().UnixNano(), info.Mode())
			}
		}
	}
	return state.String()
}

// OnChange calls load while the process runs, each time that the files have
// changed and then stayed the same for a moment. If load fails it must have
// changed nothing; it is tried again later, in case the files were not the cause.
func (p *Process) OnChange(what string, w *Watch, load func(context.Context) error) {
	stale := p.stale.WithLabelValues(what)
	p.background = append(p.background, func(ctx context.Context) {
		const retryEvery = 30 * time.Second
		var retry time.Time
		for last, tick := w.seen, time.Tick(pollEvery); ; {
			select {
			case <-tick:
			case <-ctx.Done():
				return
			}
			now := w.state()
			settled := now == last
			if last = now; !settled || now == w.seen && (retry.IsZero() || time.Now().Before(retry)) {
				continue
			}
			if w.seen, retry = now, (time.Time{}); p.reload(ctx, what, load) {
				stale.Set(0)
			} else {
				stale.Set(1)
				retry = time.Now().Add(retryEvery)
			}
		}
	})
}

func (p *Process) reload(ctx context.Context, what string, load func(context.Context) error) bool {
	if err := load(ctx); err != nil {
		p.Log.Error("a changed file was not accepted, so the old one stays in force", "what", what, "error", err)
		return false
	}
	p.Log.Info("reloaded", "what", what)
	return true
}
