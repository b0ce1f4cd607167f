package doctor

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"strings"
	"time"

	"github.com/dataprism-go/dataprism/internal/format/checkpoint"
	"github.com/dataprism-go/dataprism/internal/format/segments"
	"github.com/dataprism-go/dataprism/internal/format/store"
	"github.com/dataprism-go/dataprism/internal/format/verify"
	"github.com/dataprism-go/dataprism/internal/platform/auditconfig"
)

// verifyTime bounds the reading of the log, which is enough for a few million records.
const verifyTime = 20 * time.Second

// auditLog checks the log's files and asks its witnesses, so it works while audit is stopped.
func (r *report) auditLog(ctx context.Context, audit *config) {
	if audit == nil {
		return
	}
	// The service reports the faults of its config, and a log that was never started has nothing to check.
	cfg, _, err := auditconfig.Load(audit.File)
	if err != nil || neverStarted(cfg.Log) {
		return
	}
	r.add("audit: the witnesses accept the log", checkRefusals(cfg.Log))
	r.add("audit: the log verifies", checkLog(ctx, cfg.Log))
}

func neverStarted(log store.Log) bool {
	all, _ := segments.List(log.Dir) // a missing folder has none
	_, err := os.Stat(log.Path(store.Latest))
	return len(all) == 0 && errors.Is(err, fs.ErrNotExist)
}

// checkRefusals reads what the sink has found, which also covers a witness that serves no checkpoint.
func checkRefusals(log store.Log) error {
	names, err := checkpoint.ReadFile(log.Path(store.Refusals), checkpoint.MaxSize)
	if errors.Is(err, fs.ErrNotExist) {
		return nil
	}
	if err != nil {
		return soft{err}
	}
	return fmt.Errorf("new records go unwitnessed, because the log lacks records that were seen by %s; %s, or replace a witness that is not Data Prism's",
		strings.Join(strings.Fields(string(names)), " and "), verify.RollbackRemedy)
}

func checkLog(ctx context.Context, log store.Log) error {
	ctx, cancel := context.WithTimeout(ctx, verifyTime)
	defer cancel()
	found, err := verify.Log(ctx, log, verify.Options{Ask: true})
	switch {
	case errors.Is(err, context.DeadlineExceeded):
		return soft{errors.New("it is too long to read here; run `dataprism audit verify`")}
	case errors.Is(err, fs.ErrPermission):
		return soft{err}
	case err != nil || found.OK:
		return err
	case !found.Gapped():
		return fmt.Errorf("%w; %s", found.Fault, found.Remedy)
	}
	problems := []error{found.Fault}
	for _, rollback := range found.Rollbacks {
		problems = append(problems, errors.New(rollback.String()))
	}
	return soft{errors.Join(problems...)}
}
