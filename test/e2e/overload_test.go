package e2e

import (
	"fmt"
	"io"
	"net/http"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/dataprism-go/dataprism/test/stack"
)

// BenchmarkOverload offers ten times the calls that a gateway's places can
// sustain, on a fixed schedule that does not slow down when the gateway does.
func BenchmarkOverload(b *testing.B) {
	const (
		places, sourceDelay = 32, 200 * time.Millisecond
		offeredPerSecond    = 10 * places * int(time.Second/sourceDelay)
		seconds             = 10
	)
	s := stack.New(b)
	s.Serve("people", "", personEntities, func(w http.ResponseWriter, r *http.Request) {
		<-time.After(sourceDelay)
		stack.Replying(person)(w, r)
	})
	s.Set("gateway", "max_in_flight", strconv.Itoa(places))
	s.Write("policy.yaml", policyWith("reads_per_subject: 100000, calls_per_minute: 1000000"))
	url, token := s.Up().Ready().MCP, s.Token(stack.Who{})
	client := &http.Client{Timeout: time.Minute, Transport: &http.Transport{MaxIdleConnsPerHost: 1000}}
	defer client.CloseIdleConnections()
	call := func(n int) string {
		req, _ := http.NewRequestWithContext(b.Context(), http.MethodPost, url, strings.NewReader(fmt.Sprintf(
			`{"jsonrpc":"2.0","id":1,"method":"tools/call","params":{"name":"get_entity_context","arguments":{"entityType":"PERSON","subjectId":"%d"}}}`, n%200)))
		req.Header = http.Header{"Authorization": {"Bearer " + token}, "Content-Type": {"application/json"}, "Accept": {"application/json, text/event-stream"}}
		res, err := client.Do(req)
		if err != nil {
			return err.Error()
		}
		defer res.Body.Close()
		body, _ := io.ReadAll(res.Body) // a cut reply is neither an answer nor a refusal
		return string(body)
	}

	for b.Loop() {
		var mu sync.Mutex
		var calls sync.WaitGroup
		var refusals []time.Duration
		answers, start := 0, time.Now()
		for n := range offeredPerSecond * seconds {
			due := start.Add(time.Duration(n) * time.Second / time.Duration(offeredPerSecond))
			<-time.After(time.Until(due))
			calls.Go(func() {
				reply := call(n)
				mu.Lock()
				defer mu.Unlock()
				switch {
				case strings.Contains(reply, "too many calls"):
					refusals = append(refusals, time.Since(due))
				case strings.Contains(reply, "ANSWERED"):
					answers++
				default:
					b.Error(reply)
				}
			})
		}
		calls.Wait()
		slices.Sort(refusals)
		b.ReportMetric(float64(answers)/seconds, "answers/s")
		b.ReportMetric(float64(len(refusals))/seconds, "refusals/s")
		b.ReportMetric(refusals[len(refusals)/2].Seconds()*1000, "refusal-p50-ms")
		b.ReportMetric(refusals[len(refusals)*99/100].Seconds()*1000, "refusal-p99-ms")
	}
	var largest float64
	for _, metrics := range s.Telemetry() {
		if match := regexp.MustCompile(`(?m)^process_resident_memory_bytes (\S+)`).FindStringSubmatch(metrics); match != nil {
			resident, _ := strconv.ParseFloat(match[1], 64)
			largest = max(largest, resident)
		}
	}
	b.ReportMetric(largest/1e6, "largest-service-MB")
}
