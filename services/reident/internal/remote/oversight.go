package remote

import (
	"cmp"
	"net/url"
	"strconv"
	"strings"

	"github.com/spf13/cobra"

	"github.com/dataprism-go/dataprism/internal/platform/cli"
	"github.com/dataprism-go/dataprism/services/reident/internal/api"
	"github.com/dataprism-go/dataprism/services/reident/internal/lookout"
	"github.com/dataprism-go/dataprism/services/reident/internal/oversight"
)

// oversightCommands are named as those of `dataprism oversight` are.
func oversightCommands() []*cobra.Command {
	return []*cobra.Command{
		cli.Group("oversight", "Decide agents' calls, pause them, and see or close scopes",
			command("approvals", "List the calls that wait", cobra.NoArgs, func(c *client, _ []string) error { return get(c, "/approvals", showApprovals) }),
			noted("approve ID", "Let a call succeed once", cobra.ExactArgs(1), actOn("/approvals/", "/approve")),
			noted("reject ID", "Refuse a call", cobra.ExactArgs(1), actOn("/approvals/", "/reject")),
			command("pauses", "List what is paused", cobra.NoArgs, func(c *client, _ []string) error { return get(c, "/pauses", showPauses) }),
			orderCommand("pause", "Refuse calls until someone resumes"),
			orderCommand("resume", "Lift a pause"),
			scopesCommand(),
			noted("close ID", "End a scope for good", cobra.ExactArgs(1), actOn("/scopes/", "/close"))),
		command("checkpoint", "Show the checkpoint that the witness last cosigned", cobra.NoArgs, func(c *client, _ []string) error {
			return get(c, "/checkpoint", func(t *table, latest lookout.Checkpoint) {
				t.row("LOG", "RECORDS", "ROOT", "WITNESS", "COSIGNED")
				t.row(latest.Origin, strconv.FormatInt(latest.Records, 10), latest.Root, latest.Witness, when(latest.Cosigned))
			})
		}),
	}
}

type act func(c *client, args []string, note string) error

func noted(use, short string, args cobra.PositionalArgs, run act) *cobra.Command {
	var note string
	cmd := command(use, short, args, func(c *client, args []string) error { return run(c, args, note) })
	cmd.Flags().StringVar(&note, "note", "", "the reason, for the audit log; 2,000 bytes at most")
	return cmd
}

func actOn(prefix, verb string) act {
	return func(c *client, args []string, note string) error {
		return post(c, prefix+url.PathEscape(args[0])+verb, api.Note{Note: note}, showStatus)
	}
}

func orderCommand(verb, short string) *cobra.Command {
	const target = " all | tool NAME | source NAME | principal NAME | scope ID"
	var tenant string
	cmd := noted(verb+target, short, cobra.RangeArgs(1, 2), func(c *client, args []string, note string) error {
		o := oversight.Order{Kind: args[0], Name: strings.Join(args[1:], ""), Tenant: tenant, Note: note}
		if err := o.Check(); err != nil {
			return cli.Usage("%v", err)
		}
		return post(c, "/"+verb, o, showStatus)
	})
	cmd.Flags().StringVar(&tenant, "tenant", "", "the one tenant that the pause holds for (default: all that you oversee)")
	return cmd
}

func showApprovals(t *table, queue oversight.Approvals) {
	t.row("ID", "WHO", "WHY", "CASE", "TOOL", "ABOUT", "SOURCES", "WHEN")
	for _, a := range queue.Approvals {
		t.row(a.ID, a.Caller.Principal, a.Purpose, cmp.Or(a.Case, "-"), a.Tool, about(a), strings.Join(a.Sources, ","), when(a.Requested))
	}
	if queue.Truncated {
		t.row("and more")
	}
}

// about says what a call asks.
func about(a oversight.Approval) string {
	var parts []string
	if a.Subject != "" {
		parts = append(parts, a.Subject)
	}
	for _, clause := range a.Query.Clauses() {
		parts = append(parts, clause.Name+": "+strings.Join(clause.Words, ", "))
	}
	if len(a.Linked) > 0 {
		parts = append(parts, "linked: "+strings.Join(a.Linked, ", "))
	}
	return a.EntityType + " " + strings.Join(parts, "; ")
}

func showPauses(t *table, pauses []oversight.Pause) {
	var rows [][]string
	for _, p := range pauses {
		rows = append(rows, []string{p.Kind, cmp.Or(p.Name, "-"), p.By.Principal, when(p.Since), p.Note, p.Tenant})
	}
	t.rowsWithOptionalLast([]string{"KIND", "NAME", "BY", "SINCE", "NOTE", "TENANT"}, rows)
}
