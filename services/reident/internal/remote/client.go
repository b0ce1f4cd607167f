// Package remote is the commands that do through reident's API what the console does.
package remote

import (
	"bytes"
	"cmp"
	"errors"
	"fmt"
	"io"
	"net/http"
	"net/netip"
	"net/url"
	"os"
	"strings"
	"time"
	"unicode"

	"github.com/go-json-experiment/json"
	"github.com/spf13/cobra"

	"github.com/dataprism-go/dataprism/internal/base/identity"
	"github.com/dataprism-go/dataprism/internal/platform/cli"
	"github.com/dataprism-go/dataprism/services/reident/internal/api"
)

const (
	urlEnv   = "DATAPRISM_REIDENT_URL"
	tokenEnv = "DATAPRISM_REIDENT_TOKEN" //nolint:gosec // the name of a variable, not a credential

	maxToken = 32 << 10
	maxReply = 64 << 20
	callTime = 30 * time.Second
)

// client is one run of one command.
type client struct {
	cmd                    *cobra.Command
	url, tokenFile, caFile string
	json                   bool
}

func command(use, short string, args cobra.PositionalArgs, run func(c *client, args []string) error) *cobra.Command {
	c := &client{}
	c.cmd = &cobra.Command{Use: use, Short: short, Args: args, RunE: func(_ *cobra.Command, args []string) error { return run(c, args) }}
	flags := c.cmd.Flags()
	flags.StringVar(&c.url, "url", "", "reident's URL (default $"+urlEnv+")")
	flags.StringVar(&c.tokenFile, "token-file", "", "a file that holds your access token (default: the token in $"+tokenEnv+")")
	flags.StringVar(&c.caFile, "ca-file", "", "the CA of reident's certificate, if the system does not trust it")
	flags.BoolVar(&c.json, "json", false, "print the API's JSON")
	return c.cmd
}

func (c *client) base() (string, error) {
	u, err := url.Parse(cmp.Or(c.url, os.Getenv(urlEnv)))
	if err != nil || u.Host == "" || u.User != nil || u.RawQuery != "" {
		return "", cli.Usage("give reident's URL with --url or %s", urlEnv)
	}
	address, _ := netip.ParseAddr(u.Hostname()) // a name is not loopback
	if u.Scheme != "https" && (u.Scheme != "http" || !address.IsLoopback() && u.Hostname() != "localhost") {
		return "", cli.Usage("the URL must be https, unless it is on loopback")
	}
	return strings.TrimSuffix(u.String(), "/"), nil
}

func (c *client) token() (token string, err error) {
	if token = os.Getenv(tokenEnv); c.tokenFile != "" {
		if token, err = c.read(c.tokenFile, maxToken); err != nil {
			return "", fmt.Errorf("--token-file: %w", err)
		}
	}
	if token = strings.TrimSpace(token); token == "" || strings.ContainsFunc(token, unicode.IsSpace) {
		return "", cli.Usage("give an access token for reident, and nothing else, with --token-file or %s", tokenEnv)
	}
	return token, nil
}

// read returns a file's content; "-" is standard input.
func (c *client) read(path string, limit int) (string, error) {
	in := c.cmd.InOrStdin()
	if path != "-" {
		f, err := os.Open(path)
		if err != nil {
			return "", err
		}
		defer f.Close()
		in = f
	}
	data, err := io.ReadAll(io.LimitReader(in, int64(limit)+1))
	if len(data) > limit {
		return "", fmt.Errorf("the input is longer than %d bytes", limit)
	}
	return string(data), err
}

// exchange follows no redirect, so the token goes nowhere else.
func (c *client) exchange(method, path string, body []byte) ([]byte, error) {
	base, err := c.base()
	if err != nil {
		return nil, err
	}
	token, err := c.token()
	if err != nil {
		return nil, err
	}
	tlsConfig, err := identity.OutsideTLS(c.caFile)
	if err != nil {
		return nil, fmt.Errorf("--ca-file: %w", err)
	}
	req, err := http.NewRequestWithContext(c.cmd.Context(), method, base+"/v1"+path, bytes.NewReader(body))
	if err != nil {
		return nil, err
	}
	req.Header.Set("Authorization", "Bearer "+token)
	req.Header.Set("Content-Type", "application/json")
	res, err := (&http.Client{
		Transport: &http.Transport{TLSClientConfig: tlsConfig, Proxy: http.ProxyFromEnvironment}, Timeout: callTime,
		CheckRedirect: func(*http.Request, []*http.Request) error { return http.ErrUseLastResponse },
	}).Do(req)
	if err != nil {
		return nil, fmt.Errorf("no reply from reident: %w", errors.Unwrap(err)) // the wrapper repeats the arguments
	}
	defer res.Body.Close()
	data, err := io.ReadAll(io.LimitReader(res.Body, maxReply))
	if err != nil || res.StatusCode/100 == 2 {
		return data, err
	}
	var failure api.Failure
	if json.Unmarshal(data, &failure) != nil || failure.Code == "" {
		return nil, fmt.Errorf("the reply has status %d and is not reident's; check the URL", res.StatusCode)
	}
	return nil, fmt.Errorf("%s: %s", printable(failure.Code), printable(cmp.Or(res.Header.Get(api.ReasonHeader), "Reident did not accept the token, or the host in the URL.")))
}

func get[Out any](c *client, path string, show func(*table, Out)) error {
	data, err := c.exchange(http.MethodGet, path, nil)
	if err != nil {
		return err
	}
	return present(c, data, show)
}

func post[In, Out any](c *client, path string, in In, show func(*table, Out)) error {
	data, err := json.Marshal(in)
	if err != nil {
		return cli.Usage("the input must be UTF-8")
	}
	if data, err = c.exchange(http.MethodPost, path, data); err != nil {
		return err
	}
	return present(c, data, show)
}

// present prints JSON if that is asked for, or if there is no other form.
func present[Out any](c *client, data []byte, show func(*table, Out)) error {
	var out Out
	if json.Unmarshal(data, &out) != nil {
		return errors.New("the reply is not reident's; check the URL")
	}
	if c.json || show == nil {
		return cli.PrintJSON(c.cmd.OutOrStdout(), out)
	}
	t := newTable(c.cmd.OutOrStdout())
	show(t, out)
	return t.Flush()
}
