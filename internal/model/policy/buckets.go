package policy

import (
	"errors"
	"math/big"
	"regexp"
	"slices"

	"github.com/dataprism-go/dataprism/internal/base/yamlconf"
	"github.com/dataprism-go/dataprism/internal/model/catalog"
)

// Buckets are the ranges into which a namespace's values are generalised:
// between edges for numbers, or of so many years for dates.
type Buckets struct {
	Edges []Edge
	Years int
}

// Edge is the lowest value of a bucket.
type Edge struct {
	Text  string
	Value *big.Rat
}

var decimal = regexp.MustCompile(`^-?(0|[1-9]\d{0,29})(\.\d{1,12})?$`)

// UnmarshalText accepts a plain decimal number.
func (e *Edge) UnmarshalText(text []byte) error {
	if !decimal.Match(text) {
		return errors.New("an edge must be a plain number such as 1000 or 2.5, with no separator or leading zero")
	}
	e.Text = string(text)
	e.Value, _ = new(big.Rat).SetString(e.Text)
	return nil
}

type yearsSpec struct {
	Years int `yaml:"years"`
}

type bucketSpec = yamlconf.Either[yearsSpec, []Edge]

func compileBuckets(namespace catalog.Namespace, spec bucketSpec) (Buckets, error) {
	if spec.Mapping != nil {
		if namespace == catalog.FinancialValue {
			return Buckets{}, errors.New("an amount has no years; list its edges, such as [0, 10, 100]")
		}
		if spec.Mapping.Years < 1 || spec.Mapping.Years > 100 {
			return Buckets{}, errors.New("years must be from 1 to 100")
		}
		return Buckets{Years: spec.Mapping.Years}, nil
	}
	edges := slices.DeleteFunc(spec.Other, func(e Edge) bool { return e.Value == nil }) // already reported
	if namespace.IsDate() {
		return Buckets{}, errors.New("dates are bucketed by years; write {years: 10}")
	}
	if len(edges) == 0 || len(edges) > 1000 {
		return Buckets{}, errors.New("list from 1 to 1000 edges, such as [0, 10, 100]")
	}
	for i := 1; i < len(edges); i++ {
		if edges[i-1].Value.Cmp(edges[i].Value) >= 0 {
			return Buckets{}, errors.New("the edges must rise; sort them and remove repeats")
		}
	}
	return Buckets{Edges: edges}, nil
}

// defaultBuckets are powers of ten for money, and decades for birth dates.
func defaultBuckets() map[catalog.Namespace]Buckets {
	edges := []Edge{{"0", new(big.Rat)}}
	for edge := int64(10); edge <= 1_000_000_000; edge *= 10 {
		value := big.NewRat(edge, 1)
		edges = append(edges, Edge{value.RatString(), value})
	}
	return map[catalog.Namespace]Buckets{catalog.FinancialValue: {Edges: edges}, catalog.BirthDate: {Years: 10}}
}
