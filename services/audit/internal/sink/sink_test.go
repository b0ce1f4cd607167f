package sink

import (
	"bytes"
	"crypto/ed25519"
	"errors"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"syscall"
	"testing"

	"github.com/dataprism-go/dataprism/internal/base/identity"
	"github.com/dataprism-go/dataprism/internal/command/audit/archive"
	"github.com/dataprism-go/dataprism/internal/format/auditlog"
	"github.com/dataprism-go/dataprism/internal/format/checkpoint"
	"github.com/dataprism-go/dataprism/internal/format/receipt"
	"github.com/dataprism-go/dataprism/internal/format/segments"
	"github.com/dataprism-go/dataprism/internal/format/store"
	"github.com/dataprism-go/dataprism/internal/format/trust"
	"github.com/dataprism-go/dataprism/internal/format/verify"
	"github.com/dataprism-go/dataprism/internal/platform/bus"
	"github.com/dataprism-go/dataprism/internal/testing/testsigner"
)

var key = ed25519.NewKeyFromSeed(make([]byte, ed25519.SeedSize))

// rig is a real sink on a temporary folder, and one writer.
type rig struct {
	*sink
	t         testing.TB
	writer    auditlog.Chain
	incidents []auditlog.Code
	unkept    int
}

func newRig(t testing.TB, segmentBytes int64) *rig {
	r := &rig{t: t, writer: auditlog.NewChain(identity.Privacy, key)}
	signer, logKey, err := checkpoint.LogSigner("example.com/log", key)
	r.must(err)
	public := []ed25519.PublicKey{key.Public().(ed25519.PublicKey)}
	keys := &trust.Keys{Log: []checkpoint.Key{logKey}, Writers: auditlog.Keys{identity.Audit: public, identity.Privacy: public, identity.Reident: public}}
	r.open(settings{
		Log: store.Log{Dir: t.TempDir(), CheckpointDir: t.TempDir(), Keys: keys}, segmentBytes: segmentBytes, asideBytes: 1 << 20, signer: signer,
		discarded: func(n int) { r.unkept += n },
		sealed:    func(int64, []byte) {}, noticed: func(code auditlog.Code) { r.incidents = append(r.incidents, code) },
	})
	t.Cleanup(func() { r.close() })
	return r
}

func (r *rig) must(err error) {
	r.t.Helper()
	if err != nil {
		r.t.Fatal(err)
	}
}

func (r *rig) open(set settings) {
	set.own = auditlog.NewChain(identity.Audit, key)
	s, err := open(r.t.Context(), set, auditlog.Event{Kind: auditlog.Start})
	r.must(err)
	r.sink = s
}

func (r *rig) restart()                { r.close(); r.open(r.settings) }
func (r *rig) send(messages ...[]byte) { r.t.Helper(); r.must(r.store(messages)) }
func (r *rig) next() []byte            { return r.signed(&r.writer, []byte(`{"event":"release"}`)) }

func (r *rig) store(messages [][]byte) error {
	var d bus.Delivery
	for _, data := range messages {
		d.Messages = append(d.Messages, bus.Queued{Data: data})
	}
	return r.deliver(d)
}

// signed returns an event as the next batch of a chain.
func (r *rig) signed(chain *auditlog.Chain, event []byte) []byte {
	batch, err := chain.Append(event)
	r.must(err)
	return batch
}

// rewrite changes the first segment.
func (r *rig) rewrite(change func([]byte) []byte) {
	path := filepath.Join(r.Dir, segments.Name(0))
	data, err := os.ReadFile(path)
	r.must(err)
	r.must(os.WriteFile(path, change(data), 0o600))
}

// expect checks the size of the log, its fault if it is to have one, and the incidents.
func (r *rig) expect(records int64, fault string, incidents ...auditlog.Code) {
	r.t.Helper()
	report, err := verify.Log(r.t.Context(), r.Log, verify.Options{})
	r.must(err)
	if report.OK != (fault == "") || !report.OK && !strings.Contains(report.Fault.Error(), fault) ||
		report.Checkpointed != records || !slices.Equal(r.incidents, incidents) {
		r.t.Errorf("got %+v, %v and %v", report, report.Fault, r.incidents)
	}
}

func TestRedeliveryAcrossSegmentsAndRestarts(t *testing.T) {
	r := newRig(t, 1)
	a, b := r.next(), r.next()
	r.send(a, a, b)
	r.restart()
	r.send(a, b, r.next())
	r.must(os.Remove(filepath.Join(r.Dir, snapshotName)))
	r.must(os.Remove(filepath.Join(r.Dir, "tree.v1")))
	r.restart()
	r.send(b, r.next())
	r.expect(7, "")
}

func TestJunkAndForksAreSetAsideOnce(t *testing.T) {
	r := newRig(t, 1<<20)
	twin := r.writer
	good := r.next()
	unsigned := slices.Clone(good[:bytes.Index(good, []byte(`,"sig"`))])
	messages := [][]byte{[]byte("junk"), append(unsigned, "}\n"...), good, r.signed(&twin, []byte(`{"event":"stop"}`)), r.next()}
	r.send(messages...)
	r.restart()
	r.send(messages...)
	r.expect(7, "", auditlog.JunkMessage, auditlog.JunkMessage, auditlog.ChainFork)
}

func TestAGapFailsVerificationAndHidesNothing(t *testing.T) {
	r := newRig(t, 1<<20)
	r.send(r.next())
	r.next()
	r.send(r.next(), r.next())
	r.expect(5, "records 2 to 2 of privacy.", auditlog.ChainGap)
	r.rewrite(func(log []byte) []byte { return log[:bytes.LastIndexByte(log[:len(log)-1], '\n')+1] })
	r.expect(5, "records were removed", auditlog.ChainGap)
}

func TestACrashBeforeTheCheckpointKeepsWholeBatchesOnly(t *testing.T) {
	r := newRig(t, 1<<20)
	whole, torn := r.next(), r.next()
	r.rewrite(func(log []byte) []byte { return slices.Concat(log, whole, torn[:50]) })
	r.restart()
	r.send(whole, torn)
	r.expect(5, "", auditlog.TornTail)
}

func TestLostRecordsAreNeverPaperedOver(t *testing.T) {
	r := newRig(t, 1<<20)
	r.send(r.next())
	r.rewrite(func(log []byte) []byte { return log[:bytes.IndexByte(log, '\n')+1] })
	r.restart()
	r.restart()
	r.expect(5, "records or segments are missing", auditlog.LogDamaged)
	r.must(os.Remove(r.Path(store.Latest)))
	if _, err := open(t.Context(), r.settings, auditlog.Event{}); err == nil {
		t.Error("the sink signed a log whose checkpoint had gone")
	}
}

func TestAFullDiskLosesAndRepeatsNothing(t *testing.T) {
	r := newRig(t, 1<<20)
	var usual syscall.Rlimit
	r.must(syscall.Getrlimit(syscall.RLIMIT_FSIZE, &usual))
	messages := [][]byte{r.next(), r.next(), r.next()}
	r.must(syscall.Setrlimit(syscall.RLIMIT_FSIZE, &syscall.Rlimit{Cur: 700, Max: usual.Max}))
	first, second := r.store(messages), r.store(messages)
	r.must(syscall.Setrlimit(syscall.RLIMIT_FSIZE, &usual))
	if first == nil || second == nil {
		t.Fatal("a write that did not fit was acknowledged")
	}
	r.expect(1, "")
	r.send(messages...)
	r.expect(4, "")
}

func TestForgedRecordsPastTheCheckpointAreNamedFromTheFirst(t *testing.T) {
	r := newRig(t, 1<<20)
	r.send(r.next(), r.next())
	// The same chain, carried on under another key.
	original := slices.Clone(key)
	copy(key, ed25519.NewKeyFromSeed(bytes.Repeat([]byte{1}, ed25519.SeedSize)))
	forged := slices.Concat(r.next(), r.next(), r.next())
	copy(key, original)
	r.rewrite(func(log []byte) []byte { return append(log, forged...) })
	r.expect(3, "(record 3): the signature is not by a known key")
}

func TestTheLargestRecordHasAReceipt(t *testing.T) {
	r := newRig(t, 1<<20)
	body, err := auditlog.Encode(auditlog.Event{Case: strings.Repeat("a", auditlog.MaxBatch-400)})
	r.must(err)
	r.send(r.signed(&r.writer, body))
	made, err := receipt.Make(t.Context(), r.Log, 1, false)
	r.must(err)
	if checked, err := receipt.Check(made, r.Keys, 0); err != nil || len(checked.Record) < len(body) || len(made) > receipt.MaxSize {
		t.Errorf("a receipt of %d bytes: %v", len(made), err)
	}
}

func TestARetryIsNoForkOnceItHasLeftTheCache(t *testing.T) {
	r := newRig(t, 1<<20)
	last := r.next()
	r.send(last)
	r.recent.Purge()
	r.send(last)
	r.must(r.keep(last))
	r.must(r.recoverAside())
	r.expect(2, "")
	if left, _ := os.ReadDir(r.asideDir()); len(left) > 0 {
		t.Error("a repeat stayed aside")
	}
}

func TestAStartIsComparedWithTheLastReload(t *testing.T) {
	for policy, records := range map[string]int64{"new": 5, "old": 6} {
		r := newRig(t, 1<<20)
		record := func(e auditlog.Event) {
			body, err := auditlog.Encode(e)
			r.must(err)
			r.send(r.signed(&r.writer, body))
		}
		record(auditlog.Event{Kind: auditlog.Start, PolicyDigest: "old", CatalogDigest: "same"})
		record(auditlog.Event{Kind: auditlog.Reload, PolicyDigest: "new"})
		r.restart()
		r.writer = auditlog.NewChain(identity.Privacy, key)
		record(auditlog.Event{Kind: auditlog.Start, PolicyDigest: policy, CatalogDigest: "same"})
		r.expect(records, "")
	}
}

// archived moves all but the newest segment away, and verifies the rest.
func (r *rig) archived() verify.Report {
	_, err := archive.Run(r.t.Context(), r.Log, r.signer, r.t.TempDir(), 1, verify.Options{})
	r.must(err)
	report, err := verify.Log(r.t.Context(), r.Log, verify.Options{})
	r.must(err)
	return report
}

func TestArchivingClearsNoFinding(t *testing.T) {
	r := newRig(t, 1)
	r.next()
	r.send(r.next(), []byte("junk"))
	for range 2 {
		r.send(r.next())
		if got := r.archived(); got.OK || !got.Gapped() || got.Archived != got.Records-1 || got.Unrecovered != 1 ||
			got.Incidents[auditlog.ChainGap] != 1 || got.Incidents[auditlog.JunkMessage] != 1 {
			t.Errorf("got %+v", got)
		}
	}
}

func TestASegmentBelowTheMarkIsNamed(t *testing.T) {
	r := newRig(t, 1)
	r.send(r.next())
	r.send(r.next())
	r.archived()
	planted := filepath.Join(r.Dir, segments.Name(1))
	r.must(os.WriteFile(planted, []byte("{}\n"), 0o600))
	report, err := verify.Log(t.Context(), r.Log, verify.Options{})
	if err != nil || !strings.Contains(strings.Join(report.Warnings(), "\n"), planted) {
		t.Errorf("got %q, %v", report.Warnings(), err)
	}
}

func TestAChangeThatCannotBeSignedIsRecordedLater(t *testing.T) {
	r := newRig(t, 1<<20)
	device := testsigner.New(key)
	r.own = auditlog.NewChain(identity.Audit, device)
	r.must(r.record(auditlog.Event{Kind: auditlog.Start}))
	start := func(policy string) []byte {
		body, err := auditlog.Encode(auditlog.Event{Kind: auditlog.Start, PolicyDigest: policy})
		r.must(err)
		chain := auditlog.NewChain(identity.Privacy, key)
		return r.signed(&chain, body)
	}
	r.send(start("old"))
	changed := start("new")
	device.Down.Store(true)
	if err := r.store([][]byte{changed}); !errors.Is(err, testsigner.ErrDown) {
		t.Fatalf("got %v", err)
	}
	device.Down.Store(false)
	r.send(changed)
	r.expect(5, "") // four starts and the change
}
