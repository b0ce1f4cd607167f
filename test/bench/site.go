package main

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"sync/atomic"
	"time"

	"github.com/dataprism-go/dataprism/internal/base/identity"
	"github.com/dataprism-go/dataprism/internal/command/deploy/deployment"
	"github.com/dataprism-go/dataprism/internal/command/deploy/supervisor"
	"github.com/dataprism-go/dataprism/internal/testing/workload"
)

// benchPolicy has every budget counted. It raises the limits that the load could reach.
const benchPolicy = `version: 1
purposes: [support]
roles:
  analyst: {tools: [get_entity_context], sources: ["*"], scope: case, purpose: support, show_source_names: true}
limits: {reads_per_subject: 1000000, bytes_per_scope: 10GiB, calls_per_minute: 1000000,
  subjects_per_scope: 100000, subjects_per_principal_per_day: 1000000, page_bytes: 256KiB}
`

// site is a running deployment of the product, with its sources.
type site struct {
	processes
	supervisor.Ready
	binary, dir, sources string
	startUp              time.Duration
	// prepare, if set, changes the deployment before it starts.
	prepare func(context.Context, *site) error
	// tokens has each caller's, one for each of its cases.
	tokens  [maxCallers][casesPerCaller]string
	calls   [maxCallers]int
	answers atomic.Int64
}

func (s *site) run(ctx context.Context, args ...string) ([]byte, error) {
	out, err := exec.CommandContext(ctx, s.binary, args...).CombinedOutput()
	if err != nil {
		err = fmt.Errorf("dataprism %s: %w: %s", args[0], err, out)
	}
	return out, err
}

// up writes a deployment for the shapes, and starts it as a user would.
func (s *site) up(ctx context.Context, shapes ...shape) error {
	address, err := s.spawn(role{})
	if err != nil {
		return err
	}
	s.sources = "http://" + address
	files := map[string][]byte{"policy.yaml": []byte(benchPolicy)}
	for _, shape := range shapes {
		for _, source := range shape.Sources {
			files["catalog/"+source.Name+".yaml"] = source.holds.File(source.Name, s.sources+source.Path, shape.Entity)
		}
	}
	return s.upWith(ctx, files)
}

// upWith starts a deployment that has some files, with more variables in its environment.
func (s *site) upWith(ctx context.Context, files map[string][]byte, env ...string) error {
	if _, err := s.run(ctx, "init", s.dir, "--empty", "--free-ports"); err != nil {
		return err
	}
	for name, content := range files {
		if err := os.WriteFile(filepath.Join(s.dir, name), content, 0o600); err != nil {
			return err
		}
	}
	if s.prepare != nil {
		if err := s.prepare(ctx, s); err != nil {
			return err
		}
	}
	if err := s.signTokens(); err != nil {
		return err
	}
	up := exec.Command(s.binary, "up", s.dir)
	up.Env = append(os.Environ(), env...)
	began := time.Now()
	if err := s.start(up); err != nil {
		return err
	}
	defer func() { s.startUp = time.Since(began) }()
	return await(ctx, "the deployment is ready", func() bool {
		data, err := os.ReadFile(filepath.Join(s.dir, "run", "ready.json"))
		return err == nil && json.Unmarshal(data, &s.Ready) == nil
	})
}

func (s *site) signTokens() error {
	issuer, err := deployment.LoadIssuer(deployment.ConfigPath(s.dir, "issuer"))
	for i := 0; err == nil && i < maxCallers*casesPerCaller; i++ {
		who := deployment.Identity{Subject: fmt.Sprint("agent-", i%maxCallers, "-", i/maxCallers/casesPerPrincipal), Roles: []string{"analyst"}, Case: fmt.Sprint("CASE-", i)}
		s.tokens[i%maxCallers][i/maxCallers], err = issuer.AccessToken(who, deployment.ForMCP, "bench", time.Hour)
	}
	return err
}

// load asks the product about a new subject in every call.
func (s *site) load(shape shape, callers int) load {
	call := mcpClient(s.MCP, shape, isProtected)
	return load{
		callers: callers,
		client: func(ctx context.Context, token string, about workload.Person) error {
			s.answers.Add(1)
			return call(ctx, token, about)
		},
		next: func(caller int) (string, workload.Person) {
			s.calls[caller]++
			return s.tokens[caller][s.calls[caller]/callsPerCase%casesPerCaller], newSubject()
		},
	}
}

// baselineLoad puts the same load on a baseline.
func (s *site) baselineLoad(call client, callers int) load {
	return load{call, callers, func(caller int) (string, workload.Person) { return s.tokens[caller][0], newSubject() }}
}

var busAddress = regexp.MustCompile(`(?m)^listen: (\S+)`)

// startBaseline starts the baseline pipeline on the same sources, with a bus of its own.
func (s *site) startBaseline(ctx context.Context) (client, error) {
	b := baseline{Dir: s.dir + "-baseline", Sources: s.sources}
	if _, err := s.run(ctx, "init", b.Dir, "--empty", "--free-ports"); err != nil {
		return nil, err
	}
	config, err := os.ReadFile(deployment.ConfigPath(b.Dir, "bus"))
	if err != nil {
		return nil, err
	}
	b.Bus = "tls://" + string(busAddress.FindSubmatch(config)[1])
	err = s.start(exec.Command(s.binary, "serve", "bus", "--config", deployment.ConfigPath(b.Dir, "bus")))
	var gateway string
	for _, next := range []struct {
		name    identity.Name
		address *string
	}{{identity.Privacy, &b.Privacy}, {identity.Orchestrator, &b.Orchestrator}, {identity.Gateway, &gateway}} {
		if err == nil {
			*next.address, err = s.spawn(role{next.name, b})
		}
	}
	if err != nil {
		return nil, err
	}
	call := mcpClient("http://"+gateway, business(), isRaw)
	return call, await(ctx, "the baseline pipeline answers", func() bool { return call(ctx, "", newSubject()) == nil })
}

var allow = []byte(`"decision":"ALLOW"`)

// audited stops the site, and checks that its log is sound and has every answer.
func (s *site) audited(ctx context.Context) error {
	s.stop()
	if _, err := s.run(ctx, "audit", "verify", s.dir); err != nil {
		return err
	}
	allowed, err := countLines(filepath.Join(s.dir, "audit", "log", "*.jsonl"), allow)
	if err == nil && allowed != s.answers.Load() {
		err = fmt.Errorf("%d answers, but %d ALLOW records", s.answers.Load(), allowed)
	}
	return err
}

func countLines(pattern string, holding []byte) (count int64, err error) {
	files, err := filepath.Glob(pattern)
	for _, name := range files {
		data, readErr := os.ReadFile(name)
		count, err = count+int64(bytes.Count(data, holding)), errors.Join(err, readErr)
	}
	return count, err
}
