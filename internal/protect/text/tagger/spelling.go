package tagger

// The spelling model is the first of the tagger's two stages. It is a logistic regression
// that says, from a word's letters alone, how much the word looks like each Trait.

// Trait is one thing that a word can be, whatever stands around it.
type Trait uint8

// The traits.
const (
	GivenName Trait = iota
	Surname
	PlaceName
	EnglishWord
	GermanWord
	OtherWord // an ordinary word of any other language

	// TraitCount is the number of traits.
	TraitCount = 6
)

// Traits holds the log-odds of each trait, in units of 1/Scale. The elements after the last trait mean nothing.
type Traits [8]int16

// IsMostlyAName reports whether a word looks more like the name of a person or a place than like an ordinary word.
func (t *Traits) IsMostlyAName() bool {
	return max(t[GivenName], t[Surname], t[PlaceName]) > t.ordinaryAnywhere()
}

// ordinaryAnywhere returns the log-odds of being an ordinary word, in the language where they are highest.
func (t *Traits) ordinaryAnywhere() int16 { return max(t[EnglishWord], t[GermanWord], t[OtherWord]) }

// SpellingRows is the number of rows of the spelling model's weights.
const SpellingRows = pieceRows + wholeWordRows

const (
	pieceRows     = 1 << 17
	wholeWordRows = 500_000
)

// WholeWordFeatures is how many of a word's spelling features, the first ones, stand for all of it.
const WholeWordFeatures = 2

// maxSpellingFeatures bounds the spelling features of one word.
const maxSpellingFeatures = WholeWordFeatures + 2 + maxLetters

// Spelling returns the folded letters of the first word in a text.
func Spelling(text string) string {
	start, _, _ := readGap(text, 0)
	var s spelling
	readWord(text, start, &s)
	return string(s.letters[:s.size])
}

// SpellingFeatures returns the rows of the weights that score a word's Spelling.
func SpellingFeatures(word string) []uint32 {
	var s spelling
	s.size = copy(s.letters[:], word)
	var rows [maxSpellingFeatures]uint32
	_, _, count := s.features(&rows)
	return rows[:count]
}

// features fills rows with the word's features, and returns its ID, its last letters and the
// number of rows. The features are the whole word, three endings, and each run of four letters.
// The edges of the word count as letters.
func (s *spelling) features(rows *[maxSpellingFeatures]uint32) (id, last uint64, count int) {
	const edge = '#'
	last = edge
	count = WholeWordFeatures
	for i, c := range s.letters[:s.size] {
		id = (id + uint64(c)) * multiplier
		last = last<<8 | uint64(c)
		if i >= 2 {
			rows[count] = rowOf(pieceRows, last&0xFFFF_FFFF)
			count++
		}
	}
	closed := last<<8 | edge
	rows[0] = pieceRows + rowOf(wholeWordRows, id)
	rows[1] = pieceRows + rowOf(wholeWordRows, id^id>>31)
	rows[count] = rowOf(pieceRows, closed&0xFF_FFFF)
	rows[count+1] = rowOf(pieceRows, closed&0xFFFF_FFFF)
	rows[count+2] = rowOf(pieceRows, closed&0xFFFF_FFFF_FFFF)
	return id, last, count + 3
}

// multiplier is an odd number with no pattern in its bits: 2^64 divided by the golden ratio.
// Multiplying by it spreads a value over the high bits. No hash here needs to resist an attacker.
const multiplier = 0x9E3779B97F4A7C15

// rowOf hashes a feature to one of a number of rows.
func rowOf(rows, feature uint64) uint32 {
	hash := feature * multiplier >> 32
	return uint32(hash * rows >> 32)
}

// judge sets what follows from a word's letters.
func (m *Model) judge(s *spelling, w *Word) {
	var rows [maxSpellingFeatures]uint32
	id, last, count := s.features(&rows)
	w.ID = id
	w.ending = uint32(last & 0xFF_FFFF)

	var sum weightSum
	for _, row := range rows[WholeWordFeatures:count] {
		sum = sum.add(load64(m.spelling, row*TraitCount))
	}
	sum.columns((*[8]int16)(&w.byPieces), count-WholeWordFeatures)
	for _, row := range rows[:WholeWordFeatures] {
		sum = sum.add(load64(m.spelling, row*TraitCount))
	}
	sum.columns((*[8]int16)(&w.Traits), count)
}
