package compose

import (
	"context"
	"encoding/json"
	"fmt"
	"io"
	"net/http"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/dataprism-go/dataprism/test/stack"
)

const (
	pace     = 50 * time.Millisecond
	maxCalls = 20_000
	// reads is the budget of one subject. Half of the calls go round the regular
	// subjects, and stay within it. The others drain one subject after another.
	reads, regulars, drainCalls = 40, 300, 60
	// A call that takes longer than this is not service.
	slow = 3 * time.Second
)

// call is one call of the load. It has an answer, a refusal, or neither.
type call struct {
	subject     string
	drains      bool
	began       time.Time
	took        time.Duration
	done        bool
	reply       stack.Reply
	body, fault string
}

func (c call) answered() bool { return c.reply.CallID != "" }

func (c call) served() bool {
	return c.done && c.took < slow && (c.reply.Sources["people"].Status == "ANSWERED" || c.drains && c.reply.Code == "SCOPE_READ_BUDGET")
}

// load calls at a fixed pace, whatever becomes of earlier calls.
type load struct {
	url, token string
	client     http.Client
	// stop waits for the calls in flight.
	stop func()

	mu    sync.Mutex
	calls []call
}

func startLoad(t *testing.T, url, token string) *load {
	l := &load{url: url, token: token, client: http.Client{Timeout: 20 * time.Second, Transport: &http.Transport{MaxIdleConnsPerHost: 8}}}
	ctx, cancel := context.WithCancel(context.Background())
	var running sync.WaitGroup
	l.stop = func() {
		cancel()
		running.Wait()
	}
	t.Cleanup(l.stop)
	running.Go(func() {
		tick := time.NewTicker(pace)
		defer tick.Stop()
		for n := 0; n < maxCalls && ctx.Err() == nil; n++ {
			<-tick.C
			subject, drains := fmt.Sprint(idPrefix, n/2%regulars), n%2 == 1
			if drains {
				subject = fmt.Sprint(idPrefix, "drained-", n/2/drainCalls)
			}
			running.Go(func() { l.call(subject, drains) })
		}
	})
	return l
}

func (l *load) call(subject string, drains bool) call {
	l.mu.Lock()
	c, i := call{subject: subject, drains: drains, began: time.Now()}, len(l.calls)
	l.calls = append(l.calls, c)
	l.mu.Unlock()
	if err := l.send(&c); err != nil {
		c.fault = err.Error()
	}
	c.took, c.done = time.Since(c.began), true
	l.mu.Lock()
	defer l.mu.Unlock()
	l.calls[i] = c
	return c
}

func (l *load) send(c *call) error {
	req, err := http.NewRequest(http.MethodPost, l.url, strings.NewReader(fmt.Sprintf(
		`{"jsonrpc":"2.0","id":1,"method":"tools/call","params":{"name":"get_entity_context","arguments":{"entityType":"PERSON","subjectId":%q}}}`, c.subject)))
	if err != nil {
		return err
	}
	req.Header = http.Header{"Authorization": {"Bearer " + l.token}, "Content-Type": {"application/json"}, "Accept": {"application/json, text/event-stream"}}
	res, err := l.client.Do(req)
	if err != nil {
		return err
	}
	defer res.Body.Close()
	body, err := io.ReadAll(res.Body)
	if c.body = string(body); err != nil {
		return err
	}
	var message struct {
		Result struct {
			IsError bool
			Content []struct{ Text string }
		}
	}
	if json.Unmarshal(body, &message) != nil || len(message.Result.Content) == 0 {
		return fmt.Errorf("status %d", res.StatusCode)
	}
	text := message.Result.Content[0].Text
	if message.Result.IsError {
		c.reply.Code, _, _ = strings.Cut(text, ":")
		return nil
	}
	return json.Unmarshal([]byte(text), &c.reply)
}

// since returns the calls that began after a moment, in order.
func (l *load) since(moment time.Time) []call {
	l.mu.Lock()
	defer l.mu.Unlock()
	first, _ := slices.BinarySearchFunc(l.calls, moment, func(c call, moment time.Time) int { return c.began.Compare(moment) })
	return slices.Clone(l.calls[first:])
}

// awaitService returns how long after a moment there began a run of calls, three
// seconds' worth, that were all served.
func (l *load) awaitService(t *testing.T, moment time.Time) (after time.Duration) {
	t.Helper()
	const run = int(3 * time.Second / pace)
	defer func() {
		if t.Failed() {
			t.Log(tally(l.since(moment)))
		}
	}()
	stack.Eventually(t, "calls are served", func() bool {
		calls, streak := l.since(moment), 0
		for i, c := range calls {
			if !c.done && time.Since(c.began) < slow {
				return false
			} else if streak++; !c.served() {
				streak = 0
			} else if streak == run {
				after = calls[i+1-run].began.Sub(moment).Round(100 * time.Millisecond)
				return true
			}
		}
		return false
	})
	return after
}

func tally(calls []call) map[string]int {
	counts := map[string]int{}
	for _, c := range calls {
		switch {
		case !c.done:
		case c.answered():
			counts["answered"]++
		case c.reply.Code != "":
			counts[c.reply.Code]++
		default:
			counts["no reply"]++
		}
	}
	return counts
}
