package leakcheck

import "math"

const (
	// significance is the probability below which a count of hits is not put down to chance.
	significance = 0.001
	// blockDigits is the last digits in which the numbers of one block differ.
	blockDigits = 4
	// estimateMargin allows for a rate that is only estimated.
	estimateMargin = 2
)

// sample counts the distinct values of one form in a column.
type sample struct {
	hits, misses int
	// rate is the probability that chance makes a value a hit.
	rate float64
}

// isChance reports whether chance explains the hits. It never explains a majority, so
// a lone value that is a card's number leaks, although one number in ten would be.
func (s sample) isChance() bool {
	if s.hits > s.misses {
		return false
	}
	return binomialTail(s.hits, s.hits+s.misses, s.rate) >= significance
}

// binomialTail returns the probability of at least that many hits.
func binomialTail(hits, trials int, rate float64) float64 {
	if rate >= 1 {
		return 1
	}
	tail := 0.0
	for k := hits; k <= trials; k++ {
		logWays := logFactorial(trials) - logFactorial(k) - logFactorial(trials-k)
		tail += math.Exp(logWays + float64(k)*math.Log(rate) + float64(trials-k)*math.Log1p(-rate))
	}
	return tail
}

func logFactorial(n int) float64 {
	log, _ := math.Lgamma(float64(n + 1)) // the other result is its sign
	return log
}

// block is the numbers of one length that differ only in their last digits.
type block struct {
	length  int
	leading string
}

func blockOf(digits string) block {
	return block{length: len(digits), leading: digits[:max(0, len(digits)-blockDigits)]}
}

// soughtNumbers counts the short numbers that are sought.
type soughtNumbers struct {
	byLength map[int]int
	byBlock  map[block]int
}

// soughtNumbers counts them when it is first asked, since most calls have no hit.
func (c *Checker) soughtNumbers() *soughtNumbers {
	if c.numbers != nil {
		return c.numbers
	}
	c.numbers = &soughtNumbers{byLength: map[int]int{}, byBlock: map[block]int{}}
	for needle := range c.needles.counts {
		if len(needle) <= maxShortNumber && isDigits(needle) {
			c.numbers.byLength[len(needle)]++
			c.numbers.byBlock[blockOf(needle)]++
		}
	}
	return c.numbers
}

// hitRate estimates the probability that a column's number of some length is a sought one.
//
// If numbers are spread evenly, that is the share of all numbers that are sought. But ids
// and amounts both crowd together. So within each block, the column is taken to hold
// sought numbers as often as it holds the others. The hits add nothing to that estimate.
func (s *soughtNumbers) hitRate(length, hits int, misses set) float64 {
	even := float64(s.byLength[length]) / math.Pow10(length)

	expectedHits := 0.0
	for miss := range misses {
		sought := float64(s.byBlock[blockOf(miss)])
		unsought := math.Pow10(blockDigits) - sought // the miss is one, so it is not 0
		expectedHits += sought / unsought
	}
	crowded := expectedHits / float64(hits+len(misses))

	return estimateMargin * max(even, crowded)
}
