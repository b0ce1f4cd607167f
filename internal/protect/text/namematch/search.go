package namematch

import "bytes"

// Evidence is counted in letters. Each letter that a word shares with a name adds one, and
// each difference takes some away.
const (
	// minEvidence is what a match needs while few names are known.
	minEvidence = 3.5
	// evidencePerTenfold is what it needs more for ten times as many, since a word is then
	// ten times as likely to resemble one of them by chance.
	evidencePerTenfold = 1.3

	capitalGain  = 1.5  // Ostrander
	capitalsGain = 0.5  // OSTRANDER, where other words are often in capitals too
	initialGain  = 1.0  // for each initial of the same person, as in wostrander
	prefixGain   = 0.5  // for a listed prefix
	nicknameGain = 1.0  // since the list is short
	cutCost      = 0.5  // Ostrand
	editCost     = 1.5  // one letter added, dropped or changed, or two swapped
	editedCost   = 1.0  // for an ending or a cut on top of an edit
	endingCost   = 0.25 // for each letter of a listed ending after its second

	// Other letters before or after a name make a user name, or a compound that is no name.
	affixCost       = 1.0
	affixLetterCost = 0.75
	maxAffixCost    = 4.5
)

const (
	// maxInitials is how many initials may stand before or after a name.
	maxInitials = 2
	// maxSteps bounds the work for one word. Only lost letters among very many names take
	// more, and such a word is then taken for a name.
	maxSteps = 4096
)

// search aligns one word with the keys of a table, letter by letter.
type search struct {
	*table
	word     []byte // its skeleton
	writing  writing
	caseGain float64
	needed   float64
	steps    int
}

// alignment is how far a search has come along one path.
type alignment struct {
	// head is how many letters of the word stand before the name, and next is the first one not yet aligned.
	head, next int
	evidence   float64
	isEdited   bool
}

// run reports whether the word resembles a key.
func (s *search) run() bool {
	root := node{keys: s.keys}
	for head := range len(s.word) - 1 {
		if s.follow(root, alignment{head: head, next: head}) {
			return true
		}
	}
	return false
}

// follow reports whether an alignment that has reached a node can be finished with enough evidence.
func (s *search) follow(n node, a alignment) bool {
	if len(n.keys) == 0 || a.next > len(s.word) || s.bestCase(a) < s.needed {
		return false
	}
	s.steps++
	if s.steps > maxSteps || s.acceptsAt(n, a) {
		return true
	}
	if a.next == len(s.word) {
		return false
	}
	if s.word[a.next] == Lost {
		return s.anyChild(n, func(child node) bool { return s.follow(child, a.after(1, 0)) })
	}
	if s.follow(s.child(n, s.word[a.next]), a.after(1, 1)) {
		return true
	}
	return !a.isEdited && a.head == 0 && s.followEdits(n, a)
}

func (s *search) followEdits(n node, a alignment) bool {
	a.isEdited = true
	a.evidence -= editCost
	if s.bestCase(a) < s.needed {
		return false
	}
	if a.next+1 < len(s.word) {
		swapped := s.child(s.child(n, s.word[a.next+1]), s.word[a.next])
		if s.follow(swapped, a.after(2, 2)) {
			return true
		}
	}
	withLetterAdded := a.after(1, 0)
	if s.follow(n, withLetterAdded) {
		return true
	}
	return s.anyChild(n, func(child node) bool {
		isLetterDropped := s.follow(child, a)
		return isLetterDropped || s.follow(child, a.after(1, 0))
	})
}

// after returns the alignment some letters of the word further on.
func (a alignment) after(letters int, gain float64) alignment {
	a.next += letters
	a.evidence += gain
	return a
}

// bestCase is no less than the evidence with which an alignment can end.
func (s *search) bestCase(a alignment) float64 {
	return a.evidence + float64(len(s.word)-a.next+min(a.head, maxInitials)) + s.caseGain
}

// acceptsAt reports whether the evidence is enough if the name, or what the word has of it, ends at a node.
func (s *search) acceptsAt(n node, a alignment) bool {
	head := s.word[:a.head]
	tail := s.word[a.next:]
	k, isComplete := n.complete()
	if !isComplete && (len(tail) > 0 || !n.isMostOfAKey()) {
		return false
	}

	evidence := a.evidence
	if !isComplete {
		evidence -= cutCost
	}
	if a.isEdited && (len(tail) > 0 || !isComplete) {
		evidence -= editedCost
	}
	headGain, isUsualHead := s.weighHead(head, k)
	tailGain, isUsualTail := weighTail(tail, k)
	evidence += headGain + tailGain
	if isUsualHead && isUsualTail { // the capital of a compound says nothing of its parts
		evidence += s.caseGain
	}
	return evidence >= s.needed
}

// weighHead returns what the letters before a name add to the evidence, and whether names usually have such.
func (s *search) weighHead(head []byte, k key) (gain float64, isUsual bool) {
	switch {
	case len(head) == 0:
		return 0, true
	case s.writing == fewVowels && lists().prefixes[string(head)]:
		return prefixGain, true
	default:
		return weighAffix(head, k), false
	}
}

// weighTail is weighHead for the letters after a name.
func weighTail(tail []byte, k key) (gain float64, isUsual bool) {
	switch {
	case len(tail) == 0:
		return 0, true
	case isEnding(tail):
		return -endingCost * float64(max(0, len(tail)-2)), true
	default:
		return weighAffix(tail, k), false
	}
}

func weighAffix(affix []byte, k key) float64 {
	if len(affix) <= maxInitials && setOf(affix)&^k.initials == 0 {
		return initialGain * float64(len(affix))
	}
	return -min(affixCost+affixLetterCost*float64(len(affix)), maxAffixCost)
}

// isEnding reports whether letters are a listed ending, with or without a vowel that links it to the stem.
func isEnding(letters []byte) bool {
	endings := lists().endings
	isLinked := bytes.IndexByte([]byte("aeiou"), letters[0]) >= 0
	return endings[string(letters)] || (isLinked && endings[string(letters[1:])])
}
