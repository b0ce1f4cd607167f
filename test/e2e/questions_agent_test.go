package e2e

import (
	"encoding/json"
	"fmt"
	"maps"
	"slices"
	"strings"
	"testing"

	"github.com/dataprism-go/dataprism/test/stack"
)

// asker calls the tools as a model would, and keeps all that it reads.
type asker struct {
	t          *testing.T
	client     *stack.Client
	transcript *strings.Builder
}

// shownObject is a record or a group.
type shownObject map[string]json.RawMessage

// text returns a member that is a string, or else "".
func (o shownObject) text(name string) (text string) {
	_ = json.Unmarshal(o[name], &text)
	return text
}

// number returns a member that is a number, or else 0.
func (o shownObject) number(name string) (number float64) {
	_ = json.Unmarshal(o[name], &number)
	return number
}

func texts(objects []shownObject, name string) (all []string) {
	for _, object := range objects {
		all = append(all, object.text(name))
	}
	return all
}

func decoded[T any](t *testing.T, raw json.RawMessage) (value T) {
	t.Helper()
	stack.Check(t, json.Unmarshal(raw, &value))
	return value
}

type shownSource struct {
	Status           string
	Truncated        bool
	Total, Undecided int
	Records, Groups  []shownObject
}

type shownAnswer struct {
	Subject  string
	Sources  map[string]shownSource
	Findings []stack.Finding
	Links    map[string]struct{ SubjectID string }
}

// all joins the parts of an answer, so that a question need not name its one source.
func (a shownAnswer) all() (merged shownSource) {
	for _, name := range slices.Sorted(maps.Keys(a.Sources)) {
		merged.Total += a.Sources[name].Total
		merged.Records = append(merged.Records, a.Sources[name].Records...)
		merged.Groups = append(merged.Groups, a.Sources[name].Groups...)
	}
	return merged
}

func (a shownAnswer) records() []shownObject { return a.all().Records }

func (a shownAnswer) groups() []shownObject { return a.all().Groups }

// read makes a call that has to be answered, and returns the answer's text.
func (a asker) read(tool, format string, values ...any) json.RawMessage {
	a.t.Helper()
	arguments := decoded[stack.Args](a.t, fmt.Appendf(nil, format, values...))
	reply, err := a.client.Try(tool, arguments)
	stack.Check(a.t, err)
	a.transcript.WriteString(wantAnswer(a.t, reply).Text)
	return json.RawMessage(reply.Text)
}

// ask makes a call that each source has to answer, with no record left undecided.
func (a asker) ask(tool, format string, values ...any) shownAnswer {
	a.t.Helper()
	text := a.read(tool, format, values...)
	answer := decoded[shownAnswer](a.t, text)
	for _, source := range answer.Sources {
		if source.Status != "ANSWERED" || source.Undecided > 0 {
			a.t.Fatalf("not a whole answer: %s", text)
		}
	}
	return answer
}

func (a asker) get(format string, values ...any) shownAnswer {
	a.t.Helper()
	return a.ask("get_entity_context", format, values...)
}

func (a asker) search(format string, values ...any) shownAnswer {
	a.t.Helper()
	return a.ask("search_entity_data", format, values...)
}

func (a asker) aggregate(format string, values ...any) shownAnswer {
	a.t.Helper()
	return a.ask("aggregate_entity_data", format, values...)
}

// linkTo exchanges a real id for a link.
func (a asker) linkTo(source, entityType string, id any) string {
	a.t.Helper()
	found := a.get(`{"entityType": %q, "subjectId": "%v", "sources": [%q], "fields": ["id"]}`, entityType, id, source)
	return found.Links[found.Subject].SubjectID
}

// describe reads every page of the description.
func (a asker) describe() {
	a.t.Helper()
	page := decoded[struct{ NextCursor string }](a.t, a.read("describe_entity_model", `{}`))
	for page.NextCursor != "" {
		page = decoded[struct{ NextCursor string }](a.t, a.read("describe_entity_model", `{"cursor": %q}`, page.NextCursor))
	}
}
