package engine

import (
	"cmp"

	"github.com/dataprism-go/dataprism/internal/model/tag"
)

// projection reduces records to the fields that findings name, which is what a comparison shows.
type projection struct {
	named     map[namedField]bool
	requested *subject
}

// namedField is one source's field about one subject.
type namedField struct {
	label, path string
	subject     tag.Tag
}

func newProjection(found []finding, requested *subject) projection {
	named := map[namedField]bool{}
	for _, f := range found {
		for label, paths := range f.Fields {
			for _, path := range paths {
				named[namedField{label: label, path: path, subject: f.Tag}] = true
			}
		}
	}
	return projection{named: named, requested: requested}
}

// records returns a reply's reduced records, rendered. Those that become equal appear
// once. None of them is cleared, so the check of the whole answer reads them all.
func (p projection) records(r *reply) []*record {
	var records []*record
	var out renderer
	seen := map[string]bool{}
	for _, rec := range r.chosen {
		root, isKept := p.reduce(r.label, rec.root)
		if !isKept {
			continue
		}
		reduced := &record{index: rec.index, root: root}
		out.writeRecord(reduced)
		if seen[string(reduced.rendered)] {
			continue
		}
		seen[string(reduced.rendered)] = true
		records = append(records, reduced)
	}
	return records
}

// reduce returns a copy of a value with only the named fields, or false if it has none.
func (p projection) reduce(label string, v value) (value, bool) {
	if v.form == leftOut {
		return value{}, false
	}
	if v.form != container {
		about := cmp.Or(v.subject, p.requested)
		return v, p.named[namedField{label: label, path: v.field.Path, subject: about.persona.Tag}]
	}
	var kept []value
	for _, child := range v.children {
		if reduced, isKept := p.reduce(label, child); isKept {
			kept = append(kept, reduced)
		}
	}
	v.children = kept
	return v, len(kept) > 0
}
