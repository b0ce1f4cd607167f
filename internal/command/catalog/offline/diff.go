package offline

import (
	"errors"
	"fmt"
	"io"
	"maps"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"github.com/dataprism-go/dataprism/internal/base/plain"
	"github.com/dataprism-go/dataprism/internal/command/catalog/exposure"
	"github.com/dataprism-go/dataprism/internal/model/policy"
	"github.com/dataprism-go/dataprism/internal/platform/cli"
)

type diffReport struct {
	Version int `json:"version"`
	// OK is set if nothing becomes more visible.
	OK bool `json:"ok"`
	exposure.Result
}

// DiffCommand returns catalog diff.
func DiffCommand() *cobra.Command {
	var asJSON bool
	var policyPath string
	cmd := &cobra.Command{
		Use: "diff OLD NEW", Short: "Say what becomes more visible, and to which roles; end with 1 if anything does", Args: cobra.ExactArgs(2),
		Long: "Say what becomes more visible from OLD to NEW, and to which roles. Each is a deployment folder, a catalogue folder\n" +
			"or one catalogue file. What is in doubt counts as more visible. The status is 1 if anything is, or if a file does\n" +
			"not load. No key, secret or environment variable is needed.",
		Example: "  dataprism catalog diff ./released ./deployment\n" +
			"  dataprism catalog diff old/crm.yaml new/crm.yaml --policy policy.yaml --json",
		RunE: func(cmd *cobra.Command, args []string) error {
			before, after, err := loadBoth(args[0], args[1], policyPath)
			if err != nil {
				return err
			}
			if after.Policy == nil {
				cmd.PrintErrln("There is no policy, so this is for any role that it might have. --policy FILE names one.")
			}
			for _, key := range slices.Sorted(maps.Keys(after.Reads)) {
				cmd.PrintErrf("The %s of privacy/config.yaml is outside the deployment, so the deployment's own is compared.\n", key)
			}
			result, err := exposure.Diff(before, after)
			if err != nil {
				return err
			}
			r := diffReport{Version: 1, OK: len(result.More) == 0, Result: result}
			if asJSON {
				err = cli.PrintJSON(cmd.OutOrStdout(), r)
			} else {
				r.print(cmd.OutOrStdout())
			}
			if err == nil && !r.OK {
				return cli.ErrReported
			}
			return err
		},
	}
	cmd.Flags().BoolVar(&asJSON, "json", false, "print the result as JSON")
	cmd.Flags().StringVar(&policyPath, "policy", "", "the policy for a side that has none of its own")
	return cmd
}

// loadBoth lets OLD be empty, since then all of NEW counts. An empty NEW is more
// likely the wrong folder, which must not pass for a change that hides everything.
func loadBoth(oldPath, newPath, policyPath string) (before, after exposure.Setup, err error) {
	before, oldErr := loadSetup(oldPath, true)
	after, newErr := loadSetup(newPath, false)
	if err := errors.Join(oldErr, newErr); err != nil {
		return before, after, fmt.Errorf("nothing was compared:\n%w", err)
	}
	if after.Policy == nil && len(after.Catalog.Sources) == 0 {
		return before, after, fmt.Errorf("%s holds no catalogue file and no policy; name a deployment folder or its catalog/", newPath)
	}
	if policyPath != "" {
		if before.Policy != nil && after.Policy != nil {
			return before, after, cli.Usage("both sides have a policy of their own; leave out --policy")
		}
		shared, err := loadPolicy(policyPath)
		if err != nil {
			return before, after, err
		}
		for _, side := range []*exposure.Setup{&before, &after} {
			if side.Policy == nil {
				side.Policy = shared
			}
		}
	}
	if before.Policy == nil && after.Policy != nil && len(before.Catalog.Sources) == 0 {
		before.Policy = &policy.Policy{}
	}
	if (before.Policy == nil) != (after.Policy == nil) {
		return before, after, errors.New("only one side has a policy.yaml; compare like with like, or name the other's with --policy")
	}
	return before, after, nil
}

func (r diffReport) print(out io.Writer) {
	printChanges(out, "+", "More visible to", r.More)
	printChanges(out, "-", "Less visible to", r.Less)
	if r.OK {
		fmt.Fprintln(out, "ok: nothing becomes more visible")
	} else {
		fmt.Fprintf(out, "more visible: %s\n", plain.Count(len(r.More), "change"))
	}
}

// printChanges groups the changes by the roles that they hold for.
func printChanges(out io.Writer, mark, heading string, changes []exposure.Change) {
	var audiences []string
	groups := map[string][]exposure.Change{}
	for _, change := range changes {
		audience := strings.Join(change.Roles, ", ")
		if groups[audience] == nil {
			audiences = append(audiences, audience)
		}
		groups[audience] = append(groups[audience], change)
	}
	for _, audience := range audiences {
		name := plain.Text(audience)
		if audience == exposure.AnyRole {
			name = "any role"
		}
		fmt.Fprintf(out, "%s %s:\n", heading, name)
		for _, change := range groups[audience] {
			fmt.Fprintf(out, "  %s %s\n", mark, plain.Text(sentence(change.Shift)))
		}
		fmt.Fprintln(out)
	}
}

func sentence(s exposure.Shift) string {
	join := func(with string, parts ...string) string {
		return strings.Join(slices.DeleteFunc(parts, func(part string) bool { return part == "" }), with)
	}
	var when, move, where string
	if s.When != "" {
		when = "when " + s.When
	}
	if s.Before != s.After {
		move = s.Before + " -> " + s.After
	} else if s.After != "" {
		move = "still " + s.After
	}
	if s.File != "" {
		where = fmt.Sprintf("(%s:%d)", s.File, s.Line)
	}
	return join("  ", join(" ", s.Source, string(s.Entity), s.Field, when, s.Setting)+": "+join("; ", move, s.Why), where)
}
