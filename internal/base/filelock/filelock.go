// Package filelock keeps two processes from running on the same folder.
package filelock

import (
	"errors"
	"io"
	"os"
	"syscall"
)

// ErrHeld means that another process has the lock.
var ErrHeld = errors.New("another process holds the lock")

// Acquire locks path until the result is closed or the process ends.
func Acquire(path string) (io.Closer, error) {
	f, err := os.OpenFile(path, os.O_CREATE|os.O_RDWR, 0o600)
	if err != nil {
		return nil, err
	}
	if err = syscall.Flock(int(f.Fd()), syscall.LOCK_EX|syscall.LOCK_NB); err == nil {
		return f, nil
	}
	if errors.Is(err, syscall.EWOULDBLOCK) {
		err = ErrHeld
	}
	return nil, errors.Join(err, f.Close())
}
