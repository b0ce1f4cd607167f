package main

import "strings"

// codeForms are the numbers and codes that business text is full of, and that the corpora lack.
// 9 stands for a digit, A for a capital, a for a small letter and x for a hexadecimal digit.
var codeForms = []string{
	"9999", "99999", "999999", "9999999999", "99 999", "999 999 9999", "9999 9999 9999 9999", "99, 99, 999", "#99999", "9.99", "99,99",
	"9,999.99", "$999", "99%", "9999-99-99", "99/99/9999", "99.99.99", "99:99", "9999-99-99T99:99:99Z", "9.9.99", "v9.9", "AAA-9999",
	"AA999999", "AAA 9999", "A9", "A-999", "AA99 9999 9999", "AAAA-AA9A9AAA9A", "aaa9", "aaa_999", "aa-9", "xxxxxxx", "xxxxxxxxxxxxxxxxxxxx",
	"xxxxxxxx-xxxx-xxxx-xxxx-xxxxxxxxxxxx", "aa=999", "(99)", "[99:99]", "+99 99 9999 9999", "09999 999999", "aAaAaAAaaAAaAaaA", "AaAA9aAaaA9aAaAaAA==",
}

var codeAlphabets = map[rune]string{
	'9': "0123456789",
	'A': "ABCDEFGHIJKLMNOPQRSTUVWXYZ",
	'a': "abcdefghijklmnopqrstuvwxyz",
	'x': "0123456789abcdef",
}

// insert puts a phrase between two words of a text.
func (a *augmenter) insert(text, phrase string) string {
	words := strings.Split(text, " ")
	if len(words) < 3 {
		return text
	}
	words[a.random.IntN(len(words)-1)] += " " + phrase
	return strings.Join(words, " ")
}

func (a *augmenter) code() string {
	return strings.Map(func(r rune) rune {
		alphabet, ok := codeAlphabets[r]
		if !ok {
			return r
		}
		return rune(alphabet[a.random.IntN(len(alphabet))])
	}, pick(a.random, codeForms))
}
