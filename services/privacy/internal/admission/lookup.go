package admission

import (
	"context"
	"slices"
	"time"

	deskv1 "github.com/dataprism-go/dataprism/gen/dataprism/desk/v1"
	privacyv1 "github.com/dataprism-go/dataprism/gen/dataprism/privacy/v1"
	"github.com/dataprism-go/dataprism/internal/model/policy"
	"github.com/dataprism-go/dataprism/internal/model/refusal"
	"github.com/dataprism-go/dataprism/internal/model/tool"
	"github.com/dataprism-go/dataprism/internal/platform/state"
	"github.com/dataprism-go/dataprism/internal/protect/engine"
	"github.com/dataprism-go/dataprism/internal/protect/pseudonym"
)

// AdmitLookup returns a nil error only for a lookup that is permitted, and whose id or values
// are paid for. A lookup is planned as a read or a search by the desk's own role.
func (g *Gate) AdmitLookup(ctx context.Context, req *deskv1.AdmitLookupRequest, now time.Time) (*DeskDecision, error) {
	d, err := g.beginDesk(ctx, Lookup, req.GetWarrant(), now)
	if err != nil {
		return d, err
	}
	if g.Policy.Desk == nil {
		return d, refusal.NoDesk.In("")
	}
	d.Call.Tool, d.arguments = asToolCall(req)
	if err := checkShape(d.Call.Tool.Spec(), d.arguments); err != nil {
		return d, err
	}
	if d.arguments.GetSubjectId() != "" && len(d.arguments.GetFilters()) > 0 {
		return d, refusal.WrongShape.In("", "subjectId", "filters")
	}

	if err := g.openForLookup(ctx, d, now); err != nil {
		return d, err
	}
	bound, err := bind(d.Call.Scope, d.Call.Tool, d.arguments)
	if err != nil {
		return d, err
	}
	d.fingerprint = bound.call

	asked, err := g.interpret(&d.Call, d.arguments)
	asked.copyTo(&d.Call)
	if err != nil {
		return d, inDeskWords(err)
	}
	if isStoppedByPauses(&d.Call) {
		return d, refusal.Paused
	}

	day, err := g.deskDayOf(now)
	if err != nil {
		return d, err
	}
	d.tried = triedMarkers(day.keyed, asked.subject, d.arguments.GetFilters())
	return d, g.State.Pay(ctx, day.budget.Count(d.tried...))
}

// asToolCall returns the read or the search that a lookup amounts to.
func asToolCall(req *deskv1.AdmitLookupRequest) (tool.Name, *privacyv1.Arguments) {
	args := &privacyv1.Arguments{EntityType: req.GetEntityType(), SubjectId: req.GetSubjectId(), Filters: req.GetFilters()}
	if req.GetSubjectId() != "" || len(req.GetFilters()) == 0 {
		return tool.GetEntityContext, args
	}
	args.Limit = maxHits
	return tool.SearchEntityData, args
}

// inDeskWords replaces the refusals that speak of an agent's role.
func inDeskWords(err error) error {
	advice := refusal.AdviceIn(err)
	if advice.Mistake == refusal.NotSearchable || advice.Mistake == refusal.UnknownFilter {
		return refusal.NotLookedUpBy.In(advice.Argument, advice.Valid...)
	}
	return err
}

// isStoppedByPauses reports whether paused sources leave a lookup no whole answer. One source
// can show that an id exists, but a search has to hear from all of its sources.
func isStoppedByPauses(call *engine.Call) bool {
	if call.Tool == tool.GetEntityContext {
		return allPaused(call.Sources, call.PausedSources)
	}
	isPaused := func(source string) bool { return slices.Contains(call.PausedSources, source) }
	return slices.ContainsFunc(call.Sources, isPaused)
}

// triedMarkers returns a marker for a lookup's id, or one for each distinct value of its filters.
// An id has its subject's marker, so it is not charged again if it turns out to be a hit.
//
// With several filters, each marker depends on all the values. Otherwise a few hundred
// values, once paid for, could be tried in millions of combinations for nothing.
func triedMarkers(day *pseudonym.Scope, requested pseudonym.Subject, filters []*privacyv1.Filter) []string {
	if requested.ID != "" {
		return []string{day.Marker(requested)}
	}
	var markers []string
	for _, filter := range filters {
		for _, value := range filter.GetValues() {
			markers = append(markers, day.Fingerprint("value", string(requested.Type), filter.GetField(), value))
		}
	}
	slices.Sort(markers)
	markers = slices.Compact(markers)
	if len(filters) == 1 {
		return markers
	}
	combination := day.Fingerprint(markers...)
	for i, marker := range markers {
		markers[i] = day.Fingerprint("combined value", combination, marker)
	}
	return markers
}

// openForLookup finds or starts a lookup's scope, and checks that it has not ended.
func (g *Gate) openForLookup(ctx context.Context, d *DeskDecision, now time.Time) error {
	var err error
	if !d.isOpened {
		d.pin, err = g.startScope(ctx, d, now)
		if err != nil {
			return err
		}
	}
	if !d.pin.Live(now) {
		return refusal.ScopeClosed
	}
	d.Call.Scope, err = g.Keys.Scope(d.scopeID, d.pin.KeyID, d.pin.Algorithm)
	return err
}

// startScope opens a scope as the first call of one of its agents would now. No
// such call could open one that is known only by its id, or is of another day.
func (g *Gate) startScope(ctx context.Context, d *DeskDecision, now time.Time) (state.Pin, error) {
	stated := d.warrant.GetScope()
	agent := &privacyv1.Caller{
		Issuer:    stated.GetIssuer(),
		Tenant:    stated.GetTenant(),
		Principal: stated.GetPrincipal(),
		CaseId:    stated.GetCaseId(),
	}
	kind := policy.PrincipalScope
	if stated.GetCaseId() != "" {
		kind = policy.CaseScope
	}
	id, proposed := g.proposeScope(agent, kind, now)
	if id != d.scopeID {
		return state.Pin{}, refusal.ScopeNotOpen.In("")
	}
	switches, err := g.State.Switches(ctx)
	if err != nil {
		return state.Pin{}, err
	}
	return g.State.Open(ctx, id, switches, proposed)
}
