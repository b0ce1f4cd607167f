package workspace

import (
	"errors"
	"os"
	"path/filepath"
	"strings"
	"syscall"
	"testing"

	"github.com/dataprism-go/dataprism/internal/command/proofs/nofollow"
)

func TestWhatCouldChangeUnseenIsRefused(t *testing.T) {
	for name, c := range map[string]struct {
		plant func(dir string) error
		want  error
	}{
		"nothing":         {func(string) error { return nil }, nil},
		"a link":          {func(dir string) error { return os.Symlink("../policy.yaml", dir+"/catalog/\x1b[2J.yaml") }, nofollow.ErrNotRegular},
		"a pipe":          {func(dir string) error { return syscall.Mkfifo(dir+"/catalog/a.YML", 0o600) }, nofollow.ErrNotRegular},
		"a hard link":     {func(dir string) error { return os.Link(dir+"/policy.yaml", dir+"/other") }, nofollow.ErrLinked},
		"a large file":    {func(dir string) error { return os.Truncate(dir+"/policy.yaml", 5<<20) }, nofollow.ErrTooLarge},
		"a linked folder": {func(dir string) error { return errors.Join(os.Remove(dir+"/catalog"), os.Symlink(".", dir+"/catalog")) }, nofollow.ErrNotFolder},
	} {
		dir, err := filepath.EvalSymlinks(t.TempDir())
		if err = errors.Join(err, os.Mkdir(dir+"/catalog", 0o700), os.WriteFile(dir+"/policy.yaml", nil, 0o600), c.plant(dir)); err != nil {
			t.Fatal(err)
		}
		if _, err := Read(dir); !errors.Is(err, c.want) || err != nil && strings.Contains(err.Error(), "\x1b") {
			t.Errorf("%s: %q", name, err)
		}
	}
}
