// Package privacy is the service that admits calls and authors their answers,
// with the commands that work on its catalogue and policy.
package privacy

import (
	"github.com/spf13/cobra"

	"github.com/dataprism-go/dataprism/internal/cli"
	"github.com/dataprism-go/dataprism/internal/draft"
	"github.com/dataprism-go/dataprism/internal/privacyconfig"
	"github.com/dataprism-go/dataprism/internal/service"
	"github.com/dataprism-go/dataprism/services/privacy/internal/offline"
	"github.com/dataprism-go/dataprism/services/privacy/internal/server"
)

// ServeCommand returns the command that runs the service.
func ServeCommand() *cobra.Command {
	return service.Command("privacy", "Admit calls, and protect, compare and check their records", server.Run)
}

// Commands returns the commands that need no running service. Others go under catalog.
func Commands(others ...*cobra.Command) []*cobra.Command {
	catalog := cli.Group("catalog", "Work on the catalogue", offline.CheckCommand(), offline.DiffCommand(), offline.ReportCommand())
	catalog.AddCommand(append(draft.Commands(), others...)...)
	return []*cobra.Command{catalog, offline.PreviewCommand()}
}

// Config is config.yaml, for the JSON Schema that is derived from it.
type Config = privacyconfig.Config
