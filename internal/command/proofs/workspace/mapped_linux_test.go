package workspace

import (
	"errors"
	"os"
	"path/filepath"
	"testing"

	"golang.org/x/sys/unix"
)

func TestAWriteThroughAMappingShows(t *testing.T) {
	dir, err := filepath.EvalSymlinks(t.TempDir())
	check := func(errs ...error) {
		t.Helper()
		if err := errors.Join(errs...); err != nil {
			t.Fatal(err)
		}
	}
	var system unix.Statfs_t
	check(err, unix.Statfs(dir, &system), os.Mkdir(dir+"/catalog", 0o700), os.WriteFile(dir+"/policy.yaml", []byte("a"), 0o600))
	if system.Type != unix.EXT4_SUPER_MAGIC && system.Type != unix.XFS_SUPER_MAGIC {
		t.Skip("needs a temporary folder on ext4 or XFS: tmpfs, for one, keeps no time of such a write")
	}
	f, err := os.OpenFile(dir+"/policy.yaml", os.O_RDWR, 0)
	check(err)
	page, err := unix.Mmap(int(f.Fd()), 0, 1, unix.PROT_READ|unix.PROT_WRITE, unix.MAP_SHARED)
	check(err, f.Close())
	defer func() { check(unix.Munmap(page)) }()

	page[0] = 'b'
	captured, err := Read(dir)
	check(err)
	// The kernel's file times move in ticks.
	for now := (unix.Timespec{}); now.Nano() <= captured.Changed.UnixNano(); {
		check(unix.ClockGettime(unix.CLOCK_REALTIME_COARSE, &now))
	}
	copy(page, "c")
	_, err = os.ReadFile(dir + "/policy.yaml")
	copy(page, "b")
	after, readErr := Read(dir)
	if check(err, readErr); after.PolicyDigest != captured.PolicyDigest || !after.Changed.After(captured.Changed) {
		t.Errorf("captured %+v, then %+v", captured, after)
	}
}
