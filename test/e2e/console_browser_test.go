package e2e

import (
	"context"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/chromedp/cdproto/network"
	"github.com/chromedp/chromedp"

	"github.com/dataprism-go/dataprism/internal/testing/testenv"
	"github.com/dataprism-go/dataprism/test/stack"
)

// markup breaks out of text, of a quoted attribute and of a textarea.
const markup = `"'></textarea><i id=planted>x</i><script>document.title=1</script>`

// browser is one person's own Chromium.
type browser struct {
	t   *testing.T
	ctx context.Context
	url string
	// response is the last page's.
	response *network.Response
}

func signIn(t *testing.T, s *stack.Stack, name string, without ...string) *browser {
	t.Helper()
	path, err := exec.LookPath("chromium")
	if err != nil {
		testenv.Missing(t, "Chromium")
	}
	// No sandbox, since CI runs as root. The browser can resolve no name, and so reaches only loopback.
	options := append(chromedp.DefaultExecAllocatorOptions[:], chromedp.ExecPath(path), chromedp.NoSandbox, chromedp.WindowSize(1040, 760),
		chromedp.Flag("host-resolver-rules", "MAP * ~NOTFOUND, EXCLUDE 127.0.0.1"), chromedp.Flag("no-proxy-server", true), chromedp.WSURLReadTimeout(time.Minute))
	ctx, cancel := context.WithTimeout(context.Background(), 4*time.Minute)
	ctx, closeBrowser := chromedp.NewExecAllocator(ctx, options...)
	ctx, closeTab := chromedp.NewContext(ctx)
	t.Cleanup(func() { closeTab(); closeBrowser(); cancel() })

	b := &browser{t: t, ctx: ctx, url: s.Ready().Reident}
	b.open("/").press("Sign in").fill("name", name)
	for _, role := range without {
		b.click("input[value=" + role + "]")
	}
	return b.shoot("login").press("Sign in").shows(name)
}

func (b *browser) do(steps ...chromedp.Action[chromedp.Void]) *browser {
	b.t.Helper()
	stack.Check(b.t, chromedp.Do(b.ctx, steps...))
	return b
}

func evaluate[T any](b *browser, expression string) T {
	b.t.Helper()
	value, err := chromedp.Run(b.ctx, chromedp.Evaluate[T](expression))
	stack.Check(b.t, err)
	return value
}

// load runs steps that lead to a page, and checks what holds for every page.
func (b *browser) load(steps ...chromedp.Action[chromedp.Void]) *browser {
	b.t.Helper()
	var err error
	b.response, err = chromedp.RunResponse(b.ctx, steps...)
	stack.Check(b.t, err)
	if evaluate[bool](b, `document.querySelector("#planted, script, style, [style]") !== null`) {
		b.t.Errorf("markup got into %s", b.response.URL)
	}
	if evaluate[bool](b, `[...document.querySelectorAll("input:not([type=hidden]), select, textarea")].some(e => !e.labels.length)`) {
		b.t.Errorf("a field of %s has no label", b.response.URL)
	}
	return b
}

func (b *browser) open(path string) *browser {
	b.t.Helper()
	return b.load(chromedp.Navigate(b.url + path))
}

// press reaches the first button or link with a label by the Tab key, and presses Enter. A tab's count is no part of its label.
func (b *browser) press(label string) *browser {
	b.t.Helper()
	for range 80 {
		if evaluate[bool](b, fmt.Sprintf(`document.activeElement.matches("a, button") && document.activeElement.textContent.replace(/\d+\+? waiting$/, "").trim() === %q`, label)) {
			return b.load(chromedp.KeyEvent("\r"))
		}
		b.do(chromedp.KeyEvent("\t"))
	}
	b.t.Fatalf("the keyboard cannot reach %q on: %s", label, b.text())
	return b
}

func (b *browser) fill(name, value string) *browser {
	b.t.Helper()
	return b.fillIn("main", name, value)
}

// fillIn leaves the focus in the field, so that press finds its form's buttons first.
func (b *browser) fillIn(form, name, value string) *browser {
	b.t.Helper()
	evaluate[bool](b, fmt.Sprintf(`{ const e = document.querySelector("%s [name=%s]:not([type=hidden])"); e.focus(); e.value = %q; true }`, form, name, value))
	return b
}

func (b *browser) click(selector string) *browser {
	b.t.Helper()
	return b.do(chromedp.Click(chromedp.CSS(selector)))
}

// text is what the page shows, in its fields too.
func (b *browser) text() string {
	b.t.Helper()
	return evaluate[string](b, `document.body.innerText + [...document.querySelectorAll("input:not([type=hidden]), textarea")].map(e => e.value).join("\n")`)
}

func (b *browser) textOf(selector string) string {
	b.t.Helper()
	return evaluate[string](b, fmt.Sprintf(`document.querySelector(%q).textContent`, selector))
}

func (b *browser) valueOf(selector string) string {
	b.t.Helper()
	return evaluate[string](b, fmt.Sprintf(`document.querySelector(%q).value`, selector))
}

// counts checks the number on a tab, which is "" if nothing waits there.
func (b *browser) counts(tab, want string) *browser {
	b.t.Helper()
	const script = `[...document.querySelectorAll("nav a")].find(a => a.textContent.startsWith(%q)).querySelector(".count")?.firstChild.data ?? ""`
	wantEqual(b.t, "the count on "+tab, evaluate[string](b, fmt.Sprintf(script, tab)), want)
	return b
}

func (b *browser) shows(parts ...string) *browser {
	b.t.Helper()
	for _, part := range parts {
		if text := b.text(); !strings.Contains(text, part) {
			b.t.Fatalf("want %q on: %s", part, text)
		}
	}
	return b
}

// awaits opens a page until it shows a text. A page does not wait long for what its frame shows of privacy.
func (b *browser) awaits(path, part string) *browser {
	b.t.Helper()
	stack.Eventually(b.t, path+" shows "+part, func() bool { return strings.Contains(b.open(path).text(), part) })
	return b
}

func (b *browser) lacks(parts ...string) *browser {
	b.t.Helper()
	stack.Evidence{"the page": evaluate[string](b, "document.documentElement.outerHTML")}.Lacks(b.t, parts...)
	return b
}

// shoot saves a screenshot, if SCREENSHOTS names a folder.
func (b *browser) shoot(name string) *browser {
	b.t.Helper()
	if dir := os.Getenv("SCREENSHOTS"); dir != "" {
		png, err := chromedp.Run(b.ctx, chromedp.FullScreenshot(100))
		stack.Check(b.t, err)
		stack.Check(b.t, os.WriteFile(filepath.Join(dir, name+".png"), png, 0o600))
	}
	return b
}
