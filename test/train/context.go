package main

import (
	"math/rand/v2"
	"slices"

	"github.com/dataprism-go/dataprism/internal/protect/text/tagger"
)

const (
	contextEpochs = 12
	contextRate   = 0.06
	// firstSquares is where AdaGrad's sums start. It keeps a rare feature's first steps small.
	firstSquares = 0.3
	// wordDropout is the share of words whose identity is hidden, so that the model does not lean on it.
	wordDropout = 0.15
)

// contextTrainer fits the network and the transitions together, by maximum likelihood.
type contextTrainer struct {
	random *rand.Rand
	// reader has the finished spelling model.
	reader      *tagger.Model
	rate        float32
	network     *network
	transitions [tagger.Gaps][tagger.Labels][tagger.Labels]parameter

	passage        tagger.Passage
	activations    []activation
	transitionOdds tagger.Transitions
	// free is the chain as the model sees it, and allowed is the same with only the right labels.
	free, allowed tagger.Chain
}

// trainContext returns the stored weights of the context model and of the transitions.
func trainContext(reader *tagger.Model, corpora []corpus, a *augmenter, random *rand.Rand) []byte {
	t := &contextTrainer{random: random, reader: reader, network: newNetwork(random)}
	for epoch := range contextEpochs {
		lessons := a.epoch(corpora)
		for i, l := range lessons {
			progress := (float32(epoch) + float32(i)/float32(len(lessons))) / contextEpochs
			t.rate = contextRate * min(1, 2*(1-progress))
			t.learnText(l)
		}
	}
	return t.stored()
}

func (t *contextTrainer) learnText(l lesson) {
	text := l.text()
	for offset := 0; offset < len(text); {
		offset = t.reader.Read(text, offset, &t.passage)
		words := t.passage.Words
		if len(words) == 0 {
			return
		}
		labels := l.labelsOf(words)
		for i := range words {
			if l.isIncomplete && labels[i] == ordinary && words[i].Traits.IsMostlyAName() {
				labels[i] = unknown
			}
			if t.random.Float64() < wordDropout {
				words[i].ID = t.random.Uint64()
			}
		}
		t.learnPassage(labels)
	}
}

// learnPassage takes one step. The gradient of a weight is how often the model expects its
// feature with a label, less how often it would if it knew which labels are right.
func (t *contextTrainer) learnPassage(labels []labelSet) {
	t.solve(labels)
	for i := range labels {
		var free, allowed tagger.PerLabel
		t.free.Probabilities(i, &free)
		t.allowed.Probabilities(i, &allowed)
		var gradients [tagger.Outputs]float32
		for output := range gradients {
			gradients[output] = free[1+output] - allowed[1+output]
		}
		if slices.ContainsFunc(gradients[:], matters) {
			t.network.descend(&t.activations[i], &gradients, t.rate)
		}
		t.learnTransitions(i)
	}
}

// matters is false of a gradient that is not worth a step, as those of most words soon are.
func matters(gradient float32) bool { return gradient < -0.002 || gradient > 0.002 }

// solve works out both chains for the passage.
func (t *contextTrainer) solve(labels []labelSet) {
	words := t.passage.Words
	t.passage.Summarise()
	t.free.Reset(len(words))
	t.allowed.Reset(len(words))
	t.activations = append(t.activations[:0], make([]activation, len(words))...)
	for i := range words {
		t.passage.Features(i, &t.activations[i].features)
		scores := t.network.score(&t.activations[i])
		for label, score := range scores {
			t.free.Odds[i][label] = tagger.Odds(score)
			t.allowed.Odds[i][label] = 0
			if labels[i].has(label) {
				t.allowed.Odds[i][label] = t.free.Odds[i][label]
			}
		}
	}
	for gap := range tagger.Gaps {
		for previous := range tagger.Labels {
			for next := range tagger.Labels {
				t.transitionOdds[gap][previous][next] = tagger.Odds(t.transitions[gap][previous][next].weight)
			}
		}
	}
	t.free.Solve(words, &t.transitionOdds)
	t.allowed.Solve(words, &t.transitionOdds)
}

// learnTransitions steps the weights of the transition into word i.
func (t *contextTrainer) learnTransitions(i int) {
	gap := t.passage.Words[i].Gap
	free := pairProbabilities(&t.free, i, &t.transitionOdds[gap])
	allowed := pairProbabilities(&t.allowed, i, &t.transitionOdds[gap])
	for previous := range tagger.Labels {
		for next := range tagger.Labels {
			gradient := free[previous][next] - allowed[previous][next]
			if matters(gradient) {
				t.transitions[gap][previous][next].descend(gradient, t.rate)
			}
		}
	}
}

// pairProbabilities returns the probability of each pair of labels for word i and the one before it.
func pairProbabilities(c *tagger.Chain, i int, step *[tagger.Labels]tagger.PerLabel) [tagger.Labels]tagger.PerLabel {
	before := tagger.PerLabel{tagger.None: 1}
	if i > 0 {
		before = c.Forward[i-1]
	}
	var pairs [tagger.Labels]tagger.PerLabel
	var total float32
	for previous := range tagger.Labels {
		for next := range tagger.Labels {
			pairs[previous][next] = before[previous] * step[previous][next] * c.Odds[i][next] * c.Backward[i][next]
			total += pairs[previous][next]
		}
	}
	for previous := range tagger.Labels {
		for next := range tagger.Labels {
			pairs[previous][next] /= total
		}
	}
	return pairs
}

func (t *contextTrainer) stored() []byte {
	stored := t.network.stored()
	for gap := range tagger.Gaps {
		for previous := range tagger.Labels {
			for _, p := range t.transitions[gap][previous] {
				stored = append(stored, tagger.Stored(p.weight, tagger.Scale))
			}
		}
	}
	return stored
}
