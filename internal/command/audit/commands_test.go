package audit

import (
	"crypto/ed25519"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"sync/atomic"
	"testing"

	"github.com/spf13/cobra"
	"golang.org/x/mod/sumdb/note"
	"golang.org/x/mod/sumdb/tlog"

	"github.com/dataprism-go/dataprism/internal/base/identity"
	"github.com/dataprism-go/dataprism/internal/format/auditlog"
	"github.com/dataprism-go/dataprism/internal/format/checkpoint"
	"github.com/dataprism-go/dataprism/internal/format/segments"
	"github.com/dataprism-go/dataprism/internal/format/trust"
)

func TestCommandsAskTheWitness(t *testing.T) {
	must := func(err error) {
		t.Helper()
		if err != nil {
			t.Fatal(err)
		}
	}
	private := ed25519.NewKeyFromSeed(make([]byte, ed25519.SeedSize))
	signer, logKey, err := checkpoint.LogSigner("example.com/log", private)
	must(err)
	cosigner, witnessKey, err := checkpoint.Cosigner("example.com/witness", private)
	must(err)
	sign := func(record []byte, by note.Signer) []byte {
		signed, err := checkpoint.Checkpoint{Origin: "example.com/log", Tree: tlog.Tree{N: 1, Hash: tlog.RecordHash(record)}}.Sign(by)
		must(err)
		return signed
	}
	var seen atomic.Value
	witness := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) { _, _ = w.Write(seen.Load().([]byte)) }))
	defer witness.Close()

	dir, chain := t.TempDir(), auditlog.NewChain(identity.Privacy, private)
	line, err := chain.Append([]byte(`{"event":"start"}`))
	if err != nil {
		t.Fatal(err)
	}
	record := line[:len(line)-1]
	keys := trust.Keys{
		Log: []checkpoint.Key{logKey}, Writers: auditlog.Keys{identity.Privacy: {private.Public().(ed25519.PublicKey)}},
		Witnesses: []trust.Witness{{URL: checkpoint.URL(witness.URL), Key: witnessKey}}, Quorum: 1,
	}
	for name, data := range map[string][]byte{"keys.yaml": keys.Marshal(), "audit/log/" + segments.Name(0): line, "audit/checkpoints/latest": sign(record, signer)} {
		must(os.MkdirAll(filepath.Dir(filepath.Join(dir, name)), 0o700))
		must(os.WriteFile(filepath.Join(dir, name), data, 0o600))
	}
	expect := func(cmd *cobra.Command, ok bool, pattern string, args ...string) {
		t.Helper()
		var out strings.Builder
		cmd.SetOut(&out)
		cmd.SetErr(&out)
		cmd.SetArgs(append(args, dir, "--keys", filepath.Join(dir, "keys.yaml")))
		if err := cmd.ExecuteContext(t.Context()); (err == nil) != ok || !regexp.MustCompile(pattern).MatchString(out.String()) {
			t.Errorf("%s %v: got %v and %s", cmd.Name(), args, err, &out)
		}
	}

	seen.Store(sign(record, cosigner))
	expect(verifyCommand(), true, witness.URL+` answered that example.com/witness cosigned 1 record at 2\d{3}-`, "--strict")
	seen.Store(sign([]byte("another history"), cosigner))
	expect(traceCommand(), false, "history was rewritten", "--call", "c")
	expect(replayCommand(), false, "history was rewritten")
	expect(replayCommand(), true, "replayed 1 record", "--offline")
	seen.Store([]byte("junk"))
	expect(replayCommand(), true, "warning: only the log's own copy")
	if archiveCommand().Flag("witness") == nil {
		t.Error("archive cannot be given a witness")
	}
}
