package engine

import (
	"errors"
	"math"
	"slices"

	"github.com/dataprism-go/dataprism/internal/base/jsontree"
	"github.com/dataprism-go/dataprism/internal/format/auditlog"
	"github.com/dataprism-go/dataprism/internal/model/catalog"
	"github.com/dataprism-go/dataprism/internal/model/source"
	"github.com/dataprism-go/dataprism/internal/protect/pseudonym"
	"github.com/dataprism-go/dataprism/internal/protect/text/dates"
	"github.com/dataprism-go/dataprism/internal/protect/text/normal"
)

// MaxText limits one string or key of a record, in bytes.
const MaxText = 1 << 20

// topLevel stands in logs for the path of the record itself.
const topLevel = "(record)"

// reply is one source's part in a call.
type reply struct {
	*Reply
	entity *catalog.Entity
	// label is the source's name or alias.
	label string
	// about is the subject that the source was asked about; nil in a search.
	about *subject
	// refusedAt is the catalogue field that caused a refusal.
	refusedAt string
	omitted   int
	drifts    []auditlog.Drift
	// oversized counts the records that fit no page.
	oversized int

	// fetched counts the records that the source sent, hits or not.
	fetched int
	records []record
	// classified holds the sensitive values and ids, but not each repeat of one.
	classified []*value
	texts      []text
	declared   []declaration
	suspicious []*value
	// waiting holds the records from this page on, and page those that the answer shows.
	waiting, page []*record
	// hasDataKeys is set if some keys are texts.
	hasDataKeys bool
}

// text is a value, or with isKey its key, that waits for scrubbing.
type text struct {
	*value
	isKey bool
	owner *subject
	order dates.Order
}

// declaration says that a reply has fields in these namespaces for a subject.
type declaration struct {
	subject    *subject
	namespaces []catalog.Namespace
}

func (p *reply) refuse(reason source.Reason, field string) {
	if p.Outcome.Status == source.Answered {
		p.Outcome, p.refusedAt = source.OutcomeOf(reason), field
	}
}

// classify walks a reply against the catalogue. It goes on past a field that
// refuses the source, since the other values still have to be sought elsewhere.
func (r *run) classify(in *Reply, t catalog.EntityType, about *subject, budget *int64) *reply {
	own := *in
	p := &reply{Reply: &own, entity: r.Catalog.Entity(in.Source, t), label: r.Label(in.Source), about: about}
	if slices.Contains(r.PausedSources, in.Source) {
		p.Outcome = source.OutcomeOf(source.Paused)
	}
	if p.Outcome.Status != source.Answered {
		return p
	}
	list, err := jsontree.ParseIn(&r.nodeSlab, in.Records)
	if errors.Is(err, jsontree.ErrTooMany) {
		p.refuse(source.ResponseTooLarge, "")
		return p
	} else if err != nil || list.Kind != jsontree.Array || p.entity == nil {
		p.refuse(source.UnexpectedShape, "")
		return p
	}
	if *budget -= int64(len(list.Children)); *budget < 0 {
		p.refuse(source.TooManyRecords, "")
		return p
	}
	for _, key := range in.ResolvedKeys {
		r.checker.SeekID(key)
	}
	w := walker{
		run: r, reply: p, locale: normal.LocaleOf(p.entity.Source),
		slots: make([]*subject, p.entity.Anchors), declared: make([]*subject, p.entity.Anchors),
		fields: make(map[*catalog.Rule]*field, len(p.entity.Rules)),
	}
	isHit := w.exactness()
	p.fetched, p.records = len(list.Children), make([]record, 0, len(list.Children))
	for i := range list.Children {
		if isHit(&list.Children[i]) {
			p.records = append(p.records, record{index: i})
			w.record(&p.records[len(p.records)-1], &list.Children[i])
		}
	}
	if len(p.records) == 0 && !p.Truncated && p.Outcome.Status == source.Answered {
		p.Outcome.Status = source.NoData
	}
	return p
}

type walker struct {
	*run
	reply  *reply
	locale normal.Locale
	// slots holds the subject that each anchor names in the objects being walked.
	slots []*subject
	// declared holds the subject that each anchor named last.
	declared []*subject
	fields   map[*catalog.Rule]*field
	// root stands for the field of the record itself.
	root     field
	current  *record
	objects  int32
	variants variants
}

// place is where in a record a value stands.
type place struct {
	object int32
	// repeated is set within an array, or under keys that are data.
	repeated bool
	// elementDepth is the depth of the innermost object that is one of several.
	elementDepth int
}

func (w *walker) record(into *record, raw *jsontree.Node) {
	if raw.Kind != jsontree.Object {
		w.reply.refuse(source.UnexpectedShape, "")
		return
	}
	w.variants.reset()
	w.current, into.root.raw = into, raw
	w.object(&into.root, w.reply.entity.Root, &w.root.members, topLevel, place{})
}

func (w *walker) object(v *value, rules *catalog.Object, latest *[]member, path string, at place) {
	w.objects++
	inner := place{object: w.objects, elementDepth: at.elementDepth}
	if at.repeated {
		inner.elementDepth = rules.Depth
	}
	w.resolveAnchors(rules, v.raw)
	if *latest == nil {
		*latest = make([]member, len(rules.Fields))
	}
	after := ""
	for i := range w.expand(v) {
		child := &v.children[i]
		rule := w.member(rules, *latest, i, child.key)
		if rule == nil {
			w.unclassified(child, auditlog.Drift{Field: path, New: true, After: after})
			continue
		}
		if after = child.key; rule.Kind == catalog.KindBy {
			rule = w.field(rule.For(v.raw))
		}
		w.value(child, rule, inner)
	}
}

func (w *walker) resolveAnchors(rules *catalog.Object, raw *jsontree.Node) {
	for _, anchor := range rules.Anchors {
		var found *subject
		if len(anchor.Path) == 0 {
			found = w.reply.about
		} else if reference, ok := anchor.Find(raw); ok {
			found = w.named(reference)
		}
		if w.slots[anchor.Slot] = found; found != nil && len(anchor.Namespaces) > 0 && found != w.declared[anchor.Slot] {
			w.reply.declared, w.declared[anchor.Slot] = append(w.reply.declared, declaration{found, anchor.Namespaces}), found
		}
		if anchor == w.reply.entity.Owner {
			w.current.owner = found
		}
	}
}

// named returns the subject that this source means by a reference. An id of the
// source's own keyspace is the subject asked about only if it was resolved so.
func (w *walker) named(ref catalog.Reference) *subject {
	if resolved, ok := w.reply.Resolved[ref]; ok {
		return w.subject(resolved)
	}
	keyspace := w.reply.entity.Source.Keyspace(ref.Type)
	if keyspace != "" && w.reply.about != nil && ref.Type == w.reply.about.Type && slices.Contains(w.reply.ResolvedKeys, ref.ID) {
		return w.reply.about
	}
	return w.subject(pseudonym.Subject{Type: ref.Type, Keyspace: keyspace, ID: ref.ID})
}

// expand makes v a container and returns its children, all still left out.
func (w *walker) expand(v *value) []value {
	v.form, v.children = container, w.valueSlab.Take(len(v.raw.Children))
	for i := range v.children {
		v.children[i].raw, v.children[i].key = &v.raw.Children[i], v.raw.Children[i].Key
	}
	return v.children
}

func (w *walker) value(v *value, rule *field, at place) {
	w.bind(v, rule, at)
	nested := rule.Kind == catalog.KindFields || rule.Kind == catalog.KindValues
	switch raw := v.raw; {
	case rule.Kind == catalog.KindDrop, w.isSearch() && (rule.Kind == catalog.KindText || rule.Kind == catalog.KindValues):
		// A search does not fetch who its hits are about, so their text could not be scrubbed.
		v.done = dropped
	case raw.IsScalar() && len(raw.Text) > MaxText:
		w.reply.refuse(source.ResponseTooLarge, rule.Path)
	case raw.IsAbsent():
		v.form = asReceived
	case raw.Kind == jsontree.Array:
		at.repeated = true
		for i := range w.expand(v) {
			w.value(&v.children[i], rule, at)
		}
		if rule.action == catalog.Remove {
			v.form = leftOut
		}
	case nested != (raw.Kind == jsontree.Object):
		w.unclassified(v, auditlog.Drift{Field: rule.Path})
	case rule.Kind == catalog.KindFields:
		w.object(v, rule.Object, &rule.members, rule.Path, at)
	case rule.Kind == catalog.KindValues:
		w.members(v, rule, at)
	default:
		w.scalar(v)
	}
}

func (w *walker) bind(v *value, rule *field, at place) {
	v.rule, v.object, v.guessed = rule, at.object, at.elementDepth > 0
	if rule.Anchor != nil {
		v.whose = w.slots[rule.Anchor.Slot]
		v.guessed = len(rule.Subject) == 0 && at.elementDepth > rule.Anchor.Base.Depth
	}
}

// members walks an object whose keys are data.
func (w *walker) members(v *value, rule *field, at place) {
	at.repeated, w.reply.hasDataKeys = true, true
	for i := range w.expand(v) {
		child := &v.children[i]
		if len(child.key) > MaxText {
			w.reply.refuse(source.ResponseTooLarge, rule.Path)
			return
		}
		child.key = Redacted
		if rule.Values.Kind == catalog.KindClass { // {"spouse": ..., "doctor": ...}
			at.elementDepth = math.MaxInt
		}
		w.value(child, w.field(rule.Values), at)
		w.reply.texts = append(w.reply.texts, text{child, true, w.current.owner, w.locale.Order})
	}
}
