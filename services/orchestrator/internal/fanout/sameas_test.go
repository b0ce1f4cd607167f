package fanout_test

import (
	"bytes"
	"fmt"
	"log/slog"
	"net/http"
	"strings"
	"testing"

	grantv1 "github.com/dataprism-go/dataprism/gen/dataprism/grant/v1"
	privacyv1 "github.com/dataprism-go/dataprism/gen/dataprism/privacy/v1"
)

func thing(id string) *privacyv1.Identity  { return &privacyv1.Identity{EntityType: "THING", Id: id} }
func person(id string) *privacyv1.Identity { return &privacyv1.Identity{EntityType: "PERSON", Id: id} }

// pivotEntity has the filter mail, with some further keys.
func pivotEntity(filter string) string {
	return `get: "/things/{id}", fields: {id: {id: THING}, by: {ref: PERSON, owner: true}, kind: {safe: closed set},
  mail: {by: kind, cases: {other: {drop: not an address}}, else: {class: PII, namespace: EMAIL}}},
  search: {path: /things, scan: true, filters: {by: {field: by, param: by}, kind: {field: kind, param: kind},
  mail: {field: mail, param: mail, pivot: true, ` + filter + `}}}`
}

// byURI serves a reply for each request that it knows, and an empty list for any other.
func byURI(t *testing.T, bodies map[string]string) *api {
	return serve(t, func(w http.ResponseWriter, r *http.Request) {
		body, known := bodies[r.RequestURI]
		if !known {
			body = "[]"
		}
		fmt.Fprint(w, body)
	})
}

func (r *rig) sameAsPlan(hits int64, subjects ...*privacyv1.Identity) *grantv1.Plan {
	plan := r.searchPlan(hits)
	plan.Queries[0].Conditions = []*grantv1.Condition{{Filter: "mail", Op: "same_as", SameAs: subjects}}
	return plan
}

func (r *rig) asScan(plan *grantv1.Plan) *grantv1.Plan {
	plan.ScanLimits = r.streamPlan().GetScanLimits()
	plan.Queries[0].Scan = true
	return plan
}

func TestSameAsSearchesForTheValuesOfItsSeeds(t *testing.T) {
	a := byURI(t, map[string]string{
		"/things/1": `{"id":1,"mail":"Bo"}`,
		// This source sends the records of others too.
		"/things?by=7":                     `[{"id":2,"by":7,"mail":["al","bo",null]},{"id":3,"by":8,"mail":"cy"},{"id":4,"mail":"di"},{"id":5,"by":7,"kind":"other","mail":"ed"}]`,
		"/things?kind=a&mail=Bo%2Cal%2Cbo": `[{"id":6}]`,
		"/things?kind=a&mail=al%2Cbo":      `[{"id":7}]`,
	})
	for filter, hit := range map[string]string{"ops: [eq, in]": "6", "ops: [in], normalized: true": "7"} {
		r := newRig(t).rest("a", a.URL, "", pivotEntity(filter)).open()
		plan := r.sameAsPlan(5, thing("1"), person("7"), thing("404"))
		query := plan.Queries[0]
		query.Conditions = append(query.Conditions, &grantv1.Condition{Filter: "kind", Op: "eq", Values: []string{"a"}})
		r.wantFlow(plan, "seeds: ANSWERED 1 2 5", "ANSWERED "+hit)
		r.wantFlow(r.asScan(plan), "seeds: ANSWERED 1 2 5", "batch: ANSWERED "+hit, "ANSWERED")
	}
}

func TestSameAsWithoutInGivesEachRecordOnceInAStableOrder(t *testing.T) {
	a := byURI(t, map[string]string{
		"/things/1":       `{"id":1,"mail":["cy","al","bo"]}`,
		"/things?mail=al": `[{"id":1},{"id":2}]`,
		"/things?mail=bo": `[{"id":1},{"id":2},{"id":3},{"id":3}]`,
		"/things?mail=cy": `[{"id":1}]`,
	})
	r := newRig(t).rest("a", a.URL, "", pivotEntity("ops: [eq]")).open()
	for hits, want := range map[int64]string{1: "1 truncated", 2: "1 2 truncated", 3: "1 2 3 truncated", 4: "1 2 3 3", 5: "1 2 3 3"} {
		r.wantFlow(r.sameAsPlan(hits, thing("1")), "seeds: ANSWERED 1", "ANSWERED "+want)
	}
	r.wantFlow(r.asScan(r.sameAsPlan(1, thing("1"))), "seeds: ANSWERED 1", "batch: ANSWERED 1 2 3 3", "ANSWERED")
}

func TestSameAsSendsAValueWithASeparatorOnItsOwn(t *testing.T) {
	a := byURI(t, map[string]string{"/things/1": `{"id":1,"mail":["a-b","c"]}`})
	r := newRig(t).rest("a", a.URL, "", pivotEntity(`ops: [eq, in], separator: "-"`)).open()
	r.wantFlow(r.sameAsPlan(5, thing("1")), "seeds: ANSWERED 1", "NO_DATA")
	a.wantRequests(t, "GET /things/1", "GET /things?mail=a-b", "GET /things?mail=c")
}

func TestSameAsNeverFollowsAPartOfItsSeeds(t *testing.T) {
	values := func(n int) string {
		list := make([]string, n)
		for i := range list {
			list[i] = fmt.Sprintf(`"Halvorsen%d"`, i)
		}
		return `{"id":1,"mail":[` + strings.Join(list, ",") + `]}`
	}
	a := byURI(t, map[string]string{
		"/things/50":     values(50),
		"/things/51":     values(51),
		"/things/none":   `{"id":1,"mail":" "}`,
		"/things/comma":  `{"id":1,"mail":["al","Halvorsen,Marit"]}`,
		"/things/object": `{"id":1,"mail":["al",{"a":"Halvorsen"}]}`,
		"/things/cut":    `{"id":1,"mail":["al","Halvorsen\ud83d"]}`,
		"/things/broken": `<html>`,
		"/things?by=7":   `[{"id":1,"by":7,"mail":"al"},{"id":2,"by":7},{"id":3,"by":7}]`,
	})
	r := newRig(t).rest("a", a.URL, "", pivotEntity("ops: [in]")).open()
	var log bytes.Buffer
	r.fanout.Log = slog.New(slog.NewTextHandler(&log, nil))

	for id, want := range map[string][]string{
		"51":     {"REFUSED TOO_MANY_VALUES"},
		"none":   {"seeds: ANSWERED 1", "NO_DATA"},
		"404":    {"seeds: ANSWERED", "NO_DATA"},
		"comma":  {"REFUSED VALUE_NOT_SENDABLE"},
		"object": {"REFUSED VALUE_NOT_SENDABLE"},
		"cut":    {"REFUSED VALUE_NOT_SENDABLE"},
		"broken": {"FAILED NOT_JSON"},
	} {
		r.wantFlow(r.sameAsPlan(5, thing(id)), want...)
		a.wantRequests(t, "GET /things/"+id)
	}
	cut := r.sameAsPlan(5, person("7"))
	cut.MaxRecords = 2
	r.wantFlow(cut, "REFUSED TOO_MANY_RECORDS")
	a.wantRequests(t, "GET /things?by=7")

	paused := r.sameAsPlan(5, thing("50"))
	paused.PausedSources = []string{"a"}
	r.wantFlow(paused, "REFUSED PAUSED")
	a.wantRequests(t)

	r.wantFlow(r.sameAsPlan(5, thing("50"), thing("broken")), "FAILED NOT_JSON")
	r.wantFlow(r.sameAsPlan(5, thing("50")), "seeds: ANSWERED 1", "NO_DATA")
	if log.Len() == 0 || strings.Contains(log.String(), "Halvorsen") {
		t.Errorf("the log is empty, or holds a value: %s", &log)
	}
}

func TestSameAsResolvesKeysAndSendsNoValueToAnotherSource(t *testing.T) {
	a := byURI(t, map[string]string{"/things/K7": `{"id":"K7","mail":"al"}`, "/things?mail=al": `[{"id":"K8"}]`})
	holder := serve(t, anyPerson)
	r := newRig(t).
		rest("a", a.URL, "", pivotEntity("ops: [eq]")+", key: {from: holder, field: account}").
		addUnplanned("holder", holder.URL, "", `THING: {get: "/things/{id}", fields: {id: {id: THING}, account: {drop: a key}}}`).open()
	plan := r.sameAsPlan(5, thing("7"))
	r.wantFlow(plan, "holder on 7: ANSWERED 7", "seeds: ANSWERED K7", "ANSWERED K8")
	holder.wantRequests(t, "GET /things/7")

	plan.PausedSources = []string{"holder"}
	r.wantFlow(plan, "holder on 7: REFUSED PAUSED", "FAILED KEY_UNRESOLVED")
	holder.wantRequests(t)
}

func TestSameAsKnowsARepeatWhateverItsDroppedFieldsHold(t *testing.T) {
	// This source ignores case, and scores each hit.
	a := byURI(t, map[string]string{
		"/things/1":       `{"id":1,"mail":["Al","al"]}`,
		"/things?mail=Al": `[{"id":1,"score":0.9},{"id":2,"score":0.4}]`,
		"/things?mail=al": `[{"id":1,"score":0.8},{"id":2,"score":1},{"id":"2"}]`,
	})
	entity := strings.Replace(pivotEntity("ops: [eq]"), "fields: {", "fields: {score: {drop: not needed}, ", 1)
	r := newRig(t).rest("a", a.URL, "", entity).open()
	r.wantFlow(r.sameAsPlan(5, thing("1")), "seeds: ANSWERED 1", "ANSWERED 1 2 2")
	r.wantFlow(r.asScan(r.sameAsPlan(5, thing("1"))), "seeds: ANSWERED 1", "batch: ANSWERED 1 2 2", "ANSWERED")
}

func TestSameAsFollowsCommasOnlyIfTheSourceTakesTheValueWhole(t *testing.T) {
	const refused = "REFUSED VALUE_NOT_SENDABLE"
	a := byURI(t, map[string]string{
		"/things/1":                       `{"id":1,"mail":["1 Quay, Hull","al"]}`,
		"/things?mail=1%20Quay%2C%20Hull": `[{"id":1,"mail":"1 Quay, Hull"},{"id":2,"mail":"1 Quay, Hull"}]`,
		"/things?mail=al":                 `[{"id":3}]`,
		"/things/split":                   `{"id":4,"mail":"2 Quay, Hull"}`,
		"/things?mail=2%20Quay%2C%20Hull": `[{"id":5,"mail":"Hull"}]`,
		"/things/operator":                `{"id":6,"mail":"a,gt2020-01"}`,
		"/things/pattern":                 `{"id":7,"mail":"a, *"}`,
		"/things/lines":                   `{"id":8,"mail":"a,\nb"}`,
	})
	r := newRig(t).rest("a", a.URL, "", pivotEntity("ops: [eq]")).open()
	r.wantFlow(r.sameAsPlan(5, thing("1")), "seeds: ANSWERED 1", "ANSWERED 3 1 2")
	r.wantFlow(r.asScan(r.sameAsPlan(5, thing("1"))), "seeds: ANSWERED 1", "batch: ANSWERED 3 1 2", "ANSWERED")
	r.wantFlow(r.sameAsPlan(5, thing("split")), refused)

	// The other conditions may rule out the seed itself.
	narrowed := r.sameAsPlan(5, thing("1"))
	query := narrowed.Queries[0]
	query.Conditions = append(query.Conditions, &grantv1.Condition{Filter: "kind", Op: "eq", Values: []string{"a"}})
	r.wantFlow(narrowed, "seeds: ANSWERED 1", "NO_DATA")

	a.take()
	for _, id := range []string{"operator", "pattern", "lines"} {
		r.wantFlow(r.sameAsPlan(5, thing(id)), refused)
		a.wantRequests(t, "GET /things/"+id)
	}
	for _, filter := range []string{"ops: [eq, in]", `ops: {eq: "mail=={value}"}`} {
		r := newRig(t).rest("a", a.URL, "", pivotEntity(filter)).open()
		r.wantFlow(r.sameAsPlan(5, thing("1")), refused)
		a.wantRequests(t, "GET /things/1")
	}
}
