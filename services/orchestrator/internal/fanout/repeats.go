package fanout

import (
	"crypto/sha256"

	"github.com/dataprism-go/dataprism/internal/base/jsontree"
	"github.com/dataprism-go/dataprism/internal/model/catalog"
)

// repeats knows the records that an earlier search of a series has found. A record can meet
// two searches, if it holds two of the values or the source compares loosely. Equal records
// within one search are no repeats, since a source may really hold both.
//
// It maps a record's digest to the first search that found it. It is nil for a series of one.
type repeats map[[sha256.Size]byte]int

func newRepeats(searches int) repeats {
	if searches < 2 {
		return nil
	}
	return repeats{}
}

// without returns those records of a search that no earlier one has found.
func (r repeats) without(entity *catalog.Entity, search int, records []*jsontree.Node) []*jsontree.Node {
	if r == nil {
		return records
	}
	var fresh []*jsontree.Node
	for _, record := range records {
		digest := digestOf(entity, record)
		first, isKnown := r[digest]
		if isKnown && first != search {
			continue
		}
		r[digest] = search
		fresh = append(fresh, record)
	}
	return fresh
}

// digestOf leaves out the members that the catalogue drops. One such as a score or
// the time of the reply can differ each time that the same record is found.
func digestOf(entity *catalog.Entity, record *jsontree.Node) [sha256.Size]byte {
	var kept []byte
	for i := range record.Children {
		member := &record.Children[i]
		rule := entity.Root.Rule(member.Key)
		isDropped := rule != nil && rule.Kind == catalog.KindDrop
		if !isDropped {
			kept = appendMember(kept, member)
		}
	}
	return sha256.Sum256(kept)
}
