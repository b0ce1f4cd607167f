package fanout

import (
	"context"

	privacyv1 "github.com/dataprism-go/dataprism/gen/dataprism/privacy/v1"
	"github.com/dataprism-go/dataprism/internal/model/catalog"
)

func (c *call) isReveal() bool { return len(c.plan.GetDesk().GetSubjects()) > 0 }

// reveal fetches each of the plan's subjects, and sends replies that say whom they are about.
// The records of a source that was asked only for another's key are not sent.
func (c *call) reveal(ctx context.Context) error {
	var planned []*fetch
	for _, who := range c.plan.GetDesk().GetSubjects() {
		planned = append(planned, c.startReadsOf(ctx, who)...)
	}
	c.running.Wait()
	c.outbox.sendOnce(planned, (*fetch).identityReply)
	return c.outbox.failure()
}

// startReadsOf returns a fetch for each of the plan's sources that can be asked about a subject.
func (c *call) startReadsOf(ctx context.Context, who *privacyv1.Identity) []*fetch {
	cat := c.fanout.catalog
	var reads []*fetch
	for _, name := range c.plan.GetSources() {
		entity := cat.Entity(name, catalog.EntityType(who.GetEntityType()))
		if entity == nil || !cat.Reaches(who.GetKeyspace(), entity) {
			continue
		}
		t := target{entity: entity, keyspace: who.GetKeyspace(), id: who.GetId()}
		if len(reads) >= c.fanout.maxSources {
			reads = append(reads, c.skip(t))
			continue
		}
		reads = append(reads, c.startRead(ctx, t))
	}
	return reads
}
