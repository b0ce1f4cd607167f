package engine

import (
	"strconv"

	"github.com/dataprism-go/dataprism/internal/model/catalog"
)

// variant is one distinct value of a subject in a record.
type variant struct {
	variantGroup
	value string
}

type variantGroup struct {
	whose     *subject
	namespace catalog.Namespace
}

// variants numbers those of one record within their groups. Most records have
// only a few, which need no map.
type variants struct {
	few     []variant
	numbers map[variant]int
	counts  map[variantGroup]int
}

func (vs *variants) reset() { *vs = variants{few: vs.few[:0]} }

// suffix returns what tells a variant's stand-in from those of the earlier ones.
func (vs *variants) suffix(v variant) string {
	if n := vs.number(v); n > 1 {
		return " #" + strconv.Itoa(n)
	}
	return ""
}

func (vs *variants) number(v variant) int {
	n := 1
	for _, earlier := range vs.few {
		if earlier == v {
			return n
		} else if earlier.variantGroup == v.variantGroup {
			n++
		}
	}
	if len(vs.few) < 8 {
		vs.few = append(vs.few, v)
		return n
	}
	if vs.numbers == nil {
		vs.numbers, vs.counts = map[variant]int{}, map[variantGroup]int{}
	}
	if vs.numbers[v] == 0 {
		vs.numbers[v] = n + vs.counts[v.variantGroup]
		vs.counts[v.variantGroup]++
	}
	return vs.numbers[v]
}
