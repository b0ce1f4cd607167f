package replay

import (
	"strings"
	"testing"

	"github.com/go-json-experiment/json"

	"github.com/dataprism-go/dataprism/internal/format/auditlog"
)

const records = `{"event":"approval.request","approvalId":"used"}
{"event":"approval.approve","approvalId":"used"}
{"event":"approval.request","approvalId":"self"}
{"event":"approval.approve","approvalId":"self","decision":"DENY"}
{"event":"approval.reject","approvalId":"no"}
{"event":"admission","decision":"ACCEPT","principal":"ada","scope":"s","subject":"A","realIds":["x"],"approvalId":"used"}
{"event":"release","decision":"ALLOW","principal":"ada","scope":"s","subjects":["A","B"],"realIds":["x"],"answerBytes":10,"bypass":true,"callId":"c"}
{"event":"release","decision":"DENY","code":"SCOPE_READ_BUDGET","scope":"s","answerBytes":99}
{"event":"admission","decision":"DENY","code":"PAUSED","scope":"s"}
{"event":"admission","decision":"DENY","code":"SCOPE_READ_BUDGET","repeats":3}
{"event":"pause","target":{"kind":"all"}}
{"event":"pause","principal":"bo\nb","target":{"kind":"source","name":"crm"}}
{"event":"resume","target":{"kind":"all"}}
{"event":"scope.close","target":{"kind":"scope","name":"s"}}
{"event":"reident.purge","principal":"cy","scope":"s"}`

const want = `replayed 15 records
scope s subjects=2 reads=1 realIds=1 answers=1 bytes=10 refused=1 closed=0001-01-01T00:00:00Z
day 0001-01-01 principal=ada subjects=2
approval no REJECTED
approval self PENDING
approval used USED
bypass call=c
pause 0001-01-01T00:00:00Z principal="bo\nb" target=source:crm
reident.purge 0001-01-01T00:00:00Z principal=cy
3 refused calls may have spent budgets of scopes that the log does not name
`

func replayed(t *testing.T, records string) *State {
	t.Helper()
	state := New()
	for line := range strings.Lines(records) {
		var e auditlog.Event
		if err := json.Unmarshal([]byte(line), &e); err != nil {
			t.Fatal(err)
		}
		state.Apply(&e)
	}
	return state
}

func TestSearchesAndOversight(t *testing.T) {
	var got strings.Builder
	if replayed(t, records).Print(&got); got.String() != want {
		t.Errorf("got\n%s", &got)
	}
}

func TestWhatADenialChanges(t *testing.T) {
	const (
		approve = `{"event":"approval.approve","approvalId":"a","principal":"ada"`
		reject  = `{"event":"approval.reject","approvalId":"a","principal":"bob"`
		pause   = `{"event":"pause","principal":"ada","target":{"kind":"all"}`
		resume  = `{"event":"resume","principal":"bob","target":{"kind":"all"}`
		admit   = `{"event":"admission","scope":"s","approvalId":"a","realIds":["x"]`
		release = `{"event":"release","scope":"s","callId":"c","answerBytes":10`
		ok      = "}\n"
	)
	deny := func(code string) string { return `,"decision":"DENY","code":"` + code + `"` + ok }
	status := func(want Status) func(*State) bool {
		return func(s *State) bool { return s.Approvals["a"].Status == want }
	}
	pauses := func(want int) func(*State) bool { return func(s *State) bool { return len(s.Pauses) == want } }
	for name, c := range map[string]struct {
		records string
		holds   func(*State) bool
	}{
		"refused after the approval": {approve + ok + admit + deny("SCOPE_READ_BUDGET"), status(Used)},
		"refused by the approval":    {reject + ok + admit + deny("APPROVAL_REJECTED"), status(Rejected)},
		"a lost race":                {approve + ok + reject + ok + reject + deny("ALREADY_DECIDED"), status(Approved)},
		"a repeated decision":        {approve + ok + approve + deny("ALREADY_DECIDED"), status(Approved)},
		"a failed decision":          {approve + ok + approve + deny("UNAVAILABLE"), status(Pending)},
		"a failed resume":            {pause + ok + resume + ok + resume + deny("UNAVAILABLE"), pauses(1)},
		"a repeated resume":          {pause + ok + resume + ok + resume + deny("NOT_FOUND"), pauses(0)},
		"a failed pause":             {pause + ok + pause + deny("AUDIT_UNAVAILABLE"), pauses(1)},
		"real ids":                   {admit + deny("APPROVAL_REQUIRED"), func(s *State) bool { return s.Scopes["s"].RealIDs[""] == 1 }},
		"a withheld answer": {release + ok + release + deny("PAUSED"), func(s *State) bool {
			return s.Scopes["s"].Bytes == 10 && s.Scopes["s"].RefusedBytes == 0
		}},
	} {
		if !c.holds(replayed(t, c.records)) {
			t.Errorf("%s: the state is wrong", name)
		}
	}
}

func TestALaterPageIsNotAnotherRead(t *testing.T) {
	s := New()
	for _, laterPage := range []bool{false, true} {
		s.charge(&auditlog.Event{Kind: auditlog.Admission, Decision: auditlog.Accept, Scope: "s", Subject: "A", LaterPage: laterPage})
	}
	if got := s.Scopes["s"].Reads["A"]; got != 1 {
		t.Errorf("got %d reads", got)
	}
}

func TestScansAreCountedOnceWhetherAllowedOrRefused(t *testing.T) {
	state := replayed(t, `{"event":"admission","decision":"ACCEPT","tool":"aggregate_entity_data","scope":"s","callId":"a","linked":["L"]}
{"event":"release","decision":"ALLOW","scope":"s","callId":"a","scannedRecords":100}
{"event":"release","decision":"DENY","code":"PAUSED","scope":"s","callId":"a","scannedRecords":100}
{"event":"release","decision":"DENY","code":"TOO_MANY_RECORDS","scope":"s","callId":"b","scannedRecords":20}`)
	if got := state.Scopes["s"]; got.ScannedRecords != 120 || got.Reads["L"] != 1 {
		t.Errorf("got %+v", got)
	}
}
