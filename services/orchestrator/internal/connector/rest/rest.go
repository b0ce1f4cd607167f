// Package rest fetches records from JSON APIs over HTTP.
package rest

import (
	"context"
	"errors"
	"mime"
	"net"
	"net/http"
	"net/url"
	"os"
	"path/filepath"
	"strings"
	"time"

	"golang.org/x/net/http/httpguts"

	"github.com/dataprism-go/dataprism/internal/catalog"
	"github.com/dataprism-go/dataprism/internal/identity"
	"github.com/dataprism-go/dataprism/internal/reply"
	"github.com/dataprism-go/dataprism/internal/source"
	"github.com/dataprism-go/dataprism/internal/yamlconf"
	"github.com/dataprism-go/dataprism/services/orchestrator/internal/connector"
)

const maxRedirects = 3

// Connector is one REST source.
type Connector struct {
	base       *url.URL
	header     http.Header
	bearerFile string
	client     *http.Client
}

// Environment is what a connector takes from the orchestrator.
type Environment struct {
	// Dir is where relative files are.
	Dir         string
	Development bool
}

// New expands a source's settings, and adds what is wrong with them to faults.
func New(spec *catalog.REST, env Environment, faults *yamlconf.Faults) *Connector {
	expand := func(key string, setting catalog.Setting) string {
		text, err := setting.Expand()
		faults.Check(spec.Pos, key, err)
		return text
	}
	file := func(key string, setting catalog.Setting) string {
		path := expand(key, setting)
		if path == "" || filepath.IsAbs(path) {
			return path
		}
		return filepath.Join(env.Dir, path)
	}
	c := &Connector{header: http.Header{"Accept": {"application/json"}, "User-Agent": {"dataprism"}}}
	base, err := spec.BaseURL.Expand()
	if err == nil {
		c.base, err = catalog.ParseBaseURL(base)
	}
	if err == nil && c.base.Scheme == "http" && !env.Development && !spec.AllowPlainHTTP {
		err = errors.New("plain HTTP would carry raw records in the clear; use https, or set allow_plain_http: true")
	}
	faults.Check(spec.Pos, "base_url", err)
	for _, header := range spec.Headers {
		value := expand("headers", header.Value)
		if c.header.Set(header.Key, value); !httpguts.ValidHeaderFieldValue(value) {
			faults.Add(header.At, "the value of %s holds a line break; remove it from the environment variable", header.Key)
		}
	}
	if c.bearerFile = file("auth", spec.Auth.BearerFile); c.bearerFile != "" {
		_, err := os.Stat(c.bearerFile)
		faults.Check(spec.Pos, "auth", err)
	}
	tlsConfig, err := identity.OutsideTLS(file("ca_file", spec.CAFile))
	faults.Check(spec.Pos, "ca_file", err)
	c.client = &http.Client{
		Transport: &http.Transport{
			TLSClientConfig: tlsConfig, ForceAttemptHTTP2: true, DialContext: (&net.Dialer{KeepAlive: 30 * time.Second}).DialContext,
			MaxIdleConnsPerHost: 64, IdleConnTimeout: 50 * time.Second, MaxResponseHeaderBytes: 64 << 10,
		},
		CheckRedirect: func(next *http.Request, via []*http.Request) error {
			if len(via) > maxRedirects || next.URL.Scheme != c.base.Scheme || next.URL.Host != c.base.Host {
				return source.Redirected
			}
			return nil
		},
	}
	return c
}

// Fetch implements connector.Connector.
func (c *Connector) Fetch(ctx context.Context, req connector.Request) (connector.Result, error) {
	target, err := fill(req.Entity.Get, req.ID.Reveal())
	if err != nil {
		return connector.Result{}, err
	}
	body, err := c.get(ctx, strings.TrimSuffix(c.base.String(), "/")+target, req.MaxBytes)
	if err != nil {
		return connector.Result{}, err
	}
	documents, err := reply.Parse(body)
	if err != nil {
		return connector.Result{}, err
	}
	records, err := reply.Records(documents, req.Entity.Records, req.Entity)
	return connector.Result{Records: records}, err
}

// get returns a body as UTF-8. Errors of net/http hold the URL, and with it the
// id, so none of them leaves this function.
func (c *Connector) get(ctx context.Context, address string, limit int64) ([]byte, error) {
	req, err := http.NewRequestWithContext(ctx, http.MethodGet, address, nil)
	if err != nil {
		return nil, source.InvalidID
	}
	req.Header = c.header.Clone()
	if c.bearerFile != "" {
		token, err := os.ReadFile(c.bearerFile)
		if err != nil {
			return nil, source.CredentialsMissing
		}
		req.Header.Set("Authorization", "Bearer "+strings.TrimSpace(strings.TrimPrefix(string(token), "\uFEFF")))
	}
	res, err := c.client.Do(req)
	if err != nil {
		return nil, reasonOr(err, source.Unreachable)
	}
	defer res.Body.Close()
	if res.StatusCode == http.StatusNotFound {
		return nil, nil
	} else if err := statusReason(res.StatusCode); err != nil {
		return nil, err
	}
	body, err := reply.ReadAll(res.Body, limit)
	if err != nil {
		return nil, reasonOr(err, source.Unreachable)
	}
	_, params, _ := mime.ParseMediaType(res.Header.Get("Content-Type")) // no valid type, no charset
	return reply.Decode(body, params["charset"], limit)
}

func reasonOr(err error, otherwise source.Reason) source.Reason {
	if reason, ok := errors.AsType[source.Reason](err); ok {
		return reason
	}
	return otherwise
}

func statusReason(status int) error {
	switch {
	case status == http.StatusOK, status == http.StatusNonAuthoritativeInfo, status == http.StatusNoContent:
		return nil
	case status == http.StatusUnauthorized, status == http.StatusForbidden:
		return source.Unauthorized
	case status == http.StatusTooManyRequests:
		return source.RateLimited
	case status >= 400 && status < 500:
		return source.Rejected
	}
	return source.UpstreamError
}
