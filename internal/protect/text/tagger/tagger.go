// Package tagger finds the names of people and places, and street addresses, in text.
//
// It is a statistical model in two stages. The first says what each word looks like, from its
// letters. The second labels the words in their context: a small neural network scores each word,
// and a conditional random field weighs each label against those of its neighbours.
// Time is linear in the text, and memory is bounded apart from the spans that are returned.
//
// The trainer is test/train, and docs/tagger.md is the model card. Any change to how words are
// read or to their features needs new weights: run make train.
package tagger

import "sync"

// Options choose what is tagged.
type Options struct {
	// Threshold is the probability above which a word is tagged.
	Threshold float32
	// Places says that the names of places are tagged too.
	Places bool
	// Keep, if set, says of the word at text[start:end] that it must not be tagged.
	Keep func(start, end int) bool
	// Explained, if set, says of a word that something else accounts for it, such as a known name.
	// The model's doubt about the words beside such a one comes from it, so only sure ones are tagged.
	Explained func(start, end int) bool
	// Ordinary, if set, says of a word that it is no name. The model is not sure of such a word, whatever its score.
	Ordinary func(start, end int) bool
}

// Span is a name or an address in a text, in bytes.
type Span struct {
	Start, End int
	Label      Label
}

// scratch is the working memory for one text.
type scratch struct {
	passage       Passage
	chain         Chain
	probabilities []PerLabel
	labels        []Label
	sureNames     map[uint64]bool // by Word.ID
}

var scratches = sync.Pool{New: func() any { return &scratch{sureNames: map[uint64]bool{}} }}

// Find returns the spans of a text, sorted and without overlaps.
func (m *Model) Find(text string, o Options) []Span {
	s := scratches.Get().(*scratch)
	defer scratches.Put(s)
	return m.findWith(s, text, o)
}

func (m *Model) findWith(s *scratch, text string, o Options) []Span {
	var spans []Span
	for offset := 0; offset < len(text); {
		offset = m.Read(text, offset, &s.passage)
		if len(s.passage.Words) == 0 {
			break
		}
		m.estimate(s)
		s.decide(o)
		spans = s.appendSpans(spans)
		s.forget()
	}
	return spans
}

// forget wipes what was read from a passage, since the scratch may serve another call next.
func (s *scratch) forget() {
	clear(s.passage.Words)
	clear(s.passage.summaries)
	clear(s.sureNames)
}

// estimate works out the probabilities for the passage in s.
func (m *Model) estimate(s *scratch) {
	words := s.passage.Words
	s.passage.Summarise()
	s.chain.Reset(len(words))
	var features Features
	for i := range words {
		s.passage.Features(i, &features)
		m.score(&features, &s.chain.Odds[i])
	}
	s.chain.Solve(words, &m.transitions)

	s.probabilities = append(s.probabilities[:0], make([]PerLabel, len(words))...)
	for i := range words {
		s.chain.Probabilities(i, &s.probabilities[i])
	}
}
