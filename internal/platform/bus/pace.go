package bus

import (
	"context"
	"time"

	"golang.org/x/time/rate"
)

// Pace lets messages gather on the bus under sustained load. A reader syncs its
// store for each batch, which costs far more than a message in it does.
type Pace struct {
	limiter *rate.Limiter
	hurry   chan struct{}
}

// NewPace returns a pace of one batch in every interval, after a burst of them with no rest.
func NewPace(interval time.Duration, burst int) *Pace {
	return &Pace{rate.NewLimiter(rate.Every(interval), burst), make(chan struct{})}
}

// rest returns when the next batch is due, or somebody waits for it.
func (p *Pace) rest(ctx context.Context) {
	if next := p.limiter.Reserve(); next.Delay() > 0 {
		select {
		case <-time.After(next.Delay()):
		case <-p.hurry:
			next.Cancel()
		case <-ctx.Done():
		}
	}
}

// Settle returns nil once the reader has stored all that a work queue holds now.
func (c *Conn) Settle(ctx context.Context, stream string, pace *Pace) error {
	info, err := c.Info(ctx, stream)
	if err != nil {
		return err
	}
	for last := info.State.LastSeq; err == nil && info.State.Msgs > 0 && info.State.FirstSeq <= last; info, err = c.Info(ctx, stream) {
		select {
		case pace.hurry <- struct{}{}:
		case <-time.After(10 * time.Millisecond):
		}
	}
	return err
}
