package verify

import (
	"fmt"
	"path/filepath"

	"github.com/spf13/cobra"

	"github.com/dataprism-go/dataprism/internal/cli"
	"github.com/dataprism-go/dataprism/services/audit/internal/config"
)

// Command returns audit verify.
func Command() *cobra.Command {
	var asJSON bool
	cmd := &cobra.Command{
		Use: "verify DIR", Short: "Check that no record of the log was altered, removed or invented", Args: cobra.ExactArgs(1),
		RunE: func(cmd *cobra.Command, args []string) error {
			cfg, _, err := config.Load(filepath.Join(args[0], "audit", "config.yaml"))
			if err != nil {
				return err
			}
			report, err := Log(string(cfg.LogDir), cfg.WriterKeys)
			switch out := cmd.OutOrStdout(); {
			case err != nil:
			case asJSON:
				err = cli.PrintJSON(out, report)
			case report.OK:
				fmt.Fprintf(out, "ok: %s from %s, every chain whole and signed\n", cli.Count(report.Records, "record"), cli.Count(report.Writers, "writer"))
			default:
				fmt.Fprintf(out, "failed: %v\n", report.Fault)
			}
			if err == nil && !report.OK {
				return cli.ErrReported
			}
			return err
		},
	}
	cmd.Flags().BoolVar(&asJSON, "json", false, "print the result as JSON")
	return cmd
}
