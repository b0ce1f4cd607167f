package scrub

import (
	"bufio"
	"compress/gzip"
	"encoding/json"
	"math/rand/v2"
	"os"
	"slices"
	"strconv"
	"strings"
	"testing"
	"unicode"

	"github.com/dataprism-go/dataprism/internal/testing/testenv"
)

// inventedNames returns people who share hardly a word, which is the most that an index has to hold.
func inventedNames(count int) []Known {
	r := seeded(4)
	word := func() string {
		letters := []byte{pick(r, []byte("BDFGHKLMNPRSTV")...)}
		for range 2 + r.IntN(2) {
			letters = append(letters, pick(r, []byte("aeiou")...), pick(r, []byte("bcdfghklmnprstvz")...))
		}
		return string(letters) + pick(r, "", "a")
	}
	known := make([]Known, count)
	for i := range known {
		known[i] = person(word() + " " + word())
	}
	return known
}

func TestLongNamesAreStillRecognisedAmongMany(t *testing.T) {
	known := inventedNames(1000)
	known = append(known, person("Tove Wintringham"), person("Ольга Кузнецова"))
	got, _ := New(known, nil).Text("Wintrignham, twintringham, WINTRINGH, Кузнецовой, kuznetsova", Options{})
	if want := strings.Repeat(Redacted+", ", 4) + Redacted; got != want {
		t.Errorf("got %q", got)
	}
}

// TestFewOrdinaryWordsResembleAName gives the manual's figures. It counts the words outside
// any label that the tolerant match takes, of those that are not a known name's very word.
func TestFewOrdinaryWordsResembleAName(t *testing.T) {
	limits := map[int]float64{1: 0.1, 20: 0.3, 1000: 0.5} // percent, by the number of names
	draws := map[int]int{1: 100, 20: 40, 1000: 4}
	for _, corpus := range []struct{ file, locale string }{
		{"crossner/en.dev", "en_US"}, {"btc/en.dev", "en_US"}, {"germeval14/de.dev", "de_DE"}, {"meddocan/es.dev", "es_ES"},
		{"swedish-ner/sv.dev", "sv_SE"}, {"factrueval/ru.train", "ru_RU"}, {"multiconer1/tr.dev", "tr_TR"},
		{"germeval14/de.dev", "ar_AA"}, {"factrueval/ru.train", "en_US"},
	} {
		texts := unlabelledTexts(t, "ner/"+corpus.file+".jsonl.gz")
		given := namesOfLocale(t, "ner/lists-faker/given.txt.gz", corpus.locale)
		surnames := namesOfLocale(t, "ner/lists-faker/surnames.txt.gz", corpus.locale)
		r := seeded(5)
		for _, count := range []int{1, 20, 1000} {
			lost := percentLost(texts, draws[count], func() []Known { return drawPeople(r, count, given, surnames) })
			t.Logf("%-20s %4d names of %s: %.3f%%", corpus.file, count, corpus.locale, lost)
			if lost > limits[count] {
				t.Errorf("%s loses %.3f%% of its words to %d names of %s", corpus.file, lost, count, corpus.locale)
			}
		}
	}
}

func drawPeople(r *rand.Rand, count int, given, surnames []string) []Known {
	known := make([]Known, count)
	for i := range known {
		known[i] = person(pick(r, given...) + " " + pick(r, surnames...))
	}
	return known
}

// percentLost draws other people for each batch of the texts.
func percentLost(texts []string, batches int, draw func() []Known) float64 {
	var words, lost int
	for batch := range slices.Chunk(texts, len(texts)/batches+1) {
		known := draw()
		exact := newIndex(known)
		m := matcher{index: newSecondaryIndex(known), stream: &stream{}}
		text := strings.Join(batch, "\n")
		m.read(text)
		words += len(m.units)
		for _, h := range m.appendSimilar(nil) {
			if len(exact.entriesOf(keyOf(text[h.start:h.end]))) == 0 {
				lost++
			}
		}
	}
	return 100 * float64(lost) / float64(words)
}

// unlabelledTexts returns a corpus with its labelled spans blanked out.
func unlabelledTexts(t testing.TB, file string) []string {
	var texts []string
	for _, line := range gzippedLines(t, file) {
		var row struct {
			Text  string
			Spans []struct{ Start, End int }
		}
		if err := json.Unmarshal([]byte(line), &row); err != nil {
			t.Fatal(err)
		}
		text := []rune(row.Text)
		for _, span := range row.Spans {
			for i := span.Start; i < span.End; i++ {
				text[i] = ' '
			}
		}
		texts = append(texts, string(text))
	}
	return texts
}

func namesOfLocale(t testing.TB, file, locale string) []string {
	var names []string
	for _, line := range gzippedLines(t, file) {
		if name, ok := strings.CutPrefix(line, locale+"\t"); ok && !strings.ContainsFunc(name, unicode.IsSpace) {
			names = append(names, name)
		}
	}
	return names
}

func gzippedLines(t testing.TB, file string) []string {
	f, err := os.Open(testenv.Data(t, file))
	if err != nil {
		t.Fatal(err)
	}
	defer f.Close()
	unzipped, err := gzip.NewReader(f)
	if err != nil {
		t.Fatal(err)
	}
	var lines []string
	scanner := bufio.NewScanner(unzipped)
	scanner.Buffer(nil, 1<<20)
	for scanner.Scan() {
		lines = append(lines, scanner.Text())
	}
	if err := scanner.Err(); err != nil {
		t.Fatal(err)
	}
	return lines
}

// BenchmarkNamesInProse shows what the known names cost on text that has none of them.
func BenchmarkNamesInProse(b *testing.B) {
	for _, corpus := range []string{"crossner/en", "germeval14/de"} {
		text := strings.Join(unlabelledTexts(b, "ner/"+corpus+".dev.jsonl.gz"), "\n")
		for _, count := range []int{1, 20, 1000, 300_000} {
			b.Run(corpus+"/"+strconv.Itoa(count), func(b *testing.B) {
				known := inventedNames(count)
				s := New(known, nil)
				s.Text("builds the indexes", Options{})
				b.SetBytes(int64(len(text)))
				for b.Loop() {
					s.Text(text, Options{})
				}
			})
		}
	}
}

// BenchmarkUsualCall builds the indexes for a few values, and scrubs one note.
func BenchmarkUsualCall(b *testing.B) {
	known := []Known{
		person("Margaret Ashgrove"), {Kind: Email, Value: "m.ashgrove@example.org"}, {Kind: ID, Value: "CUS-48213"},
		{Kind: Street, Value: "14 Larchfield Close"}, {Kind: Date, Value: "1984-03-12"},
	}
	for b.Loop() {
		New(known, nil).Text("Margaret asked about the late delivery, and wants the team to follow up before the end of next week.", Options{})
	}
}
