// Package reident is the security team's service, which turns a pseudonym back
// into a subject id when two people agree. Only dataprism-reident links it.
package reident

import (
	"slices"

	"github.com/spf13/cobra"

	"github.com/dataprism-go/dataprism/internal/platform/service"
	"github.com/dataprism-go/dataprism/services/reident/internal/admin"
	"github.com/dataprism-go/dataprism/services/reident/internal/config"
	"github.com/dataprism-go/dataprism/services/reident/internal/remote"
	"github.com/dataprism-go/dataprism/services/reident/internal/server"
	"github.com/dataprism-go/dataprism/services/reident/internal/witness"
)

// Commands returns the security team's commands.
func Commands() []*cobra.Command {
	serve := service.Command("serve", "Keep the reverse index, and serve the console and the API", server.Run)
	return slices.Concat([]*cobra.Command{serve, witness.Command(), witness.AcknowledgeCommand()}, admin.Commands(), remote.Commands())
}

// The config files, for the JSON Schemas that are derived from them.
type (
	Config        = config.Config
	WitnessConfig = witness.Config
)
