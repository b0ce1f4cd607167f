package detect

import (
	_ "embed"
	"strings"
	"sync"
	"unicode"
	"unicode/utf8"

	"github.com/dataprism-go/dataprism/internal/protect/text/fold"
)

// valueShape is the kind of value that a label introduces. words/labels.txt describes each.
type valueShape uint8

const (
	noLabel valueShape = iota
	numberLabel
	nearNumberLabel
	birthDateLabel
	birthDateBeforeLabel
	passwordLabel
	secretKeyLabel
	likelySecretKeyLabel
	bearerLabel
	pinLabel
	handleLabel
	likelyHandleLabel
	homeFolderLabel
	profileLabel
	degreesLabel
	positionLabel
)

var labelHeadings = map[string]valueShape{
	"[number]":               numberLabel,
	"[number-if-near]":       nearNumberLabel,
	"[birth-date]":           birthDateLabel,
	"[birth-date-before]":    birthDateBeforeLabel,
	"[password]":             passwordLabel,
	"[secret-key]":           secretKeyLabel,
	"[secret-key-if-likely]": likelySecretKeyLabel,
	"[bearer]":               bearerLabel,
	"[pin]":                  pinLabel,
	"[handle]":               handleLabel,
	"[handle-if-likely]":     likelyHandleLabel,
	"[home-folder]":          homeFolderLabel,
	"[profile]":              profileLabel,
	"[degrees]":              degreesLabel,
	"[position]":             positionLabel,
}

// linkRole is a set of the headings of words/links.txt that a word stands under.
type linkRole uint8

const (
	saysNumber linkRole = 1 << iota
	leadsToValue
	saysState
	namesNobody
)

var (
	//go:embed words/labels.txt
	labelList string
	//go:embed words/links.txt
	linkList string
)

var linkRoles = func() map[string]linkRole {
	headings := map[string]linkRole{"number": saysNumber, "link": leadsToValue, "state": saysState, "nobody": namesNobody}
	roles := map[string]linkRole{}
	for heading, word := range sections(linkList) {
		roles[fold.String(word)] |= headings[heading]
	}
	return roles
}()

// labelTrie is a trie of the labels' folded letters. Every word of a text is tried against it,
// so a step by an ASCII letter is an array index. The root is node 0.
type labelTrie []labelNode

type labelNode struct {
	ascii [26]uint16
	other map[rune]uint16

	shape        valueShape // of the label that ends here
	mayHaveGap   bool       // some label has a space here
	hasAnyEnding bool
	mayEndKey    bool
}

var sharedLabels = sync.OnceValue(func() labelTrie {
	trie := make(labelTrie, 1)
	shape := noLabel
	for line := range strings.Lines(labelList) {
		line = strings.TrimSpace(line)
		switch {
		case line == "", line[0] == '#':
		case line[0] == '[':
			shape = labelHeadings[line]
		default:
			for entry := range strings.SplitSeq(line, ",") {
				trie.insert(0, strings.Fields(entry), shape, strings.HasPrefix(strings.TrimSpace(entry), "*"))
			}
		}
	}
	return trie
})

// insert adds, below a node, each label that the words and their alternatives spell.
func (trie *labelTrie) insert(from uint16, words []string, shape valueShape, mayEndKey bool) {
	for word := range strings.SplitSeq(words[0], "|") {
		at := from
		for _, r := range strings.Trim(word, "*") {
			at = trie.grow(at, foldLetter(r))
		}
		node := &(*trie)[at]
		if len(words) > 1 {
			node.mayHaveGap = true
			trie.insert(at, words[1:], shape, mayEndKey)
			continue
		}
		node.shape = shape
		node.hasAnyEnding = node.hasAnyEnding || strings.HasSuffix(word, "*")
		node.mayEndKey = node.mayEndKey || mayEndKey
	}
}

// grow returns a node's child for a letter, which it adds if there is none.
func (trie *labelTrie) grow(at uint16, letter rune) uint16 {
	node := &(*trie)[at]
	if child := node.child(letter); child != 0 {
		return child
	}
	child := uint16(len(*trie)) //nolint:gosec // The labels are built in, and have far fewer letters.
	switch {
	case isASCIILower(letter):
		node.ascii[letter-'a'] = child
	case node.other == nil:
		node.other = map[rune]uint16{letter: child}
	default:
		node.other[letter] = child
	}
	*trie = append(*trie, labelNode{})
	return child
}

func (n *labelNode) child(letter rune) uint16 {
	if isASCIILower(letter) {
		return n.ascii[letter-'a']
	}
	return n.other[letter]
}

func isASCIILower(r rune) bool { return 'a' <= r && r <= 'z' }

// label is one label in a text.
type label struct {
	start, end int
	shape      valueShape
	mayEndKey  bool
}

// longestAt returns the longest label that starts at a place in a text. Its shape is noLabel if there is none.
func (trie labelTrie) longestAt(t source, start int) label {
	const maxGap = 2
	var found label
	node := &trie[0]
	for i, gap := start, 0; i < len(t); {
		letter, size := t.letterAt(i)
		if letter == 0 {
			if !node.mayHaveGap || gap == maxGap || !t.isAny(i, " _-./'?") {
				break
			}
			gap++
			i++
			continue
		}
		child := node.child(letter)
		if child == 0 {
			break
		}
		node = &trie[child]
		gap = 0
		i = t.skipAccents(i + size)
		if node.shape == noLabel {
			continue
		}
		if end, ok := t.labelEnd(i, letter, node.hasAnyEnding); ok {
			found = label{start: start, end: end, shape: node.shape, mayEndKey: node.mayEndKey}
		}
	}
	return found
}

// labelEnd says where a label ends whose last letter stands before i. It is false if a longer word only starts so.
func (t source) labelEnd(i int, last rune, hasAnyEnding bool) (int, bool) {
	next, _ := t.letterAt(i)
	startsPart := t.is(i, upper) && t.is(i-1, lower)
	if next == 0 || next >= firstUnspaced || last >= firstUnspaced || startsPart {
		return i, true
	}
	end := t[:min(len(t), i+maxWord)].partEnd(i)
	if hasAnyEnding {
		return end, true
	}
	// A single letter is more often an ending than the n of n°.
	return i, end-i > 1 && lookUp(linkRoles, t.slice(i, end))&saysNumber != 0
}

// The labels are in alphabets that end before lastAlphabet, or in Chinese, Japanese and Korean,
// which lie from firstUnspaced to lastUnspaced.
const (
	lastAlphabet  = 0x2000
	firstUnspaced = 0x3041
	lastUnspaced  = 0xD7A3
)

// foldedLetters has each letter or mark without its case and accent, and 0 for all else.
var foldedLetters = func() (table [lastAlphabet]rune) {
	for r := range rune(lastAlphabet) {
		if unicode.IsLetter(r) || unicode.IsMark(r) {
			table[r], _ = utf8.DecodeRuneInString(fold.String(string(r)) + string(r))
		}
	}
	return table
}()

func foldLetter(r rune) rune {
	switch {
	case r < lastAlphabet:
		return foldedLetters[r]
	case firstUnspaced <= r && r <= lastUnspaced:
		return r
	default:
		return 0
	}
}

// letterAt returns the folded letter at i, or 0, and the size of the character there.
func (t source) letterAt(i int) (rune, int) {
	if c := t.at(i); c < utf8.RuneSelf {
		return foldedLetters[c], 1
	}
	r, size := utf8.DecodeRuneInString(string(t[i:]))
	return foldLetter(r), size
}

// skipAccents skips the combining accents from U+0300 to U+033F, which all start with the same byte.
func (t source) skipAccents(i int) int {
	for n := 0; n < 2 && t.at(i) == 0xCC && i+1 < len(t); n++ {
		i += 2
	}
	return i
}

// partEnd returns the end of the word at i, or of its part in camelCase. It is i in a script without spaces.
func (t source) partEnd(i int) int {
	for {
		i = t.skip(t.skip(i, upper), lower)
		if t.at(i) < utf8.RuneSelf {
			return i
		}
		letter, size := t.letterAt(i)
		if letter == 0 || letter >= firstUnspaced {
			return i
		}
		i += size
	}
}
