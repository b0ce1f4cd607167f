package webhook

import (
	"bytes"
	"context"
	"crypto/sha256"
	"crypto/tls"
	"errors"
	"fmt"
	"log/slog"
	"net/http"
	"strconv"
	"time"

	"github.com/cenkalti/backoff/v7"
	"github.com/go-json-experiment/json"
	"github.com/prometheus/client_golang/prometheus"

	"github.com/dataprism-go/dataprism/internal/base/identity"
)

const (
	maxQueued   = 1024
	maxAttempts = 6
	attemptTime = 15 * time.Second
	// The waits between attempts are about 1, 4, 16, 64 and 256 seconds.
	firstWait  = time.Second
	waitGrowth = 4
	maxWait    = 5 * time.Minute
)

// The labels of the metric. Each event ends as delivered, failed or dropped.
const (
	delivered = "delivered"
	retried   = "retried"
	failed    = "failed"
	dropped   = "dropped"
)

// Type says what waits.
type Type string

// The types of event.
const (
	RequestPending Type = "request.pending"
	CallPending    Type = "call.pending"
)

// Event is all that a receiver learns. No field may hold what a person or an agent typed.
type Event struct {
	Type Type
	// ID is the request's or the approval's, and Kind the request's kind or the call's tool.
	ID   string
	Kind string
	// Time is when the wait began.
	Time time.Time
}

// messageID is the same for each attempt, and after a restart, so that a receiver can drop repeats.
func (e Event) messageID() string {
	digest := sha256.Sum256(fmt.Appendf(nil, "%s %s %d", e.Type, e.ID, e.Time.UnixNano()))
	return fmt.Sprintf("msg_%x", digest[:16])
}

type payload struct {
	Type      Type        `json:"type"`
	Timestamp time.Time   `json:"timestamp"`
	Data      payloadData `json:"data"`
}

type payloadData struct {
	ID      string `json:"id"`
	Kind    string `json:"kind"`
	Console string `json:"console,omitempty"`
}

// Sender delivers events one at a time, in order. Its queue is in memory, so a stop
// loses what is in it. It is safe for concurrent use.
type Sender struct {
	config    Config
	console   string
	client    *http.Client
	queue     chan Event
	firstWait time.Duration
	outcomes  *prometheus.CounterVec
	log       *slog.Logger
}

// NewSender takes a config that has been checked, the console's address if there
// is a console, and a counter with one label.
func NewSender(config Config, console string, outcomes *prometheus.CounterVec, log *slog.Logger) (*Sender, error) {
	tlsConfig, err := identity.OutsideTLS(string(config.CAFile))
	if err != nil {
		return nil, err
	}
	for _, outcome := range []string{delivered, retried, failed, dropped} {
		outcomes.WithLabelValues(outcome) // an alert on an increase needs a zero to start from
	}
	// With no proxy and no redirect, a message goes to the configured host alone.
	client := &http.Client{
		Transport:     &http.Transport{TLSClientConfig: tlsConfig, Proxy: nil, DisableKeepAlives: true},
		CheckRedirect: func(*http.Request, []*http.Request) error { return http.ErrUseLastResponse },
		Timeout:       attemptTime,
	}
	return &Sender{
		config:    config,
		console:   console,
		client:    client,
		queue:     make(chan Event, maxQueued),
		firstWait: firstWait,
		outcomes:  outcomes,
		log:       log,
	}, nil
}

// Notify queues an event. It never blocks: if the queue is full, the event is dropped.
func (s *Sender) Notify(event Event) {
	select {
	case s.queue <- event:
	default:
		s.outcomes.WithLabelValues(dropped).Inc()
	}
}

// Run delivers events until ctx ends. No failure of the receiver's stops it.
func (s *Sender) Run(ctx context.Context) error {
	for {
		select {
		case event := <-s.queue:
			s.deliver(ctx, event)
		case <-ctx.Done():
			return nil
		}
	}
}

func (s *Sender) deliver(ctx context.Context, event Event) {
	waits := backoff.NewExponentialBackOff()
	waits.InitialInterval = s.firstWait
	waits.Multiplier = waitGrowth
	waits.MaxInterval = maxWait
	attempt := func() (struct{}, error) { return struct{}{}, s.attempt(ctx, event) }
	countRetry := func(error, time.Duration) { s.outcomes.WithLabelValues(retried).Inc() }

	_, err := backoff.Retry(ctx, attempt, backoff.WithBackOff(waits), backoff.WithMaxTries(maxAttempts), backoff.WithNotify(countRetry))
	if err != nil {
		s.log.Warn("a webhook was not delivered", "type", event.Type, "id", event.ID, "error", err)
		s.outcomes.WithLabelValues(failed).Inc()
		return
	}
	s.outcomes.WithLabelValues(delivered).Inc()
}

// attempt posts an event once. Its errors are its own words, since those of
// net/http name the receiver.
func (s *Sender) attempt(ctx context.Context, event Event) error {
	req, err := s.signedRequest(ctx, event)
	if err != nil {
		return err
	}
	res, err := s.client.Do(req)
	if _, untrusted := errors.AsType[*tls.CertificateVerificationError](err); untrusted {
		return errors.New("the receiver's certificate is not trusted")
	}
	if err != nil {
		return errors.New("the receiver cannot be reached, or did not reply in time")
	}
	defer res.Body.Close()
	if res.StatusCode/100 == 2 {
		return nil
	}
	refusal := fmt.Errorf("the receiver replied with status %d", res.StatusCode)
	if isTransient(res.StatusCode) {
		return refusal
	}
	return backoff.Permanent(refusal)
}

func isTransient(status int) bool {
	return status >= http.StatusInternalServerError || status == http.StatusRequestTimeout || status == http.StatusTooManyRequests
}

// signedRequest reads the secrets each time, so that they can be replaced without a restart.
func (s *Sender) signedRequest(ctx context.Context, event Event) (*http.Request, error) {
	secrets, err := readSecrets(string(s.config.SecretFile))
	if err != nil {
		return nil, fmt.Errorf("secret_file: %w", err)
	}
	body, err := json.Marshal(payload{
		Type:      event.Type,
		Timestamp: event.Time.UTC(),
		Data:      payloadData{ID: event.ID, Kind: event.Kind, Console: s.console},
	})
	if err != nil {
		return nil, backoff.Permanent(err)
	}
	req, err := http.NewRequestWithContext(ctx, http.MethodPost, s.config.URL, bytes.NewReader(body))
	if err != nil {
		return nil, backoff.Permanent(errors.New("the URL is not valid"))
	}
	id := event.messageID()
	timestamp := strconv.FormatInt(time.Now().Unix(), 10)
	req.Header.Set("Content-Type", "application/json")
	req.Header.Set("Webhook-Id", id)
	req.Header.Set("Webhook-Timestamp", timestamp)
	req.Header.Set("Webhook-Signature", sign(secrets, id, timestamp, body))
	return req, nil
}
