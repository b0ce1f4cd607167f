package foureyes

import (
	"time"

	privacyv1 "github.com/dataprism-go/dataprism/gen/dataprism/privacy/v1"
	"github.com/dataprism-go/dataprism/internal/platform/oauth"
	"github.com/dataprism-go/dataprism/services/reident/internal/outcome"
)

// Access is what the config demands of a person besides a role. The zero value demands nothing.
type Access struct {
	ConfineTenants bool
	StepUp         oauth.StepUp
}

// Confines reports whether someone is limited to their own tenant. Once a tenant claim is
// configured every token must have it, so a person has no tenant only where nobody has one.
func (a Access) Confines(c *privacyv1.Caller) bool { return a.ConfineTenants && c.GetTenant() != "" }

// CheckSignIn comes before approving and collecting. Whatever only stops something
// does without it, so that nobody has to sign in again in an emergency.
func (a Access) CheckSignIn(c *privacyv1.Caller, now time.Time) error {
	if !a.StepUp.IsMetBy(c, now) {
		return outcome.StepUpRequired
	}
	return nil
}
