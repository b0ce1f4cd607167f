package cosign

import (
	"crypto/ed25519"
	"log/slog"
	"net/http"
	"net/http/httptest"
	"strings"
	"testing"

	"github.com/prometheus/client_golang/prometheus/promauto"
	"golang.org/x/mod/sumdb/note"
	"golang.org/x/mod/sumdb/tlog"

	"github.com/dataprism-go/dataprism/internal/format/checkpoint"
	"github.com/dataprism-go/dataprism/internal/format/store"
	"github.com/dataprism-go/dataprism/internal/format/trust"
)

func TestOnlyGoodCosignaturesMakeAQuorum(t *testing.T) {
	must := func(err error) {
		t.Helper()
		if err != nil {
			t.Fatal(err)
		}
	}
	seed := func(s string) ed25519.PrivateKey { return ed25519.NewKeyFromSeed([]byte(strings.Repeat(s, 32))) }
	signer, logKey, err := checkpoint.LogSigner("log", seed("l"))
	must(err)
	signed, err := checkpoint.Checkpoint{Origin: "log", Tree: tlog.Tree{N: 1}}.Sign(signer)
	must(err)
	text, _, _ := strings.Cut(string(signed), "\n\n")
	var witnesses []trust.Witness
	for name, signs := range map[string]string{"a": text + "\n", "b": text + "\n", "c": "log\n2\nother\n"} {
		cosigner, key, err := checkpoint.Cosigner(checkpoint.Name(name), seed(name))
		must(err)
		cosigned, err := note.Sign(&note.Note{Text: signs}, cosigner)
		must(err)
		server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) {
			_, _ = w.Write(cosigned[len(signs)+1:])
		}))
		defer server.Close()
		witnesses = append(witnesses, trust.Witness{URL: checkpoint.URL(server.URL), Key: key})
	}
	for quorum, met := range map[int]bool{2: true, 3: false} {
		log := store.Log{CheckpointDir: t.TempDir(), Keys: &trust.Keys{Log: []checkpoint.Key{logKey}}}
		must(log.Keys.SetWitnesses(witnesses, &quorum))
		c := New(log, slog.New(slog.DiscardHandler), promauto.With(nil))
		c.Offer(1, signed)
		c.round(t.Context(), nil)
		if stored, _, err := log.Checkpoint(store.Witnessed); (err == nil) != met || met && len(stored.Cosignatures) != 2 {
			t.Errorf("a quorum of %d: %+v, %v", quorum, stored, err)
		}
	}
	if new(trust.Keys).SetWitnesses(append(witnesses, witnesses[0]), nil) == nil {
		t.Error("one witness counts twice")
	}
}
