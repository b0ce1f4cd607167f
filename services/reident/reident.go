// Package reident is the security team's service, which turns a pseudonym back
// into a subject id when two people agree. Only dataprism-reident links it.
package reident

import (
	"github.com/spf13/cobra"

	"github.com/dataprism-go/dataprism/internal/service"
	"github.com/dataprism-go/dataprism/services/reident/internal/server"
	"github.com/dataprism-go/dataprism/services/reident/internal/witness"
)

// Commands returns the security team's commands.
func Commands() []*cobra.Command {
	return []*cobra.Command{service.Command("serve", "Keep the reverse index and serve the re-identification API", server.Run), witness.Command()}
}
