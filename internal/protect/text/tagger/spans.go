package tagger

// A word that is surely a name in one place is more likely one wherever else the passage has it.
// That does not hold for a word that is mostly an ordinary one, such as "van" or "will".
const (
	sureName      = 0.8
	repeatedBoost = 8
)

// holeBoost is how much more likely a word counts between two words of one label.
const holeBoost = 4

// decide turns the probabilities into a label for each word.
func (s *scratch) decide(o Options) {
	words := s.passage.Words
	for i := range words {
		if s.probabilities[i][Person] > sureName && words[i].Traits.IsMostlyAName() {
			s.sureNames[words[i].ID] = true
		}
	}
	s.labels = s.labels[:0]
	for i := range words {
		s.labels = append(s.labels, s.likeliest(i, o))
	}
	s.fillHoles(o.Threshold)
	s.extendAddresses(o.Threshold)
	for start, end := range s.runs {
		s.trimRun(start, end, o)
	}
	for start, end := range s.runs {
		if !s.hasAnchor(start, end, o.Threshold) {
			clear(s.labels[start:end])
		}
	}
}

// runs yields the bounds of each run of words with the same label, other than None.
func (s *scratch) runs(yield func(start, end int) bool) {
	for start := 0; start < len(s.labels); {
		end := start + 1
		for end < len(s.labels) && s.labels[end] == s.labels[start] {
			end++
		}
		if s.labels[start] != None && !yield(start, end) {
			return
		}
		start = end
	}
}

// trimRun takes the label off the words that the options spare.
func (s *scratch) trimRun(start, end int, o Options) {
	words := s.passage.Words
	isExplained := false
	for i := start; i < end && o.Explained != nil; i++ {
		isExplained = isExplained || o.Explained(words[i].Start, words[i].End)
	}
	for i := start; i < end; i++ {
		isKept := o.Keep != nil && o.Keep(words[i].Start, words[i].End)
		if isKept || (isExplained && s.isDoubtful(i, o)) {
			s.labels[i] = None
		}
	}
}

// isDoubtful judges a word of an explained run. Any name before a number looks somewhat like an address.
func (s *scratch) isDoubtful(i int, o Options) bool {
	const sureAddress = 0.8
	w := &s.passage.Words[i]
	if s.labels[i] == Address {
		return s.probabilities[i][Address]+s.probabilities[i][Place] < sureAddress
	}
	isNoName := o.Ordinary != nil && o.Ordinary(w.Start, w.End)
	return isNoName || !s.isSure(i, o.Threshold)
}

// fillHoles labels a word that stands inside a name or an address, if it is at all likely to belong there.
func (s *scratch) fillHoles(threshold float32) {
	for i := 1; i < len(s.labels)-1; i++ {
		label := s.labels[i-1]
		isHole := label != None && s.labels[i] == None && s.labels[i+1] == label
		if isHole && s.probabilities[i][label]*holeBoost > threshold {
			s.labels[i] = label
		}
	}
}

// isSure reports whether word i passes the threshold several times over.
func (s *scratch) isSure(i int, threshold float32) bool {
	const factor, most = 4, 0.8
	p := &s.probabilities[i]
	probability := p[Person] + p[Address]
	if s.labels[i] != Person { // a street or a town may be either
		probability += p[Place]
	}
	return probability > min(factor*threshold, most)
}

// hasAnchor reports whether some word of a run is enough for a name or an address. Numbers and single
// letters are not. Nor is a doubtful word of an address: a false one takes several words and numbers with it.
func (s *scratch) hasAnchor(start, end int, threshold float32) bool {
	for i := start; i < end; i++ {
		shape := s.passage.Words[i].shape
		isWord := !shape.hasDigit() && shape != initial && shape != letter
		if isWord && (s.labels[i] != Address || s.isSure(i, threshold)) {
			return true
		}
	}
	return false
}

// likeliest returns the likeliest of the wanted labels for word i, if together they pass the threshold.
func (s *scratch) likeliest(i int, o Options) Label {
	w := &s.passage.Words[i]
	p := &s.probabilities[i]
	address := p[Address]
	var person, place float32
	if !w.shape.hasDigit() {
		person = p[Person]
		if o.Places {
			place = p[Place]
		}
	}
	mayPassIfRepeated := person*repeatedBoost > o.Threshold
	if mayPassIfRepeated && s.sureNames[w.ID] {
		person *= repeatedBoost
	}
	// Losing the name of a firm or a town costs a reader less than losing an ordinary word.
	total := 1 - (p[Other]+p[Place])/2
	switch {
	case person+address+place <= o.Threshold*total:
		return None
	case person >= address && person >= place:
		return Person
	case address >= place:
		return Address
	}
	return Place
}

// extendAddresses adds to each address the names of places that touch it: its street, town and region.
func (s *scratch) extendAddresses(threshold float32) {
	words := s.passage.Words
	extend := func(from, to int) {
		if s.labels[from] != Address || s.labels[to] == Person {
			return
		}
		p := &s.probabilities[to]
		if p[Place]+p[Address] > threshold && s.isSure(from, threshold) {
			s.labels[to] = Address
		}
	}
	for i := 1; i < len(words); i++ {
		extend(i-1, i)
	}
	for i := len(words) - 1; i > 0; i-- {
		if words[i].Gap == space || words[i].Gap == joiner {
			extend(i, i-1)
		}
	}
}

// appendSpans appends the labelled words, and joins those of one name or address.
func (s *scratch) appendSpans(spans []Span) []Span {
	words := s.passage.Words
	for i, label := range s.labels {
		switch {
		case label == None:
		case i > 0 && label == s.labels[i-1] && continues(label, &words[i-1], &words[i]):
			spans[len(spans)-1].End = words[i].End
		default:
			spans = append(spans, Span{Start: words[i].Start, End: words[i].End, Label: label})
		}
	}
	return spans
}

// continues reports whether two neighbouring words with the same label are one span. Only
// spaces and one punctuation mark may join them, so that a span never takes in quotes or markup.
func continues(label Label, previous, w *Word) bool {
	const maxGap = 2
	if w.Start-previous.End > maxGap {
		return false
	}
	switch {
	case w.Gap == space || w.Gap == joiner:
		return true
	case w.Gap == lineBreak:
		return false
	case w.marks == marksOf('.', '.'):
		isAfterInitial := previous.shape == initial || previous.shape == letter
		return label == Address || isAfterInitial || w.Gap == tight
	}
	isInAddress := w.marks == marksOf(',', ',') || w.marks == marksOf('/', '/') || w.marks == marksOf('#', '#')
	return label == Address && isInAddress
}
