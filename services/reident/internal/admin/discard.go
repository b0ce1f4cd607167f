package admin

import (
	"fmt"

	"github.com/spf13/cobra"

	"github.com/dataprism-go/dataprism/internal/base/plain"
	"github.com/dataprism-go/dataprism/services/reident/internal/vault"
)

func discardCommand() *cobra.Command {
	var path string
	cmd := &cobra.Command{
		Use: "discard-aside --config FILE", Args: cobra.NoArgs,
		Short: "With reident stopped, give up the index batches that no configured key opens",
		RunE: func(cmd *cobra.Command, _ []string) error {
			_, options, err := load(path)
			if err != nil {
				return err
			}
			v, _, err := vault.Open(options)
			if err != nil {
				return err
			}
			defer v.Close()
			discarded, err := v.DiscardAside()
			if err != nil {
				return err
			}
			fmt.Fprintf(cmd.OutOrStdout(), "Discarded %s that no key opened.\n", plain.Count(discarded, "message"))
			if discarded > 0 {
				fmt.Fprintln(cmd.OutOrStdout(), "The next start records their entries as lost.")
			}
			return nil
		},
	}
	configFlag(cmd, &path)
	return cmd
}
