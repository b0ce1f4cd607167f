package namematch

import (
	"bytes"
	_ "embed"
	"slices"
	"strings"
	"sync"

	"github.com/dataprism-go/dataprism/internal/protect/text/fold"
)

var (
	//go:embed words/endings.txt
	endingList string
	//go:embed words/prefixes.txt
	prefixList string
	//go:embed words/nicknames.txt
	nicknameList string
)

// wordLists holds the embedded lists as skeletons.
type wordLists struct {
	endings, prefixes map[string]bool
	// nicknames leads from a name to its nicknames, and from a nickname to its names.
	nicknames map[string][]string
}

var lists = sync.OnceValue(func() *wordLists {
	l := &wordLists{endings: readSet(endingList), prefixes: readSet(prefixList), nicknames: map[string][]string{}}
	for _, line := range linesOf(nicknameList) {
		for group := range strings.SplitSeq(line, ";") {
			names, nicknames, _ := strings.Cut(group, ":")
			for _, name := range skeletonsOf(names) {
				for _, nickname := range skeletonsOf(nicknames) {
					l.nicknames[name] = append(l.nicknames[name], nickname)
					l.nicknames[nickname] = append(l.nicknames[nickname], name)
				}
			}
		}
	}
	return l
})

func readSet(list string) map[string]bool {
	set := map[string]bool{}
	for _, line := range linesOf(list) {
		for _, skeleton := range skeletonsOf(line) {
			set[skeleton] = true
		}
	}
	return set
}

// linesOf leaves out comments.
func linesOf(list string) []string {
	var lines []string
	for line := range strings.Lines(list) {
		if !strings.HasPrefix(line, "#") {
			lines = append(lines, line)
		}
	}
	return lines
}

func skeletonsOf(text string) []string {
	words := fold.Words(text)
	for i, word := range words {
		words[i] = skeletonOf(word)
	}
	return words
}

// nominatives are the endings that a name loses when it is inflected, the longest first.
var nominatives = [...]string{"aia", "nen", "as", "es", "is", "os", "us", "oi", "a", "e", "i", "o", "u", "s"}

// minStem is the fewest letters of a stem, as in Ev-a.
const minStem = 2

// stemSize returns the length of a name's skeleton without its own ending.
func stemSize(skeleton []byte) int {
	for _, ending := range &nominatives {
		size := len(skeleton) - len(ending)
		if size >= minStem && bytes.HasSuffix(skeleton, []byte(ending)) {
			return size
		}
	}
	return len(skeleton)
}

// alternations are how the end of a stem changes before some endings.
var alternations = [...]struct {
	from, to string
	// beforeVowel is set if it happens in names that end in a vowel, and clear if in the others.
	beforeVowel bool
}{
	// Finnish consonant gradation: Pekka and Pekalle, Satu and Sadulle.
	{"kk", "k", true}, {"pp", "p", true}, {"tt", "t", true}, {"nt", "nn", true}, {"lt", "ll", true}, {"rt", "rr", true},
	{"nk", "ng", true}, {"t", "d", true}, {"p", "v", true}, {"ak", "a", true},
	// Slavic softening and fleeting vowels: Anka and Ance, Marek and Markiem.
	{"k", "c", true}, {"t", "ci", true}, {"g", "dz", true},
	{"ek", "k", false}, {"ok", "k", false}, {"el", "l", false}, {"ec", "c", false},
}

// alternatesOf returns the other forms of a name's stem.
func alternatesOf(skeleton []byte) [][]byte {
	stem := skeleton[:stemSize(skeleton)]
	endsInVowel := len(stem) == len(skeleton)-1 && skeleton[len(stem)] != 's'
	var alternates [][]byte
	for _, a := range &alternations {
		if start, fits := bytes.CutSuffix(stem, []byte(a.from)); fits && a.beforeVowel == endsInVowel {
			alternates = append(alternates, slices.Concat(start, []byte(a.to)))
		}
	}
	return alternates
}
