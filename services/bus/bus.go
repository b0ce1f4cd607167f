// Package bus runs the real NATS server, embedded, as a process of its own.
package bus

import (
	"github.com/spf13/cobra"

	"github.com/dataprism-go/dataprism/internal/service"
	"github.com/dataprism-go/dataprism/services/bus/internal/server"
)

// ServeCommand returns the command that runs the service.
func ServeCommand() *cobra.Command {
	return service.Command("bus", "Run NATS JetStream, for audit records, budgets and the reverse index", server.Run)
}
