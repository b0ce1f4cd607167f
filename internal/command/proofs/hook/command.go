// Package hook is `dataprism observe`, which Claude Code runs after each tool
// call. It reduces the host's payload to an observation. It runs nothing and
// opens nothing that the payload names, and it never disturbs the conversation:
// the host acts on a hook's exit status and standard output.
package hook

import (
	"context"
	"errors"
	"io"
	"os/signal"
	"strings"
	"syscall"
	"time"

	"github.com/spf13/cobra"

	"github.com/dataprism-go/dataprism/internal/command/proofs/inbox"
)

const (
	// maxPayload is how much is parsed. The call of a larger payload counts as activity.
	maxPayload = 32 << 20
	// maxDrained is how much more is read, so that the host's write does not fail.
	maxDrained = 1 << 30
	// patience ends a hook whose input is never closed.
	patience = 10 * time.Second
)

// Command returns observe.
func Command() *cobra.Command {
	return &cobra.Command{
		Use: "observe NAMESPACE", Short: "Record one tool call, as a hook of Claude Code (POSIX only)",
		Long: "Reads a PostToolUse or PostToolUseFailure payload of Claude Code from standard input, and writes one file into\n" +
			"NAMESPACE/inbox/. The file holds digests, and no text of the call's input or output. The hook always exits 0,\n" +
			"and says on standard error if it recorded nothing. It is POSIX-only: Linux and macOS, not native Windows.\n" +
			"`dataprism proofs settings` prints the settings that install it.",
		Example: "  dataprism observe /var/lib/dataprism-host/claude-code < payload.json",
		// Cobra would end wrong usage with status 2, which the host feeds back to the model.
		DisableFlagParsing: true, DisableFlagsInUseLine: true, Args: cobra.ArbitraryArgs,
		RunE: func(cmd *cobra.Command, args []string) error {
			signal.Ignore(syscall.SIGPIPE)
			if len(args) == 1 && (args[0] == "--help" || args[0] == "-h") {
				return cmd.Help()
			}
			if err := bounded(cmd.Context(), func() error { return observe(args, cmd.InOrStdin()) }); err != nil {
				cmd.PrintErrf("dataprism observe: nothing recorded: %v\n", err)
			}
			return nil
		},
	}
}

// bounded turns a panic, a signal and a read that never ends into errors.
func bounded(ctx context.Context, work func() error) error {
	done := make(chan error, 1)
	go func() {
		defer func() {
			if recover() != nil {
				done <- errors.New("an internal error")
			}
		}()
		done <- work()
	}()
	select {
	case err := <-done:
		return err
	case <-ctx.Done():
		return errors.New("interrupted")
	case <-time.After(patience):
		return errors.New("standard input did not end within 10 seconds")
	}
}

func observe(args []string, stdin io.Reader) error {
	now := time.Now()
	if len(args) != 1 || args[0] == "" || strings.HasPrefix(args[0], "-") {
		return errors.New("give one argument, the namespace's folder, and no flags")
	}
	data, err := io.ReadAll(io.LimitReader(stdin, maxPayload+1))
	if err != nil {
		return err
	}
	o, err := reduce(data, now)
	if err == nil {
		err = inbox.Put(args[0], o)
	}
	_, _ = io.CopyN(io.Discard, stdin, maxDrained) // the observation does not depend on it
	return err
}
