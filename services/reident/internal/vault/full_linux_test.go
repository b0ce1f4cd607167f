package vault

import (
	"bytes"
	"fmt"
	"os"
	"os/exec"
	"syscall"
	"testing"

	reverseindexv1 "github.com/dataprism-go/dataprism/gen/dataprism/reverseindex/v1"
	"github.com/dataprism-go/dataprism/internal/format/reverseindex"
	"github.com/dataprism-go/dataprism/internal/model/tag"
)

// limitFiles makes every write beyond a size fail, as on a full disk, until lift is called. It holds for the whole process.
func (r *rig) limitFiles(size uint64) (lift func()) {
	var before syscall.Rlimit
	r.check(syscall.Getrlimit(syscall.RLIMIT_FSIZE, &before))
	r.check(syscall.Setrlimit(syscall.RLIMIT_FSIZE, &syscall.Rlimit{Cur: size, Max: before.Max}))
	lift = func() { r.check(syscall.Setrlimit(syscall.RLIMIT_FSIZE, &before)) }
	r.t.Cleanup(lift)
	return lift
}

func TestTheVaultGoesOnWhenAFullDiskHasRoomAgain(t *testing.T) {
	// The limit would also hit the files of `go test`, so the test runs in a process of its own.
	const inChild = "DATAPRISM_TEST_LIMITS_FILES"
	if os.Getenv(inChild) == "" {
		child := exec.CommandContext(t.Context(), os.Args[0], "-test.v", "-test.run=^"+t.Name()+"$")
		child.Env = append(os.Environ(), inChild+"=1")
		if out, err := child.CombinedOutput(); err != nil || !bytes.Contains(out, []byte("--- PASS")) {
			t.Errorf("%v: %s", err, out)
		}
		return
	}
	// With the larger limit the journal takes the batch, and only the store fails.
	for limit, inJournal := range map[uint64]uint64{probeSize / 2: 0, 512 << 10: 1} {
		r := newRig(t)
		entries := make([]*reverseindexv1.Entry, 2000)
		for i := range entries {
			entries[i] = &reverseindexv1.Entry{ScopeId: kept[:], Tag: fmt.Sprint(i), EntityType: "PERSON", SubjectId: fmt.Sprint("id-", i)}
		}
		batch := delivery(must(reverseindex.NewEnvelope(r.options.IndexKeys[0].PublicKey()).Seal(entries, r.signer)))
		r.check(r.CheckWrite())

		lift := r.limitFiles(limit)
		idleErr := r.CheckWrite()
		failures := 0
		for range 3 {
			if _, err := r.Add(batch); err != nil {
				failures++
			}
		}
		checkErr := r.CheckWrite()
		lift()
		if limit < probeSize && idleErr == nil {
			t.Error("an idle vault is ready on a full disk")
		}
		if last := must(r.journal.State()).Last; failures != 3 || checkErr == nil || last != inJournal {
			t.Errorf("limit %d: %d failures, %d records in the journal, and the check says %v", limit, failures, last, checkErr)
		}

		must(r.Add(batch))
		r.check(r.CheckWrite())
		r.check(r.Close())
		r.start()
		for _, e := range entries {
			r.want(kept, tag.Tag(e.GetTag()), e.GetSubjectId())
		}
	}
}
