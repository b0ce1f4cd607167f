package fanout

import (
	"context"
	"slices"
	"strings"

	"github.com/dataprism-go/dataprism/internal/base/jsontree"
	"github.com/dataprism-go/dataprism/internal/base/secret"
	"github.com/dataprism-go/dataprism/internal/model/catalog"
	"github.com/dataprism-go/dataprism/internal/model/source"
)

const (
	// maxKeys limits the keys under which one source may know one subject.
	maxKeys = 16
	// maxOwners limits the further subjects whose identity one call fetches.
	// Text about any others is withheld.
	maxOwners = 64
)

// resolve returns the keys by which a source knows the subject. None means that
// the source it depends on knows of none.
func (c *call) resolve(ctx context.Context, t target) ([]string, error) {
	if t.entity.Source.Keyspace(t.entity.Type) == t.keyspace {
		return []string{t.id}, nil
	}
	key := t.entity.KeyFrom
	if key == nil {
		return nil, source.KeyUnresolved
	}
	if key.Plugin != nil {
		return c.askResolver(ctx, t)
	}
	from := c.start(ctx, target{c.catalog.Entity(key.From, t.entity.Type), t.keyspace, t.id})
	<-from.done // the catalogue has no cycles, and every fetch has a deadline
	if status := from.outcome.Status; status != source.Answered && status != source.NoData || from.truncated {
		return nil, source.KeyUnresolved
	}
	rule := from.entity.Root.Sole(key.Field)
	var keys []string
	for _, record := range from.records {
		if !from.isAboutSubject(record) {
			continue
		}
		for applies, value := range from.entity.Root.Values(record, key.Field) {
			if id, ok := rule.IDIn(value); ok && applies == rule && !slices.Contains(keys, id) {
				if keys = append(keys, id); len(keys) > maxKeys {
					return nil, source.KeyUnresolved
				}
			}
		}
	}
	return keys, nil
}

func (c *call) askResolver(ctx context.Context, t target) (keys []string, err error) {
	if t.keyspace != "" {
		return nil, source.KeyUnresolved
	}
	resolver := c.resolvers[t.entity]
	outcome := resolver.Do(ctx, c.span, func(ctx context.Context) (err error) {
		keys, err = resolver.Resolve(ctx, t.entity, secret.New(t.id))
		return err
	})
	if outcome.Status != source.Answered {
		c.Log.Warn("a resolver gave no keys", "call", c.plan.GetCallId(), "source", t.entity.Source.Name, "status", outcome.Status, "reason", outcome.Reason)
		return nil, source.KeyUnresolved
	}
	keys = slices.Compact(slices.Sorted(slices.Values(keys)))
	if len(keys) > maxKeys || slices.ContainsFunc(keys, func(key string) bool { return key == "" || key != strings.TrimSpace(key) || len(key) > catalog.MaxID }) {
		return nil, source.KeyUnresolved
	}
	return keys, nil
}

// isAboutSubject is false for a record that names another subject of the type
// asked for, whose key would fetch that other subject's records.
func (job *fetch) isAboutSubject(record *jsontree.Node) bool {
	owner, ok := job.ownerOf(record)
	return !ok || owner.Type != job.entity.Type || job.isSubject(owner)
}

func (job *fetch) ownerOf(record *jsontree.Node) (catalog.Reference, bool) {
	if job.entity.Owner == nil {
		return catalog.Reference{}, false
	}
	return job.entity.Owner.Find(record)
}

func (job *fetch) isSubject(ref catalog.Reference) bool {
	return ref.Type == job.entity.Type && (slices.Contains(job.keys, ref.ID) || job.entity.KeyFrom == nil && ref.ID == job.id)
}

// identify fetches who a source's free text is about: the subject, and the
// others that its records name as owners. It does so whatever sources the caller chose.
func (c *call) identify(ctx context.Context, job *fetch) {
	ask := func(t catalog.EntityType, keyspace, id string) (asked bool) {
		for _, entity := range c.catalog.Holders(t) {
			if entity.Identity && c.catalog.Reaches(keyspace, entity) {
				c.start(ctx, target{entity, keyspace, id})
				asked = true
			}
		}
		return asked
	}
	ask(job.entity.Type, job.keyspace, job.id)
	<-job.done
	seen := map[catalog.Reference]bool{}
	for _, record := range job.records {
		for _, owner := range job.entity.TextSubjects(record) {
			if seen[owner] || job.isSubject(owner) {
				continue
			}
			if seen[owner] = true; c.owners.Load() < maxOwners && ask(owner.Type, job.entity.Source.Keyspace(owner.Type), owner.ID) {
				c.owners.Add(1)
			}
		}
	}
}
