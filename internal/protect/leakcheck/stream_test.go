package leakcheck

import (
	"slices"
	"strconv"
	"testing"
)

func judgeStream(t *testing.T, column []string) (*Stream, bool) {
	t.Helper()
	var s Stream
	own := New(0)
	for _, text := range column {
		own.Reset()
		if !s.Add(own, text) {
			t.Fatalf("%s leaks on its own", text)
		}
	}
	return &s, s.IsChance()
}

func TestAStreamKeepsTheSameSmallSampleInAnyOrder(t *testing.T) {
	var references, cards []string
	for i := range 40_000 {
		number := strconv.Itoa(4111_1111_1111_1111 + i*7919)
		references = append(references, number)
		if len(New(0).hitsIn(number)) > 0 {
			cards = append(cards, number)
		}
	}
	forwards, isChance := judgeStream(t, references)
	if !isChance || forwards.sampleBytes > maxSampleBytes || forwards.halvings == 0 {
		t.Errorf("references: chance is %t, on %d bytes", isChance, forwards.sampleBytes)
	}
	slices.Reverse(references)
	backwards, _ := judgeStream(t, references)
	if backwards.halvings != forwards.halvings || len(backwards.sample) != len(forwards.sample) {
		t.Errorf("the samples have %d and %d values", len(forwards.sample), len(backwards.sample))
	}
	if _, isChance := judgeStream(t, slices.Concat(references[:len(cards)], cards)); isChance {
		t.Error("a column that is half cards passed")
	}
}

func TestAStreamRefusesAValueOfItsOwnRecordOnly(t *testing.T) {
	var s Stream
	own := New(0)
	own.SeekID("7654321")
	if s.Add(own, "no. 7654321") {
		t.Error("a record's own id passed")
	}
	own.Reset()
	if !s.Add(own, "no. 7654321") {
		t.Error("the id of the record before was still sought")
	}
}
