// Package commands is the command line of `dataprism audit`.
package commands

import (
	"fmt"
	"math"
	"path/filepath"
	"time"

	"github.com/spf13/cobra"

	"github.com/dataprism-go/dataprism/internal/cli"
	"github.com/dataprism-go/dataprism/services/audit/internal/config"
	"github.com/dataprism-go/dataprism/services/audit/internal/store"
	"github.com/dataprism-go/dataprism/services/audit/internal/trust"
	"github.com/dataprism-go/dataprism/services/audit/internal/verify"
)

// All returns the commands.
func All() []*cobra.Command {
	return []*cobra.Command{
		verifyCommand(), keysCommand(), traceCommand(), replayCommand(), proveCommand(), checkCommand(), exportCommand(), archiveCommand(),
	}
}

func configPath(dir string) string { return filepath.Join(dir, "audit", "config.yaml") }

// logFlags say which log a command reads, and by whose keys.
type logFlags struct{ keys, archive string }

func (f *logFlags) addTo(cmd *cobra.Command) {
	cmd.Flags().StringVar(&f.keys, "keys", "", "your own file of public keys, in place of the deployment's config")
	cmd.Flags().StringVar(&f.archive, "archive", "", "the folder of the archived segments, to read them too")
}

// open, given a verifier's keys, takes nothing from the operator's config.
func (f *logFlags) open(dir string) (log store.Log, err error) {
	if f.keys != "" {
		log = store.Log{Dir: filepath.Join(dir, "audit", "log"), CheckpointDir: filepath.Join(dir, "audit", "checkpoints"), ArchiveDir: f.archive}
		log.Keys, err = trust.Load(f.keys)
		return log, err
	}
	cfg, _, err := config.Load(configPath(dir))
	if err != nil {
		return log, err
	}
	cfg.Log.ArchiveDir = f.archive
	return cfg.Log, nil
}

// readFlags are for the commands that draw conclusions from the whole log.
type readFlags struct {
	logFlags
	witnessFlags
	unverified bool
}

func (f *readFlags) addTo(cmd *cobra.Command) {
	f.logFlags.addTo(cmd)
	f.witnessFlags.addTo(cmd)
	cmd.Flags().BoolVar(&f.unverified, "unverified", false, "read the log without verifying it first")
	for _, name := range []string{"witness", "witness-key", "checkpoint"} {
		cmd.MarkFlagsMutuallyExclusive("unverified", name)
	}
}

// verified returns the log, and the indexes of the records that can be relied on.
func (f *readFlags) verified(cmd *cobra.Command, dir string) (log store.Log, from, to int64, err error) {
	if log, err = f.open(dir); err != nil {
		return log, 0, 0, err
	}
	if f.unverified {
		log.SkipUnreadable = true
		_, mark, err := log.Segments()
		return log, mark.Tree.Size, math.MaxInt64, err
	}
	o, err := f.options(cmd, dir, log.Keys, f.keys == "")
	if err != nil {
		return log, 0, 0, err
	}
	report, err := verify.Log(cmd.Context(), log, o)
	switch {
	case err != nil:
	case report.OK || report.Gapped():
		warn(cmd, report)
	default:
		err = fmt.Errorf("%w; pass --unverified to read the log all the same", report.Fault)
	}
	return log, report.Archived, report.Records, err
}

func progress(cmd *cobra.Command) func(done, total int64) {
	return func(done, total int64) { cmd.PrintErrf("verified %d of %d records\n", done, total) }
}

// parseTime reads a time flag. An empty one is the zero time.
func parseTime(flag, text string) (time.Time, error) {
	for _, layout := range []string{time.RFC3339, time.DateOnly} {
		if t, err := time.Parse(layout, text); err == nil || text == "" {
			return t, nil
		}
	}
	return time.Time{}, cli.Usage("--%s must be a UTC date or a time, such as 2026-03-01 or 2026-03-01T12:00:00Z", flag)
}
