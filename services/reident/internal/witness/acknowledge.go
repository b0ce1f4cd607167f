package witness

import (
	"errors"
	"fmt"
	"io"
	"io/fs"
	"maps"
	"slices"
	"time"

	"github.com/spf13/cobra"
	"golang.org/x/mod/sumdb/note"

	"github.com/dataprism-go/dataprism/internal/base/keys"
	"github.com/dataprism-go/dataprism/internal/base/plain"
	"github.com/dataprism-go/dataprism/internal/format/checkpoint"
	"github.com/dataprism-go/dataprism/internal/platform/service"
)

// AcknowledgeCommand returns the command by which the witness's owner accepts a rollback.
func AcknowledgeCommand() *cobra.Command {
	var configPath, confirm string
	cmd := &cobra.Command{
		Use: "acknowledge-gap --config FILE", Args: cobra.NoArgs,
		Short: "Show what a restored audit log has lost, and let the witness follow it again",
		RunE: func(cmd *cobra.Command, _ []string) error {
			logs, signer, err := readStore(configPath)
			if err != nil {
				return err
			}
			return acknowledgeGap(cmd.OutOrStdout(), logs, confirm, signer)
		},
	}
	cmd.Flags().StringVar(&configPath, "config", "", "the witness's config.yaml")
	cmd.Flags().StringVar(&confirm, "confirm", "", "the id of the gap to accept, as this command shows it")
	cobra.CheckErr(cmd.MarkFlagRequired("config"))
	return cmd
}

// readStore takes no lock, so it works while the witness runs.
func readStore(configPath string) ([]*followed, note.Signer, error) {
	cfg, setup, err := load(configPath)
	if err != nil {
		return nil, nil, err
	}
	logKeys := cfg.logKeys(setup)
	private := service.Read(setup, "key_file", cfg.Key, keys.ReadSigner)
	if err := setup.Err(); err != nil {
		return nil, nil, err
	}
	signer, own, err := checkpoint.Cosigner(cfg.Name, private)
	if err != nil {
		return nil, nil, err
	}
	var logs []*followed
	for _, origin := range slices.Sorted(maps.Keys(logKeys)) {
		f, err := follow(string(cfg.Store), origin, logKeys[origin], own)
		if err != nil {
			return nil, nil, err
		}
		logs = append(logs, f)
	}
	return logs, signer, nil
}

// acknowledgeGap shows each gap that waits, or acknowledges the one whose id is confirm.
func acknowledgeGap(out io.Writer, logs []*followed, confirm string, signer note.Signer) error {
	for _, f := range logs {
		rollback, next, err := f.waiting()
		if errors.Is(err, fs.ErrNotExist) || errors.Is(err, errBadRequest) {
			// A request that was acted on, or is damaged, no longer fits. A log that needs one sends it again.
			fmt.Fprintf(out, "No gap of %s is waiting. After a restore, the audit service asks within seconds of reaching this witness.\n", f.origin)
			continue
		}
		if err != nil {
			return err
		}
		f.describe(out, rollback, next)
		if confirm != f.gapID(rollback) {
			fmt.Fprintf(out, "Nothing was changed. If you know why these records were lost, and that no later backup exists, run this again with\n  --confirm %s\n", f.gapID(rollback))
			continue
		}
		if err := f.acknowledge(rollback, time.Now().UTC().Truncate(time.Second), signer); err != nil {
			return err
		}
		fmt.Fprintf(out, "Acknowledged. The witness follows the log from its next request on. The evidence is in %s\n", f.evidenceDir(rollback))
		return nil
	}
	if confirm != "" {
		return errors.New("no gap with that id is waiting, so nothing was acknowledged")
	}
	return nil
}

func (f *followed) describe(out io.Writer, r checkpoint.Rollback, next checkpoint.Signed) {
	fmt.Fprintf(out, "The log %s asks this witness to give up records that it has cosigned.\n", f.origin)
	fmt.Fprintf(out, "  cosigned:  %s with the root %s, at %s\n", plain.Count(r.Records, "record"), r.Root, f.cosignedAt.Format(time.RFC3339))
	fmt.Fprintf(out, "  kept:      the first %d, which the log has proven that it still holds\n", r.Kept)
	fmt.Fprintf(out, "  given up:  %s, from index %d to %d, which may be lost or replaced\n", plain.Count(r.Records-r.Kept, "record"), r.Kept, r.Records-1)
	fmt.Fprintf(out, "  offered:   %s with the root %s\n", plain.Count(next.N, "record"), next.Hash)
	fmt.Fprintf(out, "  earlier:   %s\n", plain.Count(len(f.acknowledged), "acknowledged gap"))
	fmt.Fprintln(out, "A restore from a backup looks the same as an attempt to remove records. `dataprism audit verify` will report the gap for good.")
}
