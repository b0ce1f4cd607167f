package engine

import (
	"errors"
	"fmt"
	"slices"
	"strings"
	"testing"

	"github.com/dataprism-go/dataprism/internal/model/catalog"
	"github.com/dataprism-go/dataprism/internal/model/policy"
	"github.com/dataprism-go/dataprism/internal/model/refusal"
	"github.com/dataprism-go/dataprism/internal/model/source"
	"github.com/dataprism-go/dataprism/internal/model/tool"
)

// lookUp runs a scenario as the desk, and returns the ids found in alphabetical order.
func (s scenario) lookUp(t *testing.T, requested string) (string, error) {
	t.Helper()
	s.call = func(_ *Engine, call *Call) {
		desk := &policy.Desk{Sources: []string{"*"}, Namespaces: []catalog.Namespace{catalog.Email}}
		call.Role = desk.Role()
		call.Requested.ID = requested
	}
	e, call, replies := s.prepare(t)
	intake := e.Begin(call)
	for _, reply := range replies {
		intake.Add(t.Context(), reply)
	}
	found, _, err := intake.Find()
	var ids []string
	for _, subject := range found {
		ids = append(ids, subject.ID)
	}
	slices.Sort(ids)
	return strings.Join(ids, " "), err
}

func lookupSource(records string, change func(*Reply)) src {
	const search = "search: {path: /, scan: true, filters: {email: {field: email, param: q, ops: [eq, in], reason: asked}}}"
	return src{fields: id + email, entity: search, records: records, reply: change}
}

func lookupTimesOut(r *Reply) { r.Outcome = source.Outcome{Status: source.TimedOut} }
func lookupIsCut(r *Reply)    { r.Truncated = true }

func wantLookup(t *testing.T, got string, err error, want string, wantErr error) {
	t.Helper()
	isSameRefusal := errors.Is(err, wantErr) || (err != nil && wantErr != nil && err.Error() == wantErr.Error())
	if got != want || !isSameRefusal {
		t.Errorf("got %q, %v; want %q, %v", got, err, want, wantErr)
	}
}

func TestALookupByIDGivesOnlyASubjectThatASourceHolds(t *testing.T) {
	for name, c := range map[string]struct {
		id      string
		sources []src
		want    string
		err     error
	}{
		"held":                     {"1", []src{lookupSource(`{"id":"1"}`, nil)}, "1", nil},
		"with a field of no rule":  {"1", []src{lookupSource(`{"id":"1","new":2}`, nil)}, "1", nil},
		"held by none":             {"1", []src{lookupSource("", nil)}, "", nil},
		"answered with another":    {"1", []src{lookupSource(`{"id":"2"}`, nil)}, "", nil},
		"held beside a failure":    {"1", []src{lookupSource("", lookupTimesOut), lookupSource(`{"id":"1"}`, nil)}, "1", nil},
		"missing beside a failure": {"1", []src{lookupSource("", lookupTimesOut), lookupSource("", nil)}, "", refusal.SourceIsSilent.In("")},
		"missing from a cut list":  {"1", []src{lookupSource(`{"id":"2"}`, lookupIsCut)}, "", refusal.TooManyRecords},
		"taken for a pattern":      {"1*", []src{lookupSource(`{"id":"12"}`, nil)}, "", refusal.IDMisread.In("")},
		"taken for a spelling":     {"007", []src{lookupSource(`{"id":"7"}`, nil)}, "", refusal.IDMisread.In("")},
	} {
		t.Run(name, func(t *testing.T) {
			got, err := scenario{sources: c.sources}.lookUp(t, c.id)
			wantLookup(t, got, err, c.want, c.err)
		})
	}
}

func TestALookupByValueGivesAllOwnersOfTrueHitsOrNone(t *testing.T) {
	hits := func(count int) string {
		var records []string
		for i := range count {
			records = append(records, fmt.Sprintf(`{"id":"%d","email":"ana@bank.test"}`, i))
		}
		return strings.Join(records, ",")
	}
	const otherCase = `{"id":"8","email":"ANA@bank.test"}`
	const prefixOnly = `{"id":"9","email":"ana@bank.test.example"}`
	tooMany := refusal.TooManyHits.In("filters")
	for name, c := range map[string]struct {
		sources []src
		want    string
		err     error
	}{
		"each owner once":   {[]src{lookupSource(hits(2), nil), lookupSource(hits(1)+","+otherCase, nil)}, "0 1 8", nil},
		"a lenient source":  {[]src{lookupSource(prefixOnly, nil)}, "", nil},
		"a cut list":        {[]src{lookupSource(hits(1), lookupIsCut)}, "", tooMany},
		"too many subjects": {[]src{lookupSource(hits(maxFound+1), nil)}, "", tooMany},
		"a failed source":   {[]src{lookupSource(hits(1), nil), lookupSource("", lookupTimesOut)}, "", refusal.SourceIsSilent.In("")},
	} {
		t.Run(name, func(t *testing.T) {
			s := scenario{sources: c.sources}.asking(tool.SearchEntityData, "{"+where("email", "eq", "ana@bank.test")+"}")
			got, err := s.lookUp(t, "")
			wantLookup(t, got, err, c.want, c.err)
		})
	}
}
