package tagger

import (
	"strings"
	"unicode"
	"unicode/utf8"

	"github.com/dataprism-go/dataprism/internal/protect/text/fold"
)

// The model reads the Latin, Greek and Cyrillic scripts, all as small Latin letters without
// accents. A name is then the same word in each of them. It has not been trained on any other
// script, and takes a word in one for punctuation.

// romanised pairs each small Greek and Cyrillic letter with its usual Latin spelling.
const romanised = `α a β v γ g δ d ε e ζ z η i θ th ι i κ k λ l μ m ν n ξ x ο o π p ρ r σ s τ t υ u φ f χ ch ψ ps ω o
а a б b в v г g д d е e ж zh з z и i к k л l м m н n о o п p р r с s т t у u ф f х kh ц ts ч ch ш sh щ shch ы y э e ю yu я ya
і i є ye ґ g ј j љ lj њ nj ћ c ђ d џ dz`

const (
	// afterCyrillic ends the blocks of Unicode from Basic Latin to Cyrillic.
	afterCyrillic = 0x0500
	// Latin Extended Additional has the letters of Vietnamese.
	firstAdditional = 0x1E00
	afterAdditional = 0x1F00
)

// asciiLetters is not zero for the ASCII letters and digits.
var asciiLetters = func() (table [256]byte) {
	for c := range byte(utf8.RuneSelf) {
		if fold.IsWordByte(c) {
			table[c] = c
		}
	}
	return table
}()

func isWordRune(r rune) bool {
	if r < utf8.RuneSelf {
		return asciiLetters[r] != 0
	}
	isRead := r < afterCyrillic || (firstAdditional <= r && r < afterAdditional)
	return isRead && (unicode.IsLetter(r) || isAccent(r))
}

// isAccent reports whether r is a combining accent, which belongs to the letter before it.
func isAccent(r rune) bool { return 0x0300 <= r && r <= 0x036F }

// latin returns what the model reads for a character of a word. Every digit reads as 0.
func latin(r rune) string {
	if r < afterCyrillic {
		return firstBlocks[r]
	}
	return additionalBlock[r-firstAdditional]
}

var (
	firstBlocks     = latinSpellings(0, afterCyrillic)
	additionalBlock = latinSpellings(firstAdditional, afterAdditional)
)

// latinSpellings returns what latin returns for each character from first up to after.
func latinSpellings(first, after rune) []string {
	romanise := strings.NewReplacer(strings.Fields(romanised)...)
	toASCII := func(r rune) rune {
		switch {
		case 'a' <= r && r <= 'z':
			return r
		case '0' <= r && r <= '9':
			return '0'
		}
		return -1
	}
	spellings := make([]string, 0, after-first)
	for r := first; r < after; r++ {
		folded := romanise.Replace(fold.String(string(r)))
		spellings = append(spellings, strings.Map(toASCII, folded))
	}
	return spellings
}
