package admission

import (
	"strings"

	privacyv1 "github.com/dataprism-go/dataprism/gen/dataprism/privacy/v1"
	"github.com/dataprism-go/dataprism/internal/model/catalog"
	"github.com/dataprism-go/dataprism/internal/model/refusal"
	"github.com/dataprism-go/dataprism/internal/protect/pseudonym"
)

// read plans a fetch of one subject from the holders that can be asked about it.
func (in interpreter) read(handles *pseudonym.Handles, holders []*catalog.Entity, args *privacyv1.Arguments) (ask, error) {
	entityType := holders[0].Type
	asked := ask{subject: pseudonym.Subject{Type: entityType}}

	typed := strings.TrimSpace(args.GetSubjectId())
	if isLink(typed) {
		subject, ok := handles.OpenLink(entityType, typed)
		if !ok {
			return asked, in.adviseOnLink(handles, typed)
		}
		asked.subject = in.canonical(subject)
	} else {
		if typed == "" || len(typed) > catalog.MaxID {
			return asked, refusal.IDLength.In("subjectId")
		}
		bare := in.catalog.IDForm(entityType, "").Bare(typed)
		if kind := in.standInKind(bare); kind != pseudonym.NoStandIn {
			return asked, adviseOnStandIn(kind, "subjectId")
		}
		asked.subject = in.canonical(pseudonym.Subject{Type: entityType, ID: typed})
		asked.cost.tried = []string{in.scope.Marker(asked.subject)}
	}
	asked.cost.read = []string{in.scope.Marker(asked.subject)}

	var reachable []string
	for _, entity := range holders {
		if in.catalog.Reaches(asked.subject.Keyspace, entity) {
			reachable = append(reachable, entity.Source.Name)
		}
	}
	chosen, err := in.chooseSources(reachable, args.GetSources())
	if err != nil {
		return asked, err
	}
	// Every source can be asked about a real id, but a link can hold the key of a source that the role cannot read.
	if len(chosen) == 0 {
		return asked, refusal.LinkLeadsNowhere.In("subjectId")
	}
	asked.sources = chosen
	return asked, nil
}

// canonical gives a subject's id its one spelling. A link needs that too, since it may
// have been sealed before the catalogue gave the id a form.
func (in interpreter) canonical(subject pseudonym.Subject) pseudonym.Subject {
	subject.ID = in.catalog.IDForm(subject.Type, subject.Keyspace).Canonical(subject.ID)
	return subject
}

func isLink(text string) bool { return strings.HasPrefix(text, pseudonym.LinkPrefix) }

// chooseSources picks the sources that the caller named, or all if it named none. A
// role that sees aliases must name aliases, or it could find out what they stand for.
func (in interpreter) chooseSources(available, labels []string) ([]string, error) {
	if len(labels) == 0 {
		return available, nil
	}
	unmatched := make(map[string]bool, len(labels))
	for _, label := range labels {
		unmatched[label] = true
	}
	var chosen []string
	for _, name := range available {
		label := in.label(name)
		if unmatched[label] {
			chosen = append(chosen, name)
			delete(unmatched, label)
		}
	}
	if len(unmatched) > 0 {
		return nil, refusal.UnknownSource.In("sources", in.labels(available)...)
	}
	return chosen, nil
}
