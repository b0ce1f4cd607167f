package admission

import (
	"slices"
	"time"

	"google.golang.org/protobuf/proto"

	deskv1 "github.com/dataprism-go/dataprism/gen/dataprism/desk/v1"
	"github.com/dataprism-go/dataprism/internal/model/refusal"
	"github.com/dataprism-go/dataprism/internal/model/scope"
	"github.com/dataprism-go/dataprism/internal/protect/text/principal"
)

// maxWarrantBytes bounds what a warrant adds to a grant and to the audit log.
const maxWarrantBytes = 32 << 10

// checkWarrant returns the scope of a warrant that says all that its records have to.
func checkWarrant(deployment string, warrant *deskv1.Warrant) (scope.ID, error) {
	// A later release of reident may state a condition that this one would ignore.
	if proto.Size(warrant) > maxWarrantBytes || isExtended(warrant) {
		return scope.ID{}, refusal.InvalidArgument
	}
	required := []string{warrant.GetCallId(), warrant.GetRequestId(), warrant.GetPurpose(), warrant.GetRequester().GetPrincipal()}
	if slices.Contains(required, "") {
		return scope.ID{}, refusal.InvalidArgument
	}
	id, err := scope.FromBytes(warrant.GetScope().GetId())
	if err != nil || !isDerivedAsStated(deployment, id, warrant.GetScope()) {
		return scope.ID{}, refusal.InvalidArgument
	}
	return id, nil
}

// isDerivedAsStated reports whether an id is that of the case, or the principal and day,
// that came with it. Otherwise a record, or a new scope's pin, would name another's case.
func isDerivedAsStated(deployment string, id scope.ID, stated *deskv1.Scope) bool {
	realm := scope.Realm{Deployment: deployment, Issuer: stated.GetIssuer(), Tenant: stated.GetTenant()}
	namesCase := stated.GetCaseId() != ""
	namesDay := stated.GetPrincipal() != "" || stated.GetDay() != ""
	switch {
	case namesCase && namesDay:
		return false
	case namesCase:
		return id == realm.OfCase(stated.GetCaseId())
	case namesDay:
		day, err := time.Parse(time.DateOnly, stated.GetDay())
		return err == nil && id == realm.OfPrincipal(stated.GetPrincipal(), day)
	default:
		return true
	}
}

// hasTwoPeople reports whether a warrant has an approver who cannot be its requester.
func hasTwoPeople(warrant *deskv1.Warrant) bool {
	approver := warrant.GetApprover().GetPrincipal()
	return approver != "" && !principal.MightBeSame(warrant.GetRequester().GetPrincipal(), approver)
}
