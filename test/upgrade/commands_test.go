package upgrade

import (
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/dataprism-go/dataprism/test/stack"
)

var (
	commandList = regexp.MustCompile(`(?m)^Available Commands:\n((?:  .*\n)+)`)
	commandLine = regexp.MustCompile(`(?m)^  (\S+)`)
	flagList    = regexp.MustCompile(`(?ms)^(?:Global )?Flags:\n.*`)
	// A flag's line has its short form if any, its name, and its type unless it is a switch.
	flagLine = regexp.MustCompile(`(?m)^  (?:(-\w),|   ) (--[\w-]+)( \S+)?`)
)

// help is what one command's --help lists.
type help struct {
	commands []string
	// flags has every spelling, followed by " VALUE" where the flag takes one.
	flags []string
}

func helpOf(t *testing.T, binaries stack.Binaries, command []string) help {
	t.Helper()
	args := slices.Concat(command[1:], []string{"--help"})
	out := stack.Finish(t, binaries.Command(t, command[0], args...))
	if out.Status != 0 {
		t.Fatalf("%v --help: %+v", command, out)
	}
	var h help
	for _, line := range commandLine.FindAllStringSubmatch(commandList.FindString(out.Stdout), -1) {
		h.commands = append(h.commands, line[1])
	}
	for _, line := range flagLine.FindAllStringSubmatch(flagList.FindString(out.Stdout), -1) {
		value := ""
		if line[3] != "" {
			value = " VALUE"
		}
		h.flags = append(h.flags, line[2]+value)
		if line[1] != "" {
			h.flags = append(h.flags, line[1]+value)
		}
	}
	// Every command has this flag, so without it the page was misread.
	if !slices.Contains(h.flags, "--help") {
		t.Fatalf("%v --help lists no flags:\n%s", command, out.Stdout)
	}
	return h
}

// checkCommands demands every command and flag of a release of the current binaries.
func checkCommands(t *testing.T, released stack.Binaries) {
	for _, program := range []string{"dataprism", "dataprism-reident"} {
		compared := compareHelp(t, released, []string{program})
		if compared == 1 {
			t.Errorf("no command of %s was compared", program)
		}
		t.Logf("compared %d commands of %s", compared, program)
	}
}

// compareHelp checks a command and all below it, and returns how many that was.
func compareHelp(t *testing.T, released stack.Binaries, command []string) int {
	t.Helper()
	name := strings.Join(command, " ")
	before := helpOf(t, released, command)
	now := helpOf(t, stack.Current, command)
	for _, flag := range before.flags {
		if !slices.Contains(now.flags, flag) {
			t.Errorf("%s has lost the flag %s", name, flag)
		}
	}
	compared := 1
	for _, child := range before.commands {
		if !slices.Contains(now.commands, child) {
			t.Errorf("%s has lost the command %s", name, child)
			continue
		}
		compared += compareHelp(t, released, slices.Concat(command, []string{child}))
	}
	return compared
}
