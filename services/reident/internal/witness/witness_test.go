package witness

import (
	"crypto/ed25519"
	"fmt"
	"log/slog"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"golang.org/x/mod/sumdb/note"
	"golang.org/x/mod/sumdb/tlog"

	"github.com/dataprism-go/dataprism/internal/format/checkpoint"
)

func TestProtocol(t *testing.T) {
	const origin = "example.com/log"
	must := func(err error) {
		t.Helper()
		if err != nil {
			t.Fatal(err)
		}
	}
	seed := func(s string) ed25519.PrivateKey { return ed25519.NewKeyFromSeed([]byte(strings.Repeat(s, 32))) }
	log, logKey, err := checkpoint.LogSigner(origin, seed("l"))
	must(err)
	stranger, _, err := checkpoint.LogSigner(origin, seed("s"))
	must(err)
	signer, own, err := checkpoint.Cosigner("example.com/witness", seed("w"))
	must(err)
	request := func(by note.Signer, origin string, old, size int64, root tlog.Hash, proof ...tlog.Hash) string {
		signed, err := checkpoint.Checkpoint{Origin: origin, Tree: tlog.Tree{N: size, Hash: root}}.Sign(by)
		must(err)
		return string(checkpoint.Request{Old: old, Proof: proof, Checkpoint: signed}.Marshal())
	}
	a, b, dir := tlog.RecordHash([]byte("a")), tlog.RecordHash([]byte("b")), t.TempDir()
	padded := func(padding int) string {
		signed, err := note.Sign(&note.Note{Text: fmt.Sprintf("%s\n1\n%s\n%s\n", origin, a, strings.Repeat("x", padding))}, log)
		must(err)
		return string(checkpoint.Request{Checkpoint: signed}.Marshal())
	}
	var f *followed
	for _, step := range []struct {
		name, body string
		status     int
		reply      string
	}{
		{"a proof from nothing", request(log, origin, 0, 1, a, b), 422, ""},
		{"no room for a cosignature", padded(1 + checkpoint.MaxSize - len(padded(1))), 413, "with its cosignature"},
		{"the first", request(log, origin, 0, 1, a), 200, "— example.com/witness "},
		{"starting again", request(log, origin, 0, 1, b), 409, "1\n"},
		{"the same tree with a proof", request(log, origin, 1, 1, a, b), 422, "the proof must be empty"},
		{"a fork of the same size", request(log, origin, 1, 1, b), 422, ""},
		{"a longer fork", request(log, origin, 1, 2, tlog.NodeHash(b, b), b), 422, ""},
		{"that fork with another proof", request(log, origin, 1, 2, tlog.NodeHash(b, b), a), 422, ""},
		{"another key", request(stranger, origin, 1, 2, tlog.NodeHash(a, b), b), 403, ""},
		{"another log", request(log, "example.com/other", 0, 1, a), 404, ""},
		{"growth", request(log, origin, 1, 2, tlog.NodeHash(a, b), b), 200, "— "},
		{"a shorter log", request(log, origin, 2, 1, a), 400, ""},
		{"a size that overflows", request(log, origin, 2, 1<<63-1, a, b), 400, ""},
		{"junk", "old 01\n\n", 400, ""},
		{"too much", strings.Repeat("x", checkpoint.MaxSize+1), 413, ""},
	} {
		// Each step meets a witness that has just restarted.
		f, err = follow(dir, origin, []note.Verifier{logKey}, own)
		must(err)
		w := &witness{signer, map[string]*followed{checkpoint.OriginHash(origin): f}, slog.New(slog.DiscardHandler), func(string) {}}
		got := httptest.NewRecorder()
		w.handler().ServeHTTP(got, httptest.NewRequest(http.MethodPost, "/add-checkpoint", strings.NewReader(step.body)))
		if got.Code != step.status || !strings.HasPrefix(got.Body.String(), step.reply) {
			t.Errorf("%s: %d %s", step.name, got.Code, got.Body)
		}
	}
	if last, err := checkpoint.Open(f.latest(), own); err != nil || last.N != 2 {
		t.Errorf("the latest checkpoint: %+v, %v", last, err)
	}
	wantEvidence := func(want int) {
		t.Helper()
		if kept, _ := filepath.Glob(filepath.Join(dir, "*.refused")); len(kept) != want {
			t.Errorf("%d refused checkpoints are kept, want %d", len(kept), want)
		}
	}
	wantEvidence(2)
	for size := range int64(maxEvidence) {
		fork, err := checkpoint.ParseRequest([]byte(request(log, origin, 2, 3+size, a, b)))
		must(err)
		if _, err := f.add(fork, signer); err == nil {
			t.Fatal("a fork was cosigned")
		}
	}
	wantEvidence(maxEvidence)
	must(os.WriteFile(f.path, nil, 0o600))
	if _, err := follow(dir, origin, []note.Verifier{logKey}, own); err == nil {
		t.Error("a damaged store made the witness forget")
	}
}
