package catalog

import (
	"errors"
	"fmt"
	"net/url"
	"os"
	"regexp"
	"strings"

	"golang.org/x/net/http/httpguts"

	"github.com/dataprism-go/dataprism/internal/yamlconf"
)

// Connector says how to reach a source.
type Connector struct {
	yamlconf.Pos
	REST *REST `yaml:"rest"`
}

// REST is a JSON API over HTTP. Its files are relative to the orchestrator's
// folder, because other services read the catalogue's.
type REST struct {
	yamlconf.Pos
	BaseURL        Setting               `yaml:"base_url"`
	AllowPlainHTTP bool                  `yaml:"allow_plain_http"`
	Timeout        yamlconf.Duration     `yaml:"timeout"`
	Headers        yamlconf.Map[Setting] `yaml:"headers"`
	Auth           RESTAuth              `yaml:"auth"`
	CAFile         Setting               `yaml:"ca_file"`
}

// RESTAuth is how Data Prism proves its own identity to a source.
type RESTAuth struct {
	BearerFile Setting `yaml:"bearer_file"`
}

// Setting is text that may hold ${NAME} references to the environment. Only
// the orchestrator expands them.
type Setting string

var reference = regexp.MustCompile(`\$\{([A-Za-z_][A-Za-z0-9_]*)\}`)

// HasReference reports whether the setting depends on the environment.
func (s Setting) HasReference() bool { return reference.MatchString(string(s)) }

// Expand returns the setting with its references filled in.
func (s Setting) Expand() (expanded string, err error) {
	expanded = reference.ReplaceAllStringFunc(string(s), func(ref string) string {
		name := ref[2 : len(ref)-1]
		value := os.Getenv(name)
		if value == "" && err == nil {
			err = fmt.Errorf("the environment variable %s is not set; set it for the orchestrator", name)
		}
		return value
	})
	return expanded, err
}

// ParseBaseURL checks the address of an HTTP source.
func ParseBaseURL(text string) (*url.URL, error) {
	u, err := url.Parse(text)
	switch {
	case err != nil || u.Host == "" || u.Scheme != "http" && u.Scheme != "https":
		return nil, errors.New("must be a URL such as https://host/api")
	case u.User != nil:
		return nil, errors.New("must not hold a user or password; use auth")
	case u.RawQuery != "" || u.Fragment != "":
		return nil, errors.New("must not have a query or fragment; put the query in get")
	}
	return u, nil
}

var secretHeader = regexp.MustCompile(`(?i)authorization|cookie|token|secret|password|key$`)

func (c *checker) connector(s *Source) {
	rest := s.Connector.REST
	if rest == nil {
		if s.Connector.Line != 0 {
			c.faults.Add(s.Connector.Pos, "connector needs rest, with its base_url")
		}
		return
	}
	c.faults.Require(rest.Pos, "base_url")
	if rest.Has("base_url") && !rest.BaseURL.HasReference() {
		_, err := ParseBaseURL(string(rest.BaseURL))
		c.faults.Check(rest.Pos, "base_url", err)
	}
	for _, header := range rest.Headers {
		switch {
		case !httpguts.ValidHeaderFieldName(header.Key) || !httpguts.ValidHeaderFieldValue(string(header.Value)):
			c.faults.Add(header.At, "this is not a valid HTTP header; remove spaces from its name and line breaks from its value")
		case secretHeader.MatchString(header.Key) && !header.Value.HasReference():
			c.faults.Add(header.At, "%s looks like a secret, and secrets are never inline; use ${NAME} or auth", header.Key)
		}
	}
	for i := range s.Entities {
		if e := &s.Entities[i].Value; e.Has("get") {
			c.faults.Check(e.Pos, "get", checkPathTemplate(e.Get))
		}
	}
}

func checkPathTemplate(template string) error {
	filled := strings.ReplaceAll(template, "{id}", "x")
	_, err := url.ParseRequestURI(filled)
	switch {
	case err != nil || !strings.HasPrefix(template, "/") || strings.HasPrefix(template, "//") || strings.ContainsAny(filled, "# "):
		return errors.New("must be a path that starts with one /, with any space or # percent-encoded")
	case strings.ContainsAny(filled, "{}"):
		return errors.New("can hold no placeholder but {id}")
	case filled == template:
		return errors.New("must say where the id goes, with {id}")
	}
	return nil
}
