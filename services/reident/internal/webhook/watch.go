package webhook

import (
	"context"
	"time"
)

const watchInterval = 5 * time.Second

// Watch notifies of each event that is new in list, until ctx ends. It is for what
// waits in another service. At the start all that waits is new.
func (s *Sender) Watch(ctx context.Context, list func(context.Context) ([]Event, error)) error {
	tick := time.NewTicker(watchInterval)
	defer tick.Stop()
	w := watcher{sender: s, list: list}
	for {
		w.look(ctx)
		select {
		case <-tick.C:
		case <-ctx.Done():
			return nil
		}
	}
}

type watcher struct {
	sender *Sender
	list   func(context.Context) ([]Event, error)
	// listed has the message ids of the latest list alone, so it is no longer than a list.
	listed map[string]bool
	// failing keeps an outage to one line of the log.
	failing bool
}

func (w *watcher) look(ctx context.Context) {
	events, err := w.list(ctx)
	if err != nil {
		if !w.failing {
			w.sender.log.Warn("cannot list the calls that wait; the webhook tells of them once privacy answers")
		}
		w.failing = true
		return
	}
	w.failing = false

	listed := make(map[string]bool, len(events))
	for _, event := range events {
		id := event.messageID()
		listed[id] = true
		if !w.listed[id] {
			w.sender.Notify(event)
		}
	}
	w.listed = listed
}
