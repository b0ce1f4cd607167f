package detect

import (
	"bytes"
	"encoding/json"
	"fmt"
	"maps"
	"os"
	"slices"
	"strings"
	"testing"
	"unicode"

	"github.com/dataprism-go/dataprism/internal/testing/testenv"
)

func readLines[T any](t *testing.T, rel string) (rows []T) {
	t.Helper()
	data, err := os.ReadFile(testenv.Data(t, rel))
	if err != nil {
		t.Fatal(err)
	}
	for line := range bytes.Lines(data) {
		var row T
		if err := json.Unmarshal(line, &row); err != nil {
			t.Fatal(err)
		}
		rows = append(rows, row)
	}
	return rows
}

type labelled struct {
	Text  string
	Spans []Span // in code points
}

var sampleTypes = map[Type]Type{
	"EMAIL_ADDRESS": Email, "PHONE_NUMBER": Phone, "IBAN_CODE": IBAN, "CREDIT_CARD": Card, "IP_ADDRESS": IPAddress,
	"US_SSN": USSSN, "PERSON": Person, "STREET_ADDRESS": StreetAddress,
}

// tally counts for one type. A labelled value is caught only when none of its
// letters and digits is left; a reported span is right when it overlaps a label
// of its own type.
type tally struct{ labelled, caught, touched, reported, right int }

type score struct {
	types       map[Type]*tally
	words, lost int // unlabelled words
}

func (s *score) of(kind Type) *tally {
	if s.types[kind] == nil {
		s.types[kind] = &tally{}
	}
	return s.types[kind]
}

func (s *score) add(text string, labels, found []Span) {
	var offsets []int
	for i := range text {
		offsets = append(offsets, i)
	}
	offsets = append(offsets, len(text))
	gone, label := make([]bool, len(text)), make([]Type, len(text))
	for _, l := range labels {
		for i := offsets[l.Start]; i < offsets[l.End]; i++ {
			label[i] = l.Type
		}
	}
	for _, f := range found {
		for i := f.Start; i < f.End; i++ {
			gone[i] = true
		}
		s.of(f.Type).reported++
		if slices.ContainsFunc(label[f.Start:f.End], func(l Type) bool { return sampleTypes[l] == f.Type }) {
			s.of(f.Type).right++
		}
	}
	inWord := func(r rune) bool { return unicode.IsLetter(r) || unicode.IsDigit(r) }
	for _, l := range labels {
		kind, ok := sampleTypes[l.Type]
		if !ok {
			continue
		}
		start, end, caught := offsets[l.Start], offsets[l.End], true
		for i, r := range text[start:end] {
			caught = caught && (gone[start+i] || !inWord(r))
		}
		s.of(kind).labelled++
		if caught {
			s.of(kind).caught++
		}
		if slices.Contains(gone[start:end], true) {
			s.of(kind).touched++
		}
	}
	at := 0
	for w := range strings.FieldsFuncSeq(text, func(r rune) bool { return !inWord(r) }) {
		at += strings.Index(text[at:], w)
		if label[at] == "" {
			if s.words++; slices.Contains(gone[at:at+len(w)], true) {
				s.lost++
			}
		}
		at += len(w)
	}
}

func share(part, whole int) float64 { return float64(part) / float64(max(whole, 1)) }

func evaluate(d *Detector, title string, rows []labelled) score {
	s := score{types: map[Type]*tally{}}
	for _, row := range rows {
		s.add(row.Text, row.Spans, d.Find(row.Text))
	}
	fmt.Printf("\n%s: %d texts\n%-16s %8s %9s %7s %14s\n", title, len(rows), "type", "labelled", "precision", "recall", "partly or more")
	for _, kind := range slices.Sorted(maps.Keys(s.types)) {
		n := s.types[kind]
		if n.labelled == 0 {
			continue
		}
		fmt.Printf("%-16s %8d %9.2f %7.2f %14.2f\n", kind, n.labelled, share(n.right, n.reported), share(n.caught, n.labelled), share(n.touched, n.labelled))
	}
	fmt.Printf("unlabelled words lost: %d of %d, %.2f%%\n", s.lost, s.words, 100*share(s.lost, s.words))
	return s
}

func TestEval(t *testing.T) {
	rows := readLines[labelled](t, "pii-text/presidio-sample.jsonl")
	d := newDetector(t, Options{})
	evaluate(d, "First half, whose errors were studied", rows[:len(rows)/2])
	evaluate(d, "Second half, held out", rows[len(rows)/2:])
	s := evaluate(d, "Whole sample", rows)
	for kind, least := range map[Type]float64{Email: 0.98, IBAN: 0.98, USSSN: 0.98, IPAddress: 0.98, Card: 0.85, Phone: 0.70, Person: 0.95, StreetAddress: 0.85} {
		if got := share(s.of(kind).caught, s.of(kind).labelled); got < least {
			t.Errorf("recall for %s is %.2f, want at least %.2f", kind, got, least)
		}
	}
	if lost := share(s.lost, s.words); lost >= 0.015 {
		t.Errorf("%.1f%% of unlabelled words are lost, want under 1.5%%", 100*lost)
	}
}

func TestExamplePhones(t *testing.T) {
	rows := readLines[struct{ Region, E164, International, National string }](t, "phones/examples.jsonl")
	d := newDetector(t, Options{})
	caught := func(d *Detector, number string) int {
		if slices.Equal(d.Find("Noted "+number+" for later."), []Span{{6, 6 + len(number), Phone}}) {
			return 1
		}
		return 0
	}
	var international, e164, national int
	for _, row := range rows {
		international += caught(d, row.International)
		e164 += caught(d, row.E164)
		if home, err := New(Options{Regions: []string{row.Region}}); err == nil {
			national += caught(home, row.National)
		}
	}
	t.Logf("of %d numbers: %d international, %d E.164, %d national with the home region set", len(rows), international, e164, national)
	if share(min(international, e164), len(rows)) < 0.99 {
		t.Error("fewer than 99% of international spellings are caught")
	}
}

func newDetector(t testing.TB, o Options) *Detector {
	t.Helper()
	d, err := New(o)
	if err != nil {
		t.Fatal(err)
	}
	return d
}
