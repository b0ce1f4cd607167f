// Package recovery rebuilds privacy's shared state from the audit log, and from whatever is left of it on the bus.
package recovery

import (
	"bufio"
	"context"
	"errors"
	"fmt"
	"os"
	"strings"

	"github.com/spf13/cobra"
	"golang.org/x/term"

	"github.com/dataprism-go/dataprism/internal/command/audit/logflags"
)

var errNotConfirmed = errors.New("nothing was changed; to recover the state, run this again with --yes")

// stuckRemedy is for NATS's silence when it cannot remove the damaged message that a write replaces.
const stuckRemedy = "if that happens again, NATS may be unable to replace a damaged message: " +
	"stop it, move the folders of the streams DP1_SCOPES and DP1_APPROVALS out of its store, start it, and provision it if it is an outside one"

// Command returns recover.
func Command() *cobra.Command {
	var flags logflags.Read
	var yes bool
	cmd := &cobra.Command{
		Use:   "recover DIR",
		Short: "Rebuild lost pauses, scopes and budgets from the audit log",
		Args:  cobra.ExactArgs(1),
		RunE: func(cmd *cobra.Command, args []string) error {
			s, err := open(cmd, args[0], &flags)
			if err != nil {
				return err
			}
			defer s.close()
			return s.run(cmd, yes)
		},
	}
	cmd.Flags().BoolVar(&yes, "yes", false, "recover without asking")
	flags.AddTo(cmd)
	return cmd
}

func (s *session) run(cmd *cobra.Command, yes bool) error {
	out := cmd.OutOrStdout()
	found, err := s.examine(cmd.Context())
	if err != nil {
		return err
	}
	found.print(out)
	if found.isHealthy() {
		return nil
	}
	if !yes && !confirms(cmd) {
		return errNotConfirmed
	}
	done, err := s.recover(cmd.Context(), found)
	if errors.Is(err, context.DeadlineExceeded) {
		err = fmt.Errorf("%w; %s", err, stuckRemedy)
	}
	if err != nil {
		return fmt.Errorf("the recovery did not finish, and can be run again: %w", err)
	}
	done.print(out)
	return nil
}

// confirms asks the person at the terminal, if there is one.
func confirms(cmd *cobra.Command) bool {
	if !term.IsTerminal(int(os.Stdin.Fd())) {
		return false
	}
	cmd.PrintErr("Every call is refused while the state is rebuilt. Recover it now? [y/N] ")
	answered := make(chan string, 1)
	go func() {
		line, _ := bufio.NewReader(os.Stdin).ReadString('\n') // no answer is a no
		answered <- strings.ToLower(strings.TrimSpace(line))
	}()
	select {
	case answer := <-answered:
		return answer == "y" || answer == "yes"
	case <-cmd.Context().Done():
		return false
	}
}
