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
	limiters map[principalKey]*rate.Limiter
	swept    time.Time
}

type principalKey struct{ issuer, tenant, name string }

func (r *Rates) allow(caller *privacyv1.Caller, perMinute int, now time.Time) bool {
	r.mu.Lock()
	defer r.mu.Unlock()
	if now.Sub(r.swept) > time.Minute {
		r.sweep(now)
	}

	who := principalKey{issuer: caller.GetIssuer(), tenant: caller.GetTenant(), name: caller.GetPrincipal()}
	limiter := r.limiters[who]
	// The burst differs once a reload has changed the policy's limit.
	if limiter == nil || limiter.Burst() != perMinute {
		limiter = rate.NewLimiter(rate.Limit(perMinute)/60, perMinute)
		r.limiters[who] = limiter
	}
	return limiter.AllowN(now, 1)
}

// sweep forgets the buckets that have filled up again, since a new one is full too.
func (r *Rates) sweep(now time.Time) {
	kept := map[principalKey]*rate.Limiter{}
	for who, limiter := range r.limiters {
		if limiter.TokensAt(now) < float64(limiter.Burst()) {
			kept[who] = limiter
		}
	}
	r.limiters = kept
	r.swept = now
}
