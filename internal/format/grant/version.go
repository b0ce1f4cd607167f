package grant

import (
	"google.golang.org/protobuf/proto"

	grantv1 "github.com/dataprism-go/dataprism/gen/dataprism/grant/v1"
	privacyv1 "github.com/dataprism-go/dataprism/gen/dataprism/privacy/v1"
	"github.com/dataprism-go/dataprism/internal/model/tool"
)

// A service ignores the fields of a message that it does not know. One of an earlier
// release would so skip a filter, or take a page for a whole scan. A grant that needs
// such fields therefore has a later version, whose plan that service cannot open.
// Every other grant keeps version 1, so that calls go on while replicas are replaced.
const (
	version1 = 0 // it has no version field
	version2 = 2
	// version3 is that of the desk's grants, and of no others.
	version3 = 3
)

// planUses has the label under which each version seals its plan.
var planUses = map[uint32]string{
	version1: "dataprism-grant-plan-v1",
	version2: "dataprism-grant-plan-v2",
	version3: "dataprism-grant-plan-v3",
}

// versionFor returns the earliest version that holds a grant. The context of a scan, and
// of any other call that asks something of the protected view, has the call's arguments.
func versionFor(context *grantv1.Context) uint32 {
	if context.GetDesk() != nil {
		return version3
	}
	if context.GetArguments() != nil || len(context.GetCursorMark()) > 0 {
		return version2
	}
	return version1
}

// HasNewArguments reports whether a call has arguments that a replica of privacy which
// knows only version 1 would ignore. The context of its grant has to hold them.
func HasNewArguments(name tool.Name, args *privacyv1.Arguments) bool {
	known := &privacyv1.Arguments{EntityType: args.GetEntityType(), Cursor: args.GetCursor()}
	if name.Spec().Plan == tool.PlanSearch {
		known.Filters = args.GetFilters()
		known.Limit = args.GetLimit()
	} else {
		known.SubjectId = args.GetSubjectId()
		known.Sources = args.GetSources()
	}
	return proto.Size(args) > proto.Size(known)
}

// Covers is the gateway's side: it reports whether the replica that issued a grant
// has read all of the call's arguments.
func Covers(grant []byte, name tool.Name, args *privacyv1.Arguments) bool {
	if !HasNewArguments(name, args) {
		return true
	}
	g := &grantv1.Grant{}
	if err := proto.Unmarshal(grant, g); err != nil {
		return false
	}
	return g.GetVersion() >= version2
}
