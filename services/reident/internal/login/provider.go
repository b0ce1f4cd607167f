// Package login signs people in to the console and the command line with OpenID
// Connect's code flow, and keeps the console's sessions.
package login

import (
	"context"
	"errors"
	"log/slog"
	"net/url"
	"os"
	"strings"
	"sync"
	"time"

	"github.com/coreos/go-oidc/v3/oidc"
	"golang.org/x/oauth2"

	privacyv1 "github.com/dataprism-go/dataprism/gen/dataprism/privacy/v1"
	"github.com/dataprism-go/dataprism/internal/base/yamlconf"
	"github.com/dataprism-go/dataprism/internal/platform/oauth"
	"github.com/dataprism-go/dataprism/services/reident/internal/outcome"
)

const (
	providerTime = 10 * time.Second
	// rediscoverAfter lets a provider move its endpoints.
	rediscoverAfter = time.Hour
)

var failed = outcome.LoginFailed.Because

// Config is the console section of reident's config.
type Config struct {
	yamlconf.Pos
	ClientID     string                `yaml:"client_id"`
	ClientSecret yamlconf.Path         `yaml:"client_secret_file"`
	Scopes       yamlconf.List[string] `yaml:"scopes"`
	// Parameters go into the authorisation request, such as Auth0's audience.
	Parameters      yamlconf.Map[string] `yaml:"parameters"`
	SessionLifetime yamlconf.Duration    `yaml:"session_lifetime"`
}

// Check adds what is wrong with the config to faults.
func (c Config) Check(faults *yamlconf.Faults) {
	if c.ClientID == "" {
		faults.Add(c.Key("client_id"), "client_id must name the console's client at the identity provider")
	}
	_, err := c.secret()
	faults.Check(c.Pos, "client_secret_file", err)
	checkParameters(c.Parameters, "the console", faults)
}

// secret is read for each sign-in, so that it can be replaced without a restart.
func (c Config) secret() (string, error) {
	if c.ClientSecret == "" {
		return "", nil
	}
	data, err := os.ReadFile(string(c.ClientSecret))
	secret := strings.TrimSpace(string(data))
	if err == nil && secret == "" {
		err = errors.New("the file is empty")
	}
	return secret, err
}

// provider is found on first use, so one that is down does not stop a start.
type provider struct {
	config   Config
	verifier *oauth.Verifier
	redirect string
	log      *slog.Logger

	mu    sync.Mutex
	known *oidc.Provider
	found time.Time
}

func (p *provider) discover(ctx context.Context) (*oidc.Provider, *oauth2.Config, error) {
	p.mu.Lock()
	known, fresh := p.known, time.Since(p.found) < rediscoverAfter
	p.mu.Unlock()
	if !fresh {
		var err error
		if known, err = findProvider(ctx, p.verifier.Issuer(), p.verifier.CheckURL); err != nil {
			p.log.Warn("cannot discover the identity provider", "error", err)
			return nil, nil, failed("The identity provider cannot be reached, or its metadata does not fit reident's config. Reident's log says which.")
		}
		p.mu.Lock()
		p.known, p.found = known, time.Now()
		p.mu.Unlock()
	}
	secret, err := p.config.secret()
	client := &oauth2.Config{
		ClientID: p.config.ClientID, ClientSecret: secret, Endpoint: known.Endpoint(), RedirectURL: p.redirect,
		Scopes: withOpenID(p.config.Scopes),
	}
	if secret == "" {
		client.Endpoint.AuthStyle = oauth2.AuthStyleInParams
	}
	return known, client, err
}

func (p *provider) within(ctx context.Context) (context.Context, context.CancelFunc) {
	client := *p.verifier.Client()
	client.Timeout = providerTime // go-oidc fetches keys outside any request's context
	return context.WithTimeout(oidc.ClientContext(ctx, &client), providerTime)
}

// begin returns where to send the browser.
func (p *provider) begin(ctx context.Context, demands map[string]string) (attempt, string, error) {
	ctx, cancel := p.within(ctx)
	defer cancel()
	_, client, err := p.discover(ctx)
	if err != nil {
		return attempt{}, "", err
	}
	a := newAttempt()
	options := a.options()
	for _, extra := range p.config.Parameters {
		options = append(options, oauth2.SetAuthURLParam(extra.Key, extra.Value))
	}
	options = append(options, extra(demands)...)
	return a, client.AuthCodeURL(a.State, options...), nil
}

// finish takes the person from the access token, exactly as the API does. Some
// providers name one person differently in the ID token, and someone with two
// names could approve their own request. The ID token only ties the reply to
// this attempt.
func (p *provider) finish(ctx context.Context, a attempt, reply url.Values) (*privacyv1.Caller, time.Time, error) {
	ctx, cancel := p.within(ctx)
	defer cancel()
	token, err := p.exchange(ctx, a, reply)
	if err != nil {
		return nil, time.Time{}, err
	}
	caller, expires, err := p.verifier.Verify(ctx, p.log, token)
	if err != nil {
		err = failed("The access token is not one that reident's API takes (" + string(oauth.FailureOf(err)) + "). Check the console's scopes and parameters.")
	}
	return caller, expires, err
}

func (p *provider) exchange(ctx context.Context, a attempt, reply url.Values) (accessToken string, err error) {
	switch {
	case !a.isAnsweredBy(reply, p.verifier.Issuer()):
		return "", failed("This reply is not for the sign-in that this browser began.")
	case reply.Get("code") == "":
		return "", failed("The identity provider did not let you in.")
	}
	known, client, err := p.discover(ctx)
	if err != nil {
		return "", err
	}
	// The libraries' errors repeat what the provider sent, so they are not logged.
	token, err := client.Exchange(ctx, reply.Get("code"), oauth2.VerifierOption(a.Verifier))
	if err != nil {
		return "", failed("The identity provider gave no token for its code. Check the console's client id and secret.")
	}
	if !a.produced(ctx, token, known, p.config.ClientID) {
		return "", failed("The ID token is missing, or is not for this sign-in.")
	}
	return token.AccessToken, nil
}
