package admission

import (
	"errors"
	"fmt"
	"reflect"
	"strings"
	"testing"
	"time"

	privacyv1 "github.com/dataprism-go/dataprism/gen/dataprism/privacy/v1"
	"github.com/dataprism-go/dataprism/internal/model/catalog"
	"github.com/dataprism-go/dataprism/internal/model/refusal"
	"github.com/dataprism-go/dataprism/internal/model/tool"
)

func TestAGrantHoldsTheArgumentsOnlyIfItsPlanDoesNotSayAll(t *testing.T) {
	listed := newWorld(t, "")
	scanned := newScanWorld(t, "")
	withoutLinks := get("analyst", "1")
	withoutLinks.Arguments.OmitLinks = true
	cases := map[string]struct {
		world *world
		req   *privacyv1.AdmitRequest
		holds bool
	}{
		"a read":                  {listed, get("analyst", "1", "crm"), false},
		"a search":                {listed, search("analyst", "plan", "eq", "gold"), false},
		"a read without links":    {listed, withoutLinks, true},
		"a read with a filter":    {scanned, scanned.payments("analyst", tool.GetEntityContext, `subject_id: "1" filters {field: "fee" op: "gt" values: "1"}`), true},
		"a scan by listed filter": {scanned, scanned.payments("analyst", tool.SearchEntityData, `filters {field: "state" op: "eq" values: "paid"}`), true},
		"an aggregate":            {scanned, scanned.payments("analyst", tool.AggregateEntityData, `measures: "count"`), true},
	}
	for name, c := range cases {
		d := c.world.want(admitted, c.req)
		private := d.Context(c.req)
		if holds := private.GetArguments() != nil; holds != c.holds {
			t.Errorf("%s: the grant holds the arguments: %t", name, holds)
		}
		call, err := c.world.gate.Resume(d.Plan(c.world.now), private)
		if err != nil {
			t.Fatalf("%s: %v", name, err)
		}
		if len(call.Asked) != len(d.Call.Asked) || !reflect.DeepEqual(queryRecord(call), queryRecord(&d.Call)) {
			t.Errorf("%s was resumed as %+v", name, queryRecord(call))
		}
	}
}

func TestAGrantOfAnEarlierReleaseIsResumedAtAboutItsTime(t *testing.T) {
	w := newWorld(t, "")
	req := search("analyst", "plan", "eq", "gold")
	d := w.want(admitted, req)
	private := d.Context(req)
	private.AdmittedUnixMs = 0

	call, err := w.gate.Resume(d.Plan(w.now), private)
	if err != nil {
		t.Fatal(err)
	}
	if call.Now.Sub(w.now).Abs() > time.Minute {
		t.Errorf("the call's time is %v", call.Now)
	}
	if len(call.Asked) != 2 || len(call.Asked[0].RawConditions) != 1 {
		t.Error("the hits would not be checked against their filter")
	}
}

func TestACallIsRefusedIfAReloadHasChangedWhatItNeedsFetched(t *testing.T) {
	changes := map[string][2]string{
		"the source no longer applies a filter": {"state: {field: status, param: status}", ""},
		"the source is no longer scanned":       {"scan: true", ""},
	}
	for name, change := range changes {
		w := newScanWorld(t, "")
		req := w.payments("analyst", tool.SearchEntityData, `sources: "cards" filters {field: "status" op: "eq" values: "paid"}`)
		d := w.want(admitted, req)

		changed := strings.Replace(fmt.Sprintf(scannedSource, "cards", ""), change[0], change[1], 1)
		reloaded := worldOf(t, "", catalog.File{Path: "cards", Data: []byte(changed)})
		if _, err := reloaded.gate.Resume(d.Plan(w.now), d.Context(req)); !errors.Is(err, refusal.Unavailable) {
			t.Errorf("%s: got %v", name, err)
		}
	}
}
