package cli

import (
	"strings"

	"github.com/spf13/cobra"
)

// Examples has, under a command's path without the program's name, the rest of
// a command line that shows its use. It is for commands that bring no example.
type Examples map[string]string

// maxInherited is how many of its commands' examples a group shows.
const maxInherited = 4

// Finish adds to a command tree what every command has: an example, and completion.
func Finish(root *cobra.Command, examples Examples) *cobra.Command {
	root.InitDefaultHelpCmd()
	root.InitDefaultCompletionCmd()
	name := root.Name()
	builtIn := map[string]string{
		"help":                  name + " help completion",
		"completion bash":       name + " completion bash > ~/.local/share/bash-completion/completions/" + name,
		"completion zsh":        name + ` completion zsh > "${fpath[1]}/_` + name + `"`,
		"completion fish":       name + " completion fish > ~/.config/fish/completions/" + name + ".fish",
		"completion powershell": name + " completion powershell | Out-String | Invoke-Expression",
	}
	Walk(root, func(cmd *cobra.Command) {
		addCompletions(cmd)
		if cmd.HasSubCommands() && !cmd.Runnable() { // cobra's own group, which would end with 0 on a misspelt shell
			cmd.Args, cmd.RunE = cobra.ArbitraryArgs, Group("", "").RunE
		}
		path := strings.TrimPrefix(cmd.CommandPath(), name+" ")
		if rest, ok := examples[path]; ok && cmd.Example == "" {
			cmd.Example = "  " + strings.TrimSpace(cmd.CommandPath()+" "+rest)
		} else if line, ok := builtIn[path]; ok {
			cmd.Example = "  " + line
		}
	})
	inherit(root)
	return root
}

// inherit gives a group without an example the first line of its commands'.
func inherit(cmd *cobra.Command) {
	var lines []string
	for _, child := range cmd.Commands() {
		inherit(child)
		if first, _, _ := strings.Cut(child.Example, "\n"); first != "" && !child.Hidden && !strings.HasSuffix(first, `\`) {
			lines = append(lines, first)
		}
	}
	if cmd.Example == "" {
		cmd.Example = strings.Join(lines[:min(len(lines), maxInherited)], "\n")
	}
}
