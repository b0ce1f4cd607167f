package tagger

import (
	_ "embed"
	"encoding/binary"
	"errors"
	"math"
	"strings"
	"sync"
)

// The weights are stored as the header and then one byte for each weight: the spelling model's rows,
// the context model's rows and its output layer, and the transitions. A byte is its weight times a
// scale, plus 128.
const (
	// Header names the format and its version.
	Header = "dataprism tagger 1\n"
	// Scale is the scale of every weight but those in the context model's rows, which have RowScale.
	Scale    = 24
	RowScale = 64
	// Size is the number of weights.
	Size = spellingSize + contextSize + Hidden*Outputs + Gaps*Labels*Labels
	// Outputs is the size of the output layer. None, the first label, has no output and scores 0.
	Outputs = Labels - 1

	zeroWeight   = 128
	spellingSize = SpellingRows * TraitCount
	contextSize  = ContextRows * Hidden
)

// Model is a set of trained weights. It is safe for concurrent use.
type Model struct {
	// spelling goes on past its last row, so that eight bytes can be read at any row.
	spelling    string
	context     string
	output      [Hidden][Outputs]float32
	transitions Transitions
}

//go:embed weights.bin
var trainedWeights string

// Trained returns the model that make train wrote.
var Trained = sync.OnceValues(func() (*Model, error) { return Load(trainedWeights) })

// Load reads stored weights in place.
func Load(stored string) (*Model, error) {
	weights, ok := strings.CutPrefix(stored, Header)
	if !ok || len(weights) != Size {
		return nil, errors.New("the tagger's weights are of another version or size; run make train")
	}
	m := &Model{spelling: weights, context: weights[spellingSize:][:contextSize]}

	rest := weights[spellingSize+contextSize:]
	next := func() float32 {
		weight := float32(int(rest[0])-zeroWeight) / Scale
		rest = rest[1:]
		return weight
	}
	for unit := range Hidden {
		for output := range Outputs {
			m.output[unit][output] = next() / RowScale // the hidden layer is left in stored units
		}
	}
	for gap := range Gaps {
		for previous := range Labels {
			for label := range Labels {
				m.transitions[gap][previous][label] = Odds(next())
			}
		}
	}
	return m, nil
}

// Stored returns the byte that stands for a weight at a scale.
func Stored(weight float32, scale float64) byte {
	scaled := math.Round(float64(weight) * scale)
	return byte(min(max(scaled+zeroWeight, 0), math.MaxUint8))
}

// maxLogOdds keeps products of odds well within a float32.
const maxLogOdds = 16

// oddsTable holds the exponential function in steps of 1/Scale, from -maxLogOdds on.
var oddsTable = func() (table [2*maxLogOdds*Scale + 1]float32) {
	for i := range table {
		table[i] = float32(math.Exp(float64(i)/Scale - maxLogOdds))
	}
	return table
}()

// Odds turns log-odds into odds, as precisely as weights are stored.
func Odds(logOdds float32) float32 {
	step := int((logOdds + maxLogOdds) * Scale)
	return oddsTable[min(max(step, 0), len(oddsTable)-1)]
}

func load64(weights string, at uint32) uint64 {
	return binary.LittleEndian.Uint64([]byte(weights[at:][:8]))
}

// weightSum adds up rows of eight stored weights, all columns at once. Each column has 16 bits.
// Nearly all of the tagger's arithmetic is such sums.
type weightSum struct{ even, odd uint64 }

func (s weightSum) add(row uint64) weightSum {
	const evenBytes = 0x00FF_00FF_00FF_00FF
	return weightSum{even: s.even + row&evenBytes, odd: s.odd + row>>8&evenBytes}
}

// columns sets the sum of each column, given how many rows were added.
//
//nolint:gosec // Each conversion cuts out one column.
func (s weightSum) columns(sums *[8]int16, rows int) {
	zero := int16(rows * zeroWeight)
	sums[0] = int16(s.even) - zero
	sums[1] = int16(s.odd) - zero
	sums[2] = int16(s.even>>16) - zero
	sums[3] = int16(s.odd>>16) - zero
	sums[4] = int16(s.even>>32) - zero
	sums[5] = int16(s.odd>>32) - zero
	sums[6] = int16(s.even>>48) - zero
	sums[7] = int16(s.odd>>48) - zero
}
