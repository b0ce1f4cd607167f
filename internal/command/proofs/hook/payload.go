package hook

import (
	"bytes"
	"crypto/rand"
	"errors"
	"slices"
	"strings"
	"time"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"

	"github.com/dataprism-go/dataprism/internal/format/observation"
	"github.com/dataprism-go/dataprism/internal/model/tool"
)

const maxDuration = 365 * 24 * time.Hour

// lenient lets by the half of a surrogate pair that a host leaves where it cuts output short.
var lenient = jsontext.AllowInvalidUTF8(true)

// object is a JSON object of the host's. Members are read one at a time, so one
// of a type that a later host has changed cannot hide the whole call.
type object map[string]jsontext.Value

func objectOf(value jsontext.Value) (o object) {
	if json.Unmarshal(value, &o, lenient) != nil {
		return nil
	}
	return o
}

// member returns a member, if it is a T and not null.
func member[T any](o object, name string) (value T, ok bool) {
	var into *T
	if json.Unmarshal(o[name], &into, lenient) != nil || into == nil {
		return value, false
	}
	return *into, true
}

func (o object) text(name string) string {
	text, _ := member[string](o, name)
	return text
}

// flagged reports whether any of the members is there, and is more than false, null or empty.
func (o object) flagged(names ...string) bool {
	return slices.ContainsFunc(names, func(name string) bool {
		return !slices.Contains([]string{"", "false", "null", `""`}, string(o[name]))
	})
}

// leading returns the members that are whole in the start of an object.
func leading(data []byte) object {
	o, decoder := object{}, jsontext.NewDecoder(bytes.NewBuffer(data), lenient)
	if open, err := decoder.ReadToken(); err != nil || open.Kind() != '{' {
		return nil
	}
	for decoder.PeekKind() == '"' {
		token, err := decoder.ReadToken()
		if err != nil {
			break
		}
		name := token.String()
		value, err := decoder.ReadValue()
		if err != nil {
			break
		}
		o[name] = value.Clone()
	}
	return o
}

// reduce turns a payload into an observation. A call that can prove nothing is
// still activity, which can void another's proof.
func reduce(data []byte, now time.Time) (observation.Observation, error) {
	data, whole := bytes.TrimPrefix(data, []byte("\ufeff")), len(data) <= maxPayload
	var p object
	if whole {
		p = objectOf(data)
	} else {
		p = leading(data)
	}
	event, session, use := p.text("hook_event_name"), p.text("session_id"), p.text("tool_use_id")
	failed := event == "PostToolUseFailure"
	if session == "" || !failed && event != "PostToolUse" && (whole || event != "") {
		return observation.Observation{}, errors.New("standard input is not a PostToolUse or PostToolUseFailure payload with a session_id")
	}
	o := observation.Observation{
		Version: observation.Version, Kind: observation.Activity, Host: observation.ClaudeCode,
		Conversation: id(session), ToolUseID: id(use), Started: now.Add(-duration(p)).UTC(), Finished: now.UTC(),
		Subagent: p.flagged("agent_id"),
	}
	switch name := p.text("tool_name"); {
	case !whole || use == "" || p["trust"] != nil:
	case name == "Bash":
		describeShell(&o, p, failed)
	case slices.Contains([]string{"Edit", "MultiEdit", "Write", "NotebookEdit"}, name):
		o.Kind = observation.Edit
	case isOurs(name) && !failed:
		describeAnswer(&o, p["tool_response"])
	}
	return o, nil
}

// id returns one of the host's ids in a form that the file can hold.
func id(given string) string {
	switch {
	case given == "":
		return "unknown-" + rand.Text()
	case observation.IsID(given):
		return given
	}
	return observation.Digest(given)
}

func duration(p object) time.Duration {
	ms, _ := member[float64](p, "duration_ms")
	return time.Duration(min(max(ms, 0), float64(maxDuration.Milliseconds())) * float64(time.Millisecond))
}

// isOurs accepts mcp__SERVER__TOOL for any server, since the user names that. An
// impostor gains nothing: its answers are in no ALLOW record.
func isOurs(name string) bool {
	rest, ok := strings.CutPrefix(name, "mcp__")
	at := strings.LastIndex(rest, "__")
	return ok && at > 0 && new(tool.Name).UnmarshalText([]byte(rest[at+2:])) == nil
}
