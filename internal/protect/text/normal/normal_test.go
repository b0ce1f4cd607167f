package normal

import (
	"testing"

	"github.com/dataprism-go/dataprism/internal/base/jsontree"
	"github.com/dataprism-go/dataprism/internal/model/catalog"
)

// Tokens are keyed on these forms, so they are golden vectors of algorithm 1.
func TestGoldenForms(t *testing.T) {
	for _, c := range []struct {
		namespace  catalog.Namespace
		json, want string
	}{
		{catalog.PersonName, `"  O'BRIEN,  Seán "`, "sean obrien"},
		{catalog.PersonName, `"Sean O’Brien, Jr."`, "sean obrien jr"},
		{catalog.Street, `"Theodor-Heuss-Straße 34"`, "theodor heuss strasse 34"},
		{catalog.City, `"Łódź"`, "lodz"},
		{catalog.Postcode, `"t5k 2N1"`, "t5k2n1"},
		{catalog.BankAccount, `"IE29 AIBK 9311"`, "ie29aibk9311"},
		{catalog.Email, `" Ann.Rowe@Example.ORG"`, "ann.rowe@example.org"},
		{catalog.Phone, `"020 7946 0772"`, "+442079460772"},
		{catalog.Phone, `"+44 (0)20 7946 0772 ext. 5"`, "+442079460772x5"},
		{catalog.Phone, `"n/a"`, "na"},
		{catalog.BirthDate, `"1962-02-18T00:00:00"`, "1962-02-18"},
		{catalog.BirthDate, `"18 Feb 1962"`, "1962-02-18"},
		{catalog.BirthDate, `"01/02/1962"`, "01/02/1962"},
		{"CODE", `" aB3x "`, "aB3x"},
		{"CODE", `"250.10"`, "250.10"},
		{"CODE", `250.10`, "250.1"},
		{"CODE", `100.0`, "100"},
		{catalog.City, `"???"`, "???"},
	} {
		node, err := jsontree.Parse([]byte(c.json))
		if err != nil {
			t.Fatal(err)
		}
		if got := Value(c.namespace, node, Locale{Region: "GB"}); got != c.want {
			t.Errorf("%s %s = %q, want %q", c.namespace, c.json, got, c.want)
		}
	}
}
