package textview

import (
	"strings"
	"testing"
)

func TestALongRunOfSignsIsPassedInOneStep(t *testing.T) {
	for _, sign := range []string{"\u0301", "×", "\u060c"} {
		text := strings.Repeat(sign, 1000)
		if next := spokenWords.skipOthers(text, 0); next != len(text) {
			t.Errorf("a run of %q would be read again from byte %d", sign, next)
		}
	}
}
