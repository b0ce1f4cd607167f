package recovery

import (
	"time"

	"github.com/dataprism-go/dataprism/internal/format/auditlog"
	"github.com/dataprism-go/dataprism/internal/model/policy"
	"github.com/dataprism-go/dataprism/internal/model/scope"
	"github.com/dataprism-go/dataprism/internal/platform/ledger"
	"github.com/dataprism-go/dataprism/internal/platform/state"
	"github.com/dataprism-go/dataprism/internal/protect/pseudonym"
)

const (
	// dayLife is how long after a record the day that it charged may still be charged, by a clock that lags.
	dayLife = 25 * time.Hour
	// grantLife outlasts the longest fetch together with the time to protect it.
	grantLife = policy.MaxCallTimeout + time.Minute
	// onceLife outlasts a grant's charge in the ledger, which allows for clocks that differ.
	onceLife = grantLife + 5*time.Minute
)

// budgets adds up the charges in privacy's records, and estimates those of records that hold none.
type budgets struct {
	deployment string
	keys       *pseudonym.Keyring
	now        time.Time

	spending ledger.Spending
	// scopes has those that have not reached their end.
	scopes map[scope.ID]*liveScope
	// exactWriters has the running writers whose records hold their charges.
	exactWriters map[string]bool
	// counted has the subjects and ids that a budget has counted, by their names in the log.
	// It is true for one that was estimated.
	counted map[countedName]bool
	// estimated counts the records that held no charges which could be read.
	estimated int
}

type liveScope struct {
	keyID  string
	closed bool
	// answerBytes is the size of the answers that were released, for which the ledger certainly was charged.
	answerBytes int64
}

func newBudgets(deployment string, keys *pseudonym.Keyring, now time.Time) *budgets {
	return &budgets{
		deployment:   deployment,
		keys:         keys,
		now:          now,
		scopes:       map[scope.ID]*liveScope{},
		exactWriters: map[string]bool{},
		counted:      map[countedName]bool{},
	}
}

func (b *budgets) apply(writer string, e *auditlog.Event) {
	b.noteScope(e)
	switch e.Kind {
	case auditlog.Start:
		if e.RecordsCharges {
			b.exactWriters[writer] = true
		}
	case auditlog.Stop:
		delete(b.exactWriters, writer)
	case auditlog.Admission, auditlog.Release, auditlog.ApprovalRequest, auditlog.DeskAdmission, auditlog.DeskRelease:
		b.noteCall(e, b.exactWriters[writer])
	}
}

func (b *budgets) noteScope(e *auditlog.Event) {
	id, pin, isShown := pinOf(b.deployment, e)
	if !isShown {
		return
	}
	live := b.scopes[id]
	if live == nil && pin.Live(b.now) {
		b.scopes[id] = &liveScope{keyID: pin.KeyID}
	}
	if live != nil && pin.Closed {
		live.closed = true
		// A principal's scope is also the account of their day, which outlives it.
		if b.now.Sub(e.Time) > dayLife {
			b.spending.Forget(id)
		}
	}
}

func (b *budgets) noteCall(e *auditlog.Event, isExactWriter bool) {
	id, err := scope.Parse(e.Scope)
	if err != nil {
		if !isExactWriter {
			b.estimateRepeats(e)
		}
		return
	}
	isRecent := b.now.Sub(e.Time) <= dayLife
	if !isRecent && !b.isLive(id) {
		return
	}
	// The record of a release may be among those that were lost, so a grant is void once it has any record.
	if e.CallID != "" && b.now.Sub(e.Time) <= onceLife {
		b.spending.Add(state.Once(id, e.CallID, e.Time.Add(grantLife)))
	}
	if e.Decision == auditlog.Allow && b.isLive(id) {
		b.scopes[id].answerBytes += e.AnswerBytes
	}
	if e.Charges == nil && isExactWriter {
		return
	}
	charges, isExact := b.open(id, e.Charges)
	if !isExact {
		b.estimate(id, e)
		return
	}
	for _, c := range charges {
		// Every other account is a day's.
		if c.Account == id || isRecent {
			b.spending.Add(c)
		}
	}
	b.correctEstimates(id, e)
}

func (b *budgets) isLive(id scope.ID) bool { return b.scopes[id] != nil && !b.scopes[id].closed }

// open returns a record's charges, and false if it has none or their key has been retired.
func (b *budgets) open(id scope.ID, sealed *auditlog.Charges) ([]state.Charge, bool) {
	if sealed == nil {
		return nil, false
	}
	encoded, err := b.keys.OpenCharges(id, sealed.KeyID, sealed.Sealed)
	if err != nil {
		return nil, false
	}
	charges, err := ledger.DecodeTally(id, encoded)
	return charges, err == nil
}

func (b *budgets) liveScopes() (count int) {
	for id := range b.scopes {
		if b.isLive(id) {
			count++
		}
	}
	return count
}

// scopesWithoutKey counts the live scopes whose calls are refused because their key has been retired.
func (b *budgets) scopesWithoutKey() (count int) {
	for id := range b.scopes {
		if b.isLive(id) && b.keyed(id) == nil {
			count++
		}
	}
	return count
}
