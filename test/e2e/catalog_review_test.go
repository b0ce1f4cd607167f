package e2e

import (
	"context"
	"encoding/json"
	"net/http"
	"net/http/httptest"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"github.com/chromedp/chromedp"

	"github.com/dataprism-go/dataprism/internal/testing/testenv"
	"github.com/dataprism-go/dataprism/test/stack"
)

// checkout is what version control keeps of a deployment: no key, and a source's address only as a reference.
func checkout(t *testing.T, edits ...string) (dir string) {
	dir = t.TempDir()
	for name, text := range map[string]string{
		"policy.yaml":         "version: 1\npurposes: [support]\nroles:\n  analyst: {tools: [get_entity_context], sources: '*'}\n",
		"privacy/config.yaml": "version: 1\npolicy_file: ../policy.yaml\ncatalog_dir: ../catalog\ndetector_plugins: {names: {address: 'names:1'}}\n",
		"catalog/people.yaml": "version: 1\nsource: people\nconnector: {rest: {base_url: '${PEOPLE_URL}', auth: {bearer_file: people.token}}}\n" +
			personEntities + "      note: {text: true}\n",
	} {
		stack.Check(t, os.MkdirAll(filepath.Dir(filepath.Join(dir, name)), 0o700))
		stack.Check(t, os.WriteFile(filepath.Join(dir, name), []byte(strings.NewReplacer(edits...).Replace(text)), 0o600))
	}
	return dir
}

func TestCatalogDiffAsAGate(t *testing.T) {
	t.Parallel()
	const email = "{class: CONTACT, namespace: EMAIL}"
	old, opened, empty := checkout(t), checkout(t, email, "{safe: public}"), t.TempDir()
	in := filepath.Join
	for _, c := range []struct {
		args   []string
		status int
		want   string
	}{
		{[]string{old, checkout(t, "\n", "\r\n")}, 0, "ok: nothing becomes more visible"},
		{[]string{old, opened}, 1, "More visible to analyst:\n  + people PERSON email: token -> unchanged  (" + in(opened, "catalog/people.yaml") + ":10)"},
		{[]string{opened, old}, 0, "Less visible to analyst:\n  - people PERSON email: unchanged -> token"},
		{[]string{in(old, "catalog"), in(opened, "catalog")}, 1, "More visible to any role"},
		{[]string{in(old, "catalog/people.yaml"), in(opened, "catalog/people.yaml"), "--policy", in(old, "policy.yaml")}, 1, "More visible to analyst"},
		{[]string{empty, old}, 1, "people PERSON plan: hidden -> unchanged"},
		{[]string{old, checkout(t, "{names: {address: 'names:1'}}", "{}")}, 1, "detector plugin names"},
		{[]string{old, checkout(t, "../policy.yaml", "/mounted/lax.yaml")}, 1, "policy_file: privacy's config points somewhere else"},
		{[]string{old, checkout(t, "../policy.yaml", "../lax.yaml")}, 1, "lax.yaml: no such file"},
		{[]string{old, checkout(t, "${PEOPLE_URL}", "https://hunter2.test")}, 1, "people connector: changed"},
		{[]string{old, checkout(t, "plan:", `"\e[2Kplan\n":`)}, 1, `\x1b[2Kplan\n`},
		// What does not load never passes, on either side or on both.
		{[]string{old, checkout(t, email, "{todo: later}")}, 1, "not reviewed yet"},
		{[]string{checkout(t, "tools:", "tool:"), old}, 1, "unknown key"},
		{[]string{checkout(t, "roles:", "roles: ["), checkout(t, "roles:", "roles: [")}, 1, "not valid YAML"},
		{[]string{old, checkout(t, "roles:", "detectors: {patterns: {A: '('}}\nroles:")}, 1, "regular expression"},
		{[]string{old, checkout(t, "detector_plugins", "detector_plugin")}, 1, "unknown key"},
		{[]string{old, empty}, 1, "holds no catalogue"},
		{[]string{old, in(empty, "missing")}, 1, "no such file"},
		{[]string{old, in(old, "catalog")}, 1, "only one side has a policy"},
		{[]string{in(old, "policy.yaml"), in(old, "policy.yaml")}, 2, "name the deployment folder"},
		{[]string{old}, 2, "2 arg"},
	} {
		cmd := stack.Command(t, "dataprism", append([]string{"catalog", "diff"}, c.args...)...)
		cmd.Env = []string{"GORACE=atexit_sleep_ms=0"}
		out := stack.Finish(t, cmd)
		if all := out.Stdout + out.Stderr; out.Status != c.status || !strings.Contains(all, c.want) || strings.Contains(all, "hunter2") {
			t.Errorf("want %d and %q, got %+v", c.status, c.want, out)
		}
	}

	var result struct {
		OK          bool
		MoreVisible []struct {
			Kind, Field, Before, After string
			Roles                      []string
		}
	}
	out := stack.Run(t, "catalog", "diff", old, opened, "--json")
	stack.Check(t, json.Unmarshal([]byte(out.Stdout), &result))
	if more := result.MoreVisible; out.Status != 1 || result.OK || len(more) != 1 || more[0].Field != "email" || more[0].After != "unchanged" || more[0].Roles[0] != "analyst" {
		t.Errorf("got %+v", out)
	}
}

func TestCatalogReportInABrowser(t *testing.T) {
	t.Parallel()
	quoted, err := json.Marshal(markup)
	stack.Check(t, err)
	dir := checkout(t,
		"'${PEOPLE_URL}'", "'https://hunter2.test/hunter2', headers: {Tenant: hunter2}", "/people/{id}", "/people/{id}?key=hunter2",
		"source: people", "source: people\ndescription: see https://ana:hunter2@wiki.test/people?token=hunter2 for more",
		"note: {text: true}", string(quoted)+": {safe: "+string(quoted)+"}",
		"roles:", "detectors: {words: {CODE: [hunter2]}}\nprofiles: {open: {actions: {CONTACT: pass}}}\nroles:\n  "+
			string(quoted)+": {tools: [get_entity_context], sources: people, profile: open}\n  outsider: {tools: [get_entity_context], sources: []}")
	page := stack.Must(t, "catalog", "report", dir, "--title", markup)
	if strings.Contains(page, "hunter2") || strings.Contains(page, dir) || page != stack.Must(t, "catalog", "report", dir, "--title", markup) {
		t.Error("the page holds a secret or a path, or differs from run to run")
	}
	if out := stack.Run(t, "catalog", "report", checkout(t, "safe: closed set", "todo: x")); out.Status != 1 || out.Stdout != "" {
		t.Errorf("of a catalogue that does not load: %+v", out)
	}

	path, err := exec.LookPath("chromium")
	if err != nil {
		testenv.Missing(t, "Chromium")
	}
	var requests atomic.Int32
	site := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if r.URL.Path != "/favicon.ico" {
			requests.Add(1)
		}
		_, _ = w.Write([]byte(page))
	}))
	defer site.Close()
	ctx, cancel := context.WithTimeout(t.Context(), 2*time.Minute)
	defer cancel()
	ctx, closeBrowser := chromedp.NewExecAllocator(ctx, append(chromedp.DefaultExecAllocatorOptions[:], chromedp.ExecPath(path), chromedp.NoSandbox,
		chromedp.WindowSize(700, 900), chromedp.Flag("host-resolver-rules", "MAP * ~NOTFOUND, EXCLUDE 127.0.0.1"), chromedp.WSURLReadTimeout(time.Minute))...)
	defer closeBrowser()
	ctx, closeTab := chromedp.NewContext(ctx)
	defer closeTab()
	b := (&browser{t: t, ctx: ctx}).do(chromedp.Navigate(site.URL)).shows(markup, "closed set", "see https://wiki.test/people for more", "1 word for CODE")

	const rowOf = `[...[...document.querySelectorAll(".fields tr")].find(r => r.cells[0].innerText.startsWith(%s)).cells].slice(1).map(c => c.innerText).join("|")`
	for expression, want := range map[string]string{
		strings.Replace(rowOf, "%s", `"Field"`, 1):                                              "Rule|" + markup + "|outsider|analyst",
		strings.Replace(rowOf, "%s", `"email"`, 1):                                              "CONTACT EMAIL|unchanged|no access|token",
		`[...document.querySelectorAll("#unchanged tbody th")].map(c => c.innerText).join("|")`: "email|plan|" + markup,
		`document.title`: markup,
		`String(document.querySelectorAll("#planted, script, link, [src], a:not([href^='#'])").length)`: "0",
		`getComputedStyle(document.querySelector("table")).borderCollapse`:                              "collapse", // the policy lets the style through
		`String(document.documentElement.scrollWidth <= innerWidth)`:                                    "true",
	} {
		if got := evaluate[string](b, expression); got != want {
			t.Errorf("%s: got %q, want %q", expression, got, want)
		}
	}
	if requests.Load() != 1 {
		t.Errorf("the page made %d requests", requests.Load())
	}
}
