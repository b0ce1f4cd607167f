package main

import (
	"slices"
	"strings"
	"testing"

	"github.com/dataprism-go/dataprism/internal/protect/text/detect"
)

func TestTheShippedWeightsHoldTheirFloorsOnHeldOutText(t *testing.T) {
	trials, err := heldOutTrials()
	if err != nil {
		t.Fatal(err)
	}
	floors := []struct {
		name            string
		inCase          func(string) string
		found, mostLost float64
	}{
		{"as written", strings.Clone, 0.95, 0.012},
		{"in lower case", strings.ToLower, 0.90, 0.018},
		{"in capitals", strings.ToUpper, 0.90, 0.018},
	}
	for _, floor := range floors {
		s := scoreAll(t, trials, detect.Balanced, floor.inCase)
		if s.people.share() < floor.found || s.addresses.share() < 0.85 || s.ordinary.share() > floor.mostLost {
			t.Errorf("%s: %s of people and %s of addresses are found, and %s of words lost",
				floor.name, s.people.decimal(), s.addresses.decimal(), s.ordinary.percent())
		}
	}

	keeping := scoreAll(t, trials, detect.KeepMore, strings.ToLower)
	removing := scoreAll(t, trials, detect.RemoveMore, strings.ToLower)
	if keeping.people.part >= removing.people.part || keeping.ordinary.part >= removing.ordinary.part {
		t.Errorf("keep-more gives %+v, and remove-more %+v", keeping, removing)
	}
}

func scoreAll(t *testing.T, trials []trial, threshold detect.Threshold, inCase func(string) string) score {
	t.Helper()
	var s score
	for _, trial := range trials {
		err := trial.run(&s, threshold, inCase)
		if err != nil {
			t.Fatal(err)
		}
	}
	return s
}

func TestNoHeldOutTextIsTrainedOn(t *testing.T) {
	seen := map[string]string{}
	for _, folder := range []string{"texts", "heldout"} {
		corpora, err := readOwnCorpora(folder)
		if err != nil {
			t.Fatal(err)
		}
		for _, c := range corpora {
			for _, e := range c.examples {
				if folder == "heldout" && seen[e.text()] != "" {
					t.Errorf("%s and %s share %q", c.name, seen[e.text()], e.text())
				}
				seen[e.text()] = c.name
			}
		}
	}
}

func TestANameCountsOnlyIfAllOfItIsRemoved(t *testing.T) {
	e := parseText("Ask {P|Ann Rowe} or {P|Bo} in {L|Otley}")
	removedBy := make([]detect.Type, len(e.text()))
	for _, removed := range []string{"Ask Ann", "Bo"} {
		start := strings.Index(e.text(), removed)
		copy(removedBy[start:], slices.Repeat([]detect.Type{detect.Person}, len(removed)))
	}
	var got score
	got.add(e, removedBy)
	want := score{people: ratio{1, 2}, ordinary: ratio{1, 3}, others: ratio{0, 1}}
	if got != want {
		t.Errorf("got %+v, want %+v", got, want)
	}
}

func TestARowsTitleIsNoPartOfANameAndItsTownIsPartOfAnAddress(t *testing.T) {
	e, err := parseRow(`{"text": "Dr. Zoë's at 1 Elm St, Otley", "spans": [{"type": "PERSON", "start": 0, "end": 9},
		{"type": "ADDRESS", "start": 13, "end": 21}, {"type": "LOCATION", "start": 23, "end": 28}]}`)
	if err != nil {
		t.Fatal(err)
	}
	labelled := slices.DeleteFunc(e, func(p piece) bool { return p.labels == ordinary })
	want := example{{"Zoë", person}, {"1 Elm St", address}, {"Otley", address}}
	if !slices.Equal(labelled, want) {
		t.Errorf("got %v", labelled)
	}
}
