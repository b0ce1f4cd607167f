package normal

import (
	"testing"

	"github.com/dataprism-go/dataprism/internal/base/jsontree"
	"github.com/dataprism-go/dataprism/internal/model/catalog"
)

// A source with a normalized filter indexes the forms that docs/catalog.md gives.
func TestTheManualsExamples(t *testing.T) {
	for _, c := range []struct {
		namespace  catalog.Namespace
		held, want string
	}{
		{catalog.LastName, `"O'Brien-Müller"`, "obrien muller"},
		{catalog.PersonName, `"Murphy, Seán"`, "sean murphy"},
		{catalog.BankAccount, `"GB82 WEST 1234"`, "gb82west1234"},
		{catalog.Email, `"Ann@Example.com"`, "ann@example.com"},
		{catalog.Phone, `"020 7946 0958"`, "+442079460958"},
		{catalog.BirthDate, `"12 March 1984"`, "1984-03-12"},
		{"WEIGHT", `7.50`, "7.5"},
	} {
		node, err := jsontree.Parse([]byte(c.held))
		if err != nil {
			t.Fatal(err)
		}
		if got := Value(c.namespace, node, Locale{Region: "GB"}); got != c.want {
			t.Errorf("%s: got %q, want %q", c.held, got, c.want)
		}
	}
}
