// Package clitest checks a command tree, for the tests of both binaries.
package clitest

import (
	"bytes"
	"errors"
	"fmt"
	"regexp"
	"strings"
	"testing"

	"github.com/spf13/cobra"

	"github.com/dataprism-go/dataprism/internal/platform/cli"
)

var (
	shellWord = regexp.MustCompile(`('[^']*'|"[^"]*"|[^\s'"])+`)
	// shellEnd matches a word at which a command's own words end.
	shellEnd = regexp.MustCompile(`^([|<>#;]|&&|2>)`)
)

// Examples demands that every command's help has an example of that command,
// and that the program would accept each example's flags and arguments.
func Examples(t *testing.T, root func() *cobra.Command, table cli.Examples) {
	t.Helper()
	tree, paths := root(), map[string]bool{}
	cli.Walk(tree, func(cmd *cobra.Command) {
		paths[strings.TrimPrefix(cmd.CommandPath(), tree.Name()+" ")] = true
		for outer := cmd; outer != nil; outer = outer.Parent() {
			if outer.Hidden {
				return
			}
		}
		shown := false
		for line := range strings.Lines(strings.ReplaceAll(cmd.Example, "\\\n", " ")) {
			for _, words := range invocations(tree.Name(), line) {
				used, err := parse(root(), words)
				if err != nil {
					t.Errorf("%s: the example %q: %v", cmd.CommandPath(), line, err)
				}
				shown = shown || strings.HasPrefix(used+" ", cmd.CommandPath()+" ")
			}
		}
		if !shown || !strings.Contains(cmd.UsageString(), "Examples:") {
			t.Errorf("%s has no example; give it one, or add a line to examples.go", cmd.CommandPath())
		}
	})
	for path := range table {
		if !paths[path] {
			t.Errorf("examples.go has %q, which is no command", path)
		}
	}
}

// invocations returns the arguments of each run of the program in a line of shell.
func invocations(program, line string) (all [][]string) {
	within := false
	for _, word := range shellWord.FindAllString(line, -1) {
		switch {
		case !within && word == program:
			all, within = append(all, []string{}), true
		case shellEnd.MatchString(word):
			within = false
		case within:
			all[len(all)-1] = append(all[len(all)-1], strings.Trim(word, `'"`))
		}
	}
	return all
}

func parse(root *cobra.Command, words []string) (path string, err error) {
	cmd, rest, err := root.Find(words)
	if err == nil {
		err = cmd.ParseFlags(rest)
	}
	switch {
	case err != nil:
		return "", err
	case cmd.HasSubCommands():
		return "", fmt.Errorf("it names none of the commands of %s", cmd.CommandPath())
	}
	return cmd.CommandPath(), errors.Join(cmd.ValidateArgs(cmd.Flags().Args()), cmd.ValidateRequiredFlags(), cmd.ValidateFlagGroups())
}

// Complete returns what a shell is offered for the last of the words: the
// choices, and then cobra's directive, joined by spaces.
func Complete(t *testing.T, root *cobra.Command, words ...string) string {
	t.Helper()
	var out bytes.Buffer
	root.SetOut(&out)
	root.SetErr(new(bytes.Buffer))
	root.SetArgs(append([]string{cobra.ShellCompNoDescRequestCmd}, words...))
	if err := root.Execute(); err != nil {
		t.Fatal(err)
	}
	return strings.Join(strings.Fields(out.String()), " ")
}
