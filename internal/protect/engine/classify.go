package engine

import (
	"errors"
	"slices"

	"github.com/dataprism-go/dataprism/internal/base/jsontree"
	"github.com/dataprism-go/dataprism/internal/model/catalog"
	"github.com/dataprism-go/dataprism/internal/model/source"
)

// Guesses at how many bytes of a reply there are to each scalar and to each subject,
// so that lists and maps seldom have to grow.
const (
	bytesPerScalar  = 20
	bytesPerSubject = 256
)

// classifier reads the replies of one call against the catalogue.
type classifier struct {
	catalog  *catalog.Catalog
	call     *Call
	subjects *subjects
	memory   *arena
	// recordsLeft is what remains of the call's max_records.
	recordsLeft int64
}

// classify gives each value of each reply its rule and its subject. It replaces nothing.
// A source that the orchestrator left out has failed, and one that the grant does not
// name is ignored.
func classify(cat *catalog.Catalog, call *Call, subjects *subjects, memory *arena, fetched []Reply) replySet {
	bySource := make(map[string]*Reply, len(fetched))
	var identities []*Reply
	for i := range fetched {
		in := &fetched[i]
		if in.Identity != nil {
			identities = append(identities, in)
		} else {
			bySource[in.Source] = in
		}
	}

	c := classifier{catalog: cat, call: call, subjects: subjects, memory: memory, recordsLeft: call.Limits.MaxRecords}
	var replies replySet
	for _, name := range call.Sources {
		in := bySource[name]
		if in == nil {
			in = &Reply{Source: name, Outcome: source.OutcomeOf(source.Internal)}
		}
		replies.shown = append(replies.shown, c.reply(in, call.Requested.Type, subjects.requested))
	}
	replies.all = slices.Clone(replies.shown)
	for _, in := range identities {
		about := subjects.get(*in.Identity)
		replies.all = append(replies.all, c.reply(in, about.Type, about))
	}
	return replies
}

func (c *classifier) reply(in *Reply, entityType catalog.EntityType, about *subject) *reply {
	r := &reply{
		fetched: in,
		entity:  c.catalog.Entity(in.Source, entityType),
		label:   c.call.Label(in.Source),
		about:   about,
		outcome: in.Outcome,
	}
	if slices.Contains(c.call.PausedSources, in.Source) {
		r.outcome = source.OutcomeOf(source.Paused)
	}
	if !r.isAnswered() {
		return r
	}

	list, err := jsontree.ParseList(&c.memory.nodes, in.Records)
	if errors.Is(err, jsontree.ErrTooMany) {
		r.refuse(source.ResponseTooLarge, "")
		return r
	}
	if err != nil || list.Kind != jsontree.Array || r.entity == nil {
		r.refuse(source.UnexpectedShape, "")
		return r
	}
	c.recordsLeft -= int64(len(list.Children))
	if c.recordsLeft < 0 {
		r.refuse(source.TooManyRecords, "")
		return r
	}

	c.records(r, list.Children)
	// A reply that was cut short may have had hits further on, so it is not "no data".
	isEmpty := len(r.records) == 0 && !in.Truncated
	if isEmpty && r.isAnswered() {
		r.outcome.Status = source.NoData
	}
	return r
}

// records walks the records that a source sent, or in a search those that really are hits.
func (c *classifier) records(r *reply, sent []jsontree.Node) {
	r.walked = true
	r.sent = len(sent)
	r.records = make([]record, 0, len(sent))
	r.scalars = make([]*value, 0, len(r.fetched.Records)/bytesPerScalar)
	r.fields = make(map[*catalog.Rule]*field, len(r.entity.Rules))

	conditions := conditionsOf(r, c.call)
	w := newWalker(r, c.call.Role.Profile, c.call.view(), c.subjects, c.memory)
	for i := range sent {
		if !conditions.areMetBy(&sent[i]) {
			continue
		}
		r.records = append(r.records, record{index: i, root: value{raw: &sent[i]}})
		w.walkRecord(&r.records[len(r.records)-1])
	}
}
