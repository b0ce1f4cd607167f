package engine

import (
	"cmp"

	"github.com/dataprism-go/dataprism/internal/format/auditlog"
	"github.com/dataprism-go/dataprism/internal/model/catalog"
	"github.com/dataprism-go/dataprism/internal/protect/findings"
	"github.com/dataprism-go/dataprism/internal/protect/text/dates"
	"github.com/dataprism-go/dataprism/internal/protect/text/normal"
)

// minInstruction is the length below which a passed value is not read for instructions.
const minInstruction = 16

// scalar applies a scalar rule to a value that is present.
func (w *walker) scalar(v *value) {
	switch v.rule.Kind {
	case catalog.KindID, catalog.KindRef, catalog.KindClass:
		w.protect(v)
	case catalog.KindSafe:
		v.form, v.done = asReceived, passedAsSafe
	case catalog.KindText:
		v.replace(Redacted, withheld) // until it has been scrubbed
		w.reply.texts = append(w.reply.texts, text{v, false, w.current.owner, w.locale.Order})
	default:
		w.unclassified(v, auditlog.Drift{Field: v.rule.Path})
	}
	if (v.rule.Kind == catalog.KindText || v.form == asReceived && len(v.raw.Text) >= minInstruction) && findings.IsInstruction(v.raw.Text) {
		w.reply.suspicious = append(w.reply.suspicious, v)
	}
}

// protect replaces an id or a sensitive value, and tells the leak check of both.
func (w *walker) protect(v *value) {
	f, old := v.rule, v.rule.latest
	repeat := f.repeats(v)
	switch {
	case repeat:
		v.form, v.done, v.shown, v.normal, v.shows = old.form, old.done, f.stem, old.normal, old.shows
	case f.Identifies():
		w.identifier(v)
	default:
		w.sensitive(v)
	}
	if f.latest, f.stem = v, v.shown; v.done == treatment(catalog.Synthesize) {
		v.shown += w.variants.suffix(variant{variantGroup{v.whose, f.namespace()}, v.normal})
	}
	if v.form == replaced && (old == nil || v.shown != old.shown) {
		w.checker.StandIn(v.shown)
	}
	// The parts of a name are paired within each object.
	if !repeat || f.Namespace == catalog.FirstName || f.Namespace == catalog.LastName {
		w.reply.classified = append(w.reply.classified, v)
	}
}

func (w *walker) identifier(v *value) {
	id, ok := v.rule.IDIn(v.raw)
	if !ok {
		v.replace(Redacted, treatment(catalog.Redact))
		w.checker.SeekID(v.raw.Text)
		return
	}
	named := w.named(catalog.Reference{Type: v.rule.Type(), ID: id})
	v.replace(named.pseudonym, pseudonymised)
	if v.shows, v.normal = named.alone[:], id; id != named.ID { // a subject's own id is sought already
		w.checker.SeekID(id)
	}
}

func (w *walker) sensitive(v *value) {
	action := v.rule.action
	if action == catalog.Tokenize || action == catalog.Synthesize || v.rule.compared {
		v.normal = w.normal(v)
	}
	if v.done = treatment(action); action == catalog.Pass {
		v.form = asReceived
		w.checker.Pass(v.raw.Text)
		return
	}
	w.checker.Seek(v.rule.Rule, v.raw.Scalar(), v.normal)
	if action == catalog.Remove {
		return
	}
	shown, ok := w.act(action, v)
	if !ok {
		shown, action = Redacted, catalog.Redact
	}
	v.replace(shown, treatment(action))
}

// writtenPhone is a phone number as one source has it.
type writtenPhone struct{ text, region string }

// normal remembers phone numbers, which are slow to read and which many sources share.
func (w *walker) normal(v *value) string {
	if v.rule.Namespace != catalog.Phone {
		return normal.Value(v.rule.Namespace, v.raw, w.locale)
	}
	return memo(w.phones, writtenPhone{v.raw.Scalar(), w.locale.Region}, func(writtenPhone) string { return normal.Value(catalog.Phone, v.raw, w.locale) })
}

func (f *field) namespace() catalog.Namespace {
	return cmp.Or(f.Namespace, catalog.Namespace(f.Classes[0]))
}

// act returns what a value becomes, or false if the action cannot be applied to it.
func (w *walker) act(action catalog.Action, v *value) (string, bool) {
	f, known := v.rule, v.whose != nil && !v.guessed
	switch {
	case action == catalog.Generalize:
		if f.buckets == nil {
			f.buckets = &bucketing{Buckets: w.profile.Buckets[f.Namespace]}
		}
		return f.buckets.generalize(v.raw.Text)
	case action == catalog.Shift && known:
		return shift(v.raw.Text, w.locale.Order, v.whose)
	case action == catalog.Synthesize && known:
		v.shows = v.whose.alone[:]
		return v.whose.persona.StandIn(f.namespace()), true
	case action == catalog.Tokenize:
		return w.Scope.Token(f.namespace(), v.normal), true
	case action == catalog.Hash:
		return w.Scope.Hash(v.raw.Text), true
	}
	return "", false
}

func shift(written string, order dates.Order, whose *subject) (string, bool) {
	date, ok := dates.Parse(written, order)
	if !ok {
		return "", false
	}
	return date.Shift(whose.persona.Offset()), true
}
