package endpoint

import (
	"context"
	"net/http"
	"time"

	"github.com/dataprism-go/dataprism/internal/base/inflight"
)

const (
	// answerWait is how long an answer waits for the memory to send it. It is short because
	// the answer itself is in memory meanwhile, and is not yet counted.
	answerWait = 2 * time.Second
	// codeBusy is the first of the codes that JSON-RPC leaves to servers.
	codeBusy = -32000
)

// busy refuses a request that there is no memory to read.
var busy = failure{status: http.StatusServiceUnavailable, code: codeBusy, record: overloaded}

// bodySize returns the most bytes that will be read of a request's body.
func bodySize(r *http.Request) int64 {
	if r.ContentLength < 0 {
		return maxBody
	}
	return min(r.ContentLength, maxBody)
}

// holdAnswer reports whether there is memory for an answer until a client has read it.
func holdAnswer(ctx context.Context, held *inflight.Holding, bytes int64) bool {
	if held.TryGrow(bytes) {
		return true
	}
	ctx, cancel := context.WithTimeout(ctx, answerWait)
	defer cancel()
	return held.Grow(ctx, bytes) == nil
}
