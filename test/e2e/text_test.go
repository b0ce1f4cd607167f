package e2e

import (
	"bufio"
	"bytes"
	"encoding/json"
	"fmt"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"strings"
	"sync/atomic"
	"testing"
	"unicode/utf8"

	"github.com/dataprism-go/dataprism/internal/testing/testenv"
	"github.com/dataprism-go/dataprism/test/stack"
)

const noteEntities = "entities:\n  PERSON:\n    get: /notes/{id}\n    fields: {about: {ref: PERSON, owner: true}, note: {text: true}}\n"

func noteOf(t *testing.T, reply stack.Reply) string {
	t.Helper()
	return wantAnswer(t, reply).Sources["notes"].Records[0]["note"].(string)
}

func TestChoosingSourcesDoesNotWeakenFreeText(t *testing.T) {
	t.Parallel()
	stack.WithPlainServices(t)
	s := stack.New(t)
	s.Serve("people", "", strings.Replace(personEntities, "    get:", "    identity: true\n    get:", 1), func(w http.ResponseWriter, r *http.Request) {
		if strings.HasSuffix(r.URL.Path, "/down") {
			w.WriteHeader(http.StatusForbidden)
			return
		}
		stack.Replying(person)(w, r)
	})
	s.Serve("notes", "", noteEntities+"  TICKET:\n    get: /tickets/{id}\n    fields: {about: {ref: PERSON, owner: true}, note: {text: true}}\n",
		stack.Replying(`{"about": "{id}", "note": "ottoline is unwell"}`))
	client := s.Up().Connect(stack.Who{})

	for _, entityType := range []string{"PERSON", "TICKET"} {
		ask := func(id string) stack.Reply {
			return client.Call("get_entity_context", stack.Args{"entityType": entityType, "subjectId": id, "sources": []string{"notes"}})
		}
		reply := ask("7")
		tag := strings.TrimPrefix(reply.Sources["notes"].Records[0]["about"].(string), "SUBJ-")
		if !strings.HasSuffix(noteOf(t, reply), "("+tag+") is unwell") || len(reply.Sources) != 1 {
			t.Errorf("%s", reply.Text)
		}
		if note := noteOf(t, ask("down")); note != "[REDACTED]" {
			t.Errorf("without its identity source, the text is %q", note)
		}
	}
}

func TestOperatorsAndPluginsAddRedactions(t *testing.T) {
	t.Parallel()
	stack.WithPlainServices(t)
	const text = "café 🎉 zorblax took ST-123456 to bluebird, see 020 7946 0772"
	var reply atomic.Value
	at := utf8.RuneCountInString(text[:strings.Index(text, "zorblax")])
	reply.Store(fmt.Sprintf(`[{"entity_type":"PERSON","start":%d,"end":%d,"score":0.85}]`, at, at+7))
	analyzer := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		var asked struct{ Text, Language string }
		if json.NewDecoder(r.Body).Decode(&asked) != nil || r.URL.Path != "/analyze" || asked.Text != text || asked.Language != "en" {
			w.WriteHeader(http.StatusBadRequest)
		}
		fmt.Fprint(w, reply.Load())
	}))
	t.Cleanup(analyzer.Close)

	s := stack.New(t)
	stack.Must(t, "cert", s.Dir, "plugin/presidio", s.Path("presidio"))
	plugin := stack.Command(t, "presidio", "-identity", s.Path("presidio"), "-listen", "127.0.0.1:0", "-analyzer", analyzer.URL)
	output, err := plugin.StdoutPipe()
	stack.Check(t, err)
	stack.Check(t, plugin.Start())
	stop := func() { _, _ = plugin.Process.Kill(), plugin.Wait() }
	t.Cleanup(stop)
	line, err := bufio.NewReader(output).ReadString('\n')
	stack.Check(t, err)

	s.Set("privacy", "detector_plugins", "{presidio: {address: "+strings.Fields(line)[2]+"}}")
	s.Write("policy.yaml", s.Read("policy.yaml")+"detectors: {regions: GB, patterns: {STAFF: 'ST-\\d{6}'}, words: {PROJECT: [Bluebird]}}\n")
	s.Serve("notes", "", noteEntities, stack.Replying(`{"about": 1, "note": "`+text+`"}`))
	client := s.Up().Connect(stack.Who{})
	if note := noteOf(t, client.Get("PERSON", "1")); note != "café 🎉 [REDACTED] took [REDACTED] to [REDACTED], see [REDACTED]" {
		t.Error(note)
	}
	for _, fail := range []func(){
		func() { reply.Store(`[{"start":0,"end":9999}]`) },
		func() { reply.Store(`{"error":"cannot read ` + text + `"}`) },
		stop,
	} {
		if fail(); noteOf(t, client.Get("PERSON", "1")) != "[REDACTED]" {
			t.Error("text that a plugin should have seen was released")
		}
	}
	s.Telemetry().Lacks(t, "zorblax")
}

// preview writes a file and previews it as a reply of the source people.
func preview(t *testing.T, s *stack.Stack, content string, flags ...string) stack.Output {
	t.Helper()
	file := filepath.Join(t.TempDir(), "reply.json")
	stack.Check(t, os.WriteFile(file, []byte(content), 0o600))
	return stack.Run(t, append([]string{"preview", s.Dir, "--source", "people", "--entity", "PERSON", file}, flags...)...)
}

func TestTheSharedTextCasesPassThroughTheWholeEngine(t *testing.T) {
	t.Parallel()
	stack.WithPlainServices(t)
	data, err := os.ReadFile(testenv.Data(t, "pii-text/cases.jsonl"))
	stack.Check(t, err)
	s := stack.New(t)
	s.Serve("people", "", personEntities+"      phone: {class: CONTACT, namespace: PHONE}\n      note: {text: true}\n", nil)
	for line := range bytes.Lines(data) {
		var c struct {
			ID, Text string
			Known    []string
			Gone     []string `json:"must_not_survive"`
			Kept     []string `json:"must_survive"`
		}
		stack.Check(t, json.Unmarshal(line, &c))
		known := map[bool][]string{}
		for _, value := range c.Known {
			known[value[0] == '+'] = append(known[value[0] == '+'], value)
		}
		record, _ := json.Marshal(map[string]any{"id": 1, "name": known[false], "phone": known[true], "note": c.Text})
		out := preview(t, s, string(record))
		var reply stack.Reply
		if json.Unmarshal([]byte(out.Stdout), &reply) != nil {
			t.Errorf("%s: %+v", c.ID, out)
			continue
		}
		note := reply.Sources["people"].Records[0]["note"].(string)
		stack.Evidence{c.ID: note}.Lacks(t, c.Gone...)
		for _, kept := range c.Kept {
			if !strings.Contains(note, kept) {
				t.Errorf("%s: %q lacks %q", c.ID, note, kept)
			}
		}
	}
}

func TestPreviewReadsAReplyHoweverItWasSaved(t *testing.T) {
	t.Parallel()
	s, _ := withPeople(t)
	const record = "{\n\"id\": 7, \"name\": \"Zoë Halvorsen\", \"plan\": \"café\"}\n"
	var wide strings.Builder
	for _, r := range record {
		wide.Write([]byte{byte(r & 0xFF), 0})
	}
	for how, content := range map[string]string{
		"plain":        record,
		"Notepad":      "\uFEFF" + strings.ReplaceAll(record, "\n", "\r\n"),
		"ANSI":         strings.NewReplacer("ë", "\xeb", "é", "\xe9").Replace(record) + "\x1a",
		"PowerShell":   "\xff\xfe" + wide.String(),
		"UTF-16, bare": wide.String(),
		"curl -i":      "HTTP/1.1 302 Found\r\nLocation: /x\r\n\r\nHTTP/2 200 \r\ncontent-type: application/json\r\n\r\n" + record,
		"from a chat":  "```json\n" + record + "```\n",
		"JSON Lines":   record + "\n\uFEFF" + record,
	} {
		if out := preview(t, s, content); out.Status != 0 || !strings.Contains(out.Stdout, `"plan": "café"`) || strings.Contains(out.Stdout, "Halvorsen") {
			t.Errorf("%s: %+v", how, out)
		}
	}
	for content, want := range map[string]string{
		`{"name": "Halvorsen",}`:                             "NOT_JSON",
		`<html>Halvorsen</html>`:                             "NOT_JSON",
		"{\"name\": \"Halvorsen \xff\"}":                     "BAD_ENCODING",
		"{\"name\": \"Zoë Halvorsen \xff\"}":                 "BAD_ENCODING",
		`{"Halvorsen": 1, "Halvorsen": 2}`:                   "DUPLICATE_KEY",
		`"Halvorsen"`:                                        "UNEXPECTED_SHAPE",
		`{"Halvorsen": 1}`:                                   "UNCLASSIFIED_FIELD",
		`{"name": "Zoë Halvorsen", "plan": "zoe halvorsen"}`: "catalogue field plan",
		``: "NO_SOURCE_DATA",
	} {
		if out := preview(t, s, content); out.Status != 1 || !strings.Contains(out.Stdout+out.Stderr, want) || strings.Contains(out.Stdout+out.Stderr, "Halvorsen") {
			t.Errorf("%s: %+v", want, out)
		}
	}
}

func TestThePolicySetsTheTagger(t *testing.T) {
	t.Parallel()
	stack.WithPlainServices(t)
	const text = "We told Helen Marsh that Tavish Quellmore had moved to Rotterdam."
	s := stack.New(t)
	s.Write("policy.yaml", s.Read("policy.yaml")+"detectors: {threshold: keep-more, places: true, never_remove: [Tavish Quellmore]}\n")
	s.Serve("notes", "", noteEntities, stack.Replying(`{"about": 1, "note": "`+text+`"}`))
	note := noteOf(t, s.Up().Connect(stack.Who{}).Get("PERSON", "1"))
	if note != "We told [REDACTED] that Tavish Quellmore had moved to [REDACTED]." {
		t.Error(note)
	}
}
