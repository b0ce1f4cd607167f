package main

import (
	"strings"
	"testing"

	"github.com/dataprism-go/dataprism/internal/platform/cli/clitest"
)

func TestEveryCommandHasAnExampleThatParses(t *testing.T) { clitest.Examples(t, command, examples) }

func TestCompletion(t *testing.T) {
	for line, want := range map[string]string{
		"rotate ": "store index audit :4", "oversight pause ": "all tool source principal scope :4", "oversight pause tool ": ":4",
		"init ": ":16", "find ": ":0", "approve ": ":4", "serve --config ": "yaml yml :8",
	} {
		// A flag that is required is offered too.
		if got := clitest.Complete(t, command(), strings.Split(line, " ")...); !strings.HasSuffix(got, want) {
			t.Errorf("%q: got %q, want %q", line, got, want)
		}
	}
}
