package policy

import (
	"errors"
	"fmt"
	"math/big"
	"regexp"
	"slices"

	"github.com/dataprism-go/dataprism/internal/base/yamlconf"
	"github.com/dataprism-go/dataprism/internal/model/catalog"
)

// Buckets are the ranges into which a namespace's values are generalised. At most one field is set.
type Buckets struct {
	// Edges divide numbers.
	Edges []Edge
	// Steps are the edges from 1 up to 10. They repeat in every power of ten, and below zero.
	Steps []Edge
	// Years is how many years one bucket of dates spans.
	Years int
	// Unit cuts a date to a unit of the calendar, in UTC.
	Unit Unit
	// Ages divide people by age, which is counted from the year of birth alone.
	Ages []Edge
}

// IsSet reports whether there are any buckets.
func (b Buckets) IsSet() bool {
	return len(b.Edges) > 0 || len(b.Steps) > 0 || b.Years > 0 || b.Unit != NoUnit || len(b.Ages) > 0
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

// scaleSpec is buckets that are given by a rule, and not by a list of edges.
type scaleSpec struct {
	yamlconf.Pos
	Years int    `yaml:"years"`
	Unit  Unit   `yaml:"unit"`
	Ages  []Edge `yaml:"ages"`
	Steps []Edge `yaml:"steps"`
}

type bucketSpec = yamlconf.Either[scaleSpec, []Edge]

func compileBuckets(namespace catalog.Namespace, spec bucketSpec) (Buckets, error) {
	if spec.Mapping != nil {
		return compileScale(namespace, spec.Mapping)
	}
	if namespace.IsDate() {
		return Buckets{}, errors.New("dates are bucketed by years or by a unit; write {years: 10} or {unit: day}")
	}
	edges, err := rising(spec.Other)
	return Buckets{Edges: edges}, err
}

func compileScale(namespace catalog.Namespace, spec *scaleSpec) (Buckets, error) {
	isNotStated := func(key string) bool { return !spec.Has(key) }
	stated := slices.DeleteFunc([]string{"years", "unit", "ages", "steps"}, isNotStated)
	switch {
	case len(stated) != 1:
		return Buckets{}, errors.New("state exactly one of years, unit, ages and steps")
	case spec.Has("steps"):
		return compileSteps(namespace, spec.Steps)
	case namespace == catalog.FinancialValue:
		return Buckets{}, errors.New("an amount has no years, unit or ages; list its edges, such as [0, 10, 100], or write {steps: [1, 2, 5]}")
	case spec.Has("unit"):
		return Buckets{Unit: spec.Unit}, nil
	case spec.Has("ages"):
		return compileAges(spec.Ages)
	case spec.Years < 1 || spec.Years > 100:
		return Buckets{}, errors.New("years must be from 1 to 100")
	default:
		return Buckets{Years: spec.Years}, nil
	}
}

// maxSteps is low because each step becomes an edge in every power of ten.
const maxSteps = 20

func compileSteps(namespace catalog.Namespace, listed []Edge) (Buckets, error) {
	if namespace.IsDate() {
		return Buckets{}, errors.New("a date has no steps; write {years: 10} or {unit: day}")
	}
	if len(listed) == 0 || len(listed) > maxSteps {
		return Buckets{}, fmt.Errorf("list from 1 to %d steps, such as [1, 2, 5]", maxSteps)
	}
	steps, err := rising(listed)
	if err != nil {
		return Buckets{}, err
	}
	startsAtOne := steps[0].Value.Cmp(big.NewRat(1, 1)) == 0
	endsBelowTen := steps[len(steps)-1].Value.Cmp(big.NewRat(10, 1)) < 0
	if !startsAtOne || !endsBelowTen {
		return Buckets{}, errors.New("steps start at 1 and stay below 10, such as [1, 2, 5]")
	}
	return Buckets{Steps: steps}, nil
}

func compileAges(listed []Edge) (Buckets, error) {
	// The first band starts at birth, whether or not that is listed.
	listed = slices.DeleteFunc(listed, func(age Edge) bool { return age.Text == "0" })
	if len(listed) == 0 {
		return Buckets{}, errors.New("list the ages at which a band starts, such as [18, 65, 90]")
	}
	ages, err := rising(listed)
	if err != nil {
		return Buckets{}, err
	}
	for _, age := range ages {
		isInRange := age.Value.Sign() > 0 && age.Value.Cmp(big.NewRat(150, 1)) <= 0
		if !age.Value.IsInt() || !isInRange {
			return Buckets{}, errors.New("ages are whole numbers from 1 to 150, such as [18, 65, 90]")
		}
	}
	return Buckets{Ages: ages}, nil
}

// rising checks a list of edges.
func rising(listed []Edge) ([]Edge, error) {
	edges := slices.DeleteFunc(listed, func(e Edge) bool { return e.Value == nil }) // already reported
	if len(edges) == 0 || len(edges) > 1000 {
		return nil, errors.New("list from 1 to 1000 edges, such as [0, 10, 100]")
	}
	for i := 1; i < len(edges); i++ {
		if edges[i-1].Value.Cmp(edges[i].Value) >= 0 {
			return nil, errors.New("the edges must rise; sort them and remove repeats")
		}
	}
	return edges, nil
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
