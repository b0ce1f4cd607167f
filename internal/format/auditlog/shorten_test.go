package auditlog

import (
	"encoding/json"
	"fmt"
	"slices"
	"strings"
	"testing"

	"github.com/dataprism-go/dataprism/internal/model/source"
	"github.com/dataprism-go/dataprism/internal/model/tag"
)

func TestALargeRecordKeepsEverySourceAndTagAndCountsWhatItLeavesOut(t *testing.T) {
	// These are the most tags that a page has, and the longest names.
	tags := slices.Repeat([]tag.Tag{"0123456789"}, 16_000)
	event := Event{Kind: Release, Tags: tags, Subjects: tags}
	for n := range 500 {
		event.Sources = append(event.Sources, SourceRecord{
			Name:         fmt.Sprintf("%064d", n),
			Outcome:      source.Outcome{Status: source.Answered},
			Records:      10,
			Fields:       map[string][]string{"safe": slices.Repeat([]string{"a_field"}, 100)},
			Unclassified: slices.Repeat([]Drift{{Field: strings.Repeat("x", 30), Found: "string"}}, 3),
		})
	}
	body, err := Encode(event)
	if err != nil {
		t.Fatal(err)
	}
	var got Event
	if err := json.Unmarshal(body, &got); err != nil {
		t.Fatal(err)
	}
	if len(got.Tags) != len(tags) || len(got.Subjects) != len(tags) || len(got.Sources) != 500 {
		t.Fatalf("%d tags, %d subjects and %d sources", len(got.Tags), len(got.Subjects), len(got.Sources))
	}
	for i, s := range got.Sources {
		if s.Records != 10 || len(s.Fields["safe"])+s.UnlistedFields != 100 || len(s.Unclassified)+s.UnlistedUnclassified != 3 {
			t.Fatalf("got %+v", s)
		}
		if event.Sources[i].Fields == nil {
			t.Fatal("the caller's event was changed")
		}
	}
}
