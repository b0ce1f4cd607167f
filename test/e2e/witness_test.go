package e2e

import (
	"crypto/ed25519"
	"fmt"
	"net"
	"net/http"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"golang.org/x/crypto/ssh"
	"golang.org/x/crypto/ssh/agent"

	"github.com/dataprism-go/dataprism/internal/format/auditlog"
	"github.com/dataprism-go/dataprism/internal/format/checkpoint"
	"github.com/dataprism-go/dataprism/internal/testing/testenv"
	"github.com/dataprism-go/dataprism/test/stack"
)

func TestTheWitnessExposesAHistorySignedAgain(t *testing.T) {
	t.Parallel()
	stack.WithPlainServices(t)
	s, _ := withPeople(t)
	wantAnswer(t, s.Up().Connect(stack.Who{}).Get("PERSON", personID))
	s.Write("keys.yaml", stack.Must(t, "audit", "keys", s.Dir))
	own := []string{"verify", s.Dir, "--keys", s.Path("keys.yaml")}
	s.Down()
	wantAudit(t, 1, "cannot be reached", append(own, "--witness", s.Get("witness", "url"))...)

	// The operator starts again with every key, and writes a longer history.
	seen := len(s.Audit())
	stack.Check(t, os.RemoveAll(s.Path("audit/log")))
	stack.Check(t, os.RemoveAll(s.Path("audit/checkpoints")))
	client := s.Up().Connect(stack.Who{Sub: "innocent"})
	for range seen {
		s.AwaitRelease(wantAnswer(t, client.Get("PERSON", "2")).CallID)
	}
	stack.Eventually(t, "the witness refuses the fork", func() bool {
		return regexp.MustCompile(`result="inconsistent"} [1-9]`).MatchString(s.HTTP(http.MethodGet, s.Ready().Metrics["witness"], "").Body)
	})
	s.AwaitRecord("the sink's own finding", func(e auditlog.Event) bool { return e.Code == auditlog.LogRolledBack })
	wantAudit(t, 1, "the first 0 are kept", append(own, "--offline")...)
	wantAudit(t, 1, "history was rewritten", append(own, "--witness", s.Get("witness", "url"))...)
	s.Down()
	wantAudit(t, 1, "history was rewritten", "verify", s.Dir)
}

func TestLitewitnessCosigns(t *testing.T) {
	t.Parallel()
	stack.WithPlainServices(t)
	tools := os.Getenv("DATAPRISM_LITEWITNESS")
	if tools == "" {
		testenv.Missing(t, "litewitness and witnessctl in the folder DATAPRISM_LITEWITNESS; run `make test-witness`")
	}
	s, _ := withPeople(t)
	_, private, err := ed25519.GenerateKey(nil)
	stack.Check(t, err)
	_, key, err := checkpoint.Cosigner("example.com/lite", private)
	stack.Check(t, err)
	public, err := ssh.NewPublicKey(private.Public())
	stack.Check(t, err)
	db, origin := filepath.Join(t.TempDir(), "db"), s.Get("audit", "origin")
	logKey := regexp.MustCompile(`"(.*)"`).FindStringSubmatch(stack.Must(t, "audit", "keys", s.Dir))[1]
	for _, args := range [][]string{{"add-log"}, {"add-key", "-key", logKey}} {
		if out := stack.Finish(t, exec.Command(filepath.Join(tools, "witnessctl"), append(args, "-db", db, "-origin", origin)...)); out.Status != 0 {
			t.Fatalf("%+v", out)
		}
	}
	address := s.FreeAddress()
	lite := exec.Command(filepath.Join(tools, "litewitness"), "-name", key.Name(), "-db", db,
		"-ssh-agent", serveAgent(t, private), "-key", ssh.FingerprintSHA256(public), "-listen", address)
	stack.Check(t, lite.Start())
	t.Cleanup(func() { _, _ = lite.Process.Kill(), lite.Wait() })

	s.Write("audit/lite.vkey", key.Text)
	s.Set("audit", "witnesses", fmt.Sprintf("%s\n  - {url: \"http://%s\", key_file: lite.vkey}", s.Get("audit", "witnesses"), address))
	// The second run has to learn the witness's size, and prove consistency with it.
	for range 2 {
		reply := wantAnswer(t, s.Up().Connect(stack.Who{}).Get("PERSON", personID))
		s.AwaitRelease(reply.CallID)
		stack.Eventually(t, "both witnesses have cosigned the release", func() bool {
			out := stack.Run(t, "audit", "prove", s.Dir, "--call", reply.CallID)
			return strings.Contains(out.Stdout, "— example.com/lite ") && strings.Contains(out.Stdout, "— dataprism.local/witness ")
		})
		s.Down()
	}
	wantAudit(t, 0, "no witness has seen the last 0", "verify", s.Dir, "--witness-key", s.Path("audit/lite.vkey"), "--strict")
}

// serveAgent starts an SSH agent of the test's own, which is how litewitness takes its key.
func serveAgent(t *testing.T, key ed25519.PrivateKey) (socket string) {
	ring := agent.NewKeyring()
	stack.Check(t, ring.Add(agent.AddedKey{PrivateKey: key}))
	listener, err := net.Listen("unix", filepath.Join(t.TempDir(), "s"))
	stack.Check(t, err)
	t.Cleanup(func() { _ = listener.Close() })
	go func() {
		if conn, err := listener.Accept(); err == nil {
			_ = agent.ServeAgent(ring, conn) // it ends when litewitness does
		}
	}()
	return listener.Addr().String()
}
