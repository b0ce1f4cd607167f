package layout

import (
	"go/ast"
	"go/parser"
	"go/token"
	"path"
	"path/filepath"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"testing"

	"github.com/dataprism-go/dataprism/internal/testing/testenv"
)

// constantsOf returns the values of a package's string constants of one type.
// It reads the source, since a service's packages cannot be imported from here.
func constantsOf(t *testing.T, dir, typeName string) (values []string) {
	t.Helper()
	names, _ := filepath.Glob(filepath.Join(testenv.Root(), dir, "*.go")) // no file fails below
	for _, name := range names {
		if strings.HasSuffix(name, "_test.go") {
			continue
		}
		file, err := parser.ParseFile(token.NewFileSet(), name, nil, 0)
		if err != nil {
			t.Fatal(err)
		}
		for node := range ast.Preorder(file) {
			spec, ok := node.(*ast.ValueSpec)
			if !ok {
				continue
			}
			if declared, ok := spec.Type.(*ast.Ident); !ok || declared.Name != typeName {
				continue
			}
			for _, value := range spec.Values {
				if literal, ok := value.(*ast.BasicLit); ok {
					text, _ := strconv.Unquote(literal.Value) // it has been parsed
					values = append(values, text)
				}
			}
		}
	}
	if len(values) == 0 {
		t.Fatalf("%s has no constant of type %s", dir, typeName)
	}
	return values
}

// namesUnder returns the names in backticks in the table column of this heading.
func namesUnder(page, heading string) (names []string) {
	quoted, column := regexp.MustCompile("`(\\w+)`"), -1
	for line := range strings.Lines(page) {
		cells := strings.Split(line, "|")
		switch {
		case !strings.HasPrefix(line, "|"):
			column = -1
		case column < 0:
			column = slices.Index(cells, " "+heading+" ")
		case column < len(cells):
			for _, match := range quoted.FindAllStringSubmatch(cells[column], -1) {
				names = append(names, match[1])
			}
		}
	}
	return names
}

func TestTheManualListsEveryCodeAndNoOther(t *testing.T) {
	pages := filesEnding(t, ".md")
	for _, c := range []struct {
		page, column, dir, typeName string
		// borrowed are the codes that this surface takes from another package.
		borrowed []string
	}{
		{"tools", "Tool", "internal/model/tool", "Name", nil},
		{"tools", "Code", "internal/model/refusal", "Code", nil},
		{"tools", "Status", "internal/model/source", "Status", nil},
		{"tools", "Reason", "internal/model/source", "Reason", nil},
		{"tools", "Kind", "internal/protect/findings", "Kind", nil},
		{"tools", "Rejection", "internal/platform/oauth", "Failure", nil},
		{"reidentification", "Codes", "services/reident/internal/outcome", "Code", []string{"HOST_OR_ORIGIN_REFUSED"}},
		{"oversight", "Code", "services/privacy/internal/oversight", "code", []string{"AUDIT_UNAVAILABLE", "UNAVAILABLE"}},
	} {
		listed, have := namesUnder(pages["docs/"+c.page+".md"], c.column), append(constantsOf(t, c.dir, c.typeName), c.borrowed...)
		for _, name := range have {
			if !slices.Contains(listed, name) {
				t.Errorf("docs/%s.md lacks %s in its column %q", c.page, name, c.column)
			}
		}
		for _, name := range listed {
			if !slices.Contains(have, name) {
				t.Errorf("docs/%s.md lists %s, which %s does not have", c.page, name, c.dir)
			}
		}
	}
}

func TestLinksInTheManualReachTheirHeadings(t *testing.T) {
	heading, dropped := regexp.MustCompile(`(?m)^#+ (.+)$`), regexp.MustCompile(`[^\pL\pN _-]`)
	fenced, link := regexp.MustCompile("(?s)```.*?```"), regexp.MustCompile(`\]\(([^):#]+\.md)?#([^)]+)\)`)
	pages, anchors := filesEnding(t, ".md"), map[string]bool{}
	for name, content := range pages {
		for _, match := range heading.FindAllStringSubmatch(fenced.ReplaceAllString(content, ""), -1) {
			anchors[name+"#"+strings.ReplaceAll(dropped.ReplaceAllString(strings.ToLower(match[1]), ""), " ", "-")] = true
		}
	}
	for name, content := range pages {
		for _, match := range link.FindAllStringSubmatch(content, -1) {
			target := name
			if match[1] != "" {
				target = path.Join(path.Dir(name), match[1])
			}
			if !anchors[target+"#"+match[2]] {
				t.Errorf("%s links to #%s, which %s does not have", name, match[2], target)
			}
		}
	}
}
