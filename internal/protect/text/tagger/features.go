package tagger

// The context model is the second stage. It is a neural network with one hidden layer, which
// scores each label for a word. Each of the word's features picks a row of weights, and the rows
// add up to the hidden layer.

const (
	// Hidden is the size of the hidden layer.
	Hidden = 16
	// ContextRows is the number of rows that features pick from.
	ContextRows = formRows + wordRows
	// Features that name a word have rows apart from the others. There are many more of them than
	// there are rows, and a rare one would otherwise take the weights of a feature that matters more.
	formRows = 1 << 15
	wordRows = 3 << 15

	// FeatureCount is the number of features of a word.
	FeatureCount = 25
)

// Features are the rows for one word.
type Features [FeatureCount]uint32

// Features fills in the features of word i.
func (p *Passage) Features(i int, f *Features) {
	around := (*[2*window + 1]summary)(p.summaries[i:])
	farLeft := &around[0]
	left := &around[1]
	w := &around[2]
	right := &around[3]
	farRight := &around[4]

	// The word itself.
	f[0] = formRow(0, w.look<<8|w.gap<<4|right.gap)
	f[1] = formRow(1, w.look<<8|w.class)
	f[2] = formRow(2, w.asName)
	f[3] = formRow(3, w.asWord)
	f[4] = formRow(4, w.asPlace)
	f[5] = formRow(5, w.nameOrWordByPieces)
	f[6] = formRow(6, w.nameByPieces)
	f[7] = formRow(7, w.marks<<4|w.gap)
	f[8] = formRow(8, right.marks<<4|right.gap)
	f[9] = wordRow(9, w.id)
	f[10] = wordRow(10, w.key+w.language)
	f[11] = wordRow(11, w.ending)

	// The words on its left.
	f[12] = formRow(12, left.class)
	f[13] = formRow(13, left.look<<4|left.gap)
	f[14] = wordRow(14, left.key)
	f[15] = wordRow(15, left.ending)
	f[16] = formRow(16, farLeft.kind)
	f[17] = wordRow(17, farLeft.key)

	// The words on its right.
	f[18] = formRow(18, right.class)
	f[19] = formRow(19, right.look<<4|farRight.gap)
	f[20] = wordRow(20, right.key)
	f[21] = wordRow(21, right.ending)
	f[22] = formRow(22, farRight.kind)
	f[23] = wordRow(23, farRight.key)

	// Its line.
	f[24] = formRow(24, w.line)
}

func formRow(feature, value uint64) uint32 {
	return rowOf(formRows, value<<8|feature)
}

func wordRow(feature, value uint64) uint32 {
	return formRows + rowOf(wordRows, value<<8|feature)
}

// score sets the odds of each label from a word's features.
func (m *Model) score(features *Features, labelOdds *PerLabel) {
	var low, high weightSum
	for _, row := range features {
		weights := m.context[row*Hidden:][:Hidden]
		low = low.add(load64(weights, 0))
		high = high.add(load64(weights, 8))
	}
	var hidden [Hidden]int16
	low.columns((*[8]int16)(hidden[:8]), FeatureCount)
	high.columns((*[8]int16)(hidden[8:]), FeatureCount)

	var person, address, place, other float32
	for unit, sum := range &hidden {
		activation := float32(max(sum, 0))
		weights := &m.output[unit]
		person += activation * weights[0]
		address += activation * weights[1]
		place += activation * weights[2]
		other += activation * weights[3]
	}
	labelOdds[None] = 1
	labelOdds[Person] = Odds(person)
	labelOdds[Address] = Odds(address)
	labelOdds[Place] = Odds(place)
	labelOdds[Other] = Odds(other)
}
