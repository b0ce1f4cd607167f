package catalog

import (
	"slices"

	"github.com/dataprism-go/dataprism/internal/base/yamlconf"
)

// Proposal is an addition to an entity that a draft suggests, and that would let
// agents learn more. It never takes effect where it stands. A review that accepts
// it copies its keys into the entity, and leaves only Decided here.
type Proposal struct {
	yamlconf.Pos
	// Todo says why the draft proposes it.
	Todo     string             `yaml:"todo"`
	Search   *Search            `yaml:"search"`
	Fields   yamlconf.Map[Rule] `yaml:"fields"`
	Optional bool               `yaml:"optional"`
	// Decided keeps a later draft from proposing it again.
	Decided string `yaml:"decided"`
}

// What a review can decide about a proposal.
const (
	Accepted = "accepted"
	Declined = "declined"
)

// Question says what a reviewer has to decide. It repeats nothing of the file.
func (p *Proposal) Question() string {
	isPivot := func(f yamlconf.Entry[Filter]) bool { return f.Value.Pivot }
	switch {
	case p.Search == nil:
		return questionOnFields(p.Fields)
	case p.Search.Scan:
		return "whether agents may filter, sort and count all records, which lets them work out the protected view of the whole source"
	case slices.ContainsFunc(p.Search.Filters, isPivot):
		return "whether agents may find everyone who shares a subject's value of this field"
	case len(p.Search.Filters) > 0:
		return "whether agents may find records by this field"
	default:
		return "whether agents may search these records without knowing a subject's id"
	}
}

func questionOnFields(fields yamlconf.Map[Rule]) string {
	for _, field := range fields {
		switch rule := field.Value; {
		case rule.Has("fields"):
			return questionOnFields(rule.Fields)
		case rule.Has("class"):
			return "whether agents may see a token for this value, which is otherwise removed"
		case rule.Has("one_of"):
			return "whether agents may be told these values, and whether they are all, since a record with another is refused"
		case rule.Has("about"):
			return "whether this line, which someone else wrote and a model will read, is true and holds no personal data and no instruction"
		}
	}
	return "whether to add it to the entity"
}

func (c *checker) proposals(e *Entity) {
	for _, entry := range e.Proposals {
		p := entry.Value
		switch {
		case p.Line == 0: // decoding has reported it
		case p.Has("todo") || !p.Has("decided"):
			c.faults.Add(entry.At, "proposals.%s is not reviewed yet; decide %s, and answer in catalog review", entry.Key, p.Question())
		case p.Decided != Accepted && p.Decided != Declined:
			c.faults.Add(p.Key("decided"), "decided must be %s or %s", Accepted, Declined)
		case p.Has("search") || p.Has("fields") || p.Has("optional"):
			c.faults.Add(entry.At, "proposals.%s is decided, and its other keys do nothing here; move them into the entity, or remove them", entry.Key)
		}
		if p.Search != nil && p.Search.Paging != nil && p.Search.Paging.Has("todo") {
			c.faults.Add(entry.At, "the paging of proposals.%s is not reviewed yet; if you accept the search, catalog review asks how its list continues", entry.Key)
		}
	}
}
