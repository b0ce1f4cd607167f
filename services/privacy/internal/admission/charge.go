package admission

import (
	"context"
	"fmt"
	"slices"
	"time"

	"github.com/dataprism-go/dataprism/internal/model/tag"

	privacyv1 "github.com/dataprism-go/dataprism/gen/dataprism/privacy/v1"
	"github.com/dataprism-go/dataprism/internal/model/policy"
	"github.com/dataprism-go/dataprism/internal/model/refusal"
	"github.com/dataprism-go/dataprism/internal/platform/state"
	"github.com/dataprism-go/dataprism/internal/protect/engine"
	"github.com/dataprism-go/dataprism/internal/protect/pseudonym"
	"github.com/dataprism-go/dataprism/internal/protect/query"
)

// pay charges for a call, and uses its approval if it needs one. The real ids
// come first, so that a caller who has none left can neither ask for an approval
// nor spend the budgets that a case shares.
func (g *Gate) pay(ctx context.Context, d *Decision, req *privacyv1.AdmitRequest, c query.Cost, now time.Time, meanwhile func()) error {
	call := &d.Call
	caller := req.GetCaller()

	if len(c.Tried) > 0 && call.Role.RealIDs == 0 {
		return refusal.NoRealIDs.In("")
	}
	d.RealIDs = realIDMarkers(call.Scope, caller, c.Tried)
	realIDs := realIDBudget(call.Scope, call.Role, caller).Count(d.RealIDs...)

	d.Tier = tierOf(g.Catalog, call.Tool, call.Sources)
	d.Bypass = call.Role.BreakGlass
	if needsApproval(call.Role, d.Tier) {
		// These ids are in the charges below too. A budget counts each only once.
		if err := g.State.Pay(ctx, realIDs); err != nil {
			return err
		}
		if err := g.useApproval(ctx, d, req, now); err != nil {
			return err
		}
	}

	charges := []state.Charge{realIDs}
	if scans(call) {
		charges = append(charges, scanBudget(call).Take(scanDeposit))
	}
	if call.Requested.ID != "" {
		subject, err := g.SubjectCharges(call, caller, now, call.Requested)
		if err != nil {
			return err
		}
		charges = append(charges, subject...)
	}
	charges = append(charges, readCharges(call, c)...)
	if d.ApprovalID != "" {
		return g.State.PayApproved(ctx, call.Scope.ID, d.ApprovalID, meanwhile, charges...)
	}
	return g.State.PayWhile(ctx, meanwhile, charges...)
}

// maxTypedTags limits the distinct tags that a scope's filters can name. A caller can
// make tags up, and the ledger has to keep a total for each.
const maxTypedTags = 20_000

// readCharges counts one read of each subject that a call names, however it names them.
//
// A tag does not say whose it is, so every read is counted under the subject's tag. A
// subject that is known is also counted under its marker, since that is the only count
// which earlier releases keep. A tag is never charged as a subject: only an answer that shows one is.
func readCharges(call *engine.Call, c query.Cost) []state.Charge {
	known := slices.Clone(c.Linked)
	if call.Requested.ID != "" {
		known = append(known, call.Requested)
	}
	typed := distinct(tagMarkers(call.Scope, c.Tags))
	underTags := distinct(slices.Concat(typed, tagMarkers(call.Scope, tagsIn(call.Scope, known))))
	underMarkers := distinct(markersIn(call.Scope, known))

	typedTags := state.Budget{Scope: call.Scope.ID, Kind: state.TypedTags, Limit: maxTypedTags}
	charges := []state.Charge{typedTags.Count(typed...)}
	for _, marker := range slices.Concat(underTags, underMarkers) {
		charges = append(charges, readBudget(call, marker).Take(1))
	}
	return charges
}

// tagMarkers returns what stands for some tags on the bus.
func tagMarkers(in *pseudonym.Scope, tags []tag.Tag) []string {
	markers := make([]string, len(tags))
	for i, t := range tags {
		markers[i] = in.TagMarker(t)
	}
	return markers
}

// tagsIn returns the distinct tags of some subjects.
func tagsIn(in *pseudonym.Scope, subjects []pseudonym.Subject) []tag.Tag {
	var tags []tag.Tag
	for _, subject := range subjects {
		tags = append(tags, in.Persona(subject).Tag)
	}
	return distinct(tags)
}

// readBudget counts the reads of one page about a subject. A later page does not count as
// another read of the first, or a long answer could never be read to its end. It has a
// budget of its own, so that a cursor cannot be used to watch a subject without limit.
//
// A page is known by its place alone. If it were known by the whole cursor, a source
// that keeps changing would give new cursors, and so new budgets, for ever.
func readBudget(call *engine.Call, subjectMarker string) state.Budget {
	budget := state.Budget{Scope: call.Scope.ID, Kind: state.Reads, Marker: subjectMarker, Limit: call.Limits.ReadsPerSubject}
	if cursor := call.Cursor; cursor.Source != "" {
		place := fmt.Sprint(cursor.Offset, cursor.Mark.Within, cursor.Mark.Onward)
		budget.Marker = call.Scope.Fingerprint("page", subjectMarker, cursor.Source, place)
	}
	return budget
}

// realIDMarkers makes each tried id the caller's own. A role shares one budget, but
// an id is free only to a caller who has paid for it. Otherwise a caller with none
// left could still find a colleague's ids by trying.
func realIDMarkers(in *pseudonym.Scope, caller *privacyv1.Caller, tried []string) []string {
	var markers []string
	for _, marker := range distinct(tried) {
		markers = append(markers, in.Fingerprint("tried", caller.GetPrincipal(), marker))
	}
	return markers
}

// realIDBudget is shared by a role that sets real_ids. The default limit is for each
// principal: it only bounds guessing, and must not bind before subjects_per_scope does.
func realIDBudget(in *pseudonym.Scope, role *policy.Role, caller *privacyv1.Caller) state.Budget {
	holder := in.PrincipalMarker(caller.GetPrincipal())
	if role.Has("real_ids") {
		holder = in.RoleMarker(role.Name)
	}
	return state.Budget{Scope: in.ID, Kind: state.RealIDs, Marker: holder, Limit: role.RealIDs}
}

// SubjectCharges counts distinct subjects against the caller's day and then the scope.
func (g *Gate) SubjectCharges(call *engine.Call, caller *privacyv1.Caller, now time.Time, subjects ...pseudonym.Subject) ([]state.Charge, error) {
	if len(subjects) == 0 {
		return nil, nil
	}
	day, err := g.Keys.Scope(g.dayOf(caller, now), g.Keys.Current, pseudonym.Algorithm)
	if err != nil {
		return nil, err
	}
	daily := state.Budget{Scope: day.ID, Kind: state.DailySubjects, Limit: call.Limits.SubjectsPerPrincipalPerDay}
	inScope := state.Budget{Scope: call.Scope.ID, Kind: state.Subjects, Limit: call.Limits.SubjectsPerScope}
	return []state.Charge{
		daily.Count(markersIn(day, subjects)...),
		inScope.Count(markersIn(call.Scope, subjects)...),
	}, nil
}

func markersIn(in *pseudonym.Scope, subjects []pseudonym.Subject) []string {
	markers := make([]string, len(subjects))
	for i, subject := range subjects {
		markers[i] = in.Marker(subject)
	}
	return markers
}
