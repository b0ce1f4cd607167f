package webhook

import (
	"context"
	"crypto/hmac"
	"crypto/sha256"
	"encoding/base64"
	"encoding/pem"
	"errors"
	"io"
	"log/slog"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/prometheus/client_golang/prometheus"

	"github.com/dataprism-go/dataprism/internal/base/yamlconf"
)

const (
	key        = "twenty-four bytes of key"
	secretPath = "/hooks/PATH-SECRET"
)

var (
	encodedKey = base64.StdEncoding.EncodeToString([]byte(key))
	waiting    = Event{Type: RequestPending, ID: "01ABC", Kind: "reveal", Time: time.Date(2026, 1, 31, 9, 0, 0, 0, time.UTC)}
)

func check(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

type message struct {
	header http.Header
	body   string
}

// rig is a sender, and a receiver over TLS that replies with the statuses in turn and then repeats the last.
type rig struct {
	*Sender
	server   *httptest.Server
	registry *prometheus.Registry
	logged   strings.Builder

	mu       sync.Mutex
	received []message
}

func newRig(t *testing.T, statuses ...int) *rig {
	r := &rig{registry: prometheus.NewRegistry()}
	r.server = httptest.NewTLSServer(http.HandlerFunc(func(w http.ResponseWriter, req *http.Request) {
		body, _ := io.ReadAll(req.Body)
		r.mu.Lock()
		defer r.mu.Unlock()
		w.Header().Set("Location", "/elsewhere")
		w.WriteHeader(statuses[min(len(r.received), len(statuses)-1)])
		r.received = append(r.received, message{req.Header, string(body)})
	}))
	t.Cleanup(r.server.Close)

	dir := t.TempDir()
	config := Config{URL: r.server.URL + secretPath, SecretFile: yamlconf.Path(filepath.Join(dir, "secret")), CAFile: yamlconf.Path(filepath.Join(dir, "ca"))}
	check(t, os.WriteFile(string(config.SecretFile), []byte("\ufeff"+secretPrefix+encodedKey+"\r\n"), 0o600))
	check(t, os.WriteFile(string(config.CAFile), pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: r.server.Certificate().Raw}), 0o600))
	outcomes := prometheus.NewCounterVec(prometheus.CounterOpts{Name: "outcomes"}, []string{"outcome"})
	r.registry.MustRegister(outcomes)
	var err error
	r.Sender, err = NewSender(config, "https://console.example", outcomes, slog.New(slog.NewTextHandler(&r.logged, nil)))
	check(t, err)
	r.firstWait = time.Microsecond
	return r
}

func (r *rig) count(t *testing.T, outcome string) int {
	families, err := r.registry.Gather()
	check(t, err)
	for _, metric := range families[0].GetMetric() {
		if metric.GetLabel()[0].GetValue() == outcome {
			return int(metric.GetCounter().GetValue())
		}
	}
	return -1
}

func signatureOf(m message, key string) string {
	mac := hmac.New(sha256.New, []byte(key))
	mac.Write([]byte(m.header.Get("webhook-id") + "." + m.header.Get("webhook-timestamp") + "." + m.body))
	return "v1," + base64.StdEncoding.EncodeToString(mac.Sum(nil))
}

func TestAMessageIsSignedWithEachSecretOfTheFile(t *testing.T) {
	r := newRig(t, http.StatusNoContent)
	r.deliver(t.Context(), waiting)
	const next = "the secret that takes its place"
	check(t, os.WriteFile(string(r.config.SecretFile), []byte(base64.StdEncoding.EncodeToString([]byte(next))+"\n"+encodedKey), 0o600))
	r.deliver(t.Context(), waiting)

	first, second := r.received[0], r.received[1]
	const want = `{"type":"request.pending","timestamp":"2026-01-31T09:00:00Z","data":{"id":"01ABC","kind":"reveal","console":"https://console.example"}}`
	if first.body != want {
		t.Errorf("the body is %s", first.body)
	}
	if got := first.header.Get("webhook-signature"); got != signatureOf(first, key) {
		t.Errorf("with one secret: %s", got)
	}
	if got := second.header.Get("webhook-signature"); got != signatureOf(second, next)+" "+signatureOf(second, key) {
		t.Errorf("with two secrets: %s", got)
	}
}

func TestOnlyTransientFailuresAreRetriedAndNotForEver(t *testing.T) {
	for name, c := range map[string]struct {
		statuses []int
		attempts int
		outcome  string
	}{
		"recovers":   {[]int{503, 429, 408, 200}, 4, delivered},
		"stays down": {[]int{500}, maxAttempts, failed},
		"refuses":    {[]int{401, 200}, 1, failed},
		"redirects":  {[]int{307, 200}, 1, failed},
	} {
		r := newRig(t, c.statuses...)
		r.deliver(t.Context(), waiting)
		if len(r.received) != c.attempts || r.count(t, c.outcome) != 1 || r.count(t, retried) != c.attempts-1 {
			t.Errorf("%s: %d attempts, %d retries, %d %s", name, len(r.received), r.count(t, retried), r.count(t, c.outcome), c.outcome)
		}
		for _, m := range r.received {
			if m.header.Get("webhook-id") != r.received[0].header.Get("webhook-id") {
				t.Errorf("%s: the id changed between attempts", name)
			}
		}
	}
}

func TestAFailureIsLoggedWithoutTheURL(t *testing.T) {
	r := newRig(t, http.StatusOK)
	r.server.Close()
	r.deliver(t.Context(), waiting)
	logged := r.logged.String()
	if !strings.Contains(logged, "cannot be reached") {
		t.Errorf("no cause in %q", logged)
	}
	for _, hidden := range []string{secretPath, r.server.Listener.Addr().String(), encodedKey} {
		if strings.Contains(logged, hidden) {
			t.Errorf("the log holds %q", hidden)
		}
	}
}

func TestAFullQueueDropsAndDoesNotBlock(t *testing.T) {
	r := newRig(t, http.StatusOK)
	for range maxQueued + 3 {
		r.Notify(waiting)
	}
	if got := r.count(t, dropped); got != 3 {
		t.Errorf("%d were dropped", got)
	}
}

func TestEachListedCallIsToldOfOnceAcrossAnOutage(t *testing.T) {
	r := newRig(t, http.StatusOK)
	w := watcher{sender: r.Sender}
	for _, ids := range []string{"a", "a b", "down", "down", "a b", "b c"} {
		w.list = func(context.Context) ([]Event, error) {
			if ids == "down" {
				return nil, errors.New("down")
			}
			var events []Event
			for id := range strings.FieldsSeq(ids) {
				events = append(events, Event{Type: CallPending, ID: id})
			}
			return events, nil
		}
		w.look(t.Context())
	}
	var told []string
	for len(r.queue) > 0 {
		told = append(told, (<-r.queue).ID)
	}
	if !slices.Equal(told, []string{"a", "b", "c"}) || strings.Count(r.logged.String(), "\n") != 1 {
		t.Errorf("told of %v, and logged %q", told, r.logged.String())
	}
}

func TestOnlyHTTPSOrLoopbackIsAccepted(t *testing.T) {
	for text, want := range map[string]bool{
		"https://hooks.example/a?b=c": true, "http://127.0.0.1:9/a": true, "http://[::1]:9": true, "http://localhost:9": true,
		"http://hooks.example": false, "http://127.0.0.1.example": false, "https://u:p@hooks.example": false, "ftp://127.0.0.1": false, "https://:9": false, "": false,
	} {
		if err := checkURL(text); (err == nil) != want {
			t.Errorf("%q: %v", text, err)
		}
	}
}

func TestABadSecretIsRefusedAndNotRepeated(t *testing.T) {
	long := base64.StdEncoding.EncodeToString(make([]byte, maxSecret+1))
	for _, text := range []string{"", "whsec_c2hvcnQ=", "not-base64-but-long-enough-to-be-a-key!!", long, strings.Repeat(encodedKey+"\n", 3)} {
		_, err := parseSecrets(text)
		if err == nil || (text != "" && strings.Contains(err.Error(), text)) {
			t.Errorf("%q: %v", text, err)
		}
	}
}
