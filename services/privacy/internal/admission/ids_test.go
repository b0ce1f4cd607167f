package admission

import (
	"fmt"
	"slices"
	"strings"
	"testing"

	"github.com/dataprism-go/dataprism/internal/model/catalog"
	"github.com/dataprism-go/dataprism/internal/model/refusal"
)

func TestEverySpellingOfAnIDIsAdmittedAsOne(t *testing.T) {
	const lower = "3f2a9c1e-7b4d-4e8a-9c55-0d1e2f3a4b5c"
	upper := strings.ToUpper(lower)
	w := newWorld(t, "")
	withoutForm := w.want(admitted, get("analyst", upper))
	if withoutForm.Call.Requested.ID != upper {
		t.Error("an id was changed without a form")
	}
	earlierLink := w.link(withoutForm, upper)

	w = newWorld(t, "")
	const ids = "ids: {PERSON: {form: uuid, fhir: {resource: Person}}}"
	cat, err := catalog.Parse(catalog.File{Path: "crm", Data: fmt.Appendf(nil, testSource, "crm", ids, "ORDER")})
	if err != nil {
		t.Fatal(err)
	}
	w.gate.Catalog = cat

	// The role may type two real ids, and these are all one.
	for _, typed := range []string{lower, upper, "{" + lower + "}", "Person/" + upper + "/_history/2", earlierLink} {
		if got := w.want(admitted, get("guesser", typed)).Call.Requested.ID; got != lower {
			t.Errorf("%s: got %s", typed, got)
		}
	}
	d := w.want(admitted, search("guesser", "manager", "eq", earlierLink))
	if got := d.Call.Queries[0].GetConditions()[0].GetValues(); !slices.Equal(got, []string{lower}) {
		t.Errorf("got the values %q", got)
	}
	pseudonym := d.Call.Scope.Persona(withoutForm.Call.Requested).Tag.Subject()
	w.want(refusal.InvalidArgument, get("analyst", "Person/"+pseudonym))
}
