package cli

import (
	"regexp"
	"strings"

	"github.com/spf13/cobra"
)

// Walk visits a command and all below it.
func Walk(cmd *cobra.Command, visit func(*cobra.Command)) {
	visit(cmd)
	for _, child := range cmd.Commands() {
		Walk(child, visit)
	}
}

// usageWord matches a flag with its value, or an argument, in a usage line.
var usageWord = regexp.MustCompile(`--[\w-]+( [A-Z][\w-]*)?|[\w-]+(\|[\w-]+)*`)

// Arguments returns what a command's usage line calls its arguments, such as DIR.
func Arguments(cmd *cobra.Command) (names []string) {
	for _, word := range usageWord.FindAllString(cmd.Use, -1)[1:] {
		if !strings.HasPrefix(word, "--") {
			names = append(names, word)
		}
	}
	return names
}

// Offer completes a word with fixed choices.
func Offer(choices ...string) cobra.CompletionFunc {
	return cobra.FixedCompletions(choices, cobra.ShellCompDirectiveNoFileComp)
}

// CompleteArgument completes an argument by what the usage line calls it.
func CompleteArgument(cmd *cobra.Command, args []string, _ string) ([]string, cobra.ShellCompDirective) {
	names := Arguments(cmd)
	if len(args) >= len(names) {
		return nil, cobra.ShellCompDirectiveNoFileComp
	}
	switch name := names[len(args)]; name {
	case "DIR", "OUTDIR", "FOLDER", "WORKSPACE":
		return nil, cobra.ShellCompDirectiveFilterDirs
	case "FILE", "OLD", "NEW", "RECEIPT", "BACKUP", "NAMESPACE":
		return nil, cobra.ShellCompDirectiveDefault
	default:
		return choicesIn(cmd.Use, name, len(args)), cobra.ShellCompDirectiveNoFileComp
	}
}

// choicesIn reads "a|b" as two choices, and "a | b NAME | c" as three for the first argument.
func choicesIn(use, name string, position int) (choices []string) {
	_, use, _ = strings.Cut(use, " ")
	switch {
	case name != strings.ToLower(name):
	case strings.Contains(name, "|"):
		return strings.Split(name, "|")
	case position == 0:
		for alternative := range strings.SplitSeq(use, " | ") {
			choices = append(choices, strings.Fields(alternative)[0])
		}
	}
	return choices
}

// addCompletions gives its arguments and common flags a completion, wherever a command has none.
func addCompletions(cmd *cobra.Command) {
	if cmd.ValidArgsFunction == nil && cmd.ValidArgs == nil && !cmd.HasSubCommands() {
		cmd.ValidArgsFunction = CompleteArgument
	}
	// Each fails only where the command has no such flag.
	_ = cmd.MarkFlagFilename("config", "yaml", "yml")
	_ = cmd.MarkFlagDirname("archive")
	_ = cmd.MarkPersistentFlagDirname("identity")
}
