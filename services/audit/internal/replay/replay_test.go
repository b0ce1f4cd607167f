package replay

import (
	"strings"
	"testing"

	"github.com/go-json-experiment/json"

	"github.com/dataprism-go/dataprism/internal/auditlog"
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

func TestSearchesAndOversight(t *testing.T) {
	state := New()
	for line := range strings.Lines(records) {
		var e auditlog.Event
		if err := json.Unmarshal([]byte(line), &e); err != nil {
			t.Fatal(err)
		}
		state.Apply(&e)
	}
	var got strings.Builder
	if state.Print(&got); got.String() != want {
		t.Errorf("got\n%s", &got)
	}
}
