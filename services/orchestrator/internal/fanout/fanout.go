// Package fanout asks all of a call's sources at once, each within its own
// deadline and all within the call's, and gives every one a status.
package fanout

import (
	"cmp"
	"context"
	"log/slog"
	"slices"
	"sync"
	"sync/atomic"
	"time"

	grantv1 "github.com/dataprism-go/dataprism/gen/dataprism/grant/v1"
	privacyv1 "github.com/dataprism-go/dataprism/gen/dataprism/privacy/v1"
	"github.com/dataprism-go/dataprism/internal/base/jsontree"
	"github.com/dataprism-go/dataprism/internal/model/catalog"
	"github.com/dataprism-go/dataprism/internal/model/source"
	"github.com/dataprism-go/dataprism/services/orchestrator/internal/driver"
	"github.com/dataprism-go/dataprism/services/orchestrator/internal/driver/plugin"
	"github.com/dataprism-go/dataprism/services/orchestrator/internal/guard"
)

type guarded struct {
	driver.Driver
	*guard.Guard
}

type resolver struct {
	*plugin.Resolver
	*guard.Guard
}

// Fanout is safe for concurrent use.
type Fanout struct {
	Log *slog.Logger
	// Observe is told the outcome of every fetch.
	Observe func(source string, outcome source.Outcome, took time.Duration)

	catalog *catalog.Catalog
	sources map[string]*guarded
	// resolvers has an entry for each entity whose key comes from a plugin.
	resolvers  map[*catalog.Entity]*resolver
	plugins    *plugin.Connections
	maxSources int
}

// target is one source asked about one subject.
type target struct {
	entity       *catalog.Entity
	keyspace, id string
}

// fetch is the work on a target. Its other fields are set once done is closed.
type fetch struct {
	target
	done        chan struct{}
	outcome     source.Outcome
	records     []*jsontree.Node
	truncated   bool
	keys        []string
	resolutions []*privacyv1.Resolution
}

// call is one Gather in progress.
type call struct {
	*Fanout
	plan *grantv1.Plan
	// span is the time that the call has for fetching.
	span    time.Duration
	running sync.WaitGroup
	owners  atomic.Int32

	mu                     sync.Mutex
	fetches                map[target]*fetch
	bytesLeft, recordsLeft int64
}

// Gather returns a reply for each source of the plan, then those that were
// needed only for a key or an identity. No fetch outlives it.
func (f *Fanout) Gather(ctx context.Context, plan *grantv1.Plan) []*privacyv1.SourceReply {
	until := time.UnixMilli(plan.GetFetchUntilUnixMs())
	ctx, cancel := context.WithDeadline(ctx, until)
	defer cancel()
	c := &call{
		Fanout: f, plan: plan, span: time.Until(until), fetches: map[target]*fetch{},
		bytesLeft: plan.GetMaxCallBytes(), recordsLeft: plan.GetMaxRecords(),
	}

	var asked []*fetch
	for _, name := range plan.GetSources() {
		switch entity := f.catalog.Entity(name, catalog.EntityType(plan.GetEntityType())); {
		case entity == nil: // privacy reports a source that this catalogue lacks as failed
		case len(asked) >= f.maxSources:
			skipped := &fetch{target: target{entity: entity}, outcome: source.Outcome{Status: source.SkippedOverLimit}}
			f.Observe(name, skipped.outcome, 0)
			asked = append(asked, skipped)
		default:
			job := c.start(ctx, target{entity, plan.GetKeyspace(), plan.GetSubjectId()})
			if asked = append(asked, job); entity.HasText && plan.GetNeedsIdentity() && !c.isSearch() {
				c.running.Go(func() { c.identify(ctx, job) })
			}
		}
	}
	c.running.Wait()

	replies := make([]*privacyv1.SourceReply, 0, len(c.fetches))
	for _, job := range asked {
		replies = append(replies, job.reply())
		delete(c.fetches, job.target)
	}
	for _, job := range c.fetches {
		reply := job.reply()
		reply.Identity = &privacyv1.Identity{EntityType: string(job.entity.Type), Keyspace: job.keyspace, Id: job.id}
		replies = append(replies, reply)
	}
	slices.SortFunc(replies[len(asked):], func(a, b *privacyv1.SourceReply) int {
		return cmp.Or(cmp.Compare(a.GetSource(), b.GetSource()), cmp.Compare(a.GetIdentity().GetId(), b.GetIdentity().GetId()))
	})
	return replies
}

func (c *call) isSearch() bool { return len(c.plan.GetQueries()) > 0 }

// start begins a target's fetch, unless it has begun already.
func (c *call) start(ctx context.Context, t target) *fetch {
	c.mu.Lock()
	defer c.mu.Unlock()
	job := c.fetches[t]
	if job == nil {
		job = &fetch{target: t, done: make(chan struct{})}
		c.fetches[t] = job
		c.running.Go(func() { c.run(ctx, job) })
	}
	return job
}

func (job *fetch) reply() *privacyv1.SourceReply {
	reply := &privacyv1.SourceReply{
		Source: job.entity.Source.Name, Status: string(job.outcome.Status), Reason: string(job.outcome.Reason), ResolvedKeys: job.keys,
		Resolutions: job.resolutions,
	}
	if job.outcome.Status == source.Answered {
		list := make([]byte, 0, size(job.records)+1)
		for _, record := range job.records {
			list = append(append(list, ','), record.Text...)
		}
		if len(list) == 0 {
			list = append(list, ',')
		}
		list[0] = '['
		reply.Records, reply.Truncated = append(list, ']'), job.truncated
	}
	return reply
}

func size(records []*jsontree.Node) (n int64) {
	for _, record := range records {
		n += int64(len(record.Text)) + 1
	}
	return n
}
