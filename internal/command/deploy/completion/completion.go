// Package completion completes the names that a deployment defines: its roles,
// purposes, profiles, sources and entity types.
package completion

import (
	"path/filepath"
	"regexp"
	"slices"

	"github.com/spf13/cobra"

	"github.com/dataprism-go/dataprism/internal/command/deploy/deployment"
	"github.com/dataprism-go/dataprism/internal/model/catalog"
	"github.com/dataprism-go/dataprism/internal/model/policy"
	"github.com/dataprism-go/dataprism/internal/model/tool"
	"github.com/dataprism-go/dataprism/internal/platform/cli"
)

// names returns the choices for a flag, given the deployment that the command line names.
type names func(cmd *cobra.Command, dir string) []string

var byFlag = map[string]names{"role": roles, "purpose": purposes, "profile": profiles, "source": sources, "entity": entities}

// Attach adds completions to every command whose first argument is a DIR. It
// goes by the names of flags and arguments, so a new command needs nothing.
func Attach(root *cobra.Command) {
	cli.Walk(root, func(cmd *cobra.Command) {
		arguments := cli.Arguments(cmd)
		if len(arguments) == 0 || arguments[0] != "DIR" {
			return
		}
		// Registering fails only where the command has no such flag, or completes it already.
		_ = cmd.RegisterFlagCompletionFunc("for", cli.Offer(string(deployment.ForMCP), string(deployment.ForReident)))
		for flag, list := range byFlag {
			_ = cmd.RegisterFlagCompletionFunc(flag, list.complete)
		}
		if at := slices.Index(arguments, "TOOL"); at >= 0 {
			cmd.ValidArgsFunction = func(cmd *cobra.Command, args []string, word string) ([]string, cobra.ShellCompDirective) {
				if len(args) != at {
					return cli.CompleteArgument(cmd, args, word)
				}
				var tools []string
				for _, name := range tool.Names() {
					tools = append(tools, string(name))
				}
				return tools, cobra.ShellCompDirectiveNoFileComp
			}
		}
	})
}

// inert matches a name that no shell would expand. The names come from files,
// and pressing Tab in someone else's checkout must run nothing.
var inert = regexp.MustCompile(`^[\pL\d][\pL\d_.@/-]*$`)

func (list names) complete(cmd *cobra.Command, args []string, _ string) ([]string, cobra.ShellCompDirective) {
	if len(args) == 0 {
		return nil, cobra.ShellCompDirectiveNoFileComp
	}
	choices := slices.DeleteFunc(list(cmd, args[0]), func(name string) bool { return !inert.MatchString(name) })
	slices.Sort(choices)
	return slices.Compact(choices), cobra.ShellCompDirectiveNoFileComp
}

// policyOf and sourcesOf are empty where the files have a fault, which a command will report.
func policyOf(dir string) *policy.Policy {
	if p, err := policy.Load(filepath.Join(dir, "policy.yaml")); err == nil {
		return p
	}
	return &policy.Policy{}
}

func sourcesOf(dir string) []*catalog.Source {
	if cat, err := catalog.Load(filepath.Join(dir, "catalog")); err == nil {
		return cat.Sources
	}
	return nil
}

func flagValue(cmd *cobra.Command, name string) string {
	if flag := cmd.Flag(name); flag != nil {
		return flag.Value.String()
	}
	return ""
}

func roles(cmd *cobra.Command, dir string) (all []string) {
	if flagValue(cmd, "for") == string(deployment.ForReident) {
		return []string{"requester", "approver"}
	}
	for _, role := range policyOf(dir).Roles {
		all = append(all, role.Key)
	}
	return all
}

func purposes(_ *cobra.Command, dir string) []string { return policyOf(dir).Purposes }

func profiles(_ *cobra.Command, dir string) []string {
	all := []string{policy.Default, policy.Strict}
	for _, profile := range policyOf(dir).Changes {
		all = append(all, profile.Key)
	}
	return all
}

func sources(_ *cobra.Command, dir string) (all []string) {
	for _, source := range sourcesOf(dir) {
		all = append(all, source.Name)
	}
	return all
}

func entities(cmd *cobra.Command, dir string) (all []string) {
	chosen := flagValue(cmd, "source")
	for _, source := range sourcesOf(dir) {
		for _, entity := range source.Entities {
			if chosen == "" || chosen == source.Name {
				all = append(all, entity.Key)
			}
		}
	}
	return all
}
