package damage

import (
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"sync/atomic"
	"testing"

	"github.com/dataprism-go/dataprism/internal/testing/testenv"
	"github.com/dataprism-go/dataprism/test/stack"
)

// runbook is the sections of docs/runbook.md, in their order.
type runbook []section

type section struct {
	title string
	// signs are the phrases in double quotes of the paragraph that begins with "You see".
	signs []string
	// stop is the service that a paragraph beginning with "Stop" names, if there is one.
	stop   string
	blocks []*block
}

// block is a fenced block of commands.
type block struct {
	commands  string
	succeeded atomic.Bool
}

var (
	symptomParagraph = regexp.MustCompile(`(?s)\*\*You see\*\*.*?\n\n`)
	quotedPhrase     = regexp.MustCompile(`"([^"]+)"`)
	stopInstruction  = regexp.MustCompile(`\*\*Stop (?:the )?(\w+)\*\*`)
	fencedCommands   = regexp.MustCompile("(?s)```sh\n(.*?)```")
)

func readRunbook(t *testing.T) runbook {
	data, err := os.ReadFile(filepath.Join(testenv.Root(), "docs", "runbook.md"))
	stack.Check(t, err)
	var book runbook
	blocks := 0
	for text := range strings.SplitSeq(string(data), "\n### ") {
		title, _, _ := strings.Cut(text, "\n")
		s := section{title: title}
		for _, match := range quotedPhrase.FindAllStringSubmatch(symptomParagraph.FindString(text), -1) {
			s.signs = append(s.signs, oneLine(match[1]))
		}
		if match := stopInstruction.FindStringSubmatch(text); match != nil {
			s.stop = match[1]
		}
		for _, match := range fencedCommands.FindAllStringSubmatch(text, -1) {
			s.blocks = append(s.blocks, &block{commands: match[1]})
			blocks++
		}
		book = append(book, s)
	}
	if strings.Count(string(data), "```") != 2*blocks {
		t.Fatal("the runbook has a fenced block that is not marked sh, and so would not be run")
	}
	return book
}

func oneLine(text string) string { return strings.Join(strings.Fields(text), " ") }

func (b runbook) titled(t *testing.T, title string) section {
	t.Helper()
	i := slices.IndexFunc(b, func(s section) bool { return s.title == title })
	if i < 0 {
		t.Fatalf("the runbook has no section %q", title)
	}
	return b[i]
}

// fitting returns the sections that quote a part of what the product said.
func (b runbook) fitting(said string) []section {
	said = oneLine(said)
	var found []section
	for _, s := range b {
		if slices.ContainsFunc(s.signs, func(sign string) bool { return strings.Contains(said, sign) }) {
			found = append(found, s)
		}
	}
	return found
}

func (b runbook) neverRun() []string {
	var commands []string
	for _, s := range b {
		for _, block := range s.blocks {
			if !block.succeeded.Load() {
				commands = append(commands, block.commands)
			}
		}
	}
	return commands
}
