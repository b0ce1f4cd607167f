package main

import (
	"fmt"
	"regexp"
	"strings"

	"github.com/dataprism-go/dataprism/internal/protect/text/tagger"
)

// labelSet holds the labels that may be right for a word. Most words have one. Where a corpus
// leaves it open, the word has several, and the model is not taught to choose among them.
type labelSet uint8

const (
	ordinary labelSet = 1 << tagger.None
	person   labelSet = 1 << tagger.Person
	address  labelSet = 1 << tagger.Address
	place    labelSet = 1 << tagger.Place
	other    labelSet = 1 << tagger.Other
	unknown           = ordinary | person | address | place | other
)

func (s labelSet) has(label int) bool { return s>>label&1 != 0 }

// piece is a stretch of text whose words have the same labels.
type piece struct {
	text   string
	labels labelSet
}

// example is one labelled text.
type example []piece

func (e example) text() string {
	var text strings.Builder
	for _, p := range e {
		text.WriteString(p.text)
	}
	return text.String()
}

func (e example) has(labels labelSet) bool {
	for _, p := range e {
		if p.labels == labels {
			return true
		}
	}
	return false
}

// mapText returns the example with each piece's text changed.
func (e example) mapText(change func(string) string) example {
	changed := make(example, len(e))
	for i, p := range e {
		changed[i] = piece{text: change(p.text), labels: p.labels}
	}
	return changed
}

// labelsOf returns the labels of the piece in which each word starts.
func (e example) labelsOf(words []tagger.Word) []labelSet {
	labels := make([]labelSet, len(words))
	current := -1
	end := 0
	for i, w := range words {
		for w.Start >= end {
			current++
			end += len(e[current].text)
		}
		labels[i] = e[current].labels
	}
	return labels
}

var (
	inlineLabel  = regexp.MustCompile(`\{([PALO])\|([^{}]+)\}`)
	inlineLabels = map[string]labelSet{"P": person, "A": address, "L": place, "O": other}
)

// parseTexts reads the format that texts/README.md describes.
func parseTexts(content string) ([]example, error) {
	var examples []example
	for i, line := range strings.Split(content, "\n") {
		if line == "" || strings.HasPrefix(line, "# ") {
			continue
		}
		e := parseText(strings.ReplaceAll(line, `\n`, "\n"))
		if strings.ContainsAny(e.text(), "{}") {
			return nil, fmt.Errorf("line %d has a brace that is not part of a label", i+1)
		}
		examples = append(examples, e)
	}
	return examples, nil
}

func parseText(text string) example {
	var e example
	done := 0
	for _, match := range inlineLabel.FindAllStringSubmatchIndex(text, -1) {
		e = append(e, piece{text: text[done:match[0]], labels: ordinary})
		e = append(e, piece{text: text[match[4]:match[5]], labels: inlineLabels[text[match[2]:match[3]]]})
		done = match[1]
	}
	return append(e, piece{text: text[done:], labels: ordinary})
}
