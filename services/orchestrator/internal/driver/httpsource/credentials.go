package httpsource

import (
	"cmp"
	"context"
	"net/http"
	"net/url"
	"sync/atomic"

	"golang.org/x/oauth2"
	"golang.org/x/oauth2/clientcredentials"
	"golang.org/x/sync/semaphore"

	"github.com/dataprism-go/dataprism/internal/model/connector/httpconf"
	"github.com/dataprism-go/dataprism/internal/model/source"
	"github.com/dataprism-go/dataprism/services/orchestrator/internal/driver"
)

// credentials are Data Prism's own, for one source.
type credentials struct {
	headers          map[string]driver.SecretFile
	bearer, password driver.SecretFile
	user             string
	tokens           *tokens
}

func newCredentials(spec *httpconf.Endpoint, setup driver.Setup) credentials {
	auth := &spec.Auth
	c := credentials{bearer: setup.SecretFile(spec.Pos, "auth", auth.BearerFile), headers: map[string]driver.SecretFile{}}
	for _, header := range auth.HeaderFiles {
		c.headers[header.Key] = setup.SecretFile(auth.Pos, "header_files", header.Value)
	}
	if basic := auth.Basic; basic != nil {
		c.user, c.password = setup.Expand(basic.Pos, "user", basic.User), setup.SecretFile(basic.Pos, "password_file", basic.PasswordFile)
	}
	if auth.OAuth2 != nil {
		c.tokens = newTokens(spec, setup)
	}
	return c
}

func (c *credentials) add(req *http.Request) (err error) {
	var value string
	for name, file := range c.headers {
		if value, err = file.Read(); err != nil {
			return err
		}
		req.Header.Set(name, value)
	}
	switch {
	case c.password != "":
		value, err = c.password.Read()
		req.SetBasicAuth(c.user, value)
	case c.bearer != "":
		value, err = c.bearer.Read()
		req.Header.Set("Authorization", "Bearer "+value)
	case c.tokens != nil:
		value, err = c.tokens.get(req.Context())
		req.Header.Set("Authorization", "Bearer "+value)
	}
	return err
}

// forget drops the token that a refused request carried, and reports whether
// another can be had.
func (c *credentials) forget(refused *http.Request) bool {
	if c.tokens == nil {
		return false
	}
	if token := c.tokens.current.Load(); token != nil && refused.Header.Get("Authorization") == "Bearer "+token.AccessToken {
		c.tokens.current.CompareAndSwap(token, nil)
	}
	return true
}

// tokens caches an OAuth2 access token. The library's own cache cannot be
// cancelled, nor told that a token was revoked.
type tokens struct {
	current    atomic.Pointer[oauth2.Token]
	secretFile driver.SecretFile
	http       *http.Client
	// renewing guards config, and lets one request at a time ask the issuer.
	renewing *semaphore.Weighted
	config   clientcredentials.Config
}

func newTokens(spec *httpconf.Endpoint, setup driver.Setup) *tokens {
	o := spec.Auth.OAuth2
	params := url.Values{}
	for _, param := range o.Params {
		params.Set(param.Key, setup.Expand(o.Pos, "params", param.Value))
	}
	at := spec.Pos
	if o.Has("ca_file") {
		at = o.Pos
	}
	return &tokens{
		secretFile: setup.SecretFile(o.Pos, "client_secret_file", o.ClientSecretFile),
		renewing:   semaphore.NewWeighted(1),
		http: &http.Client{
			Transport:     transport(setup.TLS(at, cmp.Or(o.CAFile, spec.CAFile), spec.CertFile, spec.KeyFile)),
			CheckRedirect: func(*http.Request, []*http.Request) error { return source.Redirected },
		},
		config: clientcredentials.Config{
			TokenURL: address(setup, spec, o.Pos, "token_url", o.TokenURL).String(), Scopes: o.Scopes, EndpointParams: params,
			ClientID: setup.Expand(o.Pos, "client_id", o.ClientID), ClientSecret: setup.Expand(o.Pos, "client_secret", o.ClientSecret),
		},
	}
}

func (t *tokens) get(ctx context.Context) (_ string, err error) {
	if t.renewing.Acquire(ctx, 1) != nil {
		return "", source.CredentialsMissing
	}
	defer t.renewing.Release(1)
	if token := t.current.Load(); token.Valid() {
		return token.AccessToken, nil
	}
	if t.secretFile != "" {
		if t.config.ClientSecret, err = t.secretFile.Read(); err != nil {
			return "", err
		}
	}
	token, err := t.config.Token(context.WithValue(ctx, oauth2.HTTPClient, t.http))
	if err != nil {
		return "", source.CredentialsMissing
	}
	t.current.Store(token)
	return token.AccessToken, nil
}
