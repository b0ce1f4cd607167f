package testenv

import (
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"syscall"
	"testing"
)

// Disk is a small file system in memory, which a test can fill without harm to the machine.
type Disk struct {
	Dir   string
	bytes int
}

// SmallDisk mounts a disk on a temporary folder until the test ends. It skips the
// test where that is not allowed.
func SmallDisk(t testing.TB, bytes int) Disk {
	t.Helper()
	return SmallDiskAt(t, t.TempDir(), bytes)
}

// SmallDiskAt is SmallDisk on a folder of the test's own.
func SmallDiskAt(t testing.TB, dir string, bytes int) Disk {
	t.Helper()
	out, err := exec.Command("mount", "-t", "tmpfs", "-o", fmt.Sprintf("size=%d", bytes), "tmpfs", dir).CombinedOutput() //nolint:gosec // the test's own folder
	if err != nil {
		t.Skipf("needs to mount a tmpfs, which takes root on Linux: %v: %s", err, out)
	}
	t.Cleanup(func() {
		if out, err := exec.Command("umount", "--lazy", dir).CombinedOutput(); err != nil { //nolint:gosec // the test's own folder
			t.Errorf("unmounting %s: %v: %s", dir, err, out)
		}
	})
	return Disk{Dir: dir, bytes: bytes}
}

func (d Disk) filler() string { return filepath.Join(d.Dir, "filler") }

// Fill takes all the room that is left. It writes no more than the disk's size.
func (d Disk) Fill(t testing.TB) {
	t.Helper()
	err := os.WriteFile(d.filler(), make([]byte, d.bytes+1), 0o600)
	if !errors.Is(err, syscall.ENOSPC) {
		t.Fatalf("the disk did not fill: %v", err)
	}
}

// Free gives back the room that Fill took.
func (d Disk) Free(t testing.TB) {
	t.Helper()
	if err := os.Remove(d.filler()); err != nil {
		t.Fatal(err)
	}
}
