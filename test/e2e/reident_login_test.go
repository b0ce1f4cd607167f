package e2e

import (
	"bufio"
	"encoding/json"
	"io"
	"net/http"
	"net/url"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/dataprism-go/dataprism/internal/command/deploy/deployment"
	"github.com/dataprism-go/dataprism/test/stack"
)

// workstation is one person's home folder, with no token in the environment.
type workstation struct {
	t    *testing.T
	s    *stack.Stack
	home string
}

func (w workstation) command(args ...string) *exec.Cmd {
	cmd := stack.Command(w.t, "dataprism-reident", args...)
	cmd.Env = append(cmd.Env, "HOME="+w.home, "XDG_CONFIG_HOME="+w.home, "DATAPRISM_REIDENT_URL="+w.s.Ready().Reident)
	return cmd
}

func (w workstation) run(args ...string) stack.Output { return stack.Finish(w.t, w.command(args...)) }

// login runs the command, and signs in at the address that it prints, as a browser would.
func (w workstation) login(name, role string, flags ...string) stack.Output {
	w.t.Helper()
	cmd := w.command(append([]string{"login", "--no-browser", "--timeout", "1m"}, flags...)...)
	var stdout strings.Builder
	cmd.Stdout = &stdout
	pipe, err := cmd.StderrPipe()
	stack.Check(w.t, err)
	stack.Check(w.t, cmd.Start())

	stderr := bufio.NewReader(pipe)
	var printed, address string
	for !strings.HasPrefix(address, "http://") {
		line, err := stderr.ReadString('\n')
		printed += line
		if err != nil {
			w.t.Fatalf("no address in %q", printed)
		}
		address = strings.TrimSpace(line)
	}
	browser := &visitor{w.t, http.Client{Transport: w.s.Transport}}
	if page, _ := browser.send(address, url.Values{"name": {name}, "role": {role}}); !strings.Contains(page.Body, "close this page") {
		w.t.Errorf("the browser ended at %+v", page)
	}
	rest, err := io.ReadAll(stderr)
	stack.Check(w.t, err)
	_ = cmd.Wait() // the status is returned
	return stack.Output{Stdout: stdout.String(), Stderr: printed + string(rest), Status: cmd.ProcessState.ExitCode()}
}

// savedFiles returns every file under the home folder.
func (w workstation) savedFiles() (paths []string) {
	stack.Check(w.t, filepath.WalkDir(w.home, func(path string, entry os.DirEntry, err error) error {
		if err == nil && !entry.IsDir() {
			paths = append(paths, path)
		}
		return err
	}))
	return paths
}

func wantOwnerOnly(t *testing.T, path string) {
	t.Helper()
	info, err := os.Stat(path)
	stack.Check(t, err)
	if info.Mode().Perm() != 0o600 {
		t.Errorf("%s has the mode %v", path, info.Mode())
	}
}

func TestLoginSavesATokenThatTheOtherCommandsUse(t *testing.T) {
	t.Parallel()
	stack.WithPlainServices(t)
	s := stack.New(t)
	s.Set("reident", "step_up", "{max_age: 10m, acr: [mfa]}")
	s.Up()
	ana := workstation{t, s, t.TempDir()}
	bo := workstation{t, s, t.TempDir()}

	wantOutput(t, ana.run("requests"), 2, "dataprism-reident login")
	wantOutput(t, ana.run("login", "--no-browser", "--timeout", "1s"), 1, "nobody signed in within 1s")
	wantOutput(t, ana.login("ana", "no role"), 1, "ROLE_REQUIRED")
	if files := ana.savedFiles(); len(files) != 0 {
		t.Fatalf("a failed login saved %v", files)
	}

	signedIn := ana.login("ana", "requester")
	wantOutput(t, signedIn, 0, "Signed in")
	path := ana.savedFiles()[0]
	wantOwnerOnly(t, path)
	content, err := os.ReadFile(path)
	stack.Check(t, err)
	var saved struct{ AccessToken string }
	stack.Check(t, json.Unmarshal(content, &saved))
	stack.Evidence{"login's output": signedIn.Stdout + signedIn.Stderr, "the logs": s.Logs()}.Lacks(t, saved.AccessToken)

	asked := ana.run("purge", "--case", "C", "--purpose", "support")
	wantOutput(t, asked, 0, "")
	id := strings.TrimSpace(asked.Stdout)
	wantOutput(t, ana.run("requests", "--url", "http://"+s.FreeAddress()), 2, "dataprism-reident login")
	unsetInScript := ana.command("requests")
	unsetInScript.Env = append(unsetInScript.Env, "DATAPRISM_REIDENT_TOKEN=")
	wantOutput(t, stack.Finish(t, unsetInScript), 2, "give an access token")

	// The approver's first sign-in is too weak, and the refusal says how to make a better one.
	wantOutput(t, bo.login("bo", "approver"), 0, "Signed in")
	wantOutput(t, bo.run("approve", id), 1, "login --max-age 0 --acr-values mfa")
	tokenFile := filepath.Join(t.TempDir(), "token")
	wantOutput(t, bo.login("bo", "approver", "--max-age", "0", "--acr-values", "mfa", "--token-file", tokenFile), 0, "max_age=0")
	wantOwnerOnly(t, tokenFile)
	wantOutput(t, bo.run("approve", id, "--token-file", tokenFile), 0, "PURGED")

	expired, err := deployment.Token(s.Dir, deployment.Identity{Subject: "ana", Roles: []string{"requester"}}, deployment.ForReident, -time.Minute)
	stack.Check(t, err)
	stack.Check(t, os.WriteFile(path, []byte(strings.Replace(string(content), saved.AccessToken, expired, 1)), 0o600))
	wantOutput(t, ana.run("requests"), 1, "Log in again")

	wantOutput(t, ana.run("logout"), 0, "deleted")
	wantOutput(t, ana.run("logout"), 0, "No token is saved")
	wantOutput(t, ana.run("requests"), 2, "dataprism-reident login")
}
