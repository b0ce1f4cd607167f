package fanout_test

import (
	"strconv"
	"testing"

	grantv1 "github.com/dataprism-go/dataprism/gen/dataprism/grant/v1"
	privacyv1 "github.com/dataprism-go/dataprism/gen/dataprism/privacy/v1"
)

func (r *rig) revealPlan(sources []string, subjects ...*privacyv1.Identity) *grantv1.Plan {
	plan := r.plan("")
	plan.EntityType = ""
	plan.Sources = sources
	plan.Desk = &grantv1.DeskPlan{Subjects: subjects}
	return plan
}

func TestARevealReadsEachSubjectFromThePlansSources(t *testing.T) {
	const keyed = `PERSON: {get: "/accounts/{id}", key: {from: people, field: account}, fields: {id: {id: PERSON}}}`
	people := serve(t, anyPerson)
	accounts := serve(t, replying(`{"id":"K7"}`))
	things := serve(t, replying(`{"id":1}`))
	r := newRig(t).rest("things", things.URL, "", getThing).
		addUnplanned("people", people.URL, "", personEntity).
		addUnplanned("accounts", accounts.URL, "", keyed).open()
	person := &privacyv1.Identity{EntityType: "PERSON", Id: "7"}
	thing := &privacyv1.Identity{EntityType: "THING", Id: "1"}

	// The source of the key is asked, but its record is not passed on.
	r.wantFlow(r.revealPlan([]string{"things", "accounts"}, person, thing), "accounts on 7: ANSWERED K7", "things on 1: ANSWERED 1")
	people.wantRequests(t, "GET /people/7")
	accounts.wantRequests(t, "GET /accounts/K7")
	things.wantRequests(t, "GET /things/1")

	// Nothing leads from a source's own key to the canonical id.
	account := &privacyv1.Identity{EntityType: "PERSON", Keyspace: "accounts", Id: "K7"}
	r.wantFlow(r.revealPlan([]string{"people", "accounts"}, account), "accounts on K7: ANSWERED K7")

	paused := r.revealPlan([]string{"people", "things"}, person, thing)
	paused.PausedSources = []string{"people"}
	r.wantFlow(paused, "people on 7: REFUSED PAUSED", "things on 1: ANSWERED 1")
	people.wantRequests(t)
}

func TestARevealOfManySubjectsWaitsForANarrowSource(t *testing.T) {
	r := newRig(t).addUnplanned("people", serve(t, anyPerson).URL, "max_concurrent: 2", personEntity).open()
	var subjects []*privacyv1.Identity
	var want []string
	for i := range 200 {
		id := strconv.Itoa(i)
		subjects = append(subjects, &privacyv1.Identity{EntityType: "PERSON", Id: id})
		want = append(want, "people on "+id+": ANSWERED "+id)
	}
	r.wantFlow(r.revealPlan([]string{"people"}, subjects...), want...)
}
