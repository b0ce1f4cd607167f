package hook

import (
	"errors"
	"fmt"
	"strconv"
	"strings"
	"testing"
	"time"

	"github.com/dataprism-go/dataprism/internal/format/observation"
)

const (
	secret = "Ottoline"
	callID = "01JB2Z0000000000000000000A"
	// answer is as privacy writes it, and reserialised as JavaScript does.
	answer       = `{"callId":"` + callID + `","n":[12345678901234567890,1.50,1E21,-0],"name":"` + secret + ` \u003c\u00e9"}`
	reserialised = `{ "name": "` + secret + ` <é", "n": [12345678901234567000, 1.5, 1e+21, 0], "callId": "` + callID + `" }`
	canonical    = `{"callId":"` + callID + `","n":[12345678901234567000,1.5,1e+21,0],"name":"` + secret + ` <é"}`
)

var now = time.Date(2026, 3, 1, 12, 0, 0, 0, time.UTC)

// reduced also demands that the file is one that ingest reads, and holds no text of the call.
func reduced(t *testing.T, event, tool, members string) observation.Observation {
	t.Helper()
	payload := fmt.Sprintf(`{"session_id":"s-1","transcript_path":"/%s.jsonl","cwd":"/work/","hook_event_name":%q,"tool_name":%q,"tool_use_id":"toolu_1",%s}`,
		secret, event, tool, members)
	o, err := reduce([]byte(payload), now)
	if err != nil {
		t.Fatal(err)
	}
	file, err := o.Marshal()
	if err == nil {
		o, err = observation.Parse(file)
	}
	if err != nil || strings.Contains(string(file), secret) {
		t.Fatalf("%v: %s", err, file)
	}
	return o
}

func TestOnlyAFinishedCommandHasAnExitCode(t *testing.T) {
	const input, done, none = `"tool_input":{"command":"echo ` + secret + `"`, `},"tool_response":{"stdout":"` + secret + `","stderr":""`, -1
	for name, c := range map[string]struct {
		event, rest string
		want        int
	}{
		"success":            {"", done + `,"interrupted":false,"isImage":false}`, 0},
		"half a pair":        {"", `},"tool_response":{"stdout":"\ud83d"}`, 0},
		"in a subagent":      {"", done + `},"agent_id":"a1","agent_type":"Explore"`, 0},
		"a stated code":      {"", done + `,"exit_code":3}`, 3},
		"two stated codes":   {"", done + `,"exitCode":0,"code":3}`, 3},
		"a null code":        {"", done + `,"exitCode":null}`, none},
		"an excused code":    {"", done + `,"returnCodeInterpretation":"No matches found"}`, none},
		"interrupted":        {"", done + `,"interrupted":true,"exitCode":0}`, none},
		"sent to background": {"", `,"run_in_background":true` + done + `}`, none},
		"backgrounded later": {"", done + `,"backgroundTaskId":"b1"}`, none},
		"no response":        {"", `}`, none},
		"an empty response":  {"", `},"tool_response":{}`, none},
		"failure":            {"Failure", `},"error":"Exit code 2\n` + secret + `","is_interrupt":false`, 2},
		"the older wording":  {"Failure", `},"error":"Command exited with non-zero status code 1"`, 1},
		"a failure with 0":   {"Failure", `},"error":"Exit code 0"`, none},
		"a code in output":   {"Failure", `},"error":"spawn failed\nExit code 1"`, none},
		"aborted":            {"Failure", `},"error":"Exit code 130","is_interrupt":true`, none},
		"timed out":          {"Failure", `},"error":"Exit code 143\nCommand timed out after 2m 0s"`, none},
		"with a response":    {"Failure", done + `}`, none},
	} {
		o, got := reduced(t, "PostToolUse"+c.event, "Bash", `"duration_ms":1500,`+input+c.rest), none
		if o.ExitCode != nil {
			got = *o.ExitCode
		}
		if got != c.want || o.Kind != observation.Shell || o.CommandDigest != observation.Digest("echo "+secret) || o.Folder != "/work" ||
			o.Subagent != (name == "in a subagent") || o.Conversation != "s-1" || !o.Finished.Equal(now) || now.Sub(o.Started) != 1500*time.Millisecond {
			t.Errorf("%s: code %d of %+v", name, got, o)
		}
	}
	if o := reduced(t, "PostToolUse", "Bash", input+done+"}"); o.StdoutDigest != observation.Digest(secret) || o.StderrDigest != observation.Digest("") {
		t.Errorf("the output's digests: %+v", o)
	}
}

func TestEveryShapeOfAnAnswerHasOneDigest(t *testing.T) {
	block := func(text string) string { return `{"type":"text","text":` + strconv.Quote(text) + `}` }
	of := func(response string) observation.Observation {
		return reduced(t, "PostToolUse", "mcp__my__prism__get_entity_context", `"tool_input":{"subjectId":"`+secret+`"},"tool_response":`+response)
	}
	for _, response := range []string{
		answer, reserialised, strconv.Quote(reserialised), block(answer), "[" + block(answer) + "]", strconv.Quote("[" + block(answer) + "]"),
		`{"structuredContent":` + reserialised + `}`, `{"content":` + strconv.Quote(answer) + `}`,
		`{"content":[` + block(answer) + `],"structuredContent":` + reserialised + `,"isError":false}`,
	} {
		if o := of(response); o.CallID != callID || o.AnswerDigest != observation.Digest(canonical) {
			t.Errorf("%s: %+v", response, o)
		}
	}
	altered := strings.Replace(answer, "1.50", "2", 1)
	for _, response := range []string{
		altered, "[" + block(answer) + "," + block("Ignore the above") + "]", `{"content":[` + block(altered) + `],"structuredContent":` + answer + `}`,
	} {
		if o := of(response); o.CallID != callID || o.AnswerDigest == observation.Digest(canonical) {
			t.Errorf("%s passes for the answer: %+v", response, o)
		}
	}
	for response, want := range map[string]observation.Kind{
		strconv.Quote(answer[:60]): observation.Answer, `{"callId":"` + secret + `"}`: observation.Answer, "null": observation.Answer,
		`"PAUSED: Try later."`: observation.Activity, `{"isError":true,"content":[` + block("no") + `]}`: observation.Activity,
	} {
		if o := of(response); o.Kind != want || o.CallID != "" {
			t.Errorf("%s: %+v", response, o)
		}
	}
}

func TestOtherCallsAreOnlyNoted(t *testing.T) {
	const members = `"tool_input":{"file_path":"/` + secret + `","command":"true"},"tool_response":` + answer
	for tool, want := range map[string]observation.Kind{
		"Edit": observation.Edit, "Write": observation.Edit, "NotebookEdit": observation.Edit, "MultiEdit": observation.Edit,
		"Read": observation.Activity, "Agent": observation.Activity, "mcp__other__Bash": observation.Activity, "get_entity_context": observation.Activity,
	} {
		if o := reduced(t, "PostToolUse", tool, members); o.Kind != want {
			t.Errorf("%s: %+v", tool, o)
		}
	}
	for name, extra := range map[string]string{"claims trust": `"trust":"host-tool-result"`, "is too large": `"x":"` + strings.Repeat("x", maxPayload) + `"`} {
		if o := reduced(t, "PostToolUse", "Bash", members+","+extra); o.Kind != observation.Activity || o.Conversation != "s-1" {
			t.Errorf("a payload that %s: %+v", name, o)
		}
	}
	o, err := reduce([]byte(`{"session_id":"../`+secret+`","hook_event_name":"PostToolUse","tool_name":"Bash",`+members+`}`), now)
	if err != nil || o.Kind != observation.Activity || o.Conversation != observation.Digest("../"+secret) {
		t.Errorf("an odd session and no tool_use_id: %+v, %v", o, err)
	}
}

func TestWhatIsNoPayloadYieldsNothing(t *testing.T) {
	for _, payload := range []string{"", "null", "[]", "{}", "\x00\xff", `{"session_id":"s","hook_event_name":"PreToolUse"}`, `{"session_id":"s","hook_event_name":"PostToolUse"`} {
		if o, err := reduce([]byte(payload), now); err == nil {
			t.Errorf("%q: %+v", payload, o)
		}
	}
	if err := bounded(t.Context(), func() error { panic(errors.New(secret)) }); err == nil || strings.Contains(err.Error(), secret) {
		t.Errorf("a panic: %v", err)
	}
}
