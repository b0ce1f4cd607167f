// Package fanout asks all of a call's sources at once, each within its own
// deadline and all within the call's, and gives every one a status.
package fanout

import (
	"context"
	"log/slog"
	"sync"
	"sync/atomic"
	"time"

	grantv1 "github.com/dataprism-go/dataprism/gen/dataprism/grant/v1"
	privacyv1 "github.com/dataprism-go/dataprism/gen/dataprism/privacy/v1"
	"github.com/dataprism-go/dataprism/internal/base/jsontree"
	"github.com/dataprism-go/dataprism/internal/model/catalog"
	"github.com/dataprism-go/dataprism/internal/model/source"
	"github.com/dataprism-go/dataprism/internal/platform/telemetry"
	"github.com/dataprism-go/dataprism/services/orchestrator/internal/driver"
	"github.com/dataprism-go/dataprism/services/orchestrator/internal/driver/plugin"
	"github.com/dataprism-go/dataprism/services/orchestrator/internal/guard"
)

type guardedSource struct {
	driver driver.Driver
	guard  *guard.Guard
}

type guardedResolver struct {
	plugin *plugin.Resolver
	guard  *guard.Guard
}

// Fanout is safe for concurrent use.
type Fanout struct {
	Log *slog.Logger
	// Observe is told the outcome of every fetch.
	Observe func(source string, outcome source.Outcome, took time.Duration)

	catalog *catalog.Catalog
	sources map[string]*guardedSource
	// resolvers has an entry for each entity whose key comes from a plugin.
	resolvers  map[*catalog.Entity]*guardedResolver
	plugins    *plugin.Connections
	maxSources int
}

// target is one source asked about one subject.
type target struct {
	entity       *catalog.Entity
	keyspace, id string
}

// fetch is the work on a target.
type fetch struct {
	target
	done chan struct{}
	// panicked is set if any goroutine that worked for this fetch has panicked. That can
	// happen after done is closed, while the owners of its free text are identified.
	panicked atomic.Bool

	// The fetch's own goroutine writes the rest. Others may read it once done is closed.
	outcome   source.Outcome
	records   []*jsontree.Node
	truncated bool
	// keys are those by which the source knows the subject, if it has keys of its own.
	keys []string
	// resolutions are the same for the subjects that a search names.
	resolutions []*privacyv1.Resolution
}

// call is one Gather in progress.
type call struct {
	fanout *Fanout
	plan   *grantv1.Plan
	// fetchTime is all the time that the call has for fetching.
	fetchTime time.Duration
	running   sync.WaitGroup
	// owners counts the further subjects whose identity has been asked for.
	owners atomic.Int32

	mu          sync.Mutex
	fetches     map[target]*fetch
	bytesLeft   int64
	recordsLeft int64
}

// Gather returns a reply for each source of the plan, then those that were
// needed only for a key or an identity. No fetch outlives it.
func (f *Fanout) Gather(ctx context.Context, plan *grantv1.Plan) []*privacyv1.SourceReply {
	until := time.UnixMilli(plan.GetFetchUntilUnixMs())
	ctx, cancel := context.WithDeadline(ctx, until)
	defer cancel()
	c := &call{
		fanout:      f,
		plan:        plan,
		fetchTime:   time.Until(until),
		fetches:     map[target]*fetch{},
		bytesLeft:   plan.GetMaxCallBytes(),
		recordsLeft: plan.GetMaxRecords(),
	}
	planned := c.startPlanned(ctx)
	c.running.Wait()
	return replies(planned, c.fetches)
}

// startPlanned returns a fetch for each source of the plan, in the plan's order.
func (c *call) startPlanned(ctx context.Context) []*fetch {
	var planned []*fetch
	for _, name := range c.plan.GetSources() {
		entity := c.fanout.catalog.Entity(name, catalog.EntityType(c.plan.GetEntityType()))
		if entity == nil {
			continue // this catalogue lacks the source, and privacy reports one with no reply as failed
		}
		if len(planned) >= c.fanout.maxSources {
			skipped := &fetch{target: target{entity: entity}, outcome: source.Outcome{Status: source.SkippedOverLimit}}
			c.fanout.Observe(name, skipped.outcome, 0)
			planned = append(planned, skipped)
			continue
		}
		job := c.start(ctx, target{entity: entity, keyspace: c.plan.GetKeyspace(), id: c.plan.GetSubjectId()})
		planned = append(planned, job)
		showsText := entity.HasText && c.plan.GetNeedsIdentity() && !c.isSearch()
		if showsText {
			c.spawn(job, func() { c.identify(ctx, job) })
		}
	}
	return planned
}

func (c *call) isSearch() bool { return len(c.plan.GetQueries()) > 0 }

// start begins a target's fetch, unless it has begun already.
func (c *call) start(ctx context.Context, t target) *fetch {
	// During a rollout, privacy may have admitted the call under a catalogue without the form.
	t.id = c.fanout.catalog.IDForm(t.entity.Type, t.keyspace).Canonical(t.id)

	c.mu.Lock()
	defer c.mu.Unlock()
	if job, begun := c.fetches[t]; begun {
		return job
	}
	// The outcome stays a failure unless run gets as far as replacing it.
	job := &fetch{target: t, done: make(chan struct{}), outcome: source.OutcomeOf(source.Internal)}
	c.fetches[t] = job
	c.spawn(job, func() { c.run(ctx, job) })
	return job
}

// spawn is the one place where a call starts a goroutine. A panic in work fails the
// source of job and no other. The panic's value could hold a record, so it is not logged.
func (c *call) spawn(job *fetch, work func()) {
	c.running.Go(func() {
		defer telemetry.Recover(c.fanout.Log, func() { job.panicked.Store(true) })
		work()
	})
}
