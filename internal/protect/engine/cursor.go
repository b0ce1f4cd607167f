package engine

import (
	"crypto/sha256"
	"encoding/binary"
	"slices"

	"github.com/dataprism-go/dataprism/internal/protect/pseudonym"
)

// Each page fetches afresh, so a source may have changed since the page before. A cursor
// notices that by digests of the records as they are rendered. A change to a value that the
// caller cannot see changes no digest, and so tells the caller nothing.

// start is where in a source's records a page begins.
type start struct {
	// records counts those that earlier pages dealt with, and within is the place in the next.
	records, within int
	// changed is set if the records before that place are not as the earlier pages found them.
	changed bool
}

// placeOf finds a cursor's place by digests alone. If the source has changed, that is after the
// last record that was shown, wherever it now stands. If that record is gone too, it is the same count.
func placeOf(cursor pseudonym.Cursor, records []*record) start {
	mark := cursor.Mark
	if mark.Onward {
		return start{}
	}
	if mark == (pseudonym.Mark{}) { // it remembers nothing, so only its offset can be followed
		return start{records: countBefore(records, cursor.Offset)}
	}

	same := start{records: int(mark.Records), within: int(mark.Within)}
	if same.isIn(records) && seenBefore(records, same) == mark.Seen {
		return same
	}
	return start{records: afterLastShown(records, mark), changed: true}
}

// startOf returns where a source's page begins.
func startOf(cursor pseudonym.Cursor, r *reply) start {
	at := placeOf(cursor, r.lined)
	// A scan's page was cut out by the digests of its first pass. A plugin can scrub a text otherwise in the second.
	if at.records < len(r.earlier) && r.isAnswered() {
		return start{records: len(r.earlier), changed: true}
	}
	mark := cursor.Mark
	// A record that is shown in parts goes on only if it begins as it did. Otherwise it starts again.
	if at.changed && mark.Within > 0 && at.records < len(r.lined) {
		head, isInside := headDigest(r.lined[at.records], int(mark.Within))
		if isInside && head == mark.Head {
			at.within = int(mark.Within)
		}
	}
	return at
}

func (s start) isIn(records []*record) bool {
	if s.within > 0 {
		return s.records < len(records)
	}
	return s.records <= len(records)
}

// afterLastShown returns the place after the record that was shown last. Of several
// that look alike, it takes the one that is nearest to the place where that record was.
func afterLastShown(records []*record, mark pseudonym.Mark) int {
	was := int(mark.Records)
	if was == 0 {
		return 0
	}
	for distance := range max(was, len(records)) {
		for _, place := range []int{was + distance, was - distance} {
			exists := 0 < place && place <= len(records)
			if exists && shorten(records[place-1].digest()) == mark.Last {
				return place
			}
		}
	}
	return min(was, len(records))
}

// nextCursor returns where a source's next page starts, or false if it has none.
func nextCursor(call *Call, r *reply) (pseudonym.Cursor, bool) {
	cursor := pseudonym.Cursor{Source: r.fetched.Source}
	var next start
	switch {
	case call.isAggregate():
		return cursor, false
	case r.part.isUnfinished():
		cursor.Offset = r.waiting[0].index
		next.within = r.part.to
	case r.hasMore():
		cursor.Offset = r.waiting[len(r.onPage)].index
		if len(r.onPage) == 0 {
			next.within = r.start.within
		}
	case canFetchMore(call, r):
		cursor.Offset = r.sent
	default:
		return cursor, false
	}
	next.records = countBefore(r.lined, cursor.Offset)
	cursor.Mark = markOf(r.lined, next)
	return cursor, true
}

// markOf returns the zero Mark for a place that nothing comes before.
func markOf(records []*record, at start) pseudonym.Mark {
	mark := pseudonym.Mark{
		Records: uint32(at.records), //nolint:gosec // the records of a call have 1 GiB at most
		Within:  uint32(at.within),  //nolint:gosec // likewise
		Seen:    seenBefore(records, at),
	}
	if at.records > 0 {
		mark.Last = shorten(records[at.records-1].digest())
	}
	if at.within > 0 {
		mark.Head, _ = headDigest(records[at.records], at.within)
	}
	return mark
}

// countBefore counts the records that come before an offset in what the source sent.
func countBefore(records []*record, offset int) int {
	count, _ := slices.BinarySearchFunc(records, offset, func(rec *record, offset int) int { return rec.index - offset })
	return count
}

// seenBefore adds up the digests of the records that begin before a place. A sum ignores
// their order, which does not matter once they have all been shown. A record that is only
// begun has to stay the last of them, so it adds other bytes of its digest.
func seenBefore(records []*record, at start) uint64 {
	var sum uint64
	for _, rec := range records[:at.records] {
		digest := rec.digest()
		sum += binary.BigEndian.Uint64(digest[:8])
	}
	if at.within > 0 {
		digest := records[at.records].digest()
		sum += binary.BigEndian.Uint64(digest[8:16])
	}
	return sum
}

// headDigest stands for the field that leads up to a place in a record, as far as that
// place. It is false if the record ends before then.
func headDigest(rec *record, within int) (uint32, bool) {
	whole := layOut(&rec.root, 0)
	if within >= whole.end {
		return 0, false
	}
	field := whole.childAt(within - 1)
	head := field.slice(field.start, within)

	var out renderer
	out.writeString(head.key)
	out.writeValue(&head)
	return shorten(sha256.Sum256(out.json)), true
}

func shorten(digest [sha256.Size]byte) uint32 { return binary.BigEndian.Uint32(digest[:]) }
