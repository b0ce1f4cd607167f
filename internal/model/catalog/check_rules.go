package catalog

import (
	"slices"
	"strings"

	"github.com/dataprism-go/dataprism/internal/base/yamlconf"
)

// options lists, for each rule, the keys that may stand beside it.
var options = []struct {
	kind Kind
	keys []string
}{
	{KindID, []string{"prefix", "owner"}},
	{KindRef, []string{"prefix", "owner"}},
	{KindClass, []string{"namespace", "subject", "action", "compare"}},
	{KindBy, []string{"cases", "else"}},
	{KindSafe, []string{"one_of"}},
	{KindText, nil}, {KindDrop, nil}, {KindFields, nil}, {KindValues, nil}, {KindTodo, nil},
}

// Kinds lists the rules.
func Kinds() (all []Kind) {
	for _, o := range options {
		all = append(all, o.kind)
	}
	return all
}

// Options returns the keys that may stand beside a rule.
func (k Kind) Options() []string {
	return slices.Clone(options[slices.Index(Kinds(), k)].keys)
}

// checker gathers what is wrong with a catalogue while it compiles it.
type checker struct{ faults, warnings yamlconf.Faults }

func (c *checker) object(e *Entity, fields yamlconf.Map[Rule], prefix string, depth int) *Object {
	o := &Object{Fields: fields, Depth: depth, byKey: make(map[string]*Rule, len(fields))}
	for i := range fields {
		o.byKey[fields[i].Key] = &fields[i].Value
	}
	for i := range fields {
		rule := &fields[i].Value
		if rule.Line != 0 {
			rule.Line = fields[i].At.Line
		}
		c.rule(e, o, rule, prefix+fields[i].Key)
	}
	return o
}

func (c *checker) rule(e *Entity, in *Object, r *Rule, path string) {
	r.Path = path
	if r.Line == 0 || !c.kind(r) { // no line: decoding has reported it
		return
	}
	e.Rules = append(e.Rules, r)
	c.about(r)
	c.oneOf(r)
	switch r.Kind {
	case KindID, KindRef:
	case KindClass:
		c.class(r)
	case KindSafe, KindDrop:
		// Above all, safe: no must not let a field pass.
		if slices.Contains([]string{"", "true", "false"}, strings.ToLower(strings.TrimSpace(r.Safe+r.Drop))) ||
			slices.Contains([]string{"yes", "no", "on", "off"}, strings.ToLower(r.Safe)) {
			c.faults.Add(r.Pos, `%s: %s needs a reason that a reviewer can check, such as {%[2]s: "closed set"}`, path, r.Kind)
		}
	case KindText:
		if e.HasText = true; !r.Text {
			c.faults.Add(r.Pos, "%s: text can only be true; give the field another rule instead", path)
		}
	case KindFields:
		r.Object = c.object(e, r.Fields, path+".", in.Depth+1)
	case KindValues:
		e.HasText = true
		if r.Values == nil {
			r.Values = &Rule{}
		}
		if r.Values.Has("by") {
			c.faults.Add(r.Values.Pos, "%s: the members under values have no siblings for by to read; use fields inside values", path)
		}
		before := len(e.Rules)
		c.rule(e, in, r.Values, path+".*")
		for _, inner := range e.Rules[before:] {
			if inner.Owner {
				c.faults.Add(inner.Key("owner"), "%s: a record has one owner, and values stands for many members; remove owner", inner.Path)
			}
		}
	case KindBy:
		c.by(e, in, r)
	case KindTodo:
		c.faults.Add(r.Pos, "%s is not reviewed yet; replace todo with the field's rule", path)
	}
}

// kind settles which rule r is, and reports whether that is clear.
func (c *checker) kind(r *Rule) bool {
	var stated []Kind
	var allowed []string
	for _, o := range options {
		if r.Has(string(o.kind)) {
			stated, allowed = append(stated, o.kind), o.keys
		}
	}
	switch len(stated) {
	case 0:
		c.faults.Add(r.Pos, "%s has no rule; give it one of id, ref, class, safe, text, drop, fields, values or by", r.Path)
		return false
	case 1:
	default:
		c.faults.Add(r.Pos, "%s has the rules %v; keep exactly one", r.Path, stated)
		return false
	}
	r.Kind = stated[0]
	for _, o := range options {
		for _, key := range o.keys {
			if r.Has(key) && !slices.Contains(allowed, key) {
				c.faults.Add(r.Key(key), "%s: %s does not go with %s; remove it", r.Path, key, r.Kind)
			}
		}
	}
	return true
}

func (c *checker) class(r *Rule) {
	if r.Classes != nil && len(r.Classes) == 0 {
		c.faults.Add(r.Pos, "%s: the list of classes is empty; name at least one", r.Path)
	}
	switch {
	case r.Action == Pass && slices.Contains(r.Classes, Credential):
		c.faults.Add(r.Key("action"), "%s: a CREDENTIAL can never pass; remove the action", r.Path)
	case r.Action == Pass:
		c.warnings.Add(r.Key("action"), "%s: a field's action can only tighten its profile's, so pass does nothing; "+
			"set it in a profile of the policy", r.Path)
	}
}

// compared objects to a value that is compared with a record's as text, and would
// silently never match if it was meant as anything else.
func (c *checker) compared(at yamlconf.Pos, what string, doubt yamlconf.Doubt) {
	switch doubt {
	case yamlconf.NoDoubt:
	case yamlconf.LeadingZero:
		c.warnings.Add(at, "%s has a leading zero, so it matches that text and no number; quote it, or leave out the zero", what)
	case yamlconf.YesNo:
		c.warnings.Add(at, "%s is yes, no, on or off, which matches that text and no boolean; quote it, or write true or false", what)
	case yamlconf.OtherNumber:
		c.faults.Add(at, "%s could be a number or text; write a number in plain digits, as 1000 or 2.5, or quote the text", what)
	case yamlconf.OtherBoolean:
		c.faults.Add(at, "%s could be a boolean or text; write true or false in lower case, or quote the text", what)
	case yamlconf.Null:
		c.faults.Add(at, "%s is null, which matches nothing; remove it, or quote the text", what)
	}
}

func (c *checker) by(e *Entity, in *Object, r *Rule) {
	if sibling := in.Rule(r.By); sibling == nil || sibling == r {
		c.faults.Add(r.Key("by"), "%s: by must name another field of the same object; add that field or correct the name", r.Path)
	}
	if len(r.Cases) == 0 {
		c.faults.Add(r.Pos, "%s: by needs cases, such as cases: {email: {class: CONTACT, namespace: EMAIL}}", r.Path)
	}
	for i := range r.Cases {
		c.compared(r.Cases[i].At, r.Path+": this case", r.Cases[i].KeyDoubt)
		c.rule(e, in, &r.Cases[i].Value, r.Path)
	}
	if r.Else == nil {
		c.faults.Add(r.Pos, `%s: by needs else, for every other value; add one such as else: {drop: "unknown kind"}`, r.Path)
		return
	}
	c.rule(e, in, r.Else, r.Path)
}
