// Package commands is the command line of `dataprism audit`.
package commands

import (
	"github.com/spf13/cobra"
)

// All returns the commands.
func All() []*cobra.Command {
	return []*cobra.Command{
		verifyCommand(), keysCommand(), traceCommand(), replayCommand(), proveCommand(), checkCommand(), exportCommand(), archiveCommand(),
	}
}
