package tagger

// window is how many words on each side of a word its features look at.
const window = 2

// casing is how a line uses capitals. It says how much a word's own capital means.
type casing uint8

const (
	sentenceCase casing = iota
	noCapitals
	allCapitals
	titleCase
)

// summary is what the features read of a word. Each field is a hash, or a few small codes side by side.
type summary struct {
	id       uint64
	key      uint64 // the id of a short or common word, and otherwise its kind
	ending   uint64
	marks    uint64
	gap      uint64
	language uint64
	line     uint64 // its line's strangeness and casing
	look     uint64 // the shape, and all that bears on what a capital means
	kind     uint64 // the shape, and whether it is more of a name or of a word
	class    uint64 // the grade of every trait

	// The levels of its traits.
	asName, asWord, asPlace          uint64
	nameByPieces, nameOrWordByPieces uint64
}

// Passage is a run of words that are tagged together.
type Passage struct {
	Words     []Word
	lastMarks uint32    // of the gap after the last word
	summaries []summary // of Words, with empty ones on each side
}

// A long text is tagged in passages, so that memory does not grow with it. A passage ends
// at the first line break or full stop after usualWords, and at maxWords in any case.
const (
	usualWords = 768
	maxWords   = 1024
)

// Read fills p with the passage that starts at an offset in the text, and returns the offset of the next.
func (m *Model) Read(text string, offset int, p *Passage) int {
	p.Words = p.Words[:0]
	var s spelling
	for {
		start, gap, marks := readGap(text, offset)
		p.lastMarks = marks
		if start == len(text) {
			return start
		}
		isBreak := gap == lineBreak || gap == fullStop
		if len(p.Words) == maxWords || (isBreak && len(p.Words) >= usualWords) {
			return offset
		}
		end, shape := readWord(text, start, &s)
		p.Words = append(p.Words, Word{Start: start, End: end, Gap: gap, marks: marks, shape: shape})
		m.judge(&s, &p.Words[len(p.Words)-1])
		offset = end
	}
}

// Summarise prepares the passage for Features, once its words are final.
func (p *Passage) Summarise() {
	size := len(p.Words) + 2*window
	if cap(p.summaries) < size {
		p.summaries = make([]summary, size)
	}
	p.summaries = p.summaries[:size]
	clear(p.summaries[:window])
	clear(p.summaries[size-window:])
	p.summaries[size-window].marks = uint64(p.lastMarks)

	for start := 0; start < len(p.Words); {
		end := start + 1
		for end < len(p.Words) && p.Words[end].Gap != lineBreak {
			end++
		}
		line := p.Words[start:end]
		language := languageOf(line)
		casing := casingOf(line)
		strangeness := strangenessOf(line)
		for i := range line {
			s := &p.summaries[window+start+i]
			s.set(&line[i], language, casing)
			s.line = strangeness<<2 | uint64(casing)
		}
		start = end
	}
}

// languageOf returns the trait that the ordinary words of a line have.
func languageOf(line []Word) Trait {
	var english, german, other int
	for i := range line {
		traits := &line[i].Traits
		english += int(max(traits[EnglishWord], 0))
		german += int(max(traits[GermanWord], 0))
		other += int(max(traits[OtherWord], 0))
	}
	switch {
	case english >= german && english >= other:
		return EnglishWord
	case german >= other:
		return GermanWord
	}
	return OtherWord
}

// strangenessOf returns the tenths of a line's words that are neither ordinary ones nor names, and 0 for a short line.
// In a language that the model does not know, a strange word is no sign of a name.
func strangenessOf(line []Word) uint64 {
	const fewWords = 5
	var words, strange uint64
	for i := range line {
		w := &line[i]
		if w.shape.hasDigit() {
			continue
		}
		words++
		if max(w.Traits.ordinaryAnywhere(), w.Traits[GivenName], w.Traits[Surname]) < 0 {
			strange++
		}
	}
	if words < fewWords {
		return 0
	}
	return 1 + 10*strange/words
}

func casingOf(line []Word) casing {
	var count [code + 1]int
	for i := range line {
		count[line[i].shape]++
	}
	small := count[lowerCase]
	titled := count[capitalised] + count[camelCase]
	shouted := count[capitals] + count[acronym]
	switch {
	case shouted > 2*(small+titled):
		return allCapitals
	case titled == 0 && small > 0:
		return noCapitals
	case titled > 2*small:
		return titleCase
	}
	return sentenceCase
}

// level cuts log-odds into twelve steps, from very unlikely to very likely.
func level(logOdds int16) uint64 {
	const lowest, highest = -5 * Scale, 4*Scale - 1
	return uint64(min(max(logOdds, lowest), highest)-lowest) * 4 / (3 * Scale)
}

// grade cuts the levels into four: no, perhaps, yes, and commonly.
var grade = [12]uint64{0, 0, 0, 0, 0, 1, 1, 2, 2, 3, 3, 3}

// commonLevel is the level of about the 3,000 most frequent words of a language.
const commonLevel = 9

func (s *summary) set(w *Word, language Trait, casing casing) {
	s.id = w.ID
	s.ending = uint64(w.ending)
	s.marks = uint64(w.marks)
	s.gap = uint64(w.Gap)
	s.language = uint64(language)

	s.look = uint64(w.shape)<<4 | uint64(casing)<<2
	mayStartSentence := w.Gap == lineBreak || w.Gap == fullStop || w.Gap == opener
	if mayStartSentence {
		s.look |= 1
	}
	if language == GermanWord { // which capitalises every noun
		s.look |= 2
	}

	given := level(w.Traits[GivenName])
	surname := level(w.Traits[Surname])
	place := level(w.Traits[PlaceName])
	ordinary := level(w.Traits[language])
	ordinaryAnywhere := level(w.Traits.ordinaryAnywhere())
	s.asName = given<<4 | surname
	s.asWord = ordinary<<8 | ordinaryAnywhere<<4 | s.language
	s.asPlace = place
	s.class = grade[given]<<6 | grade[surname]<<4 | grade[ordinary]<<2 | grade[place]/2<<1 | grade[ordinaryAnywhere]/2
	s.kind = uint64(w.shape)<<4 | grade[given]<<2 | grade[surname]/2<<1 | grade[ordinary]/2

	givenByPieces := level(w.byPieces[GivenName])
	surnameByPieces := level(w.byPieces[Surname])
	s.nameByPieces = givenByPieces/2<<8 | surnameByPieces/2<<4 | level(w.byPieces[PlaceName])/2
	s.nameOrWordByPieces = max(givenByPieces, surnameByPieces)<<4 | level(w.byPieces[language])

	s.key = s.kind
	isShort := w.End-w.Start <= 4
	if isShort || ordinaryAnywhere >= commonLevel {
		s.key = w.ID
	}
}
