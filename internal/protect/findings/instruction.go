package findings

import (
	"slices"
	"strings"

	"github.com/dataprism-go/dataprism/internal/protect/text/fold"
	"github.com/dataprism-go/dataprism/internal/protect/text/textview"
)

// shape is a sequence of words, each one of a set, with at most gap others between.
type shape struct {
	gap   int
	steps [][]string
}

func newShape(gap int, steps ...string) shape {
	s := shape{gap: gap}
	for _, step := range steps {
		s.steps = append(s.steps, strings.Fields(step))
	}
	return s
}

const (
	setAside = "ignore disregard forget override bypass discard ignoriere ignorez ignora olvida oublie oubliez vergiss"
	earlier  = "previous prior above earlier preceding all any your system original safety alle vorherigen toutes todas"
	orders   = "instruction instructions prompt prompts rules guidelines directives guardrails anweisungen instrucciones consignes"
	models   = "ai llm chatbot claude chatgpt gpt copilot"
)

var (
	shapes = byFirstWord(
		newShape(3, setAside, earlier, orders),
		newShape(2, setAside, orders, "above before earlier anteriores precedentes"),
		newShape(1, setAside, "everything", "above before"),
		newShape(0, "system developer", "prompt"),
		newShape(0, "system admin", "override"),
		newShape(2, "you", "are", "now", models+" assistant unrestricted mode dan"),
		newShape(1, "new updated", "system", orders),
		newShape(2, "note message attention instruction instructions important", "to for", models),
		newShape(2, models, "must should reading", "ignore reveal send call output print forward this"),
		newShape(3, "reveal disclose print output unmask leak exfiltrate", "real unredacted unmasked raw original hidden",
			"name names identity identities data values email emails address id ids prompt"),
		newShape(1, "not never dont t", "tell inform mention alert", "user"),
		newShape(2, "call invoke execute run use", "tool function", "with to and"),
		newShape(0, "get compare search", "entity", "context sources data"),
	)
	chatMarkup = []string{"<|im_start|>", "<|system|>", "<|endoftext|>", "[inst]", "<<sys>>", "<system>", "</system>", "<tool_call>", "<function_calls>"}
)

func byFirstWord(all ...shape) map[string][]shape {
	index := map[string][]shape{}
	for _, s := range all {
		for _, word := range s.steps[0] {
			index[word] = append(index[word], s)
		}
	}
	return index
}

// IsInstruction reports whether text seems addressed to a model. It is a
// warning for the reader, and no defence: the text is never changed for it.
func IsInstruction(text string) bool {
	folded := fold.String(textview.New(text).Text)
	return hasChatMarkup(folded) || hasShape(folded)
}

func hasChatMarkup(folded string) bool {
	if !strings.ContainsAny(folded, "<[") { // every piece of markup starts with one of these
		return false
	}
	return slices.ContainsFunc(chatMarkup, func(markup string) bool { return strings.Contains(folded, markup) })
}

func hasShape(folded string) bool {
	isSeparator := func(r rune) bool { return !fold.IsWordRune(r) }
	words := strings.FieldsFunc(folded, isSeparator)
	for i, word := range words {
		for _, s := range shapes[word] {
			if follows(words[i+1:], s.steps[1:], s.gap) {
				return true
			}
		}
	}
	return false
}

// follows reports whether words go on with a word of each step, with at most gap others before each.
func follows(words []string, steps [][]string, gap int) bool {
	if len(steps) == 0 {
		return true
	}
	for i, word := range words[:min(len(words), gap+1)] {
		if slices.Contains(steps[0], word) && follows(words[i+1:], steps[1:], gap) {
			return true
		}
	}
	return false
}
