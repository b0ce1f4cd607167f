package fanout

import (
	"context"
	"slices"
	"time"

	"github.com/dataprism-go/dataprism/internal/base/jsontree"
	"github.com/dataprism-go/dataprism/internal/model/catalog"
	"github.com/dataprism-go/dataprism/internal/model/source"
)

// maxOwners limits the further subjects whose identity one read fetches.
// Text about any others is withheld.
const maxOwners = 64

// subject is someone whom free text can be about.
type subject struct {
	entityType   catalog.EntityType
	keyspace, id string
}

// identify fetches who the free text of a read is about: the subject, and the
// others that its records name as owners. It does so whatever sources the caller chose.
func (c *call) identify(ctx context.Context, job *fetch) {
	c.startIdentity(ctx, subject{entityType: job.entity.Type, keyspace: job.keyspace, id: job.id})
	<-job.done
	for _, owner := range job.otherOwners() {
		if c.owners.Load() >= maxOwners {
			return
		}
		started := c.startIdentity(ctx, job.subjectOf(owner))
		if len(started) > 0 {
			c.owners.Add(1)
		}
	}
}

// otherOwners returns, once each, those besides the subject whom the records' free text is about.
func (job *fetch) otherOwners() []catalog.Reference {
	var owners []catalog.Reference
	seen := map[catalog.Reference]bool{}
	for _, record := range job.records {
		for _, owner := range job.entity.TextSubjects(record) {
			if seen[owner] || job.isSubject(owner) {
				continue
			}
			seen[owner] = true
			owners = append(owners, owner)
		}
	}
	return owners
}

// subjectOf returns whom a reference in the source's records means. As in privacy, a key
// that was resolved for a subject of the search stands for that subject.
func (job *fetch) subjectOf(ref catalog.Reference) subject {
	for _, resolution := range job.resolutions {
		named := resolution.GetSubject()
		if named.GetEntityType() == string(ref.Type) && slices.Contains(resolution.GetKeys(), ref.ID) {
			return subject{entityType: ref.Type, keyspace: named.GetKeyspace(), id: named.GetId()}
		}
	}
	return subject{entityType: ref.Type, keyspace: job.entity.Source.Keyspace(ref.Type), id: ref.ID}
}

// identitySources returns those that a subject's id can reach.
func (c *call) identitySources(s subject) []*catalog.Entity {
	cat := c.fanout.catalog
	var found []*catalog.Entity
	for _, entity := range cat.Holders(s.entityType) {
		if entity.Identity && cat.Reaches(s.keyspace, entity) {
			found = append(found, entity)
		}
	}
	return found
}

// startIdentity asks each of a subject's identity sources.
func (c *call) startIdentity(ctx context.Context, s subject) []*fetch {
	var started []*fetch
	for _, entity := range c.identitySources(s) {
		started = append(started, c.startRead(ctx, target{entity: entity, keyspace: s.keyspace, id: s.id}))
	}
	return started
}

// noteOwners charges one hit whose free text is needed to the call's limits. It adds
// those whom the text is about to owners, if they have an identity to fetch.
func (c *call) noteOwners(job *fetch, hit *jsontree.Node, owners map[subject]bool) error {
	if err := c.scans.takeTextRecord(); err != nil {
		return err
	}
	for _, ref := range job.entity.TextSubjects(hit) {
		owner := job.subjectOf(ref)
		if len(c.identitySources(owner)) == 0 {
			continue
		}
		if err := c.scans.takeOwner(owner); err != nil {
			return err
		}
		owners[owner] = true
	}
	return nil
}

// identifyOwners fetches the identities of a search's owners, and sends them. Privacy withholds
// the text of an owner whose identity source failed. But if the call's own time or bytes
// ran out first, the search was too large, and is refused.
func (c *call) identifyOwners(ctx context.Context, owners map[subject]bool) error {
	var reads []*fetch
	for owner := range owners {
		reads = append(reads, c.startIdentity(ctx, owner)...)
	}
	for _, read := range reads {
		<-read.done
	}
	c.sendIdentities()
	for _, read := range reads {
		ranOutOfTime := !isConclusive(read.outcome) && isOver(ctx)
		if ranOutOfTime || read.outcome.Reason == source.ScanTooLarge {
			return source.TextScanTooLarge
		}
	}
	return nil
}

// isOver reports whether the call has no time left. A fetch can see its deadline pass a moment before ctx does.
func isOver(ctx context.Context) bool {
	deadline, _ := ctx.Deadline()
	return ctx.Err() != nil || !time.Now().Before(deadline)
}
