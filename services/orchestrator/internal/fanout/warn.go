package fanout

import "github.com/dataprism-go/dataprism/internal/model/source"

// warning is a line of the log about one source.
type warning struct {
	message, source string
	outcome         source.Outcome
}

// warnOnce logs a warning unless the call has logged it before. A call can ask
// a source about a thousand owners, and all those fetches can fail alike.
// Once the caller has left, fetches fail through no fault of their source, and nothing is logged.
func (c *call) warnOnce(w warning) {
	if c.callerLeft() {
		return
	}
	c.mu.Lock()
	isRepeat := c.warned[w]
	c.warned[w] = true
	c.mu.Unlock()
	if isRepeat {
		return
	}
	c.fanout.Log.Warn(w.message, "call", c.plan.GetCallId(), "source", w.source, "status", w.outcome.Status, "reason", w.outcome.Reason)
}
