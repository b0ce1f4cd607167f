// Package boltfile opens a bbolt database that may be damaged. On its own, bbolt
// trusts its file: it faults on one that is cut short, and a flipped bit can make
// it panic, loop, or answer as if a key had never been written. So a file is checked
// from end to end before bbolt sees it, and every write renews a checksum of its content.
package boltfile

import (
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"runtime/debug"
	"sync"
	"sync/atomic"
	"time"

	bolt "go.etcd.io/bbolt"
	bolterrors "go.etcd.io/bbolt/errors"

	"github.com/dataprism-go/dataprism/internal/base/durable"
)

// The ways in which a file cannot be used.
var (
	ErrDamaged = errors.New("it is damaged")
	ErrInUse   = errors.New("reident is running on these files; stop it first")
)

// Damaged returns an ErrDamaged with its cause, which must hold nothing from the file.
func Damaged(cause string) error { return fmt.Errorf("%w: %s", ErrDamaged, cause) }

// Name is how errors speak of a file.
type Name struct {
	// Label comes before every error, and Remedy after one that reports damage.
	Label, Remedy string
}

// Explain adds the label to an error, and the remedy if it reports damage.
func (n Name) Explain(err error) error {
	if errors.Is(err, ErrDamaged) {
		return fmt.Errorf("%s: %w; %s", n.Label, err, n.Remedy)
	}
	return fmt.Errorf("%s: %w", n.Label, err)
}

// File is safe for concurrent use. Once it has found damage, it refuses every transaction.
type File struct {
	db   *bolt.DB
	name Name
	// handle is the open file, which bbolt owns.
	handle *os.File
	// opened is what the check found before bbolt opened the file.
	opened checksum
	// committed is the last transaction that is known to be in the file.
	committed atomic.Uint64
	writing   sync.Mutex
	faulted   atomic.Bool
	damage    atomic.Pointer[error]
}

// Exists reports whether there is anything at path. An empty file counts as none, as it does for bbolt.
func Exists(path string) bool {
	info, err := os.Stat(path)
	if err != nil {
		return !errors.Is(err, fs.ErrNotExist) // Open will say what is wrong
	}
	return info.Size() > 0
}

// Open checks and opens a file, or creates it. One process can have it open.
func Open(path string, name Name) (*File, error) {
	f := &File{name: name}
	if err := f.open(path); err != nil {
		return nil, name.Explain(err)
	}
	return f, nil
}

func (f *File) open(path string) error {
	if !Exists(path) {
		if err := create(path); err != nil {
			return err
		}
	}
	var err error
	f.opened, err = checkLocked(path)
	if err != nil {
		return err
	}
	f.committed.Store(f.opened.transaction)
	keepHandle := func(path string, flag int, mode os.FileMode) (*os.File, error) {
		handle, err := os.OpenFile(path, flag, mode)
		f.handle = handle
		return handle, err
	}
	f.db, err = openBolt(path, bolt.Options{OpenFile: keepHandle})
	return err
}

func openBolt(path string, options bolt.Options) (*bolt.DB, error) {
	options.Timeout = time.Second
	db, err := bolt.Open(path, 0o600, &options)
	if errors.Is(err, bolterrors.ErrTimeout) {
		return nil, ErrInUse
	}
	return db, err
}

// create leaves no part of a file behind if the disk is full, since that would look like damage.
func create(path string) error {
	if err := os.MkdirAll(filepath.Dir(path), 0o700); err != nil {
		return err
	}
	db, err := openBolt(path, bolt.Options{})
	if errors.Is(err, ErrInUse) {
		return err
	}
	if err != nil {
		_ = os.Remove(path) // it may not have been made
		return err
	}
	return errors.Join(db.Close(), durable.SyncDir(filepath.Dir(path)))
}

// checkLocked checks a file while no other process can write to it.
func checkLocked(path string) (checksum, error) {
	file, err := os.Open(path)
	if err != nil {
		return checksum{}, err
	}
	defer file.Close()
	if _, err := readHeader(file); err != nil {
		return checksum{}, err
	}
	// Opened to read, bbolt takes the lock and looks at nothing but the header.
	lock, err := openBolt(path, bolt.Options{ReadOnly: true})
	if errors.Is(err, ErrInUse) {
		return checksum{}, err
	}
	if err != nil {
		return checksum{}, Damaged(err.Error())
	}
	defer lock.Close()
	return check(file)
}

// Close closes the file.
func (f *File) Close() error {
	// A fault can leave bbolt's locks held, and its Close would wait for them for ever.
	if f.faulted.Load() {
		return f.handle.Close()
	}
	return f.db.Close()
}

// Intact returns an error if damage has been found, or if the file has been deleted,
// replaced, cut or put back since it was opened. It reads only the header.
func (f *File) Intact() error { return f.guard(func() error { return nil }) }

func (f *File) checkHeader() error {
	committed := f.committed.Load()
	open, err := f.handle.Stat()
	if err != nil {
		return err
	}
	named, err := os.Stat(f.handle.Name())
	if errors.Is(err, fs.ErrNotExist) {
		return Damaged("it was deleted while in use")
	}
	if err != nil {
		return err
	}
	if !os.SameFile(open, named) {
		return Damaged("it was replaced while in use")
	}
	h, err := readHeader(f.handle)
	if err != nil {
		return err
	}
	if h.Transaction < committed {
		return Damaged("it lost its latest writes while in use")
	}
	return nil
}

// guard runs a transaction. The file can be damaged after it was checked, so a
// panic, or a fault in the memory to which it is mapped, is reported as damage.
func (f *File) guard(transaction func() error) (err error) {
	if damage := f.damage.Load(); damage != nil {
		return *damage
	}
	previous := debug.SetPanicOnFault(true)
	defer debug.SetPanicOnFault(previous)
	defer func() {
		if recover() != nil { // its value could quote the file
			f.faulted.Store(true)
			err = Damaged("a page cannot be read")
		}
		if err != nil {
			err = f.fail(err)
		}
	}()
	if err := f.checkHeader(); err != nil {
		return err
	}
	return transaction()
}

func (f *File) fail(err error) error {
	explained := f.name.Explain(err)
	if errors.Is(err, ErrDamaged) {
		f.damage.CompareAndSwap(nil, &explained)
	}
	return explained
}

// View runs a transaction that only reads.
func (f *File) View(read func(*Tx) error) error {
	return f.guard(func() error {
		return f.db.View(func(tx *bolt.Tx) error { return read(&Tx{tx: tx}) })
	})
}

// Update runs a transaction, and returns nil once it is on disk. After an error that
// is not damage, such as a full disk, a later one can succeed.
func (f *File) Update(write func(*Tx) error) error {
	f.writing.Lock()
	defer f.writing.Unlock()
	return f.guard(func() error {
		var id uint64
		err := f.db.Update(func(tx *bolt.Tx) error {
			id = uint64(tx.ID()) //nolint:gosec // never negative
			return f.withChecksum(tx, write)
		})
		if err != nil {
			return err
		}
		f.committed.Store(id)
		return nil
	})
}

// IsEmpty reports whether the file has no bucket yet.
func (f *File) IsEmpty() (empty bool, err error) {
	err = f.View(func(tx *Tx) error {
		first, _ := tx.tx.Cursor().First()
		empty = first == nil
		return nil
	})
	return empty, err
}

// Snapshot writes a consistent copy of the file, with any damage that it has. Check finds that.
func (f *File) Snapshot(w io.Writer) error {
	return f.View(func(tx *Tx) error {
		_, err := tx.tx.WriteTo(w)
		return err
	})
}
