package fanout

import (
	"cmp"
	"maps"
	"slices"

	privacyv1 "github.com/dataprism-go/dataprism/gen/dataprism/privacy/v1"
	"github.com/dataprism-go/dataprism/internal/base/jsontree"
	"github.com/dataprism-go/dataprism/internal/model/source"
)

// replies returns those of the planned fetches, and then those of the rest. The rest
// can be about other subjects than the plan's, so each says whom it is about.
func replies(planned []*fetch, all map[target]*fetch) []*privacyv1.SourceReply {
	list := make([]*privacyv1.SourceReply, 0, len(all))
	rest := maps.Clone(all)
	for _, job := range planned {
		list = append(list, job.reply())
		delete(rest, job.target)
	}
	for _, job := range slices.SortedFunc(maps.Values(rest), bySourceAndID) {
		reply := job.reply()
		reply.Identity = &privacyv1.Identity{EntityType: string(job.entity.Type), Keyspace: job.keyspace, Id: job.id}
		list = append(list, reply)
	}
	return list
}

func bySourceAndID(a, b *fetch) int {
	return cmp.Or(cmp.Compare(a.entity.Source.Name, b.entity.Source.Name), cmp.Compare(a.id, b.id))
}

// reply carries records only for a source that answered.
func (job *fetch) reply() *privacyv1.SourceReply {
	outcome := job.outcome
	if job.panicked.Load() {
		outcome = source.OutcomeOf(source.Internal)
	}
	reply := &privacyv1.SourceReply{
		Source:       job.entity.Source.Name,
		Status:       string(outcome.Status),
		Reason:       string(outcome.Reason),
		ResolvedKeys: job.keys,
		Resolutions:  job.resolutions,
	}
	if outcome.Status == source.Answered {
		reply.Records = jsonArray(job.records)
		reply.Truncated = job.truncated
	}
	return reply
}

func jsonArray(records []*jsontree.Node) []byte {
	array := make([]byte, 0, size(records)+1)
	array = append(array, '[')
	for i, record := range records {
		if i > 0 {
			array = append(array, ',')
		}
		array = append(array, record.Text...)
	}
	return append(array, ']')
}

// size counts the records' bytes, with one separator for each.
func size(records []*jsontree.Node) (n int64) {
	for _, record := range records {
		n += int64(len(record.Text)) + 1
	}
	return n
}
