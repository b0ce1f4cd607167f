package idform

import (
	"math/rand/v2"
	"slices"
	"strings"
	"testing"
)

const uuid = "3f2a9c1e-7b4d-4e8a-9c55-0d1e2f3a4b5c"

var (
	uuids      = Form{Kind: UUID}
	salesforce = Form{Kind: Salesforce}
	fhir       = Form{Resource: "Patient", BaseURLs: []string{"https://fhir.test/r4"}}
)

func TestSpellingsOfOneID(t *testing.T) {
	for _, c := range []struct {
		form      Form
		canonical string
		others    []string
	}{
		{uuids, uuid, []string{
			strings.ToUpper(uuid), "{" + uuid + "}", "(" + uuid + ")", "URN:UUID:" + uuid,
			"3F2A9C1E7b4d4e8a9c550d1e2f3a4b5c", "{3f2a9c1e-7b4d4e8a-9c550d1e-2f3a4b5c}",
		}},
		{salesforce, "001Dn00000Kq7ZxIAJ", []string{"001Dn00000Kq7Zx", "001DN00000KQ7ZXIAJ", "001dn00000kq7zxiaj"}},
		{salesforce, "ABCDEabcdeABCDe5AP", []string{"ABCDEabcdeABCDe"}},
		{fhir, "p-1.a", []string{
			"Patient/p-1.a", "/Patient/p-1.a", "Patient/p-1.a/_history/3", "p-1.a/_history/3",
			"https://fhir.test/r4/Patient/p-1.a", "HTTPS://FHIR.test:443/r4/Patient/p-1.a/_history/3",
		}},
		{fhir, "Abc", []string{"Abc/_history/3"}},
		{Form{Kind: UUID, Resource: "Patient"}, uuid, []string{"Patient/" + strings.ToUpper(uuid)}},
	} {
		for _, id := range append(c.others, c.canonical) {
			if got := c.form.Canonical(id); got != c.canonical {
				t.Errorf("%s: got %s, want %s", id, got, c.canonical)
			}
			if got := (Form{}).Canonical(id); got != id {
				t.Errorf("%s became %s without a form", id, got)
			}
		}
	}
}

func TestWhatDoesNotFitStaysAsItIs(t *testing.T) {
	for form, ids := range map[*Form][]string{
		&uuids:      {"", "{}", "C-7", "{" + uuid, "{" + uuid + ")", uuid + "0", uuid + "00", uuid[1:], "g" + uuid[1:]},
		&salesforce: {"001Dn00000Kq7Z", "001Dn00000Kq7ZxI", "001Dn00000Kq7ZxBAJ", "001Dn00000Kq7ZxIA9", "001Dn00000Kq7Z-"},
		&fhir: {
			"Practitioner/1", "#1", "Patient/", "Patient?identifier=a/1", "Patient/1/Condition/2", "Patient/1/_history", "Patient/_history",
			"https://other.test/r4/Patient/1", "http://fhir.test/r4/Patient/1", "https://fhir.test/Patient/1", "https://fhir.test/R4/Patient/1",
			"https://fhir.test/r4/tenant/Patient/1", "https://fhir.test:8443/r4/Patient/1", "https://fhir.test/r4/1", "//other.test/Patient/1",
		},
	} {
		for _, id := range ids {
			if got := form.Canonical(id); got != id {
				t.Errorf("%s became %s", id, got)
			}
			if got := form.Spell(id, ""); !slices.Equal(got, []string{id}) {
				t.Errorf("%s is sent as %q", id, got)
			}
		}
	}
}

func TestEverySpellingReadsBack(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 2))
	draw := func(alphabet string, length int) string {
		id := make([]byte, length)
		for i := range id {
			id[i] = alphabet[random.IntN(len(alphabet))]
		}
		return string(id)
	}
	for range 200 {
		for kind, id := range map[Kind]string{UUID: draw("0123456789abcdef", 32), Salesforce: draw("019abzABZ", shortLength)} {
			form := Form{Kind: kind}
			canonical := form.Canonical(id)
			if shortest, _ := form.Shortest(canonical); shortest != id {
				t.Fatalf("%s: the shortest spelling is %s", id, shortest)
			}
			for _, spelling := range kind.Spellings() {
				spelled := form.Spell(canonical, spelling)[0]
				recognised, _ := kind.SpellingOf(spelled)
				if form.Canonical(spelled) != canonical || recognised != spelling {
					t.Fatalf("%s as %s is %s, which reads as %s", id, spelling, spelled, recognised)
				}
			}
		}
	}
}
