package rpc

import (
	"context"
	"testing"
	"time"
)

func TestACancellationAtTheDeadlineIsNoHangUp(t *testing.T) {
	for timeLeft, want := range map[time.Duration]bool{time.Hour: true, deadlineSkew / 2: false, 0: false} {
		ctx, cancel := context.WithTimeout(t.Context(), timeLeft)
		if CallerLeft(ctx) {
			t.Errorf("with %v left, before the cancellation", timeLeft)
		}
		cancel()
		if got := CallerLeft(ctx); got != want {
			t.Errorf("with %v left: %v", timeLeft, got)
		}
	}
}
