package engine

import (
	"context"
	"slices"
	"strconv"

	"github.com/dataprism-go/dataprism/internal/base/jsontree"
	"github.com/dataprism-go/dataprism/internal/model/catalog"
	"github.com/dataprism-go/dataprism/internal/model/source"
	"github.com/dataprism-go/dataprism/internal/protect/text/detect"
	"github.com/dataprism-go/dataprism/internal/protect/text/scrub"
)

// scrubTexts replaces the known and detected values in free text. Text starts
// out withheld, and stays so unless all that is needed to scrub it is at hand.
func (r *run) scrubTexts(ctx context.Context) {
	texts := r.releasableTexts()
	if extra, ok := r.askPlugins(ctx, texts); ok && len(texts) > 0 {
		known := r.knownValues()
		scrubber, shifted := scrub.New(known.values, r.Detector), map[catalog.EntityType]bool{}
		for i := 0; i < len(texts) && ctx.Err() == nil; i++ {
			t, options := texts[i], scrub.Options{Extra: extra[i]}
			if memo(shifted, r.requested.Type, r.shiftsDates) || t.owner != nil && memo(shifted, t.owner.Type, r.shiftsDates) {
				options.Date = t.moveDate
			}
			out, used := scrubber.Text(t.written(), options)
			t.set(out)
			for _, i := range used {
				t.shows = append(t.shows, known.shows[i]...)
			}
		}
	}
	for _, p := range r.shown {
		for i := 0; i < len(p.records) && p.hasDataKeys; i++ {
			p.records[i].root.visit(separateKeys)
		}
	}
}

// releasableTexts returns the texts whose subjects are all identified.
func (r *run) releasableTexts() (texts []text) {
	identified := map[*subject]bool{}
	knows := func(anchor *catalog.Anchor, s *subject) bool {
		if s == nil {
			return !r.needsIdentity(anchor)
		}
		return r.Preview || memo(identified, s, r.isIdentified)
	}
	for _, p := range r.shown {
		for _, t := range p.texts {
			if p.Outcome.Status == source.Answered && !r.profile.WithholdText &&
				knows(nil, r.requested) && knows(p.entity.Owner, t.owner) && knows(t.rule.Anchor, t.whose) {
				texts = append(texts, t)
			}
		}
	}
	return texts
}

func (r *run) askPlugins(ctx context.Context, texts []text) ([][]detect.Span, bool) {
	if r.Plugins == nil || len(texts) == 0 {
		return make([][]detect.Span, len(texts)), true
	}
	written := make([]string, len(texts))
	for i, t := range texts {
		written[i] = t.written()
	}
	return r.Plugins(ctx, written)
}

// moveDate shifts a date in the text as a field of the same subject would be.
func (t text) moveDate(written string) string {
	if t.whose != nil {
		if moved, ok := shift(written, t.order, t.whose); ok {
			return moved
		}
	}
	return Redacted
}

func memo[K comparable, V any](seen map[K]V, key K, compute func(K) V) V {
	result, ok := seen[key]
	if !ok {
		result = compute(key)
		seen[key] = result
	}
	return result
}

func (t text) written() string {
	if t.isKey {
		return t.raw.Key
	}
	return t.raw.Text
}

func (t text) set(result string) {
	switch {
	case t.isKey:
		t.key = result
	case result == t.raw.Text:
		t.form, t.done = asReceived, scrubbed
	default:
		t.replace(result, scrubbed)
	}
}

// separateKeys numbers the keys that scrubbing made equal.
func separateKeys(v *value) {
	if v.rule == nil || v.rule.Kind != catalog.KindValues || v.raw.Kind != jsontree.Object {
		return
	}
	seen := map[string]int{}
	for i := range v.children {
		child := &v.children[i]
		for base := child.key; seen[child.key] > 0; {
			seen[base]++
			child.key = base + " #" + strconv.Itoa(seen[base])
		}
		seen[child.key] = 1
	}
}

// isIdentified reports whether every source that knows who s is has said so.
func (r *run) isIdentified(s *subject) bool {
	for _, entity := range r.Catalog.Holders(s.Type) {
		if entity.Identity && !slices.ContainsFunc(r.replies, func(p *reply) bool {
			return p.entity == entity && p.about == s && p.Outcome.Status == source.Answered
		}) {
			return false
		}
	}
	return true
}

// needsIdentity reports whether an anchor leads to a type that has an identity source.
func (r *run) needsIdentity(anchor *catalog.Anchor) bool {
	return anchor != nil && slices.ContainsFunc(anchor.Base.Lookup(anchor.Path), func(rule *catalog.Rule) bool {
		return slices.ContainsFunc(r.Catalog.Holders(rule.Type()), func(e *catalog.Entity) bool { return e.Identity })
	})
}

// shiftsDates reports whether any source's dates about a type are shifted. It
// asks the catalogue and not the call, which a caller could narrow.
func (r *run) shiftsDates(t catalog.EntityType) bool {
	return slices.ContainsFunc(r.Catalog.Holders(t), func(e *catalog.Entity) bool {
		return slices.ContainsFunc(e.Rules, func(rule *catalog.Rule) bool { return r.profile.Action(rule) == catalog.Shift })
	})
}
