// Package layout tests the shape of the source tree.
package layout

import (
	"io/fs"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"github.com/dataprism-go/dataprism/internal/testing/testenv"
)

const module = "github.com/dataprism-go/dataprism/"

// dependencies maps each package of the product to all that it links.
func dependencies(t *testing.T) map[string][]string {
	t.Helper()
	list := exec.Command("go", "list", "-f", `{{.ImportPath}} {{join .Deps " "}}`, "./...")
	list.Dir = testenv.Root()
	out, err := list.Output()
	if err != nil {
		t.Fatal(err)
	}
	all := map[string][]string{}
	for line := range strings.Lines(strings.ReplaceAll(string(out), module, "./")) {
		fields := strings.Fields(line)
		all[fields[0]] = fields[1:]
	}
	if len(all["./cmd/dataprism"]) == 0 {
		t.Fatal("go list did not find the product")
	}
	return all
}

func serviceOf(pkg string) string {
	if rest, ok := strings.CutPrefix(pkg, "./services/"); ok {
		name, _, _ := strings.Cut(rest, "/")
		return name
	}
	return ""
}

func TestImportsFollowTheArrows(t *testing.T) {
	for pkg, deps := range dependencies(t) {
		for _, dep := range deps {
			var rule string
			switch theirs := serviceOf(dep); {
			case pkg == "./cmd/dataprism" && theirs == "reident":
				rule = "re-identification is never linked into dataprism"
			case pkg == "./cmd/dataprism-reident" && theirs != "" && theirs != "reident":
				rule = "the security team's binary holds no other service"
			case strings.HasPrefix(pkg, "./cmd/"):
			case theirs != "" && theirs != serviceOf(pkg):
				rule = "only cmd/ imports a service"
			case strings.HasPrefix(dep, "./examples/") && !strings.HasPrefix(pkg, "./examples/"):
				rule = "the core does not import an example"
			case strings.Contains(dep, "/connector/") && serviceOf(pkg) != "orchestrator" && strings.HasPrefix(dep, "./services/"):
				rule = "only the orchestrator imports a connector"
			}
			if rule != "" {
				t.Errorf("%s links %s, but %s", pkg, dep, rule)
			}
		}
	}
}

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
