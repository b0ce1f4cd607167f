package engine

import (
	"cmp"
	"slices"

	"github.com/dataprism-go/dataprism/internal/model/source"
	"github.com/dataprism-go/dataprism/internal/model/tag"
	"github.com/dataprism-go/dataprism/internal/model/tool"
	"github.com/dataprism-go/dataprism/internal/protect/findings"
)

// findings compares all that the answering sources hold, not only the page.
func (r *run) findings() []findings.Finding {
	evidence := findings.NewEvidence()
	for _, p := range r.shown {
		if p.Outcome.Status != source.Answered {
			continue
		}
		for _, d := range p.declared {
			for _, namespace := range d.namespaces {
				evidence.Add(findings.Topic{Subject: r.tagOf(d.subject), Namespace: namespace}, p.label)
			}
		}
		for _, v := range p.classified {
			if about := r.comparedAs(p, v); about != nil {
				evidence.Add(findings.Topic{Subject: r.tagOf(about), Namespace: v.rule.Namespace}, p.label,
					findings.Value{Field: v.rule.Path, Raw: v.raw.Text, Normal: v.normal, Object: int(v.object)})
			}
		}
		for _, v := range p.suspicious {
			var about tag.Tag
			if s := cmp.Or(v.whose, r.requested); s != nil {
				about = r.tagOf(s)
			}
			evidence.AddInstruction(about, p.label, v.rule.Path)
		}
	}
	all := evidence.Findings()
	if r.Tool == tool.CompareEntitySources {
		return all
	}
	return slices.DeleteFunc(all, func(f findings.Finding) bool { return f.Kind == findings.Consistent })
}

func (r *run) tagOf(s *subject) tag.Tag {
	r.byTag[s.persona.Tag] = s
	return s.persona.Tag
}

// comparedAs returns the subject under which a value is compared, if it is.
func (r *run) comparedAs(p *reply, v *value) *subject {
	switch {
	case !v.rule.compared, v.guessed && v.rule.Namespace.IsPerson():
		return nil
	case v.rule.Anchor == nil: // the record names nobody, and was the reply about this subject
		return p.about
	}
	return v.whose
}

// named is a field that a finding names.
type named struct {
	source, field string
	subject       tag.Tag
}

// project returns a reply's records reduced to the fields that findings name.
// Records that become equal appear once.
func (r *run) project(p *reply, wanted map[named]bool) []*record {
	var keep func(v *value) (value, bool)
	keep = func(v *value) (value, bool) {
		out := *v
		if v.form != container {
			return out, v.form != leftOut && wanted[named{p.label, v.rule.Path, cmp.Or(v.whose, r.requested).persona.Tag}]
		}
		out.children = nil
		for i := range v.children {
			if child, ok := keep(&v.children[i]); ok {
				out.children = append(out.children, child)
			}
		}
		return out, len(out.children) > 0
	}
	var records []*record
	var out renderer
	seen := map[string]bool{}
	for i := range p.records {
		root, ok := keep(&p.records[i].root)
		if !ok {
			continue
		}
		rec := &record{index: i, root: root}
		if out.record(rec); !seen[string(rec.bytes)] {
			seen[string(rec.bytes)], records = true, append(records, rec)
		}
	}
	return records
}

func namedFields(all []findings.Finding) map[named]bool {
	wanted := map[named]bool{}
	for _, f := range all {
		for label, fields := range f.Fields {
			for _, field := range fields {
				wanted[named{label, field, f.Tag}] = true
			}
		}
	}
	return wanted
}
