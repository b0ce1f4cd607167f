package main

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"
	"net/http"
	"strings"

	"golang.org/x/sync/errgroup"

	"github.com/dataprism-go/dataprism/internal/testing/workload"
)

const toolName = "get_entity_context"

// A client makes one call about a person, and checks the answer.
type client func(ctx context.Context, token string, about workload.Person) error

func newHTTPClient() *http.Client {
	return &http.Client{Transport: &http.Transport{MaxIdleConnsPerHost: 2048}}
}

func exchange(c *http.Client, req *http.Request) ([]byte, error) {
	res, err := c.Do(req)
	if err != nil {
		return nil, err
	}
	defer res.Body.Close()
	body := bytes.NewBuffer(make([]byte, 0, max(res.ContentLength, 0)+bytes.MinRead))
	if _, err = io.Copy(body, res.Body); err == nil && res.StatusCode != http.StatusOK {
		err = fmt.Errorf("status %d", res.StatusCode)
	}
	return body.Bytes(), err
}

// direct is the baseline of a fan-out: the sources in parallel, with no gateway.
type direct struct {
	http *http.Client
	urls []string
}

func newDirect(sources string, s shape) *direct {
	d := &direct{http: newHTTPClient()}
	for _, source := range s.Sources {
		d.urls = append(d.urls, sources+source.Path+"/")
	}
	return d
}

func (d *direct) fetch(ctx context.Context, subject string) ([][]byte, error) {
	bodies := make([][]byte, len(d.urls))
	var fetches errgroup.Group
	for i, url := range d.urls {
		fetches.Go(func() error {
			req, err := http.NewRequestWithContext(ctx, http.MethodGet, url+subject, nil)
			if err == nil {
				bodies[i], err = exchange(d.http, req)
			}
			return err
		})
	}
	return bodies, fetches.Wait()
}

func (d *direct) call(ctx context.Context, _ string, about workload.Person) error {
	bodies, err := d.fetch(ctx, about.Subject())
	for _, body := range bodies {
		if err == nil && !bytes.Contains(body, []byte(about.Last)) {
			err = errors.New("a source answered about someone else")
		}
	}
	return err
}

// mcpClient posts calls with no SDK, whose cost would flatter the ratios.
func mcpClient(url string, s shape, check func(s shape, reply []byte, about workload.Person) bool) client {
	c := newHTTPClient()
	return func(ctx context.Context, token string, about workload.Person) error {
		reply, err := callTool(ctx, c, url, token, toolName, `{"entityType":"`+s.Entity+`","subjectId":"`+about.Subject()+`"}`)
		if err == nil && !check(s, reply, about) {
			err = fmt.Errorf("a wrong answer: %.600s", reply)
		}
		return err
	}
}

func callTool(ctx context.Context, c *http.Client, url, token, tool, arguments string) ([]byte, error) {
	body := `{"jsonrpc":"2.0","id":1,"method":"tools/call","params":{"name":"` + tool + `","arguments":` + arguments + `}}`
	req, err := http.NewRequestWithContext(ctx, http.MethodPost, url, strings.NewReader(body))
	if err != nil {
		return nil, err
	}
	req.Header = http.Header{
		"Authorization": {"Bearer " + token}, "Content-Type": {"application/json"},
		"Accept": {"application/json, text/event-stream"}, "Mcp-Protocol-Version": {"2025-06-18"},
	}
	return exchange(c, req)
}

// isProtected accepts an answer from every source, about the right person, with
// nothing cut or withheld and none of the person's values.
func isProtected(s shape, reply []byte, about workload.Person) bool {
	for _, unwanted := range []string{about.First, about.Last, about.Email(), about.Phone(), `"[REDACTED]"`, `"truncated"`} {
		if bytes.Contains(reply, []byte(unwanted)) {
			return false
		}
	}
	return bytes.Count(reply, []byte(`"ANSWERED"`)) == len(s.Sources) && bytes.Contains(reply, []byte(about.Plan()))
}

func isRaw(_ shape, reply []byte, about workload.Person) bool {
	return bytes.Contains(reply, []byte(about.Email())) && bytes.Contains(reply, []byte(about.Plan()))
}
