package rpc

import (
	"context"
	"errors"
	"time"
)

// deadlineSkew allows for a server's copy of a deadline being later than its client's.
const deadlineSkew = 250 * time.Millisecond

// CallerLeft reports whether the caller of a gRPC method gave up while it still had time.
// A client also cancels its call when its deadline passes. That is a timeout, and is not counted here.
func CallerLeft(ctx context.Context) bool {
	if !errors.Is(ctx.Err(), context.Canceled) {
		return false
	}
	deadline, hasDeadline := ctx.Deadline()
	return !hasDeadline || time.Until(deadline) > deadlineSkew
}
