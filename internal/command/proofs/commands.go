// Package proofs holds what an agent's host observed against what Data Prism
// sent and what an operator requires.
//
// The hook turns a tool call into an observation, which waits in an inbox. Ingest
// records it in the ledger, which is part of the audit log. The gate and the
// delivery report are functions of the ledger. docs/proofs.md is the manual.
package proofs

import (
	"github.com/spf13/cobra"

	"github.com/dataprism-go/dataprism/internal/command/deploy/deployment"
	"github.com/dataprism-go/dataprism/internal/command/proofs/hook"
	"github.com/dataprism-go/dataprism/internal/command/proofs/settings"
	"github.com/dataprism-go/dataprism/internal/platform/cli"
)

// Commands returns observe and proofs.
func Commands() []*cobra.Command {
	group := cli.Group("proofs", "Prove what an agent's host received and ran",
		deployment.ProofsInitCommand(), settings.Command(), beginCommand(), captureCommand(), ingestCommand(), gateCommand(), reportCommand())
	return []*cobra.Command{hook.Command(), group}
}
