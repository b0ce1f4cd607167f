package sink

import (
	"archive/tar"
	"bytes"
	"crypto/sha256"
	"fmt"
	"maps"
	"math/rand/v2"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"testing"

	"github.com/dataprism-go/dataprism/internal/base/identity"
	"github.com/dataprism-go/dataprism/internal/command/audit/archive"
	"github.com/dataprism-go/dataprism/internal/command/audit/backup"
	"github.com/dataprism-go/dataprism/internal/format/auditlog"
	"github.com/dataprism-go/dataprism/internal/format/receipt"
	"github.com/dataprism-go/dataprism/internal/format/store"
	"github.com/dataprism-go/dataprism/internal/format/tree"
	"github.com/dataprism-go/dataprism/internal/format/verify"
)

func (r *rig) backUp() []byte {
	var out bytes.Buffer
	r.must(backup.Write(r.t.Context(), r.Log, &out))
	return out.Bytes()
}

func (r *rig) restore(tar []byte, acceptGap bool) (backup.Result, error) {
	o := backup.Options{AcceptGap: acceptGap}
	if tar != nil {
		o.Tar = bytes.NewReader(tar)
	}
	return backup.Restore(r.t.Context(), r.Log, r.signer, o)
}

func (r *rig) verified() verify.Report {
	r.t.Helper()
	report, err := verify.Log(r.t.Context(), r.Log, verify.Options{})
	r.must(err)
	return report
}

// grow stores batches of two records, one at a time.
func (r *rig) grow(batches int) {
	for range batches {
		batch, err := r.writer.Append([]byte(`{"event":"admission"}`), []byte(`{"event":"release"}`))
		r.must(err)
		r.send(batch)
	}
}

// markWitnessed stores the latest checkpoint as the collector does after a round.
func (r *rig) markWitnessed() {
	c, data, err := r.Checkpoint(store.Latest)
	r.must(err)
	_, err = r.WriteHistory(append(r.History(), store.Cosigned{Checkpoint: c, Data: data}))
	r.must(err)
}

// files returns the content of the log's and the checkpoints' files.
func (r *rig) files() map[string][]byte {
	all := map[string][]byte{}
	for _, dir := range []string{r.Dir, r.CheckpointDir} {
		paths, err := filepath.Glob(filepath.Join(dir, "*"))
		r.must(err)
		for _, path := range paths {
			if data, _ := os.ReadFile(path); len(data) > 0 {
				all[path] = data
			}
		}
	}
	return all
}

// reset puts back files that files returned, and nothing else.
func (r *rig) reset(files map[string][]byte) {
	for _, dir := range []string{r.Dir, r.CheckpointDir} {
		r.must(os.RemoveAll(dir))
		r.must(os.Mkdir(dir, 0o700))
	}
	for path, data := range files {
		r.must(os.WriteFile(path, data, 0o600))
	}
}

// use starts the sink, adds records, and returns what an operator would be told is wrong.
func (r *rig) use() error {
	set := r.settings
	set.own = auditlog.NewChain(identity.Audit, key)
	s, err := open(r.t.Context(), set, auditlog.Event{Kind: auditlog.Start})
	if err != nil {
		return err
	}
	r.sink = s
	defer r.close()
	r.grow(1)
	report, err := verify.Log(r.t.Context(), r.Log, verify.Options{})
	if err != nil {
		return err
	}
	if !report.OK {
		return fmt.Errorf("%w; %s", report.Fault, report.Remedy)
	}
	for index := report.Archived; index < report.Records; index++ {
		if _, err := receipt.Make(r.t.Context(), r.Log, index, true); err != nil {
			return err
		}
	}
	return nil
}

func TestEachDamagedFileIsHarmlessOrNamedAndMended(t *testing.T) {
	r := newRig(t, 1000)
	archived := t.TempDir()
	r.grow(4)
	_, err := archive.Run(t.Context(), r.Log, r.signer, archived, 1, verify.Options{})
	r.must(err)
	r.grow(1)
	r.markWitnessed()
	old := r.files()
	r.grow(2)
	_, err = archive.Run(t.Context(), r.Log, r.signer, archived, 1, verify.Options{})
	r.must(err)
	r.grow(3)
	r.markWitnessed()
	r.close()
	good, tar, writer := r.files(), r.backUp(), r.writer
	random := rand.New(rand.NewPCG(19, 19))
	for _, path := range slices.Sorted(maps.Keys(good)) {
		flipped := bytes.Clone(good[path])
		flipped[random.IntN(len(flipped))] ^= 1 << random.IntN(8)
		for kind, content := range map[string][]byte{"flipped": flipped, "cut": good[path][:random.IntN(len(flipped))], "deleted": nil, "old": old[path]} {
			if kind == "old" && content == nil {
				continue
			}
			damaged := maps.Clone(good)
			damaged[path] = content
			if content == nil {
				delete(damaged, path)
			}
			r.reset(damaged)
			r.writer = writer
			r.incidents = nil
			problem := r.use()
			if problem == nil {
				if len(r.incidents) > 0 {
					t.Errorf("%s, %s: the false incidents %v", path, kind, r.incidents)
				}
				continue
			}
			if !strings.Contains(problem.Error(), filepath.Base(path)) || !strings.Contains(problem.Error(), "audit restore") {
				t.Errorf("%s, %s: %v", path, kind, problem)
			}
			if _, err := r.restore(tar, false); err != nil {
				t.Errorf("%s, %s: the remedy: %v", path, kind, err)
			} else if err := r.use(); err != nil {
				t.Errorf("%s, %s: after the remedy: %v", path, kind, err)
			}
		}
	}
}

func TestAnOldBackupMendsItsPartAndLaterRecordsStay(t *testing.T) {
	r := newRig(t, 1000)
	r.grow(3)
	tar := r.backUp()
	r.grow(3)
	r.close()
	r.rewrite(func(log []byte) []byte { return bytes.Replace(log, []byte("admission"), []byte("admixxion"), 1) })
	damaged := r.files()
	result, err := r.restore(tar, false)
	r.must(err)
	if result.Records != 13 || result.Carried != 6 || result.Gap != nil {
		t.Errorf("got %+v", result)
	}
	r.must(r.use())
	for path, want := range damaged {
		kept, _ := filepath.Glob(filepath.Join(result.Replaced, "audit", "*", filepath.Base(path)))
		if len(kept) != 1 {
			t.Fatalf("%s was not kept", path)
		}
		if got, _ := os.ReadFile(kept[0]); !bytes.Equal(got, want) {
			t.Errorf("%s was changed", kept[0])
		}
	}
}

func TestALossNeedsConsentAndIsReportedForGood(t *testing.T) {
	r := newRig(t, 1000)
	r.grow(5)
	r.close()
	// This is the last record of the second batch, so its whole batch is lost.
	r.rewrite(func(log []byte) []byte { return log[:len(log)-20] })
	before := r.files()
	if _, err := r.restore(nil, false); err == nil || !maps.EqualFunc(before, r.files(), bytes.Equal) {
		t.Fatalf("without consent: %v", err)
	}
	result, err := r.restore(nil, true)
	r.must(err)
	if result.Gap == nil || result.Gap.Records != 11 || result.Gap.Kept != result.Records || result.Records%2 != 1 {
		t.Fatalf("got %+v and %v", result, result.Gap)
	}
	expectGap := func(when string, report verify.Report) {
		if report.OK || !report.Gapped() || !slices.Equal(report.Rollbacks, []verify.Rollback{*result.Gap}) {
			t.Errorf("%s: %+v", when, report)
		}
	}
	expectGap("before the start", r.verified())
	r.writer = auditlog.NewChain(identity.Privacy, key)
	r.open(r.settings)
	r.grow(6)
	r.restart()
	expectGap("after it", r.verified())
	expectGap("after archiving", r.archived())
	if !slices.Equal(r.incidents, []auditlog.Code{auditlog.LogRolledBack}) {
		t.Errorf("got %v", r.incidents)
	}
}

func TestABackupOfARunningSinkRestores(t *testing.T) {
	r := newRig(t, 2000)
	log := r.Log
	var writing sync.WaitGroup
	writing.Go(func() { r.grow(60) })
	var backups []*bytes.Buffer
	for range 5 {
		backups = append(backups, &bytes.Buffer{})
		r.must(backup.Write(t.Context(), log, backups[len(backups)-1]))
	}
	writing.Wait()
	for _, tar := range backups {
		r.Log = store.Log{Dir: t.TempDir(), CheckpointDir: t.TempDir(), Keys: log.Keys}
		_, err := r.restore(tar.Bytes(), false)
		r.must(err)
		if report := r.verified(); !report.OK {
			t.Errorf("got %v", report.Fault)
		}
	}
}

func TestAPlainCopyWhoseCheckpointIsAheadRestores(t *testing.T) {
	r := newRig(t, 1<<20)
	r.grow(2)
	folder := t.TempDir()
	r.must(os.CopyFS(filepath.Join(folder, "log"), os.DirFS(r.Dir)))
	r.grow(1)
	r.must(os.CopyFS(filepath.Join(folder, "checkpoints"), os.DirFS(r.CheckpointDir)))
	r.close()
	r.reset(nil)
	result, err := backup.Restore(t.Context(), r.Log, r.signer, backup.Options{Folder: folder, AcceptGap: true})
	r.must(err)
	if result.Gap == nil || result.Gap.Kept != 5 || result.Gap.Records != 7 || !r.verified().Gapped() {
		t.Errorf("got %+v", result)
	}
}

func TestACopyThatIsPutBackByHandIsNoticed(t *testing.T) {
	r := newRig(t, 1<<20)
	r.grow(1)
	r.markWitnessed()
	r.grow(1)
	copied := r.files()
	r.grow(2)
	r.markWitnessed()
	r.close()
	copied[r.Path(store.Witnessed)] = r.files()[r.Path(store.Witnessed)]
	r.reset(copied)
	r.open(r.settings)
	r.must(os.Remove(r.Path(store.Witnessed)))
	if got := r.verified().Rollbacks; len(got) != 1 || got[0].Records != 9 || got[0].Kept != 3 {
		t.Errorf("got %v", got)
	}
}

func TestABadBackupChangesNothing(t *testing.T) {
	r := newRig(t, 1<<20)
	r.grow(2)
	r.close()
	good, before := r.backUp(), r.files()
	var escaping bytes.Buffer
	escaping.Write(good[:1024]) // the entry with the version
	r.must(tar.NewWriter(&escaping).WriteHeader(&tar.Header{Name: "audit/log/../../../../latest"}))
	for name, bad := range map[string][]byte{
		"empty":         {},
		"later version": bytes.Replace(good, []byte("backup v1"), []byte("backup v2"), 1),
		"altered":       bytes.Replace(good, []byte("admission"), []byte("admixxion"), 1),
		"cut":           good[:bytes.Index(good, []byte("admission"))],
		"without sums":  good[:bytes.Index(good, []byte("SHA256SUMS"))],
		"escaping":      escaping.Bytes(),
	} {
		if _, err := r.restore(bad, true); err == nil || !maps.EqualFunc(before, r.files(), bytes.Equal) {
			t.Errorf("%s: %v", name, err)
		}
	}
}

func TestABetterBackupClosesAGapThatIsNotRecordedYet(t *testing.T) {
	r := newRig(t, 1000)
	r.grow(5)
	r.close()
	whole := r.backUp()
	r.rewrite(func(log []byte) []byte { return log[:len(log)-20] })
	for range 2 {
		_, err := r.restore(nil, true)
		r.must(err)
		if pending, _ := r.PendingRollbacks(); len(pending) != 1 {
			t.Fatalf("got %v", pending)
		}
	}
	_, err := r.restore(whole, false)
	r.must(err)
	r.must(r.use())
}

func TestOtherFilesInTheLogsFolderAreNeitherBackedUpNorRestored(t *testing.T) {
	r := newRig(t, 1<<20)
	r.grow(1)
	r.close()
	other := filepath.Join(r.Dir, "signing.key")
	r.must(os.WriteFile(other, []byte("a secret"), 0o600))
	saved := r.backUp()
	if bytes.Contains(saved, []byte("a secret")) {
		t.Error("the backup holds a file that is not the log's")
	}
	folder := t.TempDir()
	r.must(os.CopyFS(filepath.Join(folder, "log"), os.DirFS(r.Dir)))
	r.must(os.WriteFile(filepath.Join(folder, "log", "signing.key"), []byte("planted"), 0o600))
	r.reset(map[string][]byte{other: []byte("a secret")})
	_, err := backup.Restore(t.Context(), r.Log, r.signer, backup.Options{Folder: folder})
	r.must(err)
	if got, _ := os.ReadFile(other); string(got) != "a secret" {
		t.Errorf("got %q", got)
	}
}

func TestASparseEntryIsRefused(t *testing.T) {
	r := newRig(t, 1<<20)
	r.close()
	const version, size = "dataprism audit backup v1\n", 1 << 20
	sums := fmt.Sprintf("%x  FORMAT\n%x  audit/log/hole\n", sha256.Sum256([]byte(version)), sha256.Sum256(make([]byte, size)))
	var out bytes.Buffer
	w := tar.NewWriter(&out)
	add := func(name, content string, records map[string]string) {
		r.must(w.WriteHeader(&tar.Header{Name: name, Size: int64(len(content)), PAXRecords: records}))
		_, err := w.Write([]byte(content))
		r.must(err)
	}
	add("FORMAT", version, nil)
	// The writer drops these records under their real names.
	add("audit/log/hole", "", map[string]string{"GNU_sparse.size": fmt.Sprint(size), "GNU_sparse.numblocks": "1", "GNU_sparse.map": "0,0"})
	add("SHA256SUMS", sums, nil)
	r.must(w.Close())
	_, err := r.restore(bytes.ReplaceAll(out.Bytes(), []byte("GNU_sparse"), []byte("GNU.sparse")), true)
	if err == nil || !strings.Contains(err.Error(), "the backup is damaged") {
		t.Errorf("got %v", err)
	}
}

func TestALossNeedsConsentWhenTheCheckpointsAreLostToo(t *testing.T) {
	for name, hashesAreLost := range map[string]bool{"with hashes": false, "without hashes": true} {
		t.Run(name, func(t *testing.T) {
			r := newRig(t, 1<<20)
			r.grow(5)
			r.close()
			r.rewrite(func(log []byte) []byte { return bytes.Replace(log, []byte("admission"), []byte("admixxion"), 1) })
			r.must(os.RemoveAll(r.CheckpointDir))
			if hashesAreLost {
				r.must(os.Remove(tree.Path(r.Dir)))
			}
			before := r.files()
			if _, err := r.restore(nil, false); err == nil || !maps.EqualFunc(before, r.files(), bytes.Equal) {
				t.Fatalf("without consent: %v", err)
			}
			result, err := r.restore(nil, true)
			r.must(err)
			if result.Gap == nil || result.Gap.Records != 11 || result.Gap.Kept != 1 {
				t.Fatalf("got %+v and %v", result, result.Gap)
			}
			r.open(r.settings)
			if report := r.verified(); !report.Gapped() || len(report.Rollbacks) != 1 {
				t.Errorf("the gap is not reported: %+v", report)
			}
		})
	}
}
