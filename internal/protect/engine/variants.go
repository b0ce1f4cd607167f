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
		*vs = variants{record: v.record, numbers: map[variant]int{}, counts: map[variantGroup]int{}}
	}
	group := variantGroup{subject: v.subject, namespace: v.field.namespace()}
	key := variant{group: group, normalised: v.normalised}
	if vs.numbers[key] == 0 {
		vs.counts[group]++
		vs.numbers[key] = vs.counts[group]
	}
	if vs.numbers[key] == 1 {
		return ""
	}
	return variantMark + strconv.Itoa(vs.numbers[key])
}
