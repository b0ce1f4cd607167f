package witness

import (
	"bytes"
	"crypto/ed25519"
	"errors"
	"io"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/go-json-experiment/json"
	"golang.org/x/mod/sumdb/note"
	"golang.org/x/mod/sumdb/tlog"

	"github.com/dataprism-go/dataprism/internal/base/identity"
	"github.com/dataprism-go/dataprism/internal/format/auditlog"
	"github.com/dataprism-go/dataprism/internal/format/checkpoint"
	"github.com/dataprism-go/dataprism/internal/format/tree"
)

const testOrigin = "example.com/log"

// rig is a witness that has cosigned three and then six records of a log.
type rig struct {
	*followed
	t             *testing.T
	log, cosigner note.Signer
	events        []event
	lines         [][]byte
	// base is the checkpoint of three records, as the witness served it.
	base []byte
}

func newRig(t *testing.T) *rig {
	r := &rig{t: t}
	log, logKey, err := checkpoint.LogSigner(testOrigin, testKey("l"))
	r.must(err)
	cosigner, own, err := checkpoint.Cosigner("example.com/witness", testKey("w"))
	r.must(err)
	r.log = log
	r.cosigner = cosigner
	r.followed, err = follow(t.TempDir(), testOrigin, []note.Verifier{logKey}, own)
	r.must(err)
	r.notice = func(e event) { r.events = append(r.events, e) }
	r.lines = bytes.Fields([]byte("a b c d e f"))
	r.must(r.submit(r.lines[:3], nil))
	r.base = r.latest()
	r.must(r.submit(r.lines, nil))
	return r
}

func testKey(seed string) ed25519.PrivateKey {
	return ed25519.NewKeyFromSeed([]byte(strings.Repeat(seed, ed25519.SeedSize)))
}

func (r *rig) must(err error) {
	r.t.Helper()
	if err != nil {
		r.t.Fatal(err)
	}
}

func (r *rig) reopen() (*followed, error) {
	return follow(filepath.Dir(r.path), testOrigin, r.keys, r.own)
}

// signed returns the checkpoint of some lines, and their hashes.
func (r *rig) signed(lines [][]byte) ([]byte, *tree.Writer) {
	hashes, err := tree.NewWriter(r.t.TempDir())
	r.must(err)
	r.t.Cleanup(func() { _ = hashes.Close() })
	for _, line := range lines {
		hashes.Add(line)
	}
	r.must(hashes.Sync())
	signed, err := checkpoint.Checkpoint{Origin: testOrigin, Tree: hashes.Tree()}.Sign(r.log)
	r.must(err)
	return signed, hashes
}

// submit asks for a cosignature on lines. If as is set, it is sent in place of their plain checkpoint.
func (r *rig) submit(lines [][]byte, as []byte) error {
	signed, hashes := r.signed(lines)
	if as != nil {
		signed = as
	}
	request := checkpoint.Request{Old: r.tree.N, Checkpoint: signed}
	request.Proof, _ = tlog.ProveTree(hashes.Size(), r.tree.N, hashes) // there is none from the empty tree
	_, err := r.add(request, r.cosigner)
	return err
}

// fork returns a request that goes on from some lines with a record of a rollback, and the lines of that history.
func (r *rig) fork(kept [][]byte, admitted checkpoint.Rollback) (checkpoint.RollbackRequest, [][]byte) {
	body, err := auditlog.Encode(auditlog.Event{Kind: auditlog.Incident, Code: auditlog.LogRolledBack, Rollback: admitted})
	r.must(err)
	chain := auditlog.NewChain(identity.Audit, testKey("a"))
	record, err := chain.Append(body)
	r.must(err)
	request := checkpoint.RollbackRequest{Base: r.base, Record: bytes.TrimSpace(record), Index: int64(len(kept))}
	lines := append(slices.Clone(kept), request.Record)
	signed, hashes := r.signed(lines)
	request.Checkpoint = signed
	request.BaseProof, err = tlog.ProveTree(hashes.Size(), 3, hashes)
	r.must(err)
	request.RecordProof, err = tlog.ProveRecord(hashes.Size(), request.Index, hashes)
	r.must(err)
	return request, lines
}

func (r *rig) ask(request checkpoint.RollbackRequest) error {
	body, err := json.Marshal(request)
	r.must(err)
	return r.rollBack(body, r.cosigner)
}

func (r *rig) gap(kept int64) checkpoint.Rollback {
	return checkpoint.Rollback{Records: r.tree.N, Root: r.tree.Hash, Kept: kept}
}

// crossGap takes the witness back to its base, and returns the lines of the new history.
func (r *rig) crossGap() [][]byte {
	request, lines := r.fork(r.lines[:3], r.gap(3))
	r.must(r.acknowledge(r.gap(3), time.Now(), r.cosigner))
	r.must(r.ask(request))
	return lines
}

func TestOnlyTheAcknowledgedGapIsCrossed(t *testing.T) {
	r := newRig(t)
	gap, abandoned := r.gap(3), r.latest()
	honest, lines := r.fork(r.lines[:3], gap)
	if err := r.ask(honest); !errors.Is(err, checkpoint.ErrUnacknowledged) {
		t.Fatalf("the operator alone: %v", err)
	}
	var shown strings.Builder
	r.must(acknowledgeGap(&shown, []*followed{r.followed}, "", r.cosigner))
	if !strings.Contains(shown.String(), "3 records, from index 3 to 5") || !strings.Contains(shown.String(), r.gapID(gap)) {
		t.Errorf("shown: %s", &shown)
	}
	if acknowledgeGap(io.Discard, []*followed{r.followed}, r.gapID(r.gap(2)), r.cosigner) == nil || r.ask(honest) == nil {
		t.Fatal("looking at a gap, or naming another, acknowledged it")
	}
	r.must(acknowledgeGap(io.Discard, []*followed{r.followed}, r.gapID(gap), r.cosigner))

	wider, _ := r.fork(r.lines[:3], r.gap(0))
	wider.Base = nil
	rewritten, _ := r.fork(bytes.Fields([]byte("a X c")), gap)
	understated, _ := r.fork(r.lines[:3], r.gap(5))
	otherGap, _ := r.fork(r.lines[:3], checkpoint.Rollback{Records: 4, Kept: 3})
	notInLog, noRecord, ownBase := honest, honest, honest
	notInLog.Checkpoint = understated.Checkpoint
	notInLog.BaseProof = understated.BaseProof
	noRecord.Record = r.lines[0]
	ownBase.Base, _ = r.signed(r.lines[:3])
	for name, request := range map[string]checkpoint.RollbackRequest{
		"a wider gap": wider, "a rewritten base": rewritten, "an understated gap": understated, "a record of another gap": otherGap,
		"a record that is not in the log": notInLog, "no record": noRecord, "a base without a cosignature": ownBase,
	} {
		if err := r.ask(request); err == nil || !bytes.Equal(r.latest(), abandoned) {
			t.Fatalf("%s was accepted", name)
		}
	}

	r.must(r.ask(honest))
	r.must(r.submit(append(lines, r.lines...), nil))
	if r.ask(honest) == nil {
		t.Error("an acknowledgement was used twice")
	}
	restarted, err := r.reopen()
	r.must(err)
	if len(restarted.acknowledged) != 1 || restarted.acknowledged[0].Rollback != gap || restarted.tree.N != 10 {
		t.Errorf("got %+v", restarted.acknowledged)
	}
	if kept, _ := os.ReadFile(filepath.Join(r.evidenceDir(gap), abandonedFile)); !bytes.Equal(kept, abandoned) {
		t.Error("the abandoned checkpoint was not kept")
	}
}

func TestABaseInAnEarlierGapProvesNoMoreThanWasKeptThen(t *testing.T) {
	r := newRig(t)
	abandoned := r.latest()
	r.must(r.submit(append(r.crossGap(), r.lines...), nil))
	request, lines := r.fork(r.lines, r.gap(6))
	_, hashes := r.signed(lines)
	request.Base = abandoned
	request.BaseProof, _ = tlog.ProveTree(7, 6, hashes)
	if err := r.ask(request); !errors.Is(err, checkpoint.ErrUnacknowledged) {
		t.Fatal(err)
	}
	if waiting, _, err := r.waiting(); err != nil || waiting.Kept != 3 {
		t.Errorf("got %+v, %v", waiting, err)
	}
}

func TestADamagedStoreIsHarmlessOrNamedAndMended(t *testing.T) {
	r := newRig(t)
	old := r.latest()
	r.crossGap()
	good := r.latest()
	damages := [][]byte{nil, old, r.base}
	for at := 0; at < len(good); at += 3 {
		flipped := bytes.Clone(good)
		flipped[at] ^= 1 << (at % 8)
		damages = append(damages, flipped, good[:at])
	}
	damages = append(damages, good[:bytes.LastIndex(good, []byte("— "))])
	for _, path := range []string{r.path, r.path + copySuffix} {
		for i, content := range damages {
			r.must(os.Remove(path))
			if content != nil {
				r.must(os.WriteFile(path, content, 0o600))
			}
			f, err := r.reopen()
			if err == nil && (f.tree != r.tree || len(f.acknowledged) != 1) {
				t.Errorf("damage %d made the witness forget", i)
			}
			if err != nil && (path != r.path || !strings.Contains(err.Error(), "copy "+r.path+copySuffix+" over it")) {
				t.Errorf("damage %d: %v", i, err)
			}
			r.must(os.WriteFile(path, good, 0o600))
		}
	}
}

func TestAStoreWithOneFileOpensAndAnOldOneIsReported(t *testing.T) {
	r := newRig(t)
	later := r.latest()
	r.must(os.Remove(r.path + copySuffix))
	r.must(os.WriteFile(r.path, r.base, 0o600))
	f, err := r.reopen()
	r.must(err)
	f.notice = r.notice
	r.followed = f
	r.must(r.submit(r.lines, later))
	if !slices.Equal(r.events, []event{firstCheckpoint, storeOutdated}) {
		t.Errorf("got %v", r.events)
	}
}

func TestACosignatureRenewedAfterTheAcknowledgementProvesNoMore(t *testing.T) {
	r := newRig(t)
	first, lines := r.fork(r.lines[:3], r.gap(3))
	r.must(r.acknowledge(r.gap(3), time.Now().Add(-time.Minute), r.cosigner))
	r.must(r.submit(r.lines, nil))
	renewed := r.latest()
	r.must(r.ask(first))
	r.must(r.submit(append(lines, r.lines...), nil))

	second, lines := r.fork(r.lines, r.gap(6))
	_, hashes := r.signed(lines)
	second.Base = renewed
	second.BaseProof, _ = tlog.ProveTree(7, 6, hashes)
	if err := r.ask(second); !errors.Is(err, checkpoint.ErrUnacknowledged) {
		t.Fatal(err)
	}
	if waiting, _, err := r.waiting(); err != nil || waiting.Kept != 3 {
		t.Errorf("got %+v, %v", waiting, err)
	}
}
