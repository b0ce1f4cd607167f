package damage

import (
	"bytes"
	"errors"
	"hash/fnv"
	"io/fs"
	"maps"
	"math/rand/v2"
	"os"
	"path/filepath"
	"reflect"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/dataprism-go/dataprism/test/stack"
)

// storedFolders hold all that the services write.
var storedFolders = []string{"bus/store", "audit/log", "audit/checkpoints", "witness/store", "reident/store", "reident/journal"}

type damageCase struct {
	name string
	from snapshot
	kind string
	way  string
	// files are those that harm changes.
	files []string
	harm  func(*operator)
}

// The ways to harm a file. Only the last two apply to a folder.
const (
	flip     = "flip"
	cut      = "cut"
	deletion = "delete"
	oldCopy  = "old"
)

// matrix returns every way to harm every stored file and folder, as a stop and as a kill left them.
func matrix(t *testing.T, o *original) []damageCase {
	var cases []damageCase
	for _, from := range []snapshot{o.stopped, o.killed} {
		for _, path := range walk(t, from.dir, storedFolders...) {
			for _, way := range waysFor(t, from.dir, o.old, path) {
				cases = append(cases, newCase(t, o, from, way, path))
			}
		}
	}
	return cases
}

func newCase(t *testing.T, o *original, from snapshot, way string, paths ...string) damageCase {
	name := from.name + "," + way + "," + shortName(paths)
	return damageCase{
		name:  name,
		from:  from,
		kind:  kindOf(t, from.dir, paths[0]),
		way:   way,
		files: walk(t, from.dir, paths...),
		harm: func(op *operator) {
			for _, path := range paths {
				harm(op.t, way, op.Path(path), filepath.Join(o.old, path), seeded(name))
			}
		},
	}
}

// shortName has no slash, at which -run would split it.
func shortName(paths []string) string {
	return strings.NewReplacer("/jetstream/", ":", "/streams/", ":", "/", ":").Replace(strings.Join(paths, "+"))
}

var (
	numberOrHash = regexp.MustCompile(`[0-9a-f]{64}|\b\d+\b`)
	streamName   = regexp.MustCompile(`\w+/streams/\w+`)
)

// kindOf is the same for files that differ only in a number or, unless they hold messages, in their stream.
func kindOf(t *testing.T, dir, path string) string {
	info, err := os.Stat(filepath.Join(dir, path))
	stack.Check(t, err)
	if info.IsDir() {
		return "a folder"
	}
	if info.Size() == 0 {
		return "an empty file"
	}
	kind := numberOrHash.ReplaceAllString(path, "N")
	if strings.HasSuffix(kind, ".blk") {
		return kind
	}
	return streamName.ReplaceAllString(kind, "STREAM")
}

// seeded gives a case the same numbers whichever others are run.
func seeded(name string) *rand.Rand {
	hash := fnv.New64a()
	hash.Write([]byte(name))
	return rand.New(rand.NewPCG(*seed, hash.Sum64()))
}

// walk returns the paths themselves, and every file and folder under them.
func walk(t *testing.T, dir string, paths ...string) []string {
	var found []string
	for _, root := range paths {
		stack.Check(t, fs.WalkDir(os.DirFS(dir), root, func(path string, _ fs.DirEntry, err error) error {
			found = append(found, path)
			return err
		}))
	}
	return found
}

// waysFor leaves out a way that would change nothing, or that would come to the same as a deletion.
func waysFor(t *testing.T, dir, oldDir, path string) []string {
	ways := []string{deletion}
	info, err := os.Stat(filepath.Join(dir, path))
	stack.Check(t, err)
	if !info.IsDir() && info.Size() > 0 {
		ways = append(ways, flip, cut)
	}
	_, err = os.Stat(filepath.Join(oldDir, path))
	if errors.Is(err, fs.ErrNotExist) {
		return ways
	}
	if !maps.Equal(contents(t, dir, path), contents(t, oldDir, path)) {
		ways = append(ways, oldCopy)
	}
	return ways
}

func contents(t *testing.T, dir, root string) map[string]string {
	files := map[string]string{}
	for _, path := range walk(t, dir, root) {
		data, _ := os.ReadFile(filepath.Join(dir, path)) // a folder counts as empty
		files[path] = string(data)
	}
	return files
}

func harm(t *testing.T, way, path, oldPath string, random *rand.Rand) {
	if way == deletion || way == oldCopy {
		stack.Check(t, os.RemoveAll(path))
		if way == oldCopy {
			stack.CopyFiles(t, oldPath, path)
		}
		return
	}
	data, err := os.ReadFile(path)
	stack.Check(t, err)
	at := usedOffset(data, random)
	t.Logf("%s at byte %d of %d", way, at, len(data))
	if way == cut {
		data = data[:at]
	} else {
		data[at] ^= 1 << random.IntN(8)
	}
	stack.Check(t, os.WriteFile(path, data, 0o600))
}

// usedOffset chooses a byte that is not zero, since most of a small database is padding.
func usedOffset(data []byte, random *rand.Rand) int {
	used := len(data) - bytes.Count(data, []byte{0})
	skip := random.IntN(max(used, 1))
	for offset, b := range data {
		if b == 0 {
			continue
		}
		if skip == 0 {
			return offset
		}
		skip--
	}
	return 0
}

// sample takes one case for each kind of file. Of a kind's cases it takes
// one whose way and snapshot have been taken least, so that all of those come up.
func sample(cases []damageCase) []damageCase {
	byKind := map[string][]damageCase{}
	for _, c := range cases {
		byKind[c.kind] = append(byKind[c.kind], c)
	}
	taken := map[string]int{}
	var chosen []damageCase
	for _, kind := range slices.Sorted(maps.Keys(byKind)) {
		alike := byKind[kind]
		seeded(kind).Shuffle(len(alike), reflect.Swapper(alike))
		c := slices.MinFunc(alike, func(a, b damageCase) int { return taken[a.from.name+a.way] - taken[b.from.name+b.way] })
		taken[c.from.name+c.way]++
		chosen = append(chosen, c)
	}
	return chosen
}
