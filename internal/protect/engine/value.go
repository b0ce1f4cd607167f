package engine

import (
	"github.com/dataprism-go/dataprism/internal/base/jsontree"
	"github.com/dataprism-go/dataprism/internal/model/catalog"
	"github.com/dataprism-go/dataprism/internal/protect/leakcheck"
)

type record struct {
	// index is the record's place in its source's reply.
	index int
	root  value
	owner *subject
	// bytes is the record as it is shown, and tagged its values that show a tag.
	bytes   []byte
	tagged  []*value
	cleared leakcheck.Cleared
}

// value is one node of a record, with what became of it. The zero value is left
// out of the answer, so a node that no step has dealt with never passes.
type value struct {
	raw      *jsontree.Node
	rule     *field
	key      string
	children []value
	shown    string
	normal   string
	whose    *subject
	// shows lists the subjects whose tags are in shown or key.
	shows []*subject
	// object numbers the enclosing JSON object within its reply.
	object int32
	form   form
	done   treatment
	// guessed is set where whose may not be the person that the value is about.
	guessed bool
}

type form uint8

const (
	leftOut form = iota
	asReceived
	replaced
	container
)

func (v *value) replace(shown string, done treatment) {
	v.form, v.shown, v.done = replaced, shown, done
}

// treatment says, for the audit record, what was done to a scalar: one of the
// catalogue's actions, or one of these.
type treatment catalog.Action

const (
	dropped = treatment(catalog.Remove) + 1 + iota
	passedAsSafe
	withheld
	scrubbed
	pseudonymised
)

func (t treatment) String() string {
	if t < dropped {
		return catalog.Action(t).String()
	}
	return [...]string{"drop", "safe", "withhold", "scrub", "pseudonym"}[t-dropped]
}

// visit calls f for v and for all below it that the answer shows.
func (v *value) visit(f func(*value)) {
	if v.form == leftOut {
		return
	}
	f(v)
	for i := range v.children {
		v.children[i].visit(f)
	}
}
