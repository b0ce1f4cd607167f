package review

import (
	"bytes"
	"errors"
	"io"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"golang.org/x/text/encoding/unicode"
)

const head = `# kept ü
version: 1
source: crm
connector: {rest: {base_url: "https://crm.example"}}
entities:
  PERSON:
    get: /people/{id}
    fields:
`

const drafted = head + `      name: {todo: "{class: PII, namespace: PERSON_NAME, subject: id} because of its name"}  # kept
      status: {todo: "{safe: closed set} because it is an enumeration"}

      id: {todo: "{id: PERSON} because of its name"}
`

func save(t *testing.T, text string) string {
	t.Helper()
	path := filepath.Join(t.TempDir(), "crm.yaml")
	if err := os.WriteFile(path, []byte(text), 0o600); err != nil {
		t.Fatal(err)
	}
	return path
}

func content(t *testing.T, path string) string {
	t.Helper()
	data, err := os.ReadFile(path)
	if err != nil {
		t.Fatal(err)
	}
	return string(data)
}

func review(answers io.Reader, args ...string) (string, error) {
	var out bytes.Buffer
	cmd := Command()
	cmd.SilenceErrors, cmd.SilenceUsage = true, true
	cmd.SetArgs(args)
	cmd.SetIn(answers)
	cmd.SetOut(&out)
	cmd.SetErr(&out)
	err := cmd.Execute()
	return out.String(), err
}

func TestOnlyTheTodoChanges(t *testing.T) {
	const pairs = "class: PII\n  namespace: EMAIL"
	const flow = "class: PII, namespace: EMAIL"
	wide := unicode.UTF16(unicode.BigEndian, unicode.UseBOM).NewEncoder()
	savings := map[string]func(string) string{
		"plain":          func(s string) string { return s },
		"no last ending": func(s string) string { return strings.TrimSuffix(s, "\n") },
		"BOM and CRLF":   func(s string) string { return "\uFEFF" + strings.ReplaceAll(s, "\n", "\r\n") },
		"CR":             func(s string) string { return strings.ReplaceAll(s, "\n", "\r") },
		"UTF-16":         func(s string) string { s, _ = wide.String(s); return s },
	}
	for _, c := range [][2]string{
		{`"é😀": { todo: ask legal }   # why`, `"é😀": { ` + flow + ` }   # why`},
		{`a: {"todo": "x \" } # y"}`, `a: {` + flow + `}`},
		{`a: {todo: 'it''s'}`, `a: {` + flow + `}`},
		{`a: {todo}`, `a: {` + flow + `}`},
		{"a: # one\n  # two\n  todo: ask # three\n# four", "a: # one\n  # two\n  " + pairs + " # three\n# four"},
		{"a:\n  todo: ask\n    legal first\nb: {drop: x}", "a:\n  " + pairs + "\nb: {drop: x}"},
		{"a:\n  todo: >- # why\n    ask # legal\n\n    first\n\nb: {drop: x}", "a:\n  " + pairs + " # why\n\nb: {drop: x}"},
		{"a:\n  todo:\nb: {drop: x}", "a:\n  " + pairs + "\nb: {drop: x}"},
		{"a: &t {todo: !!str x}\nb: *t\nc: {<<: *t}", "a: &t {" + flow + "}\nb: *t\nc: {<<: *t}"},
		{"a: {class: [PHI], todo: sure?, action: hash}", "a: {" + flow + "}"},
		{"a:\n  class: PHI\n  todo: sure?\n  action: hash # why", "a:\n  " + pairs + "\n   # why"},
		{"todo: {fields: {todo: {values: {todo: x}}}}", "todo: {fields: {todo: {values: {" + flow + "}}}}"},
		{"a: {by: b, cases: {x: {todo: x}}, else: {drop: x}}\nb: {drop: x}", "a: {by: b, cases: {x: {" + flow + "}}, else: {drop: x}}\nb: {drop: x}"},
	} {
		for name, saved := range savings {
			file := func(fields string) string {
				return saved(head + strings.ReplaceAll("      "+strings.ReplaceAll(fields, "\n", "\n      "), "\n      \n", "\n\n") + "\n")
			}
			path := save(t, file(c[0]))
			if out, err := review(strings.NewReader("class pii email\r\n"), path); err != nil || content(t, path) != file(c[1]) {
				t.Errorf("%s, %q: %v\n%s\n%q", name, c[0], err, out, content(t, path))
			}
		}
	}
}

func TestNothingBecomesSafeWithoutATypedReason(t *testing.T) {
	for _, answers := range []string{
		strings.Repeat("\n", 9), strings.Repeat("y\n", 9), strings.Repeat("yes\n", 9), "all\nall\n", "\n\n", "s\nsafe\n\n", "s\nsafe ok\n",
		"s\n{safe: true}\n", "s\n{safe: '...'}\n", "s\n{values: {safe: x}}\n", "s\n\nclass PIII\n", "s\n\ndrop it\n", "s\n\nskip\n",
	} {
		path := save(t, drafted)
		_, _ = review(strings.NewReader(answers), path) // some are refused, and none may pass
		if text := content(t, path); strings.Contains(text, ": {safe") || strings.Contains(text, "values") {
			t.Errorf("%q:\n%s", answers, text)
		}
	}
	for _, answers := range []string{"\n\nfour codes: #1\n\n", "all\nsafe four codes: #1\n", "a\nc\nsafe: \"four codes: #1\"\ny\n"} {
		path := save(t, drafted)
		out, err := review(strings.NewReader(answers), path)
		want := head + "      name: {class: PII, namespace: PERSON_NAME, subject: id}  # kept\n      status: {safe: \"four codes: #1\"}\n\n      id: {id: PERSON}\n"
		if err != nil || content(t, path) != want || !strings.HasSuffix(out, "3 reviewed, 0 left\n") {
			t.Errorf("%q: %v\n%s%s", answers, err, out, content(t, path))
		}
	}
}

func TestAPersonIsAskedAgainAndAScriptIsStopped(t *testing.T) {
	for _, wrong := range []string{"class SECRET", "{kind: PII}", "{", "nonsense", "{todo: later}", "{class: PII, subject: nobody}", "{by: nothing, cases: {a: {drop: x}}, else: {drop: x}}"} {
		path := save(t, drafted)
		if _, err := review(strings.NewReader(wrong+"\nsafe meant for status\n"), path); err == nil || content(t, path) != drafted {
			t.Errorf("%s: %v\n%s", wrong, err, content(t, path))
		}
		f, err := open(path)
		if err != nil {
			t.Fatal(err)
		}
		var out bytes.Buffer
		s := &session{terminal: newTerminal(strings.NewReader(wrong+"\ntext\nq\n"), &out), file: f}
		s.live = true
		if err := s.run(t.Context()); !errors.Is(err, errQuit) || !strings.Contains(out.String(), "Not taken") || !strings.Contains(content(t, path), "name: {text: true}") {
			t.Errorf("%s: %v\n%s", wrong, err, &out)
		}
	}
}

func TestUndoAndFlags(t *testing.T) {
	path := save(t, drafted)
	if out, err := review(strings.NewReader("s\ndrop\nu\nu\n\ndrop\nu\nu\n"), path); err != nil || content(t, path) != drafted {
		t.Fatal(err, out)
	}
	for _, rule := range []string{"status=safe", "nothing=text", "status"} {
		if _, err := review(strings.NewReader(""), path, "--accept-protective", "--rule", rule); err == nil || content(t, path) != drafted {
			t.Errorf("%s: %v", rule, err)
		}
	}
	out, err := review(strings.NewReader(""), filepath.Dir(path), "--accept-protective", "--rule", "PERSON.status=safe a=b always", "--rule", "id=drop")
	if err == nil || !strings.Contains(out, "crm.yaml:9: name: subject must name") || !strings.Contains(content(t, path), `{safe: "a=b always"}`) {
		t.Errorf("%v\n%s", err, out)
	}
}

// readerFunc does something while the review waits for an answer.
type readerFunc func()

func (f readerFunc) Read([]byte) (int, error) { f(); return 0, io.EOF }

func TestAFileThatChangedIsNotOverwritten(t *testing.T) {
	path, theirs := save(t, drafted), ""
	edit := readerFunc(func() {
		theirs = content(t, path) + "# theirs\n"
		if err := os.WriteFile(path, []byte(theirs), 0o600); err != nil {
			t.Error(err)
		}
	})
	_, err := review(io.MultiReader(strings.NewReader("text\n"), edit, strings.NewReader("drop\n")), path)
	if left, _ := os.ReadDir(filepath.Dir(path)); !errors.Is(err, errChanged) || content(t, path) != theirs || !strings.Contains(theirs, "{text: true}") || len(left) != 1 {
		t.Errorf("%v\n%s", err, content(t, path))
	}
}

func TestLinksAndModesStayAndTextCannotDriveTheTerminal(t *testing.T) {
	path := save(t, head+`      "a\e[2J": {todo: "\e]0;x\a"}`+"\n")
	link := filepath.Join(t.TempDir(), "link.yaml")
	if err := errors.Join(os.Chmod(path, 0o640), os.Symlink(path, link)); err != nil { //nolint:gosec // a mode other than the temporary file's
		t.Fatal(err)
	}
	out, err := review(strings.NewReader("drop\n"), link)
	if info, _ := os.Stat(path); err != nil || info.Mode().Perm() != 0o640 || strings.Contains(content(t, path), "todo") || strings.ContainsAny(out, "\x1b\a") {
		t.Errorf("%v %q", err, out)
	}
}

func TestWhatIsNoCatalogueIsRefused(t *testing.T) {
	for text, want := range map[string]string{"": "is empty", "a: [": "not valid YAML", "a: \xff": "UTF-8", head + "      a: &a {fields: {b: *a}}": "refers to itself"} {
		if _, err := review(strings.NewReader(""), save(t, text)); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%q: %v", text, err)
		}
	}
}
