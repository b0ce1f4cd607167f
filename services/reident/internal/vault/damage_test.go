package vault

import (
	"bytes"
	"errors"
	"fmt"
	"math/rand/v2"
	"os"
	"path/filepath"
	"reflect"
	"strings"
	"testing"

	"github.com/dataprism-go/dataprism/internal/format/auditlog"
	"github.com/dataprism-go/dataprism/internal/model/scope"
	"github.com/dataprism-go/dataprism/internal/model/tag"
	"github.com/dataprism-go/dataprism/services/reident/internal/journal"
	"github.com/dataprism-go/dataprism/services/reident/internal/store"
)

const subjects = 24

// history is a stopped vault's files, by name, at two times. Between them entries
// arrived, a scope was purged and an approval was used.
type history struct {
	*rig
	earlier, latest map[string][]byte
}

func newHistory(t *testing.T) history {
	r := newRig(t)
	files := func() map[string][]byte {
		return map[string][]byte{
			"store":   must(os.ReadFile(r.options.StorePath)),
			"journal": must(os.ReadFile(r.options.JournalPath)),
			"backup":  must(os.ReadFile(r.backup().Name())),
		}
	}
	h := history{rig: r}
	request := store.Request{ID: "r", Status: store.Approved, Expires: r.now.Add(day)}
	r.check(r.Save(request))
	r.add(doomed, "A", "purged")
	for n := range subjects {
		if n == subjects/2 {
			h.earlier = files()
		}
		r.add(kept, fmt.Sprint(n), fmt.Sprint("id-", n))
	}
	r.check(r.Purge(doomed))
	request.Status = store.Collected
	r.check(r.Save(request))
	h.latest = files()
	r.check(r.Close())
	return h
}

// site is a folder with the latest files.
type site struct {
	*rig
	dir string
}

func (h history) site(t *testing.T) site {
	s := site{rig: &rig{t: t, options: h.options, signer: h.signer}, dir: t.TempDir()}
	s.options.StorePath = s.path("store")
	s.options.JournalPath = s.path("journal")
	for name, data := range h.latest {
		s.put(name, data)
	}
	return s
}

func (s site) path(name string) string { return filepath.Join(s.dir, name) }

// put deletes the file if data is nil.
func (s site) put(name string, data []byte) {
	if data == nil {
		s.check(os.Remove(s.path(name)))
		return
	}
	s.check(os.WriteFile(s.path(name), data, 0o600))
}

func (s site) restore(name string, acceptGap bool) (Report, error) {
	backup, err := os.Open(s.path(name))
	if err != nil {
		return Report{}, err
	}
	defer backup.Close()
	return Restore(s.options, backup, acceptGap)
}

func (s site) backUp(name string) error {
	f := must(os.Create(s.path(name)))
	defer f.Close()
	if err := BackupStopped(s.options, f); err != nil {
		return err
	}
	return CheckNewBackup(s.options, f)
}

// wantRefusal checks that an error names a file and gives a remedy.
func (s site) wantRefusal(err error, file, remedy string) {
	s.t.Helper()
	if err == nil || !strings.Contains(err.Error(), s.path(file)) || !strings.Contains(err.Error(), remedy) {
		s.t.Fatalf("want an error with the %s and %q, got %v", file, remedy, err)
	}
}

// wantWhole checks that the vault answers as it did before the damage, and again after a restart.
func (s site) wantWhole() {
	s.t.Helper()
	for range 2 {
		s.start()
		for n := range subjects {
			s.want(kept, tag.Tag(fmt.Sprint(n)), fmt.Sprint("id-", n))
		}
		if seen := must(s.Sightings(store.Subject{EntityType: "PERSON", ID: "id-3"})); len(seen) != 1 {
			s.t.Errorf("seen in %v", seen)
		}
		s.wantNothingUndone()
		if gaps := must(s.Gaps()); gaps != (Gaps{}) {
			s.t.Errorf("nothing was lost, but the vault says %+v", gaps)
		}
		s.check(s.Close())
	}
}

func (s site) wantNothingUndone() {
	s.t.Helper()
	s.add(doomed, "B", "late")
	s.want(doomed, "A", "")
	s.want(doomed, "B", "")
	request, _, err := s.Request("r")
	if err != nil || request.Status.Open() {
		s.t.Errorf("the used approval is %s: %v", request.Status, err)
	}
}

// damages returns the ways in which a file is damaged. Half of the flips are in bytes that are not zero, as most of a page is.
func (h history) damages(file string, random *rand.Rand) map[string][]byte {
	whole := h.latest[file]
	all := map[string][]byte{"deleted": nil, "emptied": {}, "outdated": h.earlier[file], "cut in its header": whole[:40]}
	used := len(bytes.TrimRight(whole, "\x00"))
	for n := range 4 {
		all[fmt.Sprint("cut ", n)] = whole[:random.IntN(used)]
	}
	for n := range 24 {
		at := random.IntN(used)
		for n%2 == 0 && whole[at] == 0 {
			at = random.IntN(used)
		}
		flipped := bytes.Clone(whole)
		flipped[at] ^= 1 << random.IntN(8)
		all[fmt.Sprint("flip ", n)] = flipped
	}
	for page := range 2 {
		flipped := bytes.Clone(whole)
		flipped[page*os.Getpagesize()+64] ^= 1
		all[fmt.Sprint("flip in header ", page)] = flipped
	}
	return all
}

// Each file is damaged in each way. Reident then answers as before, or refuses with the
// file's name and a remedy, after which it answers as before.
func TestEachDamageToEachFileIsHarmlessOrHasARemedy(t *testing.T) {
	h := newHistory(t)
	random := rand.New(rand.NewPCG(19, 1))
	for _, c := range []struct {
		file string
		// try reports whether the damage was refused, and then follows the remedy.
		try func(s site) bool
	}{{"store", tryStore}, {"journal", tryJournal}, {"backup", tryBackup}} {
		for way, damaged := range h.damages(c.file, random) {
			t.Run(c.file+" "+way, func(t *testing.T) {
				t.Parallel()
				s := h.site(t)
				s.put("earlier backup", h.earlier["backup"])
				s.put(c.file, damaged)
				refused := c.try(s)
				mayPass := strings.HasPrefix(way, "flip") || way == "outdated"
				if !refused && !mayPass {
					t.Error("the damage went unnoticed")
				}
				s.wantWhole()
			})
		}
	}
}

func tryStore(s site) bool {
	backupErr := s.backUp("new backup")
	v, _, err := Open(s.options)
	if err == nil {
		s.check(errors.Join(backupErr, v.Close()))
		return false
	}
	s.wantRefusal(err, "store", "restore BACKUP")
	s.wantRefusal(backupErr, "store", "restore BACKUP")
	_, _, err = Open(s.options)
	s.wantRefusal(err, "store", "restore BACKUP")
	must(s.restore("earlier backup", false))
	return true
}

func tryJournal(s site) bool {
	v, _, err := Open(s.options)
	if err == nil {
		s.check(v.Close())
		return false
	}
	s.wantRefusal(err, "journal", "restore NEW --accept-gap")
	_, err = s.restore("earlier backup", false)
	s.wantRefusal(err, "journal", "restore NEW --accept-gap")
	s.check(os.Remove(s.path("journal")))
	s.check(s.backUp("new backup"))
	must(s.restore("new backup", true))
	// The new journal follows on from that backup.
	s.put("store", nil)
	must(s.restore("new backup", false))
	return true
}

func tryBackup(s site) bool {
	s.put("store", nil)
	_, err := s.restore("backup", false)
	if err == nil {
		return false
	}
	if !errors.Is(err, os.ErrNotExist) {
		s.wantRefusal(err, "backup", "name none")
	}
	must(Restore(s.options, nil, false))
	return true
}

func TestABackupOfAStoreThatWasDamagedWhileOpenIsRefused(t *testing.T) {
	s := newHistory(t).site(t)
	s.start()
	defer s.Close()
	altered := bytes.ReplaceAll(must(os.ReadFile(s.path("store"))), doomed[:], kept[:])
	f := must(os.OpenFile(s.path("store"), os.O_WRONLY, 0))
	must(f.WriteAt(altered[2*os.Getpagesize():], int64(2*os.Getpagesize())))
	s.check(f.Close())
	s.wantRefusal(CheckNewBackup(s.options, s.backup()), "store", "restore BACKUP")
	if !must(s.IsPurged(doomed)) {
		t.Error("the damage lifted the purge")
	}
}

func TestARestoreOverAGapSaysSoAndUndoesNothing(t *testing.T) {
	h := newHistory(t)
	for way, journal := range map[string][]byte{"deleted": nil, "outdated": h.earlier["journal"]} {
		t.Run(way, func(t *testing.T) {
			s := h.site(t)
			s.put("journal", journal)
			s.put("earlier backup", h.earlier["backup"])
			if !must(s.restore("earlier backup", true)).Lost {
				t.Error("the restore does not report the loss")
			}
			s.start()
			s.wantNothingUndone()
			s.want(kept, "0", "id-0")
			incidents := s.Intake().Unrecorded
			if !must(s.Gaps()).Lost || len(incidents) != 1 || incidents[0].Loss.Cause != auditlog.RestoreGap {
				t.Errorf("the loss is not kept: %+v", incidents)
			}
			for n := range subjects { // the journal's numbers pass those of the store from before
				s.add(scope.ID{3}, fmt.Sprint(n), "new")
			}
			s.check(s.Close())

			s.put("store", h.latest["store"])
			_, _, err := Open(s.options)
			s.wantRefusal(err, "journal", "--accept-gap")
			s.put("store", nil)
			if _, err := Restore(s.options, nil, false); !errors.Is(err, ErrGap) {
				t.Errorf("a part of the journal passed for the whole: %v", err)
			}
		})
	}
}

func TestAnOutdatedJournalKeepsItsRecordsUntilTheStoreIsInPlace(t *testing.T) {
	h := newHistory(t)
	s := h.site(t)
	s.put("journal", h.earlier["journal"])
	journalState := func() journal.State {
		j := must(journal.Open(s.path("journal")))
		defer j.Close()
		return must(j.State())
	}
	before := journalState()

	// No file can be renamed over a folder, so the restore stops at its last step.
	s.put("store", nil)
	s.check(os.Mkdir(s.path("store"), 0o700))
	_, err := s.restore("backup", true)
	if _, isRename := errors.AsType[*os.LinkError](err); !isRename {
		t.Fatalf("got %v", err)
	}
	if after := journalState(); !reflect.DeepEqual(after, before) {
		t.Fatalf("the journal went from %+v to %+v", before, after)
	}

	s.put("store", nil)
	must(s.restore("backup", true))
	s.start()
	s.want(kept, "0", "id-0")
	s.wantNothingUndone()
}
