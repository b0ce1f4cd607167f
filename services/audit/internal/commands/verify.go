package commands

import (
	"fmt"
	"os"
	"path/filepath"

	"github.com/spf13/cobra"

	"github.com/dataprism-go/dataprism/internal/checkpoint"
	"github.com/dataprism-go/dataprism/internal/cli"
	"github.com/dataprism-go/dataprism/services/audit/internal/config"
	"github.com/dataprism-go/dataprism/services/audit/internal/trust"
	"github.com/dataprism-go/dataprism/services/audit/internal/verify"
)

type verifyFlags struct {
	logFlags
	witnesses, witnessKeys, checkpoints []string
	offline, strict, json               bool
}

func verifyCommand() *cobra.Command {
	var f verifyFlags
	cmd := &cobra.Command{
		Use: "verify DIR", Short: "Check that no record of the log was altered, removed or invented", Args: cobra.ExactArgs(1),
		Example: "  dataprism audit verify ./deployment\n  dataprism audit verify ./copy --keys keys.yaml --witness https://witness.example.com",
		RunE:    func(cmd *cobra.Command, args []string) error { return f.run(cmd, args[0]) },
	}
	f.addTo(cmd)
	cmd.Flags().StringArrayVar(&f.witnesses, "witness", nil, "the URL of a witness that has to answer with its latest checkpoint; may be repeated")
	cmd.Flags().StringArrayVar(&f.witnessKeys, "witness-key", nil, "a file with a witness's verifier key, in place of the listed witnesses; may be repeated")
	cmd.Flags().StringArrayVar(&f.checkpoints, "checkpoint", nil, "a checkpoint that you kept or got from a witness; may be repeated")
	cmd.Flags().BoolVar(&f.offline, "offline", false, "ask no witness")
	cmd.Flags().BoolVar(&f.strict, "strict", false, "also fail on a warning, or on records that no quorum has seen")
	cmd.Flags().BoolVar(&f.json, "json", false, "print the result as JSON")
	cmd.MarkFlagsMutuallyExclusive("offline", "witness")
	return cmd
}

func (f *verifyFlags) run(cmd *cobra.Command, dir string) error {
	o := verify.Options{Ask: !f.offline && f.witnesses == nil, Checkpoints: f.checkpoints, Strict: f.strict, Progress: progress(cmd)}
	o.Witnesses = make([]checkpoint.URL, len(f.witnesses))
	for i, text := range f.witnesses {
		if err := o.Witnesses[i].UnmarshalText([]byte(text)); err != nil {
			return cli.Usage("--witness %v", err)
		}
	}
	log, err := f.open(dir)
	if err == nil && f.witnessKeys != nil {
		err = replaceWitnesses(log.Keys, f.witnessKeys)
	}
	if err != nil {
		return err
	}
	// A development deployment holds its witness's store, which answers for the witness while that is stopped.
	kept := filepath.Join(dir, "witness", "store", checkpoint.OriginHash(log.Keys.Origin()))
	if _, err := os.Stat(kept); err == nil && f.keys == "" && f.witnessKeys == nil {
		o.Checkpoints = append(o.Checkpoints, kept)
	}
	report, err := verify.Log(cmd.Context(), log, o)
	if err == nil && f.json {
		err = cli.PrintJSON(cmd.OutOrStdout(), report)
	} else if err == nil {
		report.Print(cmd.OutOrStdout())
	}
	if err == nil && !report.OK {
		return cli.ErrReported
	}
	return err
}

func replaceWitnesses(keys *trust.Keys, paths []string) (err error) {
	witnesses := make([]trust.Witness, len(paths))
	for i, path := range paths {
		if witnesses[i].Key, err = checkpoint.ReadWitnessKey(path); err != nil {
			return fmt.Errorf("--witness-key: %w", err)
		}
	}
	return keys.SetWitnesses(witnesses, nil)
}

func keysCommand() *cobra.Command {
	return &cobra.Command{
		Use: "keys DIR", Short: "Print the log's public keys, for a verifier to keep and pass to --keys", Args: cobra.ExactArgs(1),
		RunE: func(cmd *cobra.Command, args []string) error {
			cfg, _, err := config.Load(configPath(args[0]))
			if err == nil {
				_, err = cmd.OutOrStdout().Write(cfg.Log.Keys.Marshal())
			}
			return err
		},
	}
}
