package server

import (
	"context"

	"github.com/dataprism-go/dataprism/internal/platform/service"
	"github.com/dataprism-go/dataprism/services/reident/internal/api"
	"github.com/dataprism-go/dataprism/services/reident/internal/config"
	"github.com/dataprism-go/dataprism/services/reident/internal/store"
	"github.com/dataprism-go/dataprism/services/reident/internal/webhook"
)

// wireWebhook has the desk and privacy's queue feed the webhook, if there is one, and
// returns the tasks that it needs. This file alone chooses what a receiver is told.
func wireWebhook(p *service.Process, cfg *config.Config, front *api.API) ([]func(context.Context) error, error) {
	if cfg.Webhook == nil {
		return nil, nil
	}
	var console string
	if cfg.Console != nil {
		console = front.Site.URL.String()
	}
	outcomes := p.Counter("reident_webhooks_total", "Webhooks delivered, retried, failed, and dropped from a full queue.", "outcome")
	sender, err := webhook.NewSender(*cfg.Webhook, console, outcomes, p.Log)
	if err != nil {
		return nil, p.Fault("webhook", err)
	}

	front.Desk.Waiting = func(r store.Request) {
		sender.Notify(webhook.Event{Type: webhook.RequestPending, ID: r.ID, Kind: string(r.Kind), Time: r.Created})
	}
	listCalls := func(ctx context.Context) ([]webhook.Event, error) {
		calls, err := front.Oversight.Waiting(ctx)
		var events []webhook.Event
		for _, call := range calls {
			events = append(events, webhook.Event{Type: webhook.CallPending, ID: call.ID, Kind: call.Tool, Time: call.Requested})
		}
		return events, err
	}
	watchCalls := func(ctx context.Context) error { return sender.Watch(ctx, listCalls) }
	return []func(context.Context) error{sender.Run, watchCalls}, nil
}
