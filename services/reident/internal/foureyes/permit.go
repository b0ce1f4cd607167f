package foureyes

// This file decides what a permit covers, and what each use costs. Its functions are pure: a
// charge returns a changed copy of the permit, which counts once it is saved.

import (
	"cmp"
	"crypto/hmac"
	"crypto/sha256"
	"encoding/hex"
	"fmt"
	"maps"

	"github.com/dataprism-go/dataprism/internal/base/lenprefix"
	"github.com/dataprism-go/dataprism/internal/model/tag"
	"github.com/dataprism-go/dataprism/internal/protect/text/marks"
	"github.com/dataprism-go/dataprism/services/reident/internal/store"
)

// PermitLimits caps what one permit may allow. If either is zero, there are no permits.
type PermitLimits struct {
	MaxHours    int
	MaxSubjects int
}

func (l PermitLimits) check(permit store.Request) error {
	if l.MaxHours == 0 || l.MaxSubjects == 0 {
		return invalid("This deployment gives no permits. Ask for each approval on its own.")
	}
	if permit.Hours < 1 || permit.Hours > l.MaxHours {
		return invalid(fmt.Sprintf("A permit's hours are a whole number from 1 to %d.", l.MaxHours))
	}
	if permit.Subjects < 1 || permit.Subjects > l.MaxSubjects {
		return invalid(fmt.Sprintf("A permit's subjects are a whole number from 1 to %d.", l.MaxSubjects))
	}
	return nil
}

// scopeTenant returns the tenant that a request's case or principal was looked for in.
func scopeTenant(r store.Request) string { return cmp.Or(r.Tenant, r.Requester.Tenant) }

// isPermitInForce reports whether an unexpired request is a permit that approves others.
func isPermitInForce(r store.Request) bool {
	return r.Kind == store.Permit && r.Status == store.Approved
}

// covers reports whether an unexpired permit is for a request, whatever it has left.
func covers(permit, r store.Request) bool {
	eligible := r.Kind == store.Reveal || r.Kind == store.Lookup || r.Kind == store.Reidentification
	sameHolder := permit.Requester.Tenant == r.Requester.Tenant && permit.Requester.Principal == r.Requester.Principal
	if !isPermitInForce(permit) || !eligible || !sameHolder || permit.Purpose != r.Purpose {
		return false
	}
	if permit.Scope != "" {
		return permit.Scope == r.Scope
	}
	return permit.Principal == r.Principal && scopeTenant(permit) == scopeTenant(r)
}

// approveUnder approves a request for no longer than its permit lasts.
func approveUnder(permit, r store.Request) store.Request {
	r.Status = store.Approved
	r.Decider = permit.Decider
	r.PermitID = permit.ID
	r.PermitExceeded = false
	if permit.Expires.Before(r.Expires) {
		r.Expires = permit.Expires
	}
	return r
}

// chargeAsked charges one for each tag that a request names and each value that it tries, unless
// the permit has counted it before. The cost does not depend on who exists, so it tells nothing.
func chargeAsked(permit, r store.Request) (charged store.Request, fits bool) {
	ledger := cloneLedger(permit.Private.Ledger)
	cost := countSubjects(ledger, r.Scope, tagsNamed(r))
	for _, value := range valuesTried(ledger, r) {
		_, counted := ledger.Values[value]
		if !counted {
			ledger.Values[value] = false
			cost++
		}
	}
	return spend(permit, ledger, cost)
}

// chargeFound charges one for each subject that a lookup found, unless the permit has counted it
// before. A value was charged when it was tried, and that pays for the first subject that it finds.
func chargeFound(permit, lookup store.Request, found []tag.Tag) (charged store.Request, fits bool) {
	if len(found) == 0 {
		return permit, true
	}
	ledger := cloneLedger(permit.Private.Ledger)
	cost := countSubjects(ledger, lookup.Scope, found)
	prepaid := false
	for _, value := range valuesTried(ledger, lookup) {
		if !ledger.Values[value] {
			prepaid = true
		}
		ledger.Values[value] = true
	}
	if prepaid && cost > 0 {
		cost--
	}
	return spend(permit, ledger, cost)
}

func spend(permit store.Request, ledger store.Ledger, cost int) (charged store.Request, fits bool) {
	permit.Used += cost
	permit.Private = &store.Private{Ledger: ledger}
	return permit, permit.Used <= permit.Subjects
}

// countSubjects adds a scope's tags to a ledger, and returns how many were new to it.
func countSubjects(ledger store.Ledger, scopeID string, tags []tag.Tag) int {
	before := len(ledger.Subjects)
	for _, t := range tags {
		ledger.Subjects[digest(ledger, "tag", scopeID, string(t))] = true
	}
	return len(ledger.Subjects) - before
}

func tagsNamed(r store.Request) []tag.Tag {
	switch r.Kind {
	case store.Reidentification:
		return []tag.Tag{r.Tag}
	case store.Reveal:
		return marks.Subjects(r.Private.Text)
	default:
		return nil
	}
}

// valuesTried returns a digest of each id or value that a lookup typed.
func valuesTried(ledger store.Ledger, r store.Request) []string {
	if r.Kind != store.Lookup {
		return nil
	}
	sought := r.Private.Sought
	if sought.ID != "" {
		return []string{digest(ledger, "id", r.Scope, sought.EntityType, sought.ID)}
	}
	// The digest covers the other filters too. Otherwise ten names and ten dates,
	// once counted, could be tried in a hundred pairs for nothing.
	var digests []string
	for i, filter := range sought.Filters {
		context := []string{"value", r.Scope, sought.EntityType}
		for j, other := range sought.Filters {
			if j != i {
				context = append(context, other.Field, string(lenprefix.Join(other.Value...)))
			}
		}
		for _, value := range filter.Value {
			digests = append(digests, digest(ledger, append(context, filter.Field, value)...))
		}
	}
	return digests
}

func digest(ledger store.Ledger, parts ...string) string {
	mac := hmac.New(sha256.New, ledger.Key)
	mac.Write(lenprefix.Join(parts...))
	return hex.EncodeToString(mac.Sum(nil))
}

func cloneLedger(ledger store.Ledger) store.Ledger {
	clone := store.Ledger{Key: ledger.Key, Subjects: map[string]bool{}, Values: map[string]bool{}}
	maps.Copy(clone.Subjects, ledger.Subjects)
	maps.Copy(clone.Values, ledger.Values)
	return clone
}
