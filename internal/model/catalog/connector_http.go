package catalog

import (
	"errors"
	"net"
	"net/url"
	"regexp"
	"strconv"

	"golang.org/x/net/http/httpguts"

	"github.com/dataprism-go/dataprism/internal/base/yamlconf"
)

// HTTP is how to reach a source that speaks JSON over HTTP.
type HTTP struct {
	Limits
	BaseURL        Setting                `yaml:"base_url"`
	Replicas       yamlconf.List[Setting] `yaml:"replicas"`
	AllowPlainHTTP bool                   `yaml:"allow_plain_http"`
	Retries        int                    `yaml:"retries"`
	Headers        yamlconf.Map[Setting]  `yaml:"headers"`
	Auth           Auth                   `yaml:"auth"`
	CAFile         Setting                `yaml:"ca_file"`
	CertFile       Setting                `yaml:"cert_file"`
	KeyFile        Setting                `yaml:"key_file"`
}

// Auth is how Data Prism proves its own identity to a source.
type Auth struct {
	yamlconf.Pos
	BearerFile  Setting               `yaml:"bearer_file"`
	Basic       *Basic                `yaml:"basic"`
	OAuth2      *OAuth2               `yaml:"oauth2"`
	HeaderFiles yamlconf.Map[Setting] `yaml:"header_files"`
}

// Basic is a user and a password.
type Basic struct {
	yamlconf.Pos
	User         Setting `yaml:"user"`
	PasswordFile Setting `yaml:"password_file"`
}

// OAuth2 is the client credentials grant.
type OAuth2 struct {
	yamlconf.Pos
	TokenURL         Setting               `yaml:"token_url"`
	ClientID         Setting               `yaml:"client_id"`
	ClientSecret     Setting               `yaml:"client_secret"`
	ClientSecretFile Setting               `yaml:"client_secret_file"`
	Scopes           yamlconf.List[string] `yaml:"scopes"`
	Params           yamlconf.Map[Setting] `yaml:"params"`
	CAFile           Setting               `yaml:"ca_file"`
}

// ParseBaseURL checks the address of an HTTP source.
func ParseBaseURL(text string) (*url.URL, error) {
	u, err := url.Parse(text)
	switch {
	case err != nil || u.Host == "" || u.Scheme != "http" && u.Scheme != "https":
		return nil, errors.New("must be a URL such as https://host/api")
	case u.User != nil:
		return nil, errors.New("must not hold a user or password; use auth")
	case u.RawQuery != "" || u.ForceQuery || u.Fragment != "":
		return nil, errors.New("must not have a query or fragment; put a query in get, or for a token in params")
	}
	return u, nil
}

// CheckAddress checks the address of a plugin.
func CheckAddress(text string) error {
	host, port, err := net.SplitHostPort(text)
	if n, portErr := strconv.ParseUint(port, 10, 16); err != nil || portErr != nil || n == 0 || host == "" {
		return errors.New("must be a host and a port, such as plugins.internal:9400")
	}
	return nil
}

var secretName = regexp.MustCompile(`(?i)authorization|cookie|token|secret|password|key$`)

func (c *checker) http(h *HTTP) {
	if h.Line == 0 {
		return
	}
	c.limits(&h.Limits)
	c.within(h.Pos, "retries", h.Retries, 0, 5)
	c.within(h.Pos, "replicas", len(h.Replicas), 0, 8)
	c.faults.Require(h.Pos, "base_url")
	c.url(h.Pos, "base_url", h.BaseURL)
	for _, replica := range h.Replicas {
		c.url(h.Pos, "replicas", replica)
	}
	if h.Has("cert_file") || h.Has("key_file") {
		c.faults.Require(h.Pos, "cert_file", "key_file")
	}
	for _, header := range h.Headers {
		if c.header(header) && secretName.MatchString(header.Key) && !header.Value.HasReference() {
			c.faults.Add(header.At, "%s looks like a secret, and secrets are never inline; use ${NAME} or auth", header.Key)
		}
	}
	c.auth(&h.Auth)
}

func (c *checker) url(in yamlconf.Pos, key string, value Setting) {
	if in.Has(key) && !value.HasReference() {
		_, err := ParseBaseURL(string(value))
		c.faults.Check(in, key, err)
	}
}

func (c *checker) header(header yamlconf.Entry[Setting]) bool {
	valid := httpguts.ValidHeaderFieldName(header.Key) && httpguts.ValidHeaderFieldValue(string(header.Value))
	if !valid {
		c.faults.Add(header.At, "this is not a valid HTTP header; remove spaces from its name and line breaks from its value")
	}
	return valid
}

func (c *checker) auth(a *Auth) {
	for _, header := range a.HeaderFiles {
		c.header(header)
	}
	if a.Basic != nil {
		c.forbid(a.Pos, "basic", "bearer_file", "oauth2")
		c.faults.Require(a.Basic.Pos, "user", "password_file")
	}
	o := a.OAuth2
	if o == nil {
		return
	}
	c.forbid(a.Pos, "oauth2", "bearer_file")
	c.faults.Require(o.Pos, "token_url", "client_id")
	c.url(o.Pos, "token_url", o.TokenURL)
	if o.Has("client_secret") == o.Has("client_secret_file") {
		c.faults.Add(o.Pos, "oauth2 needs exactly one of client_secret and client_secret_file")
	} else if o.Has("client_secret") && !o.ClientSecret.HasReference() {
		c.faults.Add(o.Key("client_secret"), "secrets are never inline; use ${NAME} or client_secret_file")
	}
	for _, param := range o.Params {
		if secretName.MatchString(param.Key) && !param.Value.HasReference() {
			c.faults.Add(param.At, "this looks like a secret, and secrets are never inline; use ${NAME}")
		}
	}
}
