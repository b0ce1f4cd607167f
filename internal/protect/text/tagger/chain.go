package tagger

// Label is what a word is part of.
type Label uint8

// The labels.
const (
	None Label = iota
	Person
	Address
	Place
	Other // the name of anything else, such as a firm or a product

	// Labels is the number of labels.
	Labels = 5
)

// PerLabel holds a number for each label.
type PerLabel [Labels]float32

// Transitions holds the odds of each label after each other, as [gap][previous][next].
type Transitions [Gaps][Labels]PerLabel

// Chain is a linear-chain conditional random field over the words of one passage.
type Chain struct {
	// Odds holds each word's odds of each label, going by its features alone.
	Odds []PerLabel
	// Forward and Backward hold, in proportion, the odds of the words up to and after each word.
	Forward, Backward []PerLabel
}

// Reset makes room for a passage of that many words.
func (c *Chain) Reset(words int) {
	if cap(c.Odds) < words {
		c.Odds = make([]PerLabel, words)
		c.Forward = make([]PerLabel, words)
		c.Backward = make([]PerLabel, words)
	}
	c.Odds = c.Odds[:words]
	c.Forward = c.Forward[:words]
	c.Backward = c.Backward[:words]
}

// Solve runs the forward-backward algorithm, once Odds is filled in.
func (c *Chain) Solve(words []Word, transitions *Transitions) {
	previous := &PerLabel{None: 1}
	for i := range words {
		step := &transitions[words[i].Gap]
		forward := &c.Forward[i]
		odds := &c.Odds[i]
		for next := range Labels {
			arriving := previous[0]*step[0][next] + previous[1]*step[1][next] + previous[2]*step[2][next] +
				previous[3]*step[3][next] + previous[4]*step[4][next]
			forward[next] = arriving * odds[next]
		}
		forward.normalise()
		previous = forward
	}

	c.Backward[len(words)-1] = PerLabel{1, 1, 1, 1, 1}
	for i := len(words) - 1; i > 0; i-- {
		step := &transitions[words[i].Gap]
		var ahead PerLabel
		ahead.setProduct(&c.Odds[i], &c.Backward[i])
		backward := &c.Backward[i-1]
		for label := range Labels {
			to := &step[label]
			backward[label] = to[0]*ahead[0] + to[1]*ahead[1] + to[2]*ahead[2] + to[3]*ahead[3] + to[4]*ahead[4]
		}
		backward.normalise()
	}
}

// Probabilities sets p to the probability of each label of word i, after Solve.
func (c *Chain) Probabilities(i int, p *PerLabel) {
	p.setProduct(&c.Forward[i], &c.Backward[i])
	p.normalise()
}

func (p *PerLabel) setProduct(a, b *PerLabel) {
	p[0] = a[0] * b[0]
	p[1] = a[1] * b[1]
	p[2] = a[2] * b[2]
	p[3] = a[3] * b[3]
	p[4] = a[4] * b[4]
}

func (p *PerLabel) normalise() {
	scale := 1 / (p[0] + p[1] + p[2] + p[3] + p[4])
	p[0] *= scale
	p[1] *= scale
	p[2] *= scale
	p[3] *= scale
	p[4] *= scale
}
