package bucket

import (
	"fmt"
	"math/big"
	"regexp"
	"strconv"
	"strings"

	"github.com/dataprism-go/dataprism/internal/model/policy"
	"github.com/dataprism-go/dataprism/internal/protect/text/dates"
)

// years is a scale of dates whose buckets each span so many years.
type years int

func (span years) Generalize(text string, _ dates.Order) (string, bool) {
	year, isDate := dates.YearOf(strings.TrimSpace(text))
	if !isDate {
		return "", false
	}
	return span.label(year - year%int(span)), true
}

func (span years) label(first int) string {
	return "[" + strconv.Itoa(first) + ", " + strconv.Itoa(first+int(span)) + ")"
}

func (span years) Range(label string) (Range, bool) {
	written, _, _ := strings.Cut(strings.TrimPrefix(label, "["), ",")
	first, err := strconv.Atoi(written)
	if err != nil || first%int(span) != 0 || label != span.label(first) {
		return Range{}, false
	}
	return Range{Low: whole(first), High: whole(first + int(span))}, true
}

var yearEdge = regexp.MustCompile(`^((?:19|20)\d\d)(-01-01)?$`)

func (span years) Edge(typed string) (Edge, bool) {
	match := yearEdge.FindStringSubmatch(typed)
	if match == nil {
		return Edge{}, false
	}
	year, _ := strconv.Atoi(match[1]) // the pattern lets only digits through
	startsBucket := year%int(span) == 0
	return Edge{At: whole(year), Sent: newYearsDay(year)}, startsBucket
}

func (span years) EdgeWords() []string {
	return []string{fmt.Sprintf("YYYY-01-01 of a year that is a multiple of %d", span)}
}

// ages is a scale of dates of birth. An age is the one that a person reaches in this
// year, so everyone changes bucket on 1 January, and no birthday shows.
type ages struct {
	bands    *edges
	thisYear int
}

func newAges(listed []policy.Edge, thisYear int) ages {
	fromBirth := append([]policy.Edge{edgeAt(new(big.Rat))}, listed...)
	return ages{bands: newEdges(fromBirth, textsOf(listed)), thisYear: thisYear}
}

func (a ages) Generalize(text string, _ dates.Order) (string, bool) {
	born, isDate := dates.YearOf(strings.TrimSpace(text))
	if !isDate {
		return "", false
	}
	return a.bands.Generalize(strconv.Itoa(a.thisYear-born), dates.Unknown)
}

func (a ages) Range(label string) (Range, bool) { return a.bands.Range(label) }

func (a ages) Edge(typed string) (Edge, bool) {
	edge, isEdge := a.bands.Edge(typed)
	if !isEdge {
		return Edge{}, false
	}
	age := int(edge.At.Num().Int64())
	return Edge{At: edge.At, Sent: newYearsDay(a.thisYear - age + 1), IsReversed: true}, true
}

func (a ages) EdgeWords() []string { return a.bands.EdgeWords() }

func newYearsDay(year int) string { return strconv.Itoa(year) + "-01-01" }

func whole(number int) *big.Rat { return big.NewRat(int64(number), 1) }
