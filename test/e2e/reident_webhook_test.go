package e2e

import (
	"crypto/hmac"
	"crypto/sha256"
	"encoding/base64"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"regexp"
	"strings"
	"sync"
	"testing"

	"github.com/dataprism-go/dataprism/test/stack"
)

func TestTheWebhookTellsThatSomethingWaitsAndNothingElse(t *testing.T) {
	t.Parallel()
	const key, path = "thirty-two bytes of a shared key", "/hooks/PATH-SECRET"
	var mu sync.Mutex
	var bodies []string
	answer := make(chan struct{})
	receiver := httptest.NewServer(http.HandlerFunc(func(_ http.ResponseWriter, r *http.Request) {
		body, _ := io.ReadAll(r.Body)
		select {
		case <-answer:
		case <-r.Context().Done():
			return
		}
		mac := hmac.New(sha256.New, []byte(key))
		fmt.Fprintf(mac, "%s.%s.%s", r.Header.Get("webhook-id"), r.Header.Get("webhook-timestamp"), body)
		if r.Header.Get("webhook-signature") != "v1,"+base64.StdEncoding.EncodeToString(mac.Sum(nil)) {
			t.Errorf("a wrong signature on %s", body)
		}
		mu.Lock()
		defer mu.Unlock()
		bodies = append(bodies, string(body))
	}))
	t.Cleanup(receiver.Close)

	s, _ := withPeople(t)
	encodedKey := base64.StdEncoding.EncodeToString([]byte(key))
	s.Write("reident/webhook.secret", "whsec_"+encodedKey+"\n")
	s.Set("reident", "webhook", fmt.Sprintf("{url: %q, secret_file: webhook.secret}", receiver.URL+path))
	s.Write("policy.yaml", strings.Replace(s.Read("policy.yaml"), "scope: case ", "approval_from: T1\n    scope: case ", 1))
	m := teamOf(t, s.Up())

	// A receiver that does not answer holds up no request.
	exposure := m.asked("ana", "exposure", "PERSON", personID, "--justification", "asked by "+personName)
	purge := m.asked("ana", "purge", "--case", "CASE-OF-OTTOLINE")
	close(answer)
	call := approvalID.FindString(s.Connect(investigator).Get("PERSON", personID).Text)
	stack.Eventually(t, "three are delivered", func() bool {
		return s.Telemetry().Holds(`dataprism_reident_webhooks_total{outcome="delivered"} 3` + "\n")
	})

	mu.Lock()
	defer mu.Unlock()
	const shape = `{"type":%q,"timestamp":"T","data":{"id":%q,"kind":%q,"console":%q}}`
	want := strings.Join([]string{
		fmt.Sprintf(shape, "request.pending", exposure, "exposure", m.url),
		fmt.Sprintf(shape, "request.pending", purge, "purge", m.url),
		fmt.Sprintf(shape, "call.pending", call, "get_entity_context", m.url),
	}, "\n")
	if got := regexp.MustCompile(`"\d{4}-[\d:.T-]+Z"`).ReplaceAllString(strings.Join(bodies, "\n"), `"T"`); got != want {
		t.Errorf("got\n%s\nwant\n%s", got, want)
	}
	s.Telemetry().Lacks(t, path, encodedKey)
}
