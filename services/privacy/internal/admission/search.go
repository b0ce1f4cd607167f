package admission

import (
	"cmp"

	privacyv1 "github.com/dataprism-go/dataprism/gen/dataprism/privacy/v1"
	"github.com/dataprism-go/dataprism/internal/model/catalog"
	"github.com/dataprism-go/dataprism/internal/model/tool"
	"github.com/dataprism-go/dataprism/internal/protect/pseudonym"
)

const defaultHits = 25

// search plans a query for each source that can answer all of the arguments.
func (in interpreter) search(spec tool.Spec, holders []*catalog.Entity, args *privacyv1.Arguments) (ask, error) {
	asked := ask{subject: pseudonym.Subject{Type: holders[0].Type}, hits: cmp.Or(int(args.GetLimit()), defaultHits)}
	chosen, err := in.chooseSources(holders, args.GetSources())
	if err != nil {
		return asked, err
	}
	queries, err := in.Plan(spec, chosen, args)
	if err != nil {
		return asked, err
	}
	return asked.with(queries)
}
