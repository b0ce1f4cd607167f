package main

import (
	"strings"
	"unicode"
	"unicode/utf8"
)

// inCaseOf returns word in lower case, in capitals or capitalised, as model is.
func inCaseOf(model, word string) string {
	switch model {
	case strings.ToLower(model):
		return strings.ToLower(word)
	case strings.ToUpper(model):
		return strings.ToUpper(word)
	}
	return letters.ReplaceAllStringFunc(strings.ToLower(word), capitalise)
}

func capitalise(text string) string {
	first, size := utf8.DecodeRuneInString(text)
	if size == 0 {
		return text
	}
	return string(unicode.ToUpper(first)) + text[size:]
}

func capitaliseWords(text string) string {
	return letters.ReplaceAllStringFunc(text, func(word string) string {
		if particles.MatchString(word) || word == "s" {
			return word
		}
		return capitalise(word)
	})
}

// recase gives a text in lower case the capitals that it probably had: in its names, and at its start.
func recase(e example) example {
	recased := make(example, 0, len(e))
	for _, p := range e {
		if p.text == "" {
			continue
		}
		if p.labels == person || p.labels == place || p.labels == other {
			p.text = capitaliseWords(p.text)
		}
		if len(recased) == 0 {
			p.text = capitalise(p.text)
		}
		recased = append(recased, p)
	}
	return recased
}
