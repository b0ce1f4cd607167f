package pseudonym

import (
	"bytes"
	"crypto/sha256"
	"encoding/json"
	"fmt"
	"hash"
	"math/rand/v2"
	"os"
	"strconv"
	"strings"
	"testing"

	"github.com/nyaruka/phonenumbers"

	"github.com/dataprism-go/dataprism/internal/base/jsontree"
	"github.com/dataprism-go/dataprism/internal/model/catalog"
	"github.com/dataprism-go/dataprism/internal/protect/text/normal"
	"github.com/dataprism-go/dataprism/internal/testing/testenv"
)

// A token is keyed on a normal form, which depends on libphonenumber's numbering plans and
// on the Unicode tables of Go and x/text. The files in testdata hold what the first release
// gives, so an upgrade that would change tokens fails here.
const remedy = `tokens would change; see "Upgrading what tokens depend on" in CONTRIBUTING.md`

func normalForm(namespace catalog.Namespace, region, value string) string {
	return normal.Value(namespace, &jsontree.Node{Kind: jsontree.String, Text: value}, normal.Locale{Region: region})
}

func TestTokenVectors(t *testing.T) {
	type vector struct {
		Namespace                    catalog.Namespace
		Region, Value, Normal, Token string
	}
	s := fixedScope(t, "CASE-1")
	for _, v := range readLines[vector](t, "testdata/tokens.jsonl") {
		form := normalForm(v.Namespace, v.Region, v.Value)
		token := s.Token(v.Namespace, form)
		if form != v.Normal || token != v.Token {
			t.Errorf("%s %s %+q gives %+q and %s, want %+q and %s: %s", v.Namespace, v.Region, v.Value, form, token, v.Normal, v.Token, remedy)
		}
	}
}

// digest sums up many normal forms.
type digest struct{ hash.Hash }

func newDigest() digest { return digest{sha256.New()} }

func (d digest) add(namespace catalog.Namespace, region, value string) {
	_, _ = fmt.Fprintln(d, normalForm(namespace, region, value)) // a hash never fails
}

func (d digest) String() string { return fmt.Sprintf("%x", d.Sum(nil)[:8]) }

// TestEveryCharacterKeepsItsNormalForm covers the unassigned characters too, since one that
// becomes a letter stops being ignored in a name.
func TestEveryCharacterKeepsItsNormalForm(t *testing.T) {
	type block struct{ First, Last, Digest string }
	for _, b := range readLines[block](t, "testdata/characters.jsonl") {
		if got := digestOfCharacters(codePoint(t, b.First), codePoint(t, b.Last)); got != b.Digest {
			t.Errorf("%s to %s give %s, want %s: %s", b.First, b.Last, got, b.Digest, remedy)
		}
	}
}

func digestOfCharacters(first, last rune) string {
	d := newDigest()
	for r := first; r <= last; r++ {
		// The marks around it show its combining class, and the letters whether it parts words.
		value := "A\u0301" + string(r) + "\u0323b"
		d.add(catalog.LastName, "", value)
		d.add(catalog.Email, "", value)
		d.add("CODE", "", value)
	}
	return d.String()
}

func codePoint(t *testing.T, written string) rune {
	t.Helper()
	number, err := strconv.ParseInt(strings.TrimPrefix(written, "U+"), 16, 32)
	if err != nil {
		t.Fatal(err)
	}
	return rune(number)
}

func TestEveryRegionKeepsItsNormalForms(t *testing.T) {
	type plan struct {
		Region, Digest string
		Code           int
	}
	plans := readLines[plan](t, "testdata/regions.jsonl")
	for _, p := range plans {
		if got := digestOfRegion(p.Region, p.Code); got != p.Digest {
			t.Errorf("the numbers of %s give %s, want %s: %s", p.Region, got, p.Digest, remedy)
		}
	}
	if supported := len(phonenumbers.GetSupportedRegions()); supported != len(plans) {
		t.Errorf("%d regions are supported, want %d: %s", supported, len(plans), remedy)
	}
}

// digestOfRegion dials seeded numbers of each length after each usual prefix. Whether the
// library strips a prefix depends on the lengths and first digits that the region's plan allows.
func digestOfRegion(region string, callingCode int) string {
	const numbersOfEachLength = 3
	code := strconv.Itoa(callingCode)
	random := rand.NewPCG(uint64(callingCode), 1) //nolint:gosec // a calling code is positive
	d := newDigest()
	for length := 5; length <= 12; length++ {
		for range numbersOfEachLength {
			digits := fmt.Sprintf("%020d", random.Uint64())
			number := digits[len(digits)-length:]
			for _, prefix := range []string{"", "0", "1", "8", code, "+" + code, "+" + code + "0", "00" + code} {
				d.add(catalog.Phone, region, prefix+number)
			}
		}
	}
	return d.String()
}

func TestExampleNumbersKeepTheirNormalForms(t *testing.T) {
	const want = "f423356cb091ac02"
	if got := digestOfExamples(t); got != want {
		t.Errorf("libphonenumber's example numbers give %s, want %s: %s", got, want, remedy)
	}
}

func digestOfExamples(t *testing.T) string {
	t.Helper()
	type example struct{ Region, E164, International, National string }
	d := newDigest()
	for _, e := range readLines[example](t, testenv.Data(t, "phones/examples.jsonl")) {
		d.add(catalog.Phone, e.Region, e.National)
		d.add(catalog.Phone, e.Region, e.International)
		d.add(catalog.Phone, "", e.E164)
	}
	return d.String()
}

// readLines decodes a file of JSON Lines, which must not be empty.
func readLines[T any](t *testing.T, path string) []T {
	t.Helper()
	data, err := os.ReadFile(path)
	if err != nil {
		t.Fatal(err)
	}
	var all []T
	for line := range bytes.Lines(data) {
		var one T
		if err := json.Unmarshal(line, &one); err != nil {
			t.Fatal(err)
		}
		all = append(all, one)
	}
	if len(all) == 0 {
		t.Fatalf("%s is empty", path)
	}
	return all
}
