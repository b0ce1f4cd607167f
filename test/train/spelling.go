package main

import (
	"maps"
	"math"
	"math/rand/v2"
	"slices"

	"github.com/dataprism-go/dataprism/internal/protect/text/tagger"
)

const (
	pieceEpochs = 3
	pieceRate   = 0.1
	wordEpochs  = 5
	wordRate    = 0.7
	// A word that lacks a trait only has to score below lowEnough. Asking no more of it leaves room for other words.
	lowEnough = 0.1
)

// spellingExample is a word's features and what they should add up to.
type spellingExample struct {
	rows    []uint32
	targets targets
}

// trainSpelling fits the spelling model by stochastic gradient descent, and returns its stored weights.
func trainSpelling(v vocabulary, random *rand.Rand) []byte {
	var examples []spellingExample
	for _, word := range slices.Sorted(maps.Keys(v)) {
		e := spellingExample{rows: tagger.SpellingFeatures(word), targets: *v[word]}
		for range repeats(e.targets) {
			examples = append(examples, e)
		}
	}

	weights := make([]targets, tagger.SpellingRows)
	// The pieces are fitted first and alone, so that they judge a word that is in no list.
	for epoch := range pieceEpochs {
		shuffle(random, examples)
		rate := pieceRate * (1 - float32(epoch)/pieceEpochs)
		for _, e := range examples {
			pieces := e.rows[tagger.WholeWordFeatures:]
			descend(weights, pieces, errorsOf(weights, pieces, e.targets, 0), rate)
		}
	}
	// The whole words then correct what the pieces get wrong.
	for epoch := range wordEpochs {
		shuffle(random, examples)
		rate := wordRate * (1 - float32(epoch)/wordEpochs)
		for _, e := range examples {
			descend(weights, e.rows[:tagger.WholeWordFeatures], errorsOf(weights, e.rows, e.targets, lowEnough), rate)
		}
	}

	stored := make([]byte, 0, len(weights)*tagger.TraitCount)
	for _, row := range weights {
		for _, weight := range row {
			stored = append(stored, tagger.Stored(weight, tagger.Scale))
		}
	}
	return stored
}

// repeats is how often a word is seen in an epoch. The model has too few weights to be right about
// every word, and the common ones matter most.
func repeats(t targets) int {
	commonest := slices.Max(t[:])
	switch {
	case commonest > strength(2000):
		return 4
	case commonest > strength(15_000):
		return 2
	}
	return 1
}

// errorsOf returns by how much each trait's probability is too high. All that is below floor counts as floor.
func errorsOf(weights []targets, rows []uint32, want targets, floor float32) targets {
	var errors targets
	for trait := range errors {
		var logOdds float32
		for _, row := range rows {
			logOdds += weights[row][trait]
		}
		probability := float32(1 / (1 + math.Exp(float64(-logOdds))))
		errors[trait] = max(probability, floor) - max(want[trait], floor)
	}
	return errors
}

func descend(weights []targets, rows []uint32, errors targets, rate float32) {
	for _, row := range rows {
		for trait, e := range errors {
			weights[row][trait] -= rate * e
		}
	}
}

func shuffle[T any](random *rand.Rand, values []T) {
	random.Shuffle(len(values), func(i, j int) { values[i], values[j] = values[j], values[i] })
}
