package e2e

import (
	"context"
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"testing"
	"time"

	"github.com/mark3labs/mcp-go/client"
	"github.com/mark3labs/mcp-go/client/transport"
	"github.com/mark3labs/mcp-go/mcp"

	"github.com/dataprism-go/dataprism/test/stack"
)

func TestDemoGivesItsTourFromAnyFolder(t *testing.T) {
	t.Parallel()
	demo, scratch := stack.Command(t, "dataprism", "demo"), t.TempDir()
	demo.Env = append(demo.Env, "TMPDIR="+scratch, "PATH=")
	out := stack.Finish(t, demo)
	for _, want := range []string{
		`Patrick Murphy +\w+ \w+ \(\w{10}\)`, `ABBREVIATION +PERSON_NAME`, `SUSPECTED_INSTRUCTION_CONTENT`, `CASE-2 +SUBJ-`,
		`UNCLASSIFIED_FIELD`, `SELF_APPROVAL`, `collects +CUSTOMER 1001`, `ok: \d+ records`,
	} {
		if !regexp.MustCompile(want).MatchString(out.Stdout) {
			t.Errorf("the tour lacks %s", want)
		}
	}
	left, err := os.ReadDir(scratch)
	stack.Check(t, err)
	if out.Status != 0 || out.Stderr != "" || strings.Count(out.Stdout, "\n") > 70 || len(left) > 0 {
		t.Errorf("want a clean run on two screens that leaves nothing behind: %+v, %v", out, left)
	}
}

// connectToDemo starts demo --stdio, and returns its initialised client.
func connectToDemo(t *testing.T, flags ...string) *client.Client {
	t.Helper()
	demo := stack.Command(t, "dataprism")
	args := append([]string{"demo", "--stdio"}, flags...)
	stdio := transport.NewStdio(demo.Path, []string{"TMPDIR=" + t.TempDir(), "GORACE=atexit_sleep_ms=0"}, args...)
	// The test's context ends before its clean-up, and would kill the demo before it has deleted its deployment.
	stack.Check(t, stdio.Start(context.WithoutCancel(t.Context())))
	// The demo answers once its services are up, which can take longer than the client's default of five seconds.
	c := client.NewClient(stdio, client.WithDiscoverTimeout(time.Minute))
	t.Cleanup(func() { _ = c.Close() })
	_, err := c.Initialize(t.Context(), mcp.InitializeRequest{Params: mcp.InitializeParams{ClientInfo: mcp.Implementation{Name: "test", Version: "1"}}})
	stack.Check(t, err)
	return c
}

func TestDemoServesStdio(t *testing.T) {
	t.Parallel()
	result, err := connectToDemo(t).CallTool(t.Context(), mcp.CallToolRequest{Params: mcp.CallToolParams{
		Name: "get_entity_context", Arguments: stack.Args{"entityType": "CUSTOMER", "subjectId": "1001"},
	}})
	stack.Check(t, err)
	if text := mcp.GetTextFromContent(result.Content[0]); result.IsError || !strings.Contains(text, "SUBJ-") || strings.Contains(text, "Murphy") {
		t.Error(text)
	}
}

func TestCommandsEndWithTheRightStatus(t *testing.T) {
	t.Parallel()
	stack.WithPlainServices(t)
	s := stack.NewExample(t).Up()
	key := s.Read("privacy/pseudonym.key")
	ask := func(id string) string { return `{"entityType":"CUSTOMER","subjectId":"` + id + `"}` }
	for _, c := range []struct {
		status int
		output string
		args   []string
	}{
		{0, `"subject": "SUBJ-`, []string{"call", s.Dir, "get_entity_context", ask("1001")}},
		{0, `"CONSISTENT"`, []string{"call", s.Dir, "compare_entity_sources", ask("1002"), "--role", "investigator", "--json"}},
		{0, `^[\w-]+\.[\w-]+\.[\w-]+\n$`, []string{"token", s.Dir, "--sub", "ana", "--role", "analyst"}},
		{0, `^ok: 3 sources`, []string{"catalog", "check", s.Dir, "--strict"}},
		{0, `"ok": true`, []string{"audit", "verify", s.Dir, "--json"}},
		{1, `^NO_SOURCE_DATA: `, []string{"call", s.Dir, "get_entity_context", ask("0")}},
		{1, `^CASE_REQUIRED: `, []string{"call", s.Dir, "get_entity_context", ask("1001"), "--role", "investigator", "--case", ""}},
		{1, `never overwrites`, []string{"init", s.Dir}},
		{1, `exists`, []string{"keygen", s.Path("privacy/pseudonym.key")}},
		{1, `already up`, []string{"up", s.Dir}},
		{1, `dataprism init`, []string{"up", t.TempDir()}},
		{2, `one JSON object`, []string{"call", s.Dir, "get_entity_context", "{"}},
		{2, `--sub and --role`, []string{"token", s.Dir}},
		{2, `did you mean "gateway"`, []string{"serve", "gatway"}},
		{2, `"config" not set`, []string{"serve", "gateway"}},
		{2, `unknown flag`, []string{"demo", "--nope"}},
		{2, `name a command`, nil},
	} {
		if out := stack.Run(t, c.args...); out.Status != c.status || !regexp.MustCompile(c.output).MatchString(out.Stdout+out.Stderr) {
			t.Errorf("dataprism %v: %+v", c.args, out)
		}
	}
	if s.Read("privacy/pseudonym.key") != key {
		t.Error("a key was overwritten")
	}
	s.End(os.Kill) // and even so no service stays behind
}

func TestABadFileStopsStartUpWithItsLine(t *testing.T) {
	t.Parallel()
	stack.WithPlainServices(t)
	for file, c := range map[string]struct{ add, want string }{
		"gateway/config.yaml": {"lisen: hunter2\n", `gateway/config.yaml:\d+: unknown key "lisen"; the nearest valid key is "listen"`},
		"bus/config.yaml":     {"buffer_bytes: hunter2\n", `bus/config.yaml:\d+: buffer_bytes: must be a whole size`},
		"policy.yaml":         {"limits: {page_bytes: [hunter2}\n", `policy.yaml:\d+: not valid YAML`},
		"catalog/people.yaml": {"      notes: {todo: hunter2}\n", `people.yaml:12: notes is not reviewed yet`},
	} {
		s, _ := withPeople(t)
		s.Write(file, s.Read(file)+c.add)
		out := stack.Run(t, "up", s.Dir)
		_, err := os.Stat(filepath.Join(s.Dir, "run", "ready.json"))
		if out.Status != 1 || err == nil || !regexp.MustCompile(c.want).MatchString(out.Stderr) || strings.Contains(out.Stderr, "hunter2") {
			t.Errorf("%s: %+v", file, out)
		}
	}
}
