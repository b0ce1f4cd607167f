package tagger

import (
	"math/rand/v2"
	"slices"
	"strings"
	"testing"
	"unicode/utf8"
)

func trained(t testing.TB) *Model {
	t.Helper()
	m, err := Trained()
	if err != nil {
		t.Fatal(err)
	}
	return m
}

func found(m *Model, text string, o Options) []string {
	var values []string
	for _, span := range m.Find(text, o) {
		values = append(values, text[span.Start:span.End])
	}
	return values
}

var usual = Options{Threshold: 0.13}

func TestTheWeightsAreUnderSixMegabytes(t *testing.T) {
	if len(trainedWeights) >= 6_000_000 {
		t.Errorf("they are %d bytes", len(trainedWeights))
	}
}

func TestWeightsOfAnotherVersionOrSizeAreRefused(t *testing.T) {
	for _, stored := range []string{"", trainedWeights[:len(trainedWeights)-1], strings.Replace(trainedWeights, " 1\n", " 2\n", 1)} {
		_, err := Load(stored)
		if err == nil {
			t.Errorf("%d bytes were loaded", len(stored))
		}
	}
}

func TestAWordIsReadTheSameInEveryScriptAndCase(t *testing.T) {
	for written, want := range map[string]string{
		"Zoë": "zoe", "Zoe\u0308": "zoe", "STRAßE": "strasse", "Nguyễn": "nguyen", "Щукин": "shchukin", "Νίκος": "nikos", "(B52)": "b00",
	} {
		if got := Spelling(written); got != want {
			t.Errorf("%s reads as %q, want %q", written, got, want)
		}
	}
}

func TestWeightSumAgreesWithPlainAddition(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 1))
	var sum weightSum
	var want, got [8]int16
	for rows := 1; rows <= maxSpellingFeatures; rows++ {
		row := random.Uint64()
		sum = sum.add(row)
		for column := range want {
			want[column] += int16(row>>(8*column)&0xFF) - zeroWeight
		}
		sum.columns(&got, rows)
		if got != want {
			t.Fatalf("after %d rows: got %v, want %v", rows, got, want)
		}
	}
}

func TestALongTextIsTaggedInPassagesAndNothingIsSkipped(t *testing.T) {
	const sentence = "We wrote to Margaret Hollis about the delay. "
	m := trained(t)
	got := found(m, strings.Repeat(sentence, 1000), usual)
	if !slices.Equal(got, slices.Repeat([]string{"Margaret Hollis"}, 1000)) {
		t.Errorf("found %d spans, of which the distinct are %q", len(got), slices.Compact(got))
	}

	var p Passage
	m.Read(strings.Repeat("word ", 10*maxWords), 0, &p)
	if len(p.Words) != maxWords {
		t.Errorf("a passage with no break has %d words", len(p.Words))
	}
}

func TestOneTextDoesNotBearOnTheNext(t *testing.T) {
	m := trained(t)
	s := &scratch{sureNames: map[uint64]bool{}}
	spans := m.findWith(s, "Dear Mr Quellmore, thank you.", usual)
	if len(spans) != 1 {
		t.Fatalf("found %v", spans)
	}
	words := s.passage.Words[:cap(s.passage.Words)]
	summaries := s.passage.summaries[:cap(s.passage.summaries)]
	hasWord := slices.ContainsFunc(words, func(w Word) bool { return w != Word{} })
	hasSummary := slices.ContainsFunc(summaries, func(s summary) bool { return s != summary{} })
	if hasWord || hasSummary || len(s.sureNames) > 0 {
		t.Error("the scratch still holds what it read")
	}
}

func FuzzFind(f *testing.F) {
	f.Add("Dear Mr Quellmore,\nsend it to 12 Baker St., Otley.")
	f.Add("\u0301a\xff Ǆ ъ 森下 \u1e9e" + strings.Repeat("щ", 40))
	m := trained(f)
	f.Fuzz(func(t *testing.T, text string) {
		done := 0
		for _, span := range m.Find(text, Options{Threshold: 0.01, Places: true}) {
			if span.Start < done || span.End <= span.Start || span.End > len(text) {
				t.Fatalf("%v is out of order", span)
			}
			value := text[span.Start:span.End]
			if (utf8.ValidString(text) && !utf8.ValidString(value)) || strings.ContainsAny(value, "\"<>\n") {
				t.Fatalf("%q cuts a character, or takes in markup", value)
			}
			done = span.End
		}
	})
}

// The cost of a byte should be the same at both sizes.
func BenchmarkHostile(b *testing.B) {
	m := trained(b)
	for name, unit := range map[string]string{"letters": "a ", "one-word": "a", "names": "Ann Rowe ", "addresses": "1 Elm St ", "marks": ".\u0301"} {
		for size, repeats := range map[string]int{"small": 1 << 14, "large": 1 << 20} {
			text := strings.Repeat(unit, repeats/len(unit))
			b.Run(name+"/"+size, func(b *testing.B) {
				b.SetBytes(int64(len(text)))
				for b.Loop() {
					m.Find(text, usual)
				}
			})
		}
	}
}
