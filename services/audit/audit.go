// Package audit is the service that stores the log.
package audit

import (
	"github.com/spf13/cobra"

	"github.com/dataprism-go/dataprism/internal/platform/auditconfig"
	"github.com/dataprism-go/dataprism/internal/platform/service"
	"github.com/dataprism-go/dataprism/services/audit/internal/sink"
)

// ServeCommand returns the command that runs the service.
func ServeCommand() *cobra.Command {
	return service.Command("audit", "Check every writer's records and store them in the log", sink.Run)
}

// Config is config.yaml, for the JSON Schema that is derived from it.
type Config = auditconfig.Config
