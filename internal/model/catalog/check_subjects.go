package catalog

import (
	"slices"
)

// binder decides, for each field of an entity, whose value it is.
type binder struct {
	*checker
	entity *Entity
	// unowned is set for a record with both an id and a ref, and no owner.
	unowned bool
}

func (c *checker) subjects(e *Entity) {
	b := binder{checker: c, entity: e}
	ids := e.Root.keysOf(KindID)
	switch owners := b.owners(e.Root, nil); {
	case len(owners) > 1:
		c.faults.Add(e.Root.Lookup(owners[1])[0].Pos, "%s has more than one owner; keep owner: true on one field", e.Type)
	case len(owners) == 1:
		e.Owner = b.anchor(e.Root, owners[0])
		e.Owner.ownerOnly = slices.ContainsFunc(e.Root.Lookup(owners[0]), func(r *Rule) bool { return r.Identifies() && !r.Owner })
	case len(ids) > 0:
		e.Owner = b.anchor(e.Root, ids[:1])
		b.unowned = slices.ContainsFunc(e.Rules, func(r *Rule) bool { return r.Kind == KindRef })
	}
	b.object([]*Object{e.Root})
}

// owners returns the paths of the fields marked owner, at any depth.
func (b *binder) owners(o *Object, prefix []string) (found [][]string) {
	for i := range o.Fields {
		path := append(slices.Clone(prefix), o.Fields[i].Key)
		for _, r := range o.Fields[i].Value.Branches() {
			if r.Owner {
				found = append(found, path)
			} else if r.Kind == KindFields {
				found = append(found, b.owners(r.Object, path)...)
			}
		}
	}
	return slices.CompactFunc(found, slices.Equal)
}

func (b *binder) anchor(base *Object, path []string) *Anchor {
	for _, a := range base.Anchors {
		if slices.Equal(a.Path, path) && !a.ownerOnly {
			return a
		}
	}
	a := &Anchor{Slot: b.entity.Anchors, Base: base, Path: path}
	b.entity.Anchors++
	base.Anchors = append(base.Anchors, a)
	return a
}

// object binds the fields of the last of chain, the objects from the record inwards.
func (b *binder) object(chain []*Object) {
	o := chain[len(chain)-1]
	if ids := o.keysOf(KindID); len(ids) > 1 {
		b.faults.Add(o.Rule(ids[1]).Pos, "%s is a second id of its object; keep one id, and make the others refs or classes", o.Rule(ids[1]).Path)
	}
	for i := range o.Fields {
		for _, r := range o.Fields[i].Value.Branches() {
			b.rule(chain, r)
		}
	}
}

func (b *binder) rule(chain []*Object, r *Rule) {
	switch {
	case r.Kind == KindFields:
		b.object(append(slices.Clip(chain), r.Object))
		return
	case r.Kind == KindValues:
		r.Anchor = b.inherited(chain)
		b.rule(chain, r.Values)
	case r.Has("subject"):
		r.Anchor = b.named(chain, r)
	case r.Kind == KindClass:
		r.Anchor = b.inherited(chain)
		b.noGuess(chain, r)
	default:
		r.Anchor = b.inherited(chain)
	}
	if r.Anchor != nil && (r.Kind == KindText || r.Kind == KindValues) {
		r.Anchor.ownsText = true
	}
}

func (b *binder) named(chain []*Object, r *Rule) *Anchor {
	if slices.Equal(r.Subject, []string{Requested}) {
		return b.anchor(chain[0], nil)
	}
	for _, o := range slices.Backward(chain) {
		if slices.ContainsFunc(o.Lookup(r.Subject), (*Rule).Identifies) {
			return b.anchor(o, r.Subject)
		}
	}
	b.faults.Add(r.Key("subject"), "%s: subject must name an id or ref of this or an enclosing object, or be %s; "+
		"name a nested one by a list of keys", r.Path, Requested)
	return nil
}

func (b *binder) inherited(chain []*Object) *Anchor {
	for _, o := range slices.Backward(chain[1:]) {
		if ids := o.keysOf(KindID); len(ids) > 0 {
			return b.anchor(o, ids[:1])
		}
	}
	return b.entity.Owner
}

// noGuess objects to a field that is keyed on its subject but does not say who that is.
func (b *binder) noGuess(chain []*Object, r *Rule) {
	action := r.Action
	for _, class := range r.Classes {
		action = max(action, DefaultAction(class, r))
	}
	if action != Synthesize && action != Shift {
		return
	}
	inner := chain[len(chain)-1]
	ownedHere := slices.ContainsFunc(inner.keysOf(KindRef), func(key string) bool { return inner.Rule(key).Owner })
	switch {
	case r.Anchor == nil:
		b.warnings.Add(r.Pos, "%s will always be redacted, because nothing says whose it is; "+
			"mark an id or ref owner: true, or add subject: %s", r.Path, Requested)
	case r.Anchor == b.entity.Owner && b.unowned:
		b.faults.Add(r.Pos, "%s could belong to the record's id or to one of its refs; "+
			"mark one of them owner: true, or give this field a subject", r.Path)
	case r.Anchor.Base == inner || ownedHere:
	case len(inner.keysOf(KindRef)) > 0:
		b.faults.Add(r.Pos, "%s could belong to the ref beside it or to the enclosing subject; give it a subject", r.Path)
	default:
		// A catalogue does not say what is an array, so only the engine can tell.
		b.warnings.Add(r.Pos, "%s has no id beside it and no subject, so it will be redacted wherever its object is "+
			"an array element; give the object an id or the field a subject", r.Path)
	}
}
