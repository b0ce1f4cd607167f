package e2e

import (
	"encoding/json"
	"io"
	"net/http"
	"net/http/httptest"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"github.com/dataprism-go/dataprism/internal/testing/testenv"
	"github.com/dataprism-go/dataprism/test/stack"
)

// followFirstAPI runs the page's commands in a folder that holds only the archive.
// It changes the API's address and the ports, and types the answers that the page gives.
func followFirstAPI(t *testing.T, archive string) {
	if _, err := exec.LookPath("curl"); err != nil {
		testenv.Missing(t, "curl")
	}
	page, err := os.ReadFile(filepath.Join(testenv.Root(), "docs", "first-api.md"))
	stack.Check(t, err)
	blocks := map[string][]string{}
	for _, match := range regexp.MustCompile("(?s)```(\\w+)\n(.*?)```").FindAllStringSubmatch(string(page), -1) {
		blocks[match[1]] = append(blocks[match[1]], match[2])
	}
	record, shown := blocks["json"][0], blocks["json"][1]
	mux := http.NewServeMux()
	mux.HandleFunc("GET /customers/1001", func(w http.ResponseWriter, _ *http.Request) { _, _ = io.WriteString(w, record) })
	api := httptest.NewServer(mux)
	defer api.Close()

	script := strings.NewReplacer("http://127.0.0.1:9000", api.URL, " --empty", " --empty --free-ports").Replace(strings.Join(blocks["sh"], ""))
	shell := exec.Command("sh", "-ec", `trap 'kill $! 2>/dev/null || :' EXIT; `+script)
	shell.Dir, shell.Stdin = t.TempDir(), strings.NewReader("\n\n\n\n\n"+regexp.MustCompile("type `(safe .*?)`").FindStringSubmatch(string(page))[1]+"\n\n")
	stack.Check(t, os.Link(archive, filepath.Join(shell.Dir, filepath.Base(archive))))
	out := stack.Finish(t, shell)
	if out.Status != 0 || !strings.Contains(out.Stdout, "mcpServers") || !strings.Contains(out.Stdout, "every chain whole") || regexp.MustCompile(`Ada\b|Brennan|brennan@`).MatchString(out.Stdout+out.Stderr) {
		t.Fatalf("%+v", out)
	}

	// The preview and the call both give the record that the page shows, whatever the stand-ins.
	var fields map[string]string
	stack.Check(t, json.Unmarshal([]byte(shown), &fields))
	varying := regexp.MustCompile(`Rory|Vance|[0-9A-Z]{10}`)
	for key, value := range fields {
		form := varying.ReplaceAllLiteralString(regexp.QuoteMeta(`"`+key+`": "`+value+`"`), `\w+`)
		if n := len(regexp.MustCompile(form).FindAllString(out.Stdout, -1)); n != 2 {
			t.Errorf("%s is there %d times in %s", form, n, out.Stdout)
		}
	}
}
