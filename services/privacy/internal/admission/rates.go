package admission

import (
	"sync"
	"time"

	"golang.org/x/time/rate"

	privacyv1 "github.com/dataprism-go/dataprism/gen/dataprism/privacy/v1"
)

// Rates limits each principal's calls on this replica. The zero value is ready.
type Rates struct {
	mu       sync.Mutex
	limiters map[principal]*rate.Limiter
	swept    time.Time
}

type principal struct{ issuer, tenant, name string }

func (r *Rates) allow(caller *privacyv1.Caller, perMinute int, now time.Time) bool {
	r.mu.Lock()
	defer r.mu.Unlock()
	if now.Sub(r.swept) > time.Minute {
		// A full bucket is the same as none.
		kept := map[principal]*rate.Limiter{}
		for who, limiter := range r.limiters {
			if limiter.TokensAt(now) < float64(limiter.Burst()) {
				kept[who] = limiter
			}
		}
		r.limiters, r.swept = kept, now
	}
	who := principal{caller.GetIssuer(), caller.GetTenant(), caller.GetPrincipal()}
	if r.limiters[who] == nil || r.limiters[who].Burst() != perMinute { // the policy has changed
		r.limiters[who] = rate.NewLimiter(rate.Limit(perMinute)/60, perMinute)
	}
	return r.limiters[who].AllowN(now, 1)
}
