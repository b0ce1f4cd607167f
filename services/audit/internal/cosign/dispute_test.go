package cosign

import (
	"bytes"
	"crypto/ed25519"
	"fmt"
	"io"
	"log/slog"
	"net/http"
	"net/http/httptest"
	"os"
	"slices"
	"testing"

	"github.com/prometheus/client_golang/prometheus/promauto"
	"golang.org/x/mod/sumdb/note"
	"golang.org/x/mod/sumdb/tlog"

	"github.com/dataprism-go/dataprism/internal/format/auditlog"
	"github.com/dataprism-go/dataprism/internal/format/checkpoint"
	"github.com/dataprism-go/dataprism/internal/format/store"
	"github.com/dataprism-go/dataprism/internal/format/tree"
	"github.com/dataprism-go/dataprism/internal/format/trust"
)

const (
	testOrigin  = "example.com/log"
	testWitness = "example.com/witness"
)

// rig is a collector for a log of one record, and a witness whose answers the test gives.
type rig struct {
	*Collector
	t                *testing.T
	signer, cosigner note.Signer
	hashes           *tree.Writer
	incidents        []auditlog.Code
}

// newRig takes the witness's answer to a submission, and the checkpoint that it shows, if any.
func newRig(t *testing.T, answer func(*rig, http.ResponseWriter, *http.Request), shows func(*rig) []byte) *rig {
	r := &rig{t: t}
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, request *http.Request) {
		if request.Method == http.MethodPost {
			answer(r, w, request)
		} else if shown := shows(r); shown != nil {
			_, _ = w.Write(shown)
		} else {
			http.NotFound(w, request)
		}
	}))
	t.Cleanup(server.Close)
	signer, logKey, err := checkpoint.LogSigner(testOrigin, ed25519.NewKeyFromSeed(bytes.Repeat([]byte{1}, ed25519.SeedSize)))
	r.check(err)
	cosigner, witnessKey, err := checkpoint.Cosigner(testWitness, ed25519.NewKeyFromSeed(bytes.Repeat([]byte{2}, ed25519.SeedSize)))
	r.check(err)
	r.signer = signer
	r.cosigner = cosigner
	keys := &trust.Keys{Log: []checkpoint.Key{logKey}, Witnesses: []trust.Witness{{URL: checkpoint.URL(server.URL), Key: witnessKey}}, Quorum: 1}
	r.Collector = New(store.Log{CheckpointDir: t.TempDir(), Keys: keys}, slog.New(slog.DiscardHandler), promauto.With(nil))
	r.hashes, err = tree.NewWriter(t.TempDir())
	r.check(err)
	t.Cleanup(func() { _ = r.hashes.Close() })
	r.grow()
	r.Resume(&r.hashes.File, func(e auditlog.Event) (int64, []byte, error) {
		r.incidents = append(r.incidents, e.Code)
		r.grow()
		return r.hashes.Size() - 1, nil, nil
	})
	return r
}

func (r *rig) check(err error) {
	r.t.Helper()
	if err != nil {
		r.t.Error(err)
	}
}

func (r *rig) sign(of tlog.Tree, signer note.Signer) []byte {
	signed, err := checkpoint.Checkpoint{Origin: testOrigin, Tree: of}.Sign(signer)
	r.check(err)
	return signed
}

func (r *rig) grow() {
	r.hashes.Add([]byte("record"))
	r.check(r.hashes.Sync())
	r.Offer(r.hashes.Size(), r.sign(r.hashes.Tree(), r.signer))
}

// cosignature returns the witness's line for the log's latest checkpoint.
func (r *rig) cosignature() []byte {
	_, line, _ := bytes.Cut(r.sign(r.hashes.Tree(), r.cosigner), []byte("\n\n"))
	return line
}

func (r *rig) cosignedLatest() []byte { return slices.Concat(r.latest.Load().signed, r.cosignature()) }

// expect holds a round, and checks all the incidents so far and who refuses now.
func (r *rig) expect(refusals string, incidents ...auditlog.Code) {
	r.t.Helper()
	r.round(r.t.Context(), &r.hashes.File)
	got, _ := os.ReadFile(r.log.Path(store.Refusals))
	if string(got) != refusals || !slices.Equal(r.incidents, incidents) {
		r.t.Errorf("got the refusals %q and the incidents %v", got, r.incidents)
	}
}

func TestARefusalWithoutProofIsRecordedOnceAndIsNoRollback(t *testing.T) {
	for name, shows := range map[string]func(*rig) []byte{
		"nothing":                              func(*rig) []byte { return nil },
		"a checkpoint that the log extends":    (*rig).cosignedLatest,
		"a checkpoint that the log never made": func(r *rig) []byte { return r.sign(tlog.Tree{N: 9}, r.cosigner) },
	} {
		t.Run(name, func(t *testing.T) {
			const refusals = 2
			asked := 0
			r := newRig(t, func(r *rig, w http.ResponseWriter, _ *http.Request) {
				asked++
				if asked <= refusals {
					w.WriteHeader(http.StatusUnprocessableEntity)
					return
				}
				_, _ = w.Write(r.cosignature())
			}, shows)
			for range refusals {
				r.expect(testWitness+"\n", auditlog.WitnessRefused)
			}
			r.expect("", auditlog.WitnessRefused)
			if r.witnessed.Load() != 2 {
				t.Error("the log is not witnessed again")
			}
		})
	}
}

func TestAWitnessThatIsAheadOfTheRoundIsNoIncident(t *testing.T) {
	r := newRig(t, func(r *rig, w http.ResponseWriter, request *http.Request) {
		if r.hashes.Size() == 1 {
			r.grow()
		}
		body, _ := io.ReadAll(request.Body)
		if bytes.HasPrefix(body, []byte("old 2\n")) {
			_, _ = w.Write(r.cosignature())
			return
		}
		w.Header().Set("Content-Type", checkpoint.SizeType)
		w.WriteHeader(http.StatusConflict)
		fmt.Fprintln(w, 2)
	}, (*rig).cosignedLatest)
	r.expect("")
	r.expect("")
	if r.witnessed.Load() != 2 {
		t.Error("the next round did not catch up")
	}
}
