package datescan

import (
	"math/rand/v2"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/dataprism-go/dataprism/internal/protect/text/fold"
)

func TestEachLineOfMonthsIsItsOwnMonth(t *testing.T) {
	lines := strings.Split(section("months"), "\n")
	if len(lines) != 12 {
		t.Fatalf("there are %d months", len(lines))
	}
	for i, line := range lines {
		names := strings.Fields(line)
		if names[0] != fold.String(time.Month(i+1).String()) {
			t.Errorf("line %d starts with %s", i+1, names[0])
		}
		for _, name := range names {
			if got := months[name].months; !slices.Equal(got, []int{i + 1}) {
				t.Errorf("%s names the months %v", name, got)
			}
		}
	}
}

func TestMentionsAscendAndStayWithinTheText(t *testing.T) {
	pieces := strings.Split("1|12|03|84|1984|19840312|447897600|th|of|to|March|mär|x|Mon|on|pain|tablet|twenty|first|week|十|二|〇|年|月|曜|日| | | |/|.|-|:|,|(|)|\xff", "|")
	random := rand.New(rand.NewPCG(1, 1))
	found := 0
	for range 20000 {
		var b strings.Builder
		for range random.IntN(12) {
			b.WriteString(pieces[random.IntN(len(pieces))])
		}
		text := b.String()
		before := Span{Start: -1}
		for _, mention := range Find(text, func(Reading) bool { return random.IntN(2) == 0 }) {
			for _, span := range append(mention.Clues, mention.Span) {
				if span.Start < 0 || span.Start >= span.End || span.End > len(text) {
					t.Fatalf("%q has the span %v", text, span)
				}
			}
			if mention.Start <= before.Start || mention.End <= before.End {
				t.Fatalf("%q has mentions that do not ascend", text)
			}
			before = mention.Span
			found++
		}
	}
	if found == 0 {
		t.Error("no text had a date")
	}
}
