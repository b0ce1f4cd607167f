package hook

import (
	"slices"
	"strings"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"

	"github.com/dataprism-go/dataprism/internal/format/observation"
)

// maxWrapping is more layers than any host puts round a result.
const maxWrapping = 6

// result gathers the parts of an MCP result. Hosts pass a string, content blocks,
// the structured content, or a whole result that holds the answer twice.
type result struct {
	callID string
	// digests has one for each part, be it an answer or anything else.
	digests []string
	refused bool
}

func describeAnswer(o *observation.Observation, response jsontext.Value) {
	var r result
	if r.unwrap(response, maxWrapping); r.callID == "" && r.refused {
		return
	}
	if o.Kind = observation.Answer; r.callID == "" {
		return
	}
	// Where the parts differ, the model may have been shown more than the answer, so the digest matches none.
	distinct := slices.Compact(r.digests)
	if o.CallID, o.AnswerDigest = r.callID, distinct[0]; len(distinct) > 1 {
		o.AnswerDigest = observation.Digest(strings.Join(distinct, " "))
	}
}

func (r *result) unwrap(value jsontext.Value, depth int) {
	var text string
	var items []jsontext.Value
	switch kind := value.Kind(); {
	case depth == 0:
	case kind == '"' && json.Unmarshal(value, &text, lenient) == nil:
		if inner := jsontext.Value(text); inner.IsValid() {
			r.unwrap(inner, depth-1)
			return
		}
		r.refused = r.refused || isRefusal(text)
	case kind == '[' && json.Unmarshal(value, &items, lenient) == nil:
		for _, item := range items {
			r.unwrap(item, depth-1)
		}
		return
	case kind == '{' && r.unwrapObject(value, depth):
		return
	}
	r.digests = append(r.digests, observation.Digest(value))
}

// unwrapObject reports whether the object is an answer, a text block or a whole result.
func (r *result) unwrapObject(value jsontext.Value, depth int) bool {
	o := objectOf(value)
	if callID := o.text("callId"); observation.IsCallID(callID) {
		canonical := value.Clone()
		if canonical.Canonicalize() != nil {
			return false
		}
		r.callID, r.digests = callID, append(r.digests, observation.Digest(canonical))
		return true
	}
	wrapped := []string{"structuredContent", "content"}
	if o.text("type") == "text" {
		wrapped = []string{"text"}
	}
	r.refused = r.refused || o.flagged("isError", "is_error")
	for _, name := range wrapped {
		if o.flagged(name) {
			r.unwrap(o[name], depth-1)
		}
	}
	return o.flagged(wrapped...)
}

// isRefusal recognises "CODE: sentence", for a host that does not pass isError on.
func isRefusal(text string) bool {
	code, _, found := strings.Cut(strings.TrimPrefix(text, "Error: "), ": ")
	return found && code != "" && strings.Trim(code, "ABCDEFGHIJKLMNOPQRSTUVWXYZ_") == ""
}
