// Package nofollow works on files in folders that an adversary may have touched.
// It follows no symbolic link, and works through descriptors, so a path cannot
// be swapped between a check and its use. os.Root would not do: it follows links
// that stay inside the root. No error holds the name of a file.
package nofollow

import (
	"errors"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"golang.org/x/sys/unix"
)

// What a file or a path is refused for.
var (
	ErrNotFolder  = errors.New("a part of the path is a symbolic link, or not a folder")
	ErrNotRegular = errors.New("it is not a regular file")
	ErrLinked     = errors.New("it has a second hard link")
	ErrTooLarge   = errors.New("it is too large")
)

const noFollow = unix.O_NOFOLLOW | unix.O_CLOEXEC

// Dir is an open folder.
type Dir struct{ fd int }

// Open opens a folder, one part of its path at a time.
func Open(path string) (*Dir, error) { return walk(path, false) }

// Make is Open, and creates the missing folders for their owner alone.
func Make(path string) (*Dir, error) { return walk(path, true) }

// walk does not clean the path, since that would hide the link in "link/..".
func walk(path string, create bool) (*Dir, error) {
	parts := strings.FieldsFunc(path, func(r rune) bool { return r == '/' })
	if filepath.IsAbs(path) {
		parts = slices.Insert(parts, 0, "/")
	}
	if len(parts) == 0 {
		return nil, ErrNotFolder
	}
	at := &Dir{unix.AT_FDCWD}
	for i, part := range parts {
		access := searchOnly
		if i == len(parts)-1 {
			access = unix.O_RDONLY
		}
		next, err := at.enter(part, access, create)
		if i > 0 {
			at.Close()
		}
		if at = next; err != nil {
			return nil, err
		}
	}
	return at, nil
}

func (d *Dir) enter(name string, access int, create bool) (*Dir, error) {
	fd, err := unix.Openat(d.fd, name, access|unix.O_DIRECTORY|noFollow, 0)
	switch {
	case err == nil:
		return &Dir{fd}, nil
	case errors.Is(err, unix.ELOOP), errors.Is(err, unix.ENOTDIR):
		return nil, ErrNotFolder
	case !create || !errors.Is(err, fs.ErrNotExist):
		return nil, err
	}
	if err := unix.Mkdirat(d.fd, name, 0o700); err != nil && !errors.Is(err, fs.ErrExist) {
		return nil, err
	}
	return d.enter(name, access, false)
}

// Close releases the folder.
func (d *Dir) Close() { _ = unix.Close(d.fd) } // nothing is written through it

// Info is what the kernel says of a folder.
type Info struct {
	// Changed is the inode's change time, which unlike the modification time cannot be set.
	Changed       time.Time
	WorldWritable bool
}

// Info describes the folder.
func (d *Dir) Info() (Info, error) {
	var stat unix.Stat_t
	err := unix.Fstat(d.fd, &stat)
	return Info{changed(&stat), stat.Mode&unix.S_IWOTH != 0}, err
}

func changed(stat *unix.Stat_t) time.Time { return time.Unix(stat.Ctim.Unix()).UTC() }

// Names returns up to limit names, sorted, and whether the folder has more.
func (d *Dir) Names(limit int) (names []string, more bool, err error) {
	own, err := d.enter(".", unix.O_RDONLY, false)
	if err != nil {
		return nil, false, err
	}
	f := os.NewFile(uintptr(own.fd), "the folder")
	defer f.Close()
	if names, err = f.Readdirnames(limit + 1); err != nil && !errors.Is(err, io.EOF) {
		return nil, false, err
	}
	slices.Sort(names)
	return names[:min(len(names), limit)], len(names) > limit, nil
}

// Inode returns the number by which `find -inum` knows a name, or 0 if it is gone.
func (d *Dir) Inode(name string) uint64 {
	var stat unix.Stat_t
	if unix.Fstatat(d.fd, name, &stat, unix.AT_SYMLINK_NOFOLLOW) != nil {
		return 0
	}
	return stat.Ino
}

// File is the content of a file, and its change time once that was read.
type File struct {
	Data    []byte
	Changed time.Time
}

// Read returns a regular file of at most limit bytes. The first check keeps a
// device from being opened, and the second judges the very file that was.
func (d *Dir) Read(name string, limit int64) (File, error) { return d.read(name, limit, false) }

// ReadFlushed is Read, for a file whose change time has to show any later write.
// A write through a memory mapping sets that time only if the page was clean.
func (d *Dir) ReadFlushed(name string, limit int64) (File, error) { return d.read(name, limit, true) }

func (d *Dir) read(name string, limit int64, flush bool) (File, error) {
	var stat unix.Stat_t
	if err := unix.Fstatat(d.fd, name, &stat, unix.AT_SYMLINK_NOFOLLOW); err != nil {
		return File{}, err
	}
	if err := acceptable(&stat, limit); err != nil {
		return File{}, err
	}
	// O_NONBLOCK: a pipe put here since the check must not hang the open.
	fd, err := unix.Openat(d.fd, name, unix.O_RDONLY|unix.O_NONBLOCK|unix.O_NOCTTY|noFollow, 0)
	if err != nil {
		return File{}, err
	}
	f := os.NewFile(uintptr(fd), "the file")
	defer f.Close()
	if err := unix.Fstat(fd, &stat); err != nil {
		return File{}, err
	}
	if err := acceptable(&stat, limit); err != nil {
		return File{}, err
	}
	if flush {
		// A file system that cannot be written may have no fsync.
		if err := unix.Fsync(fd); err != nil && !errors.Is(err, unix.EINVAL) && !errors.Is(err, unix.EROFS) {
			return File{}, err
		}
	}
	data, err := io.ReadAll(io.LimitReader(f, limit+1))
	if int64(len(data)) > limit {
		return File{}, ErrTooLarge
	}
	err = errors.Join(err, unix.Fstat(fd, &stat))
	return File{data, changed(&stat)}, err
}

func acceptable(stat *unix.Stat_t, limit int64) error {
	switch {
	case stat.Mode&unix.S_IFMT != unix.S_IFREG:
		return ErrNotRegular
	case stat.Nlink != 1: // it could be written through its other name
		return ErrLinked
	case stat.Size > limit:
		return ErrTooLarge
	}
	return nil
}

// Create writes a new file of mode 0600. It fails if anything has the name.
func (d *Dir) Create(name string, data []byte) error {
	fd, err := unix.Openat(d.fd, name, unix.O_WRONLY|unix.O_CREAT|unix.O_EXCL|noFollow, 0o600)
	if err != nil {
		return err
	}
	f := os.NewFile(uintptr(fd), "the file")
	_, err = f.Write(data)
	return errors.Join(err, f.Chmod(0o600), f.Sync(), f.Close())
}

// Move renames a file into another folder, unless something there has the new name.
func (d *Dir) Move(name string, to *Dir, newName string) error {
	err := unix.Fstatat(to.fd, newName, new(unix.Stat_t), unix.AT_SYMLINK_NOFOLLOW)
	switch {
	case err == nil:
		return fs.ErrExist
	case !errors.Is(err, fs.ErrNotExist):
		return err
	}
	return unix.Renameat(d.fd, name, to.fd, newName)
}
