package draft

import (
	"cmp"
	"errors"
	"fmt"

	"github.com/spf13/cobra"

	"github.com/dataprism-go/dataprism/internal/base/plain"
	"github.com/dataprism-go/dataprism/internal/base/yamlconf"
	"github.com/dataprism-go/dataprism/internal/command/catalog/draft/propose"
	"github.com/dataprism-go/dataprism/internal/command/catalog/draft/review"
	"github.com/dataprism-go/dataprism/internal/command/catalog/draft/ruletext"
	"github.com/dataprism-go/dataprism/internal/command/catalog/draft/suggest"
	"github.com/dataprism-go/dataprism/internal/model/catalog"
)

// updateFile adds to the file of --update the fields and proposals that it lacks, and changes nothing else.
func (d *drafter) updateFile(cmd *cobra.Command, o *origin) error {
	reviewed, err := d.reviewedEntity(o)
	if err != nil {
		return err
	}
	advice := suggest.For(d.entity, o.records, o.lookup)
	proposals, note := propose.For(advice.Fields, o.listing, reviewed)
	_, wasProposed := reviewed.Proposals.Get("search")
	if reviewed.Search == nil && !wasProposed {
		note = cmp.Or(note, o.whyNoListing)
	}
	if note != "" {
		cmd.PrintErrln(ruletext.Printable(note))
	}

	p := &page{acceptOwners: d.acceptOwners}
	fields := unlisted(advice.Fields, reviewed.Fields)
	if len(fields) > 0 {
		p.fields(0, fields, "")
	}
	p.proposals(0, proposals)
	if err := p.reportFaults(cmd); err != nil {
		return err
	}
	if p.Len() == 0 {
		cmd.PrintErrf("Nothing is new, so %s is as it was.\n", d.update)
		return nil
	}
	if err := review.Extend(d.update, d.entity, p.String()); err != nil {
		return err
	}
	if len(fields) > 0 && o.listing != nil && o.listing.Kind == propose.Table {
		cmd.PrintErrln("The file's statements are as they were. Add the new columns to get, and to the search's query if it has one.")
	}
	cmd.PrintErrf("Added %s and %s to review. Run: dataprism catalog review %s\n",
		plain.Count(p.todos, "field"), plain.Count(len(proposals), "proposal"), d.update)
	return nil
}

// reviewedEntity reads the entity as the file states it. The file may still have todos.
func (d *drafter) reviewedEntity(o *origin) (*catalog.Entity, error) {
	data, err := yamlconf.Read(d.update)
	if err != nil {
		return nil, err
	}
	var source catalog.Source
	if faults := yamlconf.Decode(d.update, data, &source); len(faults) > 0 {
		return nil, faults.Err()
	}
	entity := source.Entity(catalog.EntityType(d.entity))
	switch {
	case source.Name != d.source:
		err = errors.New("it describes another source than --source")
	case !source.Connector.Has(o.kind):
		err = fmt.Errorf("its connector is not %s, as this draft's is", o.kind)
	case entity == nil:
		err = errors.New("it lacks the entity that --entity names; draft that without --update, and copy it in")
	default:
		return entity, nil
	}
	return nil, fmt.Errorf("%s: %w", d.update, err)
}

// unlisted returns the suggestions for fields that have no rule yet, within the objects that hold them.
func unlisted(suggested []*suggest.Field, listed yamlconf.Map[catalog.Rule]) []*suggest.Field {
	var fresh []*suggest.Field
	for _, f := range suggested {
		rule, isListed := listed.Get(f.Name)
		if !isListed {
			fresh = append(fresh, f)
			continue
		}
		if f.Keyed != (rule.Values != nil) {
			continue
		}
		if f.Keyed {
			rule = *rule.Values
		}
		members := unlisted(f.Fields, rule.Fields)
		if rule.Has("fields") && len(members) > 0 {
			fresh = append(fresh, &suggest.Field{Name: f.Name, Keyed: f.Keyed, Fields: members})
		}
	}
	return fresh
}
