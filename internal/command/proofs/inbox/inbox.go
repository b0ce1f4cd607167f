// Package inbox is a namespace on disk: the hook puts observations into inbox/,
// and ingest moves those that the log holds to processed/. Nothing is ever
// overwritten or deleted.
package inbox

import (
	"crypto/rand"
	"errors"
	"fmt"
	"io/fs"
	"regexp"
	"strings"
	"sync"
	"time"

	"github.com/dataprism-go/dataprism/internal/command/proofs/nofollow"
	"github.com/dataprism-go/dataprism/internal/format/observation"
)

const (
	// MaxFiles is how many files one scan takes.
	MaxFiles = 100_000
	// clockSlack allows for file systems whose times are coarse.
	clockSlack = 2 * time.Second
)

// Put writes an observation under a name that nobody could have taken first.
func Put(namespace string, o observation.Observation) error {
	return put(namespace, fmt.Sprintf("%019d-%s.json", o.Finished.UnixNano(), rand.Text()), o)
}

func put(namespace, name string, o observation.Observation) error {
	data, err := o.Marshal()
	if err != nil {
		return err
	}
	dir, err := nofollow.Make(namespace + "/inbox")
	if err != nil {
		return fmt.Errorf("the namespace: %w", err)
	}
	defer dir.Close()
	return dir.Create(name, data)
}

// Inbox is a namespace, open for ingest.
type Inbox struct{ in, processed *nofollow.Dir }

// Open opens a namespace, and creates it if the hook has not yet.
func Open(namespace string) (*Inbox, error) {
	in, err := openOwn(namespace + "/inbox")
	if err != nil {
		return nil, err
	}
	processed, err := openOwn(namespace + "/processed")
	if err != nil {
		in.Close()
		return nil, err
	}
	return &Inbox{in, processed}, nil
}

func openOwn(path string) (*nofollow.Dir, error) {
	dir, err := nofollow.Make(path)
	if err != nil {
		return nil, fmt.Errorf("%s: %w", path, err)
	}
	if info, err := dir.Info(); err != nil || info.WorldWritable {
		dir.Close()
		return nil, errors.Join(err, fmt.Errorf("%s: anyone on this machine can write to it; chmod 700 it", path))
	}
	return dir, nil
}

// Close releases the folders.
func (b *Inbox) Close() {
	b.in.Close()
	b.processed.Close()
}

// Problem is why a file is not read as an observation.
type Problem string

// The problems.
const (
	NotJSON     Problem = "NOT_A_JSON_FILE"
	NotRegular  Problem = "NOT_A_REGULAR_FILE"
	HardLinked  Problem = "HARD_LINKED"
	TooLarge    Problem = "TOO_LARGE"
	Unreadable  Problem = "UNREADABLE"
	Malformed   Problem = "MALFORMED"
	ClaimsTrust Problem = "CLAIMS_TRUST"
	// Postdated is a file that was planted to count in an attempt that had not yet begun.
	Postdated Problem = "POSTDATED"
)

// Entry is one name in the inbox. It has a Problem, or else an Observation.
type Entry struct {
	name    string
	inode   uint64
	Problem Problem
	// Digest is of the file's bytes.
	Digest      string
	Observation observation.Observation
}

// Name returns the name if it has the hook's form, and otherwise the inode's
// number: whoever planted a file chose its name, which could be anyone's data.
func (e Entry) Name() string {
	if hookName().MatchString(e.name) {
		return e.name
	}
	return fmt.Sprintf("inode:%d", e.inode)
}

var hookName = sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(`^[0-9]{19}-[A-Z2-7]{26}\.json$`) })

// Scan reads up to MaxFiles entries in order of name, and reports whether more are waiting.
func (b *Inbox) Scan() (entries []Entry, more bool, err error) {
	names, more, err := b.in.Names(MaxFiles)
	for _, name := range names {
		entries = append(entries, b.read(name))
	}
	return entries, more, err
}

func (b *Inbox) read(name string) Entry {
	e := Entry{name: name, inode: b.in.Inode(name)}
	if !strings.HasSuffix(name, ".json") {
		e.Problem = NotJSON
		return e
	}
	file, err := b.in.Read(name, observation.MaxSize)
	var o observation.Observation
	if err == nil {
		o, err = observation.Parse(file.Data)
	}
	switch {
	case errors.Is(err, nofollow.ErrNotRegular):
		e.Problem = NotRegular
	case errors.Is(err, nofollow.ErrLinked):
		e.Problem = HardLinked
	case errors.Is(err, nofollow.ErrTooLarge):
		e.Problem = TooLarge
	case errors.Is(err, observation.ErrClaimsTrust):
		e.Problem = ClaimsTrust
	case errors.Is(err, observation.ErrShape):
		e.Problem = Malformed
	case err != nil:
		e.Problem = Unreadable
	case o.Finished.After(file.Changed.Add(clockSlack)):
		e.Problem = Postdated
	default:
		e.Digest, e.Observation = observation.Digest(file.Data), o
	}
	return e
}

// Done moves an entry to processed/, under a new name if its own is taken.
func (b *Inbox) Done(e Entry) error {
	err := b.in.Move(e.name, b.processed, e.name)
	if errors.Is(err, fs.ErrExist) {
		err = b.in.Move(e.name, b.processed, rand.Text()+".json")
	}
	if err != nil {
		return fmt.Errorf("%s is in the log, but cannot be moved to processed/: %w", e.Name(), err)
	}
	return nil
}
