package schema

import (
	"fmt"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"github.com/dataprism-go/dataprism/internal/base/plain"
	"github.com/dataprism-go/dataprism/internal/platform/cli"
	"github.com/dataprism-go/dataprism/schemas"
)

// Command returns schema.
func Command() *cobra.Command {
	var dir string
	names := strings.Join(Names(), ", ")
	cmd := &cobra.Command{
		Use: "schema (NAME | --write DIR)", Short: "Print a JSON Schema, or set a deployment up for editors", Args: cobra.MaximumNArgs(1), ValidArgs: Names(),
		Long: "Print the JSON Schema of one kind of file, or write them all into DIR/schemas and start each YAML file of the\n" +
			"deployment with a comment that names its schema.\n\nThe names: " + names + ".",
		Example: "  dataprism schema catalog > catalog.schema.json\n  dataprism schema --write ./deployment",
		RunE: func(cmd *cobra.Command, args []string) error {
			switch {
			case len(args) == 0 && dir != "":
				return install(cmd, dir)
			case len(args) == 0 || dir != "" || !slices.Contains(Names(), args[0]):
				return cli.Usage("give either --write DIR, or one of %s", names)
			}
			data, err := schemas.Files.ReadFile(args[0] + Suffix)
			if err == nil {
				_, err = cmd.OutOrStdout().Write(data)
			}
			return err
		},
	}
	cmd.Flags().StringVar(&dir, "write", "", "the deployment folder to write the schemas into")
	cobra.CheckErr(cmd.MarkFlagDirname("write"))
	return cmd
}

func install(cmd *cobra.Command, dir string) error {
	done, err := Install(dir)
	for _, file := range done.Left {
		cmd.PrintErrf("%s is a link or is not UTF-8, so it was left as it is.\n", plain.Text(file))
	}
	if err == nil {
		fmt.Fprintf(cmd.OutOrStdout(), "Wrote %s, and pointed %s at them.\n", plain.Count(len(Names()), "schema"), plain.Count(len(done.Pointed), "file"))
	}
	return err
}
