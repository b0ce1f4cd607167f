package engine

import (
	"math/rand/v2"
	"runtime"
	"strconv"
	"testing"

	"github.com/dataprism-go/dataprism/internal/base/jsontree"
	"github.com/dataprism-go/dataprism/internal/model/catalog"
	"github.com/dataprism-go/dataprism/internal/protect/text/scrub"
)

// inventedPeople returns a reply with the synthesized names of people who share
// hardly a word, which is the most that a call has to hold for so many.
func inventedPeople(count int) (r *reply, size int) {
	random := rand.New(rand.NewPCG(4, 1))
	oneOf := func(letters string) string { return string(letters[random.IntN(len(letters))]) }
	word := func() string {
		letters := oneOf("BDFGHKLMNPRSTV")
		for range 2 + random.IntN(2) {
			letters += oneOf("aeiou") + oneOf("bcdfghklmnprstvz")
		}
		return letters + "a"[:random.IntN(2)]
	}

	r = &reply{fetched: &Reply{}, entity: &catalog.Entity{Source: &catalog.Source{}}}
	nameField := &field{Rule: &catalog.Rule{Namespace: catalog.PersonName}}
	for i := range count {
		about := &subject{persona: testScope.Persona(person(strconv.Itoa(i)))}
		raw := &jsontree.Node{Kind: jsontree.String, Text: word() + " " + word()}
		v := &value{raw: raw, field: nameField, subject: about, tags: []*subject{about}}
		v.replace(about.persona.StandIn(catalog.PersonName), treatment(catalog.Synthesize))
		r.protected = append(r.protected, v)
		size += len(raw.Text)
	}
	return r, size
}

func liveHeap() int {
	var stats runtime.MemStats
	runtime.GC()
	runtime.ReadMemStats(&stats)
	return int(stats.HeapAlloc) //nolint:gosec // A test's heap fits an int.
}

// A call drops its scrubber before it makes its leak check, so the two are measured in turn.
// The test is quick, with a tenth of the names that BenchmarkManyNames has. Those must stay under 25 times
// their size. Fewer names take a little more each, since their short keys are evidence enough to be kept.
func TestManyNamesTakeLittleMemory(t *testing.T) {
	scrubbing, checking := timesTheirSize(t, 30_000)
	if max(scrubbing, checking) > 26 {
		t.Errorf("scrubbing takes %.1f times the names' size, and the leak check %.1f", scrubbing, checking)
	}
}

func BenchmarkManyNames(b *testing.B) {
	for b.Loop() {
		scrubbing, checking := timesTheirSize(b, 300_000)
		b.ReportMetric(scrubbing, "times-to-scrub")
		b.ReportMetric(checking, "times-to-check")
	}
}

// timesTheirSize measures all that a call holds for some names, beyond the records themselves.
func timesTheirSize(t testing.TB, count int) (scrubbing, checking float64) {
	r, size := inventedPeople(count)
	replies := []*reply{r}
	scrub.New([]scrub.Known{{Value: "Ann Lee"}}, nil).Text("Anna loads the word lists", scrub.Options{})
	before := liveHeap()

	known := knownValuesOf(nil, replies)
	scrubber := scrub.New(known.values, nil)
	if got, _ := scrubber.Text(r.protected[7].raw.Text, scrub.Options{}); got != r.protected[7].shown {
		t.Errorf("a name became %q", got)
	}
	scrubbing = float64(liveHeap()-before) / float64(size)
	runtime.KeepAlive(known)
	runtime.KeepAlive(scrubber)

	r.walked = true
	checker := newChecker(&subjects{}, replies, known.standIns)
	checking = float64(liveHeap()-before) / float64(size)
	runtime.KeepAlive(checker)
	runtime.KeepAlive(replies)
	return scrubbing, checking
}
