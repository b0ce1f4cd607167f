package auditlog

import (
	"slices"

	"github.com/go-json-experiment/json"
)

// shorten returns a copy of some sources' records that is shorter by excess bytes, or as
// short as it can be. Only lists of the catalogue's fields give way, each to its count.
// Which sources were read, how they fared and how many records they gave always stays.
func shorten(sources []SourceRecord, excess int) []SourceRecord {
	type cut struct{ source, saving int }

	shortened := slices.Clone(sources)
	// The released fields go first, since the catalogue and the policy say what is done to each.
	for _, count := range []func(SourceRecord) SourceRecord{countFields, countUnclassified} {
		var cuts []cut
		for i, source := range shortened {
			cuts = append(cuts, cut{source: i, saving: sizeOf(source) - sizeOf(count(source))})
		}
		slices.SortStableFunc(cuts, func(a, b cut) int { return b.saving - a.saving })
		for _, c := range cuts {
			if excess <= 0 || c.saving <= 0 {
				break
			}
			shortened[c.source] = count(shortened[c.source])
			excess -= c.saving
		}
	}
	return shortened
}

func countFields(source SourceRecord) SourceRecord {
	for _, paths := range source.Fields {
		source.UnlistedFields += len(paths)
	}
	source.Fields = nil
	return source
}

func countUnclassified(source SourceRecord) SourceRecord {
	source.UnlistedUnclassified += len(source.Unclassified)
	source.Unclassified = nil
	return source
}

func sizeOf(source SourceRecord) int {
	encoded, _ := json.Marshal(source) // Encode has marshalled it once already
	return len(encoded)
}
