package engine

import (
	"strconv"

	"github.com/dataprism-go/dataprism/internal/model/catalog"
)

// variantMark comes before the number that tells equal stand-ins or keys apart.
const variantMark = " #"

// variants numbers the different values that one record holds for one subject in one
// namespace. A subject has one stand-in in a namespace, so a name and a former name
// would otherwise look the same.
type variants struct {
	// record is the one that the maps are about.
	record  int32
	numbers map[variant]int
	counts  map[variantGroup]int
}

type variantGroup struct {
	subject   *subject
	namespace catalog.Namespace
}

type variant struct {
	group      variantGroup
	normalised string
}

// suffix returns what tells a value's stand-in from those of earlier, different values
// in its record: nothing for the first, then " #2" and so on. Values have to come in
// the order of their records.
func (vs *variants) suffix(v *value) string {
	if vs.numbers == nil || v.record != vs.record {
		vs.startRecord(v.record)
	}
	group := variantGroup{subject: v.subject, namespace: v.field.namespace()}
	key := variant{group: group, normalised: v.normalised}
	number := vs.numbers[key]
	if number == 0 {
		number = vs.counts[group] + 1
		vs.counts[group] = number
		vs.numbers[key] = number
	}
	if number == 1 {
		return ""
	}
	return variantMark + strconv.Itoa(number)
}

// startRecord forgets the record before. New maps for each record would add about a tenth
// to BenchmarkRecords, so small ones are used again. A large one is not, since clearing
// it would be slow for every later record.
func (vs *variants) startRecord(record int32) {
	const maxReused = 8
	vs.record = record
	if vs.numbers == nil || len(vs.numbers) > maxReused {
		vs.numbers = map[variant]int{}
		vs.counts = map[variantGroup]int{}
		return
	}
	clear(vs.numbers)
	clear(vs.counts)
}
