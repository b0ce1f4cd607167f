package textview

import (
	"slices"
	"strings"
)

// The words in which the signs of an email address are dictated.
var (
	atWords   = strings.Fields("at ät arobase arroba chiocciola apenstaartje małpa собака")
	signWords = map[string]string{
		"dot": ".", "punkt": ".", "point": ".", "punto": ".", "ponto": ".", "punt": ".", "kropka": ".", "точка": ".",
		"underscore": "_", "dash": "-", "hyphen": "-",
	}
)

// maxSpokenSigns bounds the signs on each side of the at sign, and so how often a word is read.
const maxSpokenSigns = 4

// appendSpokenAddress reads "ann dot lee at example dot org", if a word is its at sign.
func appendSpokenAddress(changes []change, s string, at Span) []change {
	if !slices.Contains(atWords, strings.ToLower(s[at.Start:at.End])) || !standsBetweenWords(s, at) {
		return changes
	}
	inHost := spokenSigns(s, at, wordAfter)
	if len(inHost) == 0 {
		return changes
	}
	inMailbox := spokenSigns(s, at, wordBefore)
	slices.Reverse(inMailbox)
	return slices.Concat(changes, inMailbox, []change{withSpaces(at, "@")}, inHost)
}

// spokenSigns reads every second word in one direction from a word, for as long as each is a sign.
func spokenSigns(s string, word Span, next func(s string, word Span) Span) []change {
	var signs []change
	for range maxSpokenSigns {
		word = next(s, next(s, word))
		sign, isSign := signWords[strings.ToLower(s[word.Start:word.End])]
		if !isSign || !standsBetweenWords(s, word) {
			break
		}
		signs = append(signs, withSpaces(word, sign))
	}
	return signs
}

// wordAfter returns an empty span unless a single space leads to the next word. So does wordBefore.
func wordAfter(s string, word Span) Span {
	if word.Start == word.End || byteAt(s, word.End) != ' ' {
		return Span{}
	}
	return Span{word.End + 1, skip(s, word.End+1, isWordByte)}
}

func wordBefore(s string, word Span) Span {
	if word.Start == word.End || byteAt(s, word.Start-1) != ' ' {
		return Span{}
	}
	return Span{skipBack(s, word.Start-1, isWordByte), word.Start - 1}
}

func standsBetweenWords(s string, word Span) bool {
	hasSpaces := byteAt(s, word.Start-1) == ' ' && byteAt(s, word.End) == ' '
	return hasSpaces && isWordByte(byteAt(s, word.Start-2)) && isWordByte(byteAt(s, word.End+1))
}

func withSpaces(word Span, sign string) change { return replacement(word.Start-1, word.End+1, sign) }
