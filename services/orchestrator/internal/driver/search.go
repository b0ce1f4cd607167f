package driver

import (
	"slices"

	grantv1 "github.com/dataprism-go/dataprism/gen/dataprism/grant/v1"
	"github.com/dataprism-go/dataprism/internal/base/secret"
	"github.com/dataprism-go/dataprism/internal/model/catalog"
	"github.com/dataprism-go/dataprism/internal/model/source"
)

const maxConditions = 64

// Search is conditions that must all hold.
type Search struct{ Conditions []Condition }

// Condition compares one field with one value, or for in with several.
type Condition struct {
	Filter *catalog.Filter
	Op     catalog.Op
	Values []secret.Text
	// Readable is set if the caller can read the field, and so may have given any value.
	Readable bool
	// InUTC is set if the value is the start of a calendar bucket.
	InUTC bool
}

// Reveal returns the condition's values.
func (c Condition) Reveal() []string {
	values := make([]string, len(c.Values))
	for i, value := range c.Values {
		values[i] = value.Reveal()
	}
	return values
}

// NewSearch checks a grant's conditions against this process's own catalogue,
// which during a rollout may differ from the one that privacy judged them by. It adds
// the vetted conditions as they are, so the caller has to know that those are safe to send.
func NewSearch(e *catalog.Entity, conditions []*grantv1.Condition, vetted ...Condition) (*Search, error) {
	if e.Search == nil || len(conditions) > maxConditions {
		return nil, source.InvalidFilter
	}
	search := &Search{}
	for _, in := range conditions {
		c, err := newCondition(e.Search, in)
		if err != nil {
			return nil, err
		}
		search.Conditions = append(search.Conditions, c)
	}
	search.Conditions = append(search.Conditions, vetted...)
	for _, f := range e.Search.Filters {
		if f.Value.Required && !slices.ContainsFunc(search.Conditions, func(c Condition) bool { return c.Filter.Name == f.Key }) {
			return nil, source.InvalidFilter
		}
	}
	return search, nil
}

func newCondition(search *catalog.Search, in *grantv1.Condition) (Condition, error) {
	c := Condition{Filter: search.Filter(in.GetFilter()), Op: catalog.Op(in.GetOp()), Readable: in.GetReadable(), InUTC: in.GetInUtc()}
	maxValues := 1
	if c.Op == catalog.In {
		maxValues = catalog.MaxValues
	}
	count := len(in.GetValues())
	if c.Filter == nil || count == 0 || count > maxValues {
		return Condition{}, source.InvalidFilter
	}
	for _, value := range in.GetValues() {
		if !c.Filter.Accepts(c.Op, value) {
			return Condition{}, source.InvalidFilter
		}
		c.Values = append(c.Values, secret.New(value))
	}
	return c, nil
}
