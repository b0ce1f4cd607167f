package main

import (
	"math"
	"math/rand/v2"

	"github.com/dataprism-go/dataprism/internal/protect/text/tagger"
)

// parameter is a weight, with the sum of its squared gradients for AdaGrad.
type parameter struct{ weight, squares float32 }

func (p *parameter) descend(gradient, rate float32) {
	p.squares += gradient * gradient
	p.weight -= stepSize(rate, p.squares) * gradient
}

func stepSize(rate, squares float32) float32 {
	return rate / float32(math.Sqrt(float64(firstSquares+squares)))
}

// featureRow is the weights of one feature, which share a sum of squared gradients.
type featureRow struct {
	weights [tagger.Hidden]float32
	squares float32
}

// network is the context model's neural network, in floating point.
type network struct {
	rows   []featureRow
	output [tagger.Hidden][tagger.Outputs]parameter
}

// activation is what went through the network for one word.
type activation struct {
	features tagger.Features
	hidden   [tagger.Hidden]float32 // before the rectifier
}

func newNetwork(random *rand.Rand) *network {
	n := &network{rows: make([]featureRow, tagger.ContextRows)}
	for unit := range tagger.Hidden {
		for output := range tagger.Outputs {
			n.output[unit][output].weight = float32(random.NormFloat64() / 2)
		}
	}
	return n
}

// score returns the log-odds of each label, and fills in the hidden layer of a.
func (n *network) score(a *activation) tagger.PerLabel {
	for _, row := range &a.features {
		for unit, weight := range &n.rows[row].weights {
			a.hidden[unit] += weight
		}
	}
	var scores tagger.PerLabel
	for unit, sum := range &a.hidden {
		for output := range tagger.Outputs {
			scores[1+output] += max(sum, 0) * n.output[unit][output].weight
		}
	}
	return scores
}

// descend takes one step, by back-propagation from the gradients of the outputs.
func (n *network) descend(a *activation, gradients *[tagger.Outputs]float32, rate float32) {
	var hiddenGradients [tagger.Hidden]float32
	var meanSquare float32
	for unit, sum := range &a.hidden {
		if sum < 0 {
			continue
		}
		for output, gradient := range gradients {
			hiddenGradients[unit] += gradient * n.output[unit][output].weight
			n.output[unit][output].descend(gradient*sum, rate)
		}
		meanSquare += hiddenGradients[unit] * hiddenGradients[unit] / tagger.Hidden
	}
	for _, index := range &a.features {
		row := &n.rows[index]
		row.squares += meanSquare
		step := stepSize(rate, row.squares)
		for unit, gradient := range &hiddenGradients {
			row.weights[unit] -= step * gradient
		}
	}
}

func (n *network) stored() []byte {
	var stored []byte
	for _, row := range n.rows {
		for _, weight := range row.weights {
			stored = append(stored, tagger.Stored(weight, tagger.RowScale))
		}
	}
	for _, unit := range n.output {
		for _, p := range unit {
			stored = append(stored, tagger.Stored(p.weight, tagger.Scale))
		}
	}
	return stored
}
