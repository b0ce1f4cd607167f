package fanout

import (
	"context"

	"github.com/dataprism-go/dataprism/internal/model/catalog"
)

// maxOwners limits the further subjects whose identity one call fetches.
// Text about any others is withheld.
const maxOwners = 64

// identify fetches who a source's free text is about: the subject, and the
// others that its records name as owners. It does so whatever sources the caller chose.
func (c *call) identify(ctx context.Context, job *fetch) {
	c.startIdentity(ctx, job.entity.Type, job.keyspace, job.id)
	<-job.done
	for _, owner := range job.otherOwners() {
		if c.owners.Load() >= maxOwners {
			return
		}
		keyspace := job.entity.Source.Keyspace(owner.Type)
		started := c.startIdentity(ctx, owner.Type, keyspace, owner.ID)
		if started {
			c.owners.Add(1)
		}
	}
}

// startIdentity asks every identity source that the id can reach, and reports whether there is one.
func (c *call) startIdentity(ctx context.Context, entityType catalog.EntityType, keyspace, id string) (started bool) {
	cat := c.fanout.catalog
	for _, entity := range cat.Holders(entityType) {
		if entity.Identity && cat.Reaches(keyspace, entity) {
			c.start(ctx, target{entity: entity, keyspace: keyspace, id: id})
			started = true
		}
	}
	return started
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
