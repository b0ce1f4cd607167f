package engine

import (
	"math/big"
	"regexp"
	"sort"
	"strconv"
	"strings"

	"github.com/dataprism-go/dataprism/internal/model/policy"
	"github.com/dataprism-go/dataprism/internal/protect/text/dates"
)

// plainNumber has no separators, whose meaning differs by country, and no
// exponent large enough to be costly.
var plainNumber = regexp.MustCompile(`^[+-]?\d{1,40}(\.\d{1,40})?([eE][+-]?\d{1,2})?$`)

// isPlainNumber spares most numbers the pattern, which is slow enough to show in BenchmarkRecords.
func isPlainNumber(text string) bool {
	whole, fraction, hasPoint := strings.Cut(text, ".")
	isSimple := isShortDigits(whole) && (!hasPoint || isShortDigits(fraction))
	return isSimple || plainNumber.MatchString(text)
}

func isShortDigits(text string) bool {
	isNoDigit := func(r rune) bool { return r < '0' || r > '9' }
	return text != "" && len(text) <= 40 && !strings.ContainsFunc(text, isNoDigit)
}

// bucketing generalises the values of one namespace.
type bucketing struct {
	policy.Buckets
	// roundedEdges holds the float that is nearest to each edge.
	roundedEdges []float64
	// ranges holds the text of each bucket that the edges make.
	ranges []string
}

func newBucketing(buckets policy.Buckets) *bucketing {
	rounded := make([]float64, len(buckets.Edges))
	for i, edge := range buckets.Edges {
		rounded[i], _ = strconv.ParseFloat(edge.Text, 64) // the policy lets only numbers through
	}
	return &bucketing{Buckets: buckets, roundedEdges: rounded, ranges: rangesBetween(buckets.Edges)}
}

func rangesBetween(edges []policy.Edge) []string {
	ranges := make([]string, 0, len(edges)+1)
	low := "(-inf"
	for _, edge := range edges {
		ranges = append(ranges, low+", "+edge.Text+")")
		low = "[" + edge.Text
	}
	return append(ranges, low+", inf)")
}

// generalize returns the range that a value falls in, or false if it has no bucket.
func (b *bucketing) generalize(text string) (string, bool) {
	bucket, ok := b.bucketOf(text)
	if !ok {
		return "", false
	}
	if b.Years > 0 {
		return "[" + strconv.Itoa(bucket) + ", " + strconv.Itoa(bucket+b.Years) + ")", true
	}
	return b.ranges[bucket], true
}

// bucketOf returns a number that rises with a value's bucket: for a date the bucket's
// first year, and for a number how many edges it has reached.
func (b *bucketing) bucketOf(text string) (int, bool) {
	text = strings.TrimSpace(text)
	if b.Years > 0 {
		if year, isDate := dates.YearOf(text); isDate {
			return year - year%b.Years, true
		}
	}
	if len(b.Edges) == 0 || !isPlainNumber(text) {
		return 0, false
	}
	return b.edgesReached(text), true
}

// edgesReached counts the edges at or below a plain number, exactly. Rounding never
// reverses an order, so floats decide unless they tie. Exact numbers throughout would
// add over a tenth to BenchmarkRecords.
func (b *bucketing) edgesReached(number string) int {
	rounded, _ := strconv.ParseFloat(number, 64) // a plain number always parses
	isAbove := func(edge int) bool {
		if b.roundedEdges[edge] != rounded {
			return b.roundedEdges[edge] > rounded
		}
		exact, _ := new(big.Rat).SetString(number)
		return b.Edges[edge].Value.Cmp(exact) > 0
	}
	return sort.Search(len(b.Edges), isAbove)
}
