package engine

import (
	"cmp"
	"fmt"
	"math/big"
	"regexp"
	"sort"
	"strconv"
	"strings"

	"github.com/dataprism-go/dataprism/internal/catalog"
	"github.com/dataprism-go/dataprism/internal/jsontree"
	"github.com/dataprism-go/dataprism/internal/policy"
	"github.com/dataprism-go/dataprism/services/privacy/internal/dates"
	"github.com/dataprism-go/dataprism/services/privacy/internal/findings"
	"github.com/dataprism-go/dataprism/services/privacy/internal/normal"
)

// minInstruction is the length below which a passed value is not read for instructions.
const minInstruction = 16

// scalar applies a scalar rule to a value that is present.
func (w *walker) scalar(v *value) {
	switch v.rule.Kind {
	case catalog.KindID, catalog.KindRef:
		w.identifier(v)
	case catalog.KindClass:
		w.sensitive(v)
	case catalog.KindSafe:
		v.form, v.done = asReceived, "safe"
	case catalog.KindText:
		v.replace(Redacted, "withhold") // until it has been scrubbed
		w.reply.texts = append(w.reply.texts, text{v, false, w.current.owner, w.locale.Order})
	default:
		w.unclassified(v, v.rule.Path)
	}
	if (v.rule.Kind == catalog.KindText || v.form == asReceived && len(v.raw.Text) >= minInstruction) && findings.IsInstruction(v.raw.Text) {
		w.reply.suspicious = append(w.reply.suspicious, v)
	}
}

func (v *value) replace(shown, done string) { v.form, v.shown, v.done = replaced, shown, done }

func (w *walker) identifier(v *value) {
	w.reply.classified = append(w.reply.classified, v)
	id, ok := v.rule.IDIn(v.raw)
	if !ok {
		v.replace(Redacted, catalog.Redact.String())
		w.checker.SeekID(v.raw.Text)
		return
	}
	named := w.named(catalog.Reference{Type: v.rule.Type(), ID: id})
	v.replace(named.persona.Tag.Subject(), "pseudonym")
	v.shows, v.normal = []*subject{named}, id
	w.checker.SeekID(id)
	w.checker.StandIn(v.shown)
}

func (w *walker) sensitive(v *value) {
	w.reply.classified = append(w.reply.classified, v)
	action := w.profile.Action(v.rule)
	if action == catalog.Tokenize || action == catalog.Synthesize || v.rule.Compared() {
		v.normal = normal.Value(v.rule.Namespace, v.raw, w.locale)
	}
	if action == catalog.Pass {
		v.form, v.done = asReceived, action.String()
		w.checker.Pass(v.raw.Text)
		return
	}
	w.checker.Seek(v.rule, v.raw.Scalar(), v.normal)
	if action == catalog.Remove {
		v.done = action.String()
		return
	}
	shown, ok := w.act(action, v)
	if !ok {
		shown, action = Redacted, catalog.Redact
	}
	v.replace(shown, action.String())
	w.checker.StandIn(shown)
}

// act returns what a value becomes, or false if the action cannot be applied to it.
func (w *walker) act(action catalog.Action, v *value) (string, bool) {
	namespace := cmp.Or(v.rule.Namespace, catalog.Namespace(v.rule.Classes[0]))
	known := v.whose != nil && !v.guessed
	switch {
	case action == catalog.Generalize:
		return generalize(w.profile.Buckets[v.rule.Namespace], v.raw)
	case action == catalog.Shift && known:
		return shift(v.raw.Text, w.locale.Order, v.whose)
	case action == catalog.Synthesize && known:
		v.shows = []*subject{v.whose}
		return v.whose.persona.StandIn(namespace) + w.variantSuffix(v.whose, namespace, v.normal), true
	case action == catalog.Tokenize:
		return w.Scope.Token(namespace, v.normal), true
	case action == catalog.Hash:
		return w.Scope.Hash(v.raw.Text), true
	}
	return "", false
}

// variant is one distinct value of a subject in a record. With no value, it is
// the key under which they are counted.
type variant struct {
	whose     *subject
	namespace catalog.Namespace
	value     string
}

func (w *walker) variantSuffix(whose *subject, namespace catalog.Namespace, value string) string {
	this, all := variant{whose, namespace, "=" + value}, variant{whose, namespace, ""}
	if w.variants[this] == 0 {
		w.variants[all]++
		w.variants[this] = w.variants[all]
	}
	if n := w.variants[this]; n > 1 {
		return " #" + strconv.Itoa(n)
	}
	return ""
}

func shift(written string, order dates.Order, whose *subject) (string, bool) {
	date, ok := dates.Parse(written, order)
	if !ok {
		return "", false
	}
	return date.Shift(whose.persona.Offset()), true
}

// plainNumber has no separators, whose meaning differs by country, and no
// exponent large enough to be costly.
var plainNumber = regexp.MustCompile(`^[+-]?\d{1,40}(\.\d{1,40})?([eE][+-]?\d{1,2})?$`)

// bucketOf returns a number that rises with a value's bucket: its first year, or
// how many edges the value has reached.
func bucketOf(buckets policy.Buckets, text string) (int, bool) {
	if text = strings.TrimSpace(text); buckets.Years > 0 {
		// The year is the same in either order.
		for _, order := range []dates.Order{dates.DayFirst, dates.MonthFirst} {
			if date, ok := dates.Parse(text, order); ok {
				return date.Civil.Year() / buckets.Years * buckets.Years, true
			}
		}
	}
	if len(buckets.Edges) == 0 || !plainNumber.MatchString(text) {
		return 0, false
	}
	number, _ := new(big.Rat).SetString(text)
	return sort.Search(len(buckets.Edges), func(i int) bool { return buckets.Edges[i].Value.Cmp(number) > 0 }), true
}

func generalize(buckets policy.Buckets, raw *jsontree.Node) (string, bool) {
	switch bucket, ok := bucketOf(buckets, raw.Text); {
	case !ok:
		return "", false
	case buckets.Years > 0:
		return fmt.Sprintf("[%d, %d)", bucket, bucket+buckets.Years), true
	case bucket == 0:
		return "(-inf, " + buckets.Edges[0].Text + ")", true
	case bucket == len(buckets.Edges):
		return "[" + buckets.Edges[bucket-1].Text + ", inf)", true
	default:
		return "[" + buckets.Edges[bucket-1].Text + ", " + buckets.Edges[bucket].Text + ")", true
	}
}
