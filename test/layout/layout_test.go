// Package layout tests the shape of the source tree.
package layout

import (
	"io/fs"
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"github.com/dataprism-go/dataprism/internal/testing/testenv"
)

func TestBoundary08TheCoreHasNoBusinessDomain(t *testing.T) {
	domain := regexp.MustCompile(`(?i)customer|invoice|patient|employee`)
	files := 0
	for _, dir := range []string{"cmd", "internal", "services", "proto"} {
		root := os.DirFS(filepath.Join(testenv.Root(), dir))
		err := fs.WalkDir(root, ".", func(path string, entry fs.DirEntry, err error) error {
			// A dictionary of ordinary words is not a domain.
			if err != nil || entry.IsDir() || strings.HasSuffix(path, "_test.go") || strings.Contains(path, "/testdata/") || strings.Contains(path, "/words/") {
				return err
			}
			files++
			content, err := fs.ReadFile(root, path)
			if word := domain.Find(content); word != nil {
				t.Errorf("%s/%s speaks of %q", dir, path, word)
			}
			return err
		})
		if err != nil || files == 0 {
			t.Fatalf("%s: %d files, %v", dir, files, err)
		}
	}
}

// The gRPC auth middleware lets a service replace the check of its callers.
func TestNoServiceOverridesTheTableOfCallers(t *testing.T) {
	for name, content := range filesEnding(t, ".go") {
		if !strings.HasSuffix(name, "_test.go") && strings.Contains(content, "AuthFuncOverride(") {
			t.Errorf("%s overrides the table in package rpc", name)
		}
	}
}
