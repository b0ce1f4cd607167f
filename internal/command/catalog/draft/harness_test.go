package draft_test

import (
	"bytes"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"go.yaml.in/yaml/v4"

	"github.com/dataprism-go/dataprism/internal/command/catalog/draft"
	"github.com/dataprism-go/dataprism/internal/model/catalog"
	"github.com/dataprism-go/dataprism/internal/model/connector/restconf"
	"github.com/dataprism-go/dataprism/internal/platform/cli"
)

// run runs a command under catalog, with this standard input.
func run(stdin string, args ...string) (stdout, stderr string, err error) {
	var out, notes bytes.Buffer
	root := cli.Group("catalog", "", draft.Commands()...)
	root.SilenceErrors, root.SilenceUsage = true, true
	root.SetArgs(args)
	root.SetIn(strings.NewReader(stdin))
	root.SetOut(&out)
	root.SetErr(&notes)
	err = root.Execute()
	return out.String(), notes.String(), err
}

type rule struct {
	Todo   string          `yaml:"todo"`
	Fields map[string]rule `yaml:"fields"`
	Values *rule           `yaml:"values"`
}

// drafted is a draft as another YAML reader sees it.
type drafted struct {
	text, notes string
	Get         string            `yaml:"get"`
	Records     []string          `yaml:"records"`
	Where       map[string]string `yaml:"where"`
	Fields      map[string]rule   `yaml:"fields"`
	// hints has each leaf's todo, by its keys joined with dots.
	hints map[string]string
}

func (d *drafted) gather(prefix string, fields map[string]rule) {
	for name, r := range fields {
		switch {
		case r.Values != nil:
			d.gather(prefix+name+".*.", r.Values.Fields)
		case r.Fields != nil:
			d.gather(prefix+name+".", r.Fields)
		default:
			d.hints[prefix+name] = r.Todo
		}
	}
}

// draftOf drafts, and demands that accepting every suggestion gives a catalogue with no fault and no warning.
func draftOf(t *testing.T, stdin, entity string, flags ...string) *drafted {
	t.Helper()
	text, notes, err := run(stdin, append([]string{"draft", "--source", "crm", "--entity", entity}, flags...)...)
	if err != nil {
		t.Fatal(err)
	}
	var file struct {
		Entities map[string]*drafted `yaml:"entities"`
	}
	if err := yaml.Unmarshal([]byte(text), &file); err != nil {
		t.Fatalf("%v\n%s", err, text)
	}
	d := file.Entities[entity]
	d.text, d.notes, d.hints = text, notes, map[string]string{}
	d.gather("", d.Fields)

	path := filepath.Join(t.TempDir(), "crm.yaml")
	if err := os.WriteFile(path, []byte(text), 0o600); err != nil {
		t.Fatal(err)
	}
	answers := strings.Repeat("\nchecked in the test\n", strings.Count(text, "{safe: "))
	if out, _, err := run(answers, "review", path, "--accept-protective"); err != nil || !strings.HasSuffix(out, " 0 left\n") {
		t.Fatalf("review: %v\n%s\n%s", err, out, text)
	}
	if cat, err := catalog.Load(filepath.Dir(path)); err != nil {
		t.Fatalf("%v\n%s", err, text)
	} else if len(cat.Warnings) != min(strings.Count(cat.Sources[0].Entities[0].Value.Get, restconf.Blank), 1) {
		t.Errorf("%v\n%s", cat.Warnings, text)
	}
	return d
}

func fromSample(t *testing.T, sample, entity string, flags ...string) *drafted {
	t.Helper()
	return draftOf(t, sample, entity, append(flags, "--sample", "-")...)
}

// suggests demands that each field's hint start so.
func (d *drafted) suggests(t *testing.T, want map[string]string) {
	t.Helper()
	for path, start := range want {
		if !strings.HasPrefix(d.hints[path], start) {
			t.Errorf("%s: want %s, got %q", path, start, d.hints[path])
		}
	}
}

func (d *drafted) lacks(t *testing.T, values ...string) {
	t.Helper()
	for _, value := range values {
		if strings.Contains(strings.ToLower(d.text+d.notes), strings.ToLower(value)) {
			t.Errorf("%q is in:\n%s%s", value, d.text, d.notes)
		}
	}
}

func wantError(t *testing.T, stdin, want string, args ...string) {
	t.Helper()
	out, notes, err := run(stdin, append([]string{"draft", "--source", "crm", "--entity", "PERSON"}, args...)...)
	if err == nil || !strings.Contains(err.Error(), want) || out != "" || strings.Contains(err.Error()+notes, "Brackwater") {
		t.Errorf("%v: want an error with %q and no value, got %v\n%s", args, want, err, out)
	}
}
