package service

import (
	"context"
	"errors"
	"io"
	"os"

	"github.com/spf13/cobra"
)

// SupervisedEnv, when set, tells a service to stop once its standard input
// closes. So a supervisor leaves no process behind even if it is killed.
const SupervisedEnv = "DATAPRISM_SUPERVISED"

// Command returns the command that runs a service from its config file.
func Command(use, short string, run func(ctx context.Context, configPath string) error) *cobra.Command {
	var path string
	cmd := &cobra.Command{
		Use: use + " --config FILE", Short: short, Args: cobra.NoArgs,
		RunE: func(cmd *cobra.Command, _ []string) error {
			TuneRuntime()
			ctx, stop := context.WithCancel(cmd.Context())
			defer stop()
			if os.Getenv(SupervisedEnv) != "" {
				go func() {
					_, _ = io.Copy(io.Discard, os.Stdin)
					stop()
				}()
			}
			if err := run(ctx, path); !errors.Is(err, context.Canceled) {
				return err
			}
			return nil
		},
	}
	cmd.Flags().StringVar(&path, "config", "", "the service's config.yaml")
	cobra.CheckErr(cmd.MarkFlagRequired("config"))
	return cmd
}
