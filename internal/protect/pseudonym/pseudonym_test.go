package pseudonym

import (
	"bytes"
	"crypto/sha256"
	"fmt"
	"slices"
	"strings"
	"testing"

	"github.com/dataprism-go/dataprism/internal/base/keys"
	"github.com/dataprism-go/dataprism/internal/model/catalog"
	"github.com/dataprism-go/dataprism/internal/model/scope"
	"github.com/dataprism-go/dataprism/internal/model/tag"
	"github.com/dataprism-go/dataprism/internal/protect/text/standin"
)

func fixedScope(t *testing.T, caseID string) *Scope {
	t.Helper()
	key, err := keys.SymmetricFrom(bytes.Repeat([]byte{7}, keys.Size))
	if err != nil {
		t.Fatal(err)
	}
	return NewScope(key, scope.Realm{Deployment: "acme", Issuer: "https://idp.example"}.OfCase(caseID))
}

// These values are algorithm 1. If one changes, the code is wrong, not the test.
func TestGoldenVectors(t *testing.T) {
	s := fixedScope(t, "CASE-1")
	subject := Subject{Type: "CUSTOMER", ID: "7"}
	persona := s.Persona(subject)
	handles, err := s.Handles()
	if err != nil {
		t.Fatal(err)
	}
	link, err := handles.Link(subject)
	if err != nil {
		t.Fatal(err)
	}
	got := []string{
		s.ID.String(), persona.Tag.Subject(), fmt.Sprint(persona.Offset()),
		string(s.Persona(Subject{Type: "CUSTOMER", Keyspace: "billing", ID: "7"}).Tag), string(fixedScope(t, "CASE-2").Persona(subject).Tag),
		s.Token(catalog.Email, "ann@example.org"), s.Hash("Ann"), s.Alias("crm"), s.Marker(subject), link,
		fmt.Sprintf("%x", sha256.Sum256([]byte(strings.Join(slices.Concat(standin.GivenNames, standin.Surnames, standin.Trees, standin.Trades, standin.Roads, standin.Townships), " ")))),
	}
	for _, namespace := range []catalog.Namespace{
		catalog.PersonName, catalog.FirstName, catalog.LastName, catalog.OrganisationName, catalog.Street, catalog.City,
		catalog.Postcode, catalog.Email, catalog.Phone, catalog.GovernmentID, catalog.BankAccount, "OTHER",
	} {
		standIn := persona.StandIn(namespace)
		if got = append(got, standIn); !slices.Equal(tag.Find(standIn), []tag.Tag{persona.Tag}) {
			t.Errorf("%q does not show exactly its tag", standIn)
		}
	}
	if want := strings.Split(strings.TrimSpace(golden), "\n"); !slices.Equal(got, want) {
		t.Errorf("got:\n%s", strings.Join(got, "\n"))
	}
}

const golden = `
ab586d0bc3aa9dfa8c447c5dfbb28441cd80d47043c01f9be951883da7f62be3
SUBJ-HAT5MV3BTW
-316
3CBK0SB8Q1
W31FXYXSFV
EMAIL-CM1V6C9PXK
HASH-4ee0cfe27208d0c5d6bc245e8b8fd402
source-068b7v0e0c
68167bd1d3c37308f0f4e7d8cc11cea2
ref_ppazKCIj_yX24zFnS0CRujUgP0qJfTRXVxvBpxZj0JfYtFjlAIosX9OugMm7ZmGI
b5760fe5a1b0a8682293ab68620eb865417eefbf1ebd6985f68476ebad30ed92
Casey Garner (HAT5MV3BTW)
Casey (HAT5MV3BTW)
Garner (HAT5MV3BTW)
Birch Services (HAT5MV3BTW)
115 Chestnut Row (HAT5MV3BTW)
Beechbridge (HAT5MV3BTW)
ZZ14 3ZZ (HAT5MV3BTW)
casey.garner.HAT5MV3BTW@example.com
+1 202 555 0129 (HAT5MV3BTW)
000-33-1429 (HAT5MV3BTW)
ZZ00 0000 2733 1429 (HAT5MV3BTW)
OTHER (HAT5MV3BTW)
`

func TestOffsetsCoverAYearEitherWayAndAreNeverZero(t *testing.T) {
	s, seen := fixedScope(t, "C"), map[int]bool{}
	for i := range 20_000 {
		seen[s.Persona(Subject{Type: "T", ID: fmt.Sprint(i)}).Offset()] = true
	}
	if len(seen) != 730 || seen[0] || !seen[-365] || !seen[365] {
		t.Errorf("%d distinct offsets", len(seen))
	}
}

func TestACursorOpensOnlyForItsQuestionAndSource(t *testing.T) {
	handles, _ := fixedScope(t, "C").Handles()
	other, _ := fixedScope(t, "D").Handles()
	text, _ := handles.SealCursor("q", Cursor{Source: "b", Offset: 40})
	if got, ok := handles.OpenCursor("q", text, []string{"a", "b"}); !ok || got != (Cursor{Source: "b", Offset: 40}) {
		t.Errorf("got %v", got)
	}
	_, question := handles.OpenCursor("r", text, []string{"b"})
	_, source := handles.OpenCursor("q", text, []string{"a"})
	_, elsewhere := other.OpenCursor("q", text, []string{"b"})
	if question || source || elsewhere {
		t.Error("a cursor opened out of place")
	}
}

func TestBothVersionsOfACursorKeepTheirForm(t *testing.T) {
	handles, _ := fixedScope(t, "C").Handles()
	mark := Mark{Records: 1, Seen: 2, Last: 3, Within: 4, Head: 5, Onward: true}
	for _, c := range []struct {
		cursor Cursor
		sealed string
		length int
	}{
		{Cursor{Source: "b", Offset: 40}, "T7NNiZgdnZfgBywS6DawGELR_Vc", CursorLength},
		{Cursor{Source: "b", Offset: 40, Mark: mark}, "OCf6Qj6GrxtQQR7pX8VPRhcJ3SUjtqrz-L_J0s3-XiSR2RsQcl13F4O70wo_", MarkedCursorLength},
	} {
		if got, _ := handles.SealCursor("q", c.cursor); got != c.sealed || len(got) != c.length {
			t.Errorf("sealed as %s", got)
		}
		if got, ok := handles.OpenCursor("q", c.sealed, []string{"b"}); !ok || got != c.cursor {
			t.Errorf("opened as %+v", got)
		}
	}
}

func TestASubjectDoesNotPrint(t *testing.T) {
	if text := fmt.Sprintf("%v %+v %#v %s", Subject{ID: "42"}, &Subject{ID: "42"}, Subject{ID: "42"}, []Subject{{ID: "42"}}); strings.Contains(text, "42") {
		t.Error(text)
	}
}
