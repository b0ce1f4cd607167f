// Package postgresconf holds the settings and checks of a PostgreSQL database.
package postgresconf

import (
	"cmp"
	"regexp"
	"slices"
	"strings"

	"github.com/dataprism-go/dataprism/internal/model/connector"
)

// defaultConcurrency is low because each fetch holds a server process.
const defaultConcurrency = 8

// Settings describe one database.
type Settings struct {
	connector.Limits
	URL              connector.Setting `yaml:"url"`
	PasswordFile     connector.Setting `yaml:"password_file"`
	CAFile           connector.Setting `yaml:"ca_file"`
	CertFile         connector.Setting `yaml:"cert_file"`
	KeyFile          connector.Setting `yaml:"key_file"`
	AllowUnencrypted bool              `yaml:"allow_unencrypted"`
}

var (
	inlinePassword = regexp.MustCompile(`://[^/@:]*:[^@$][^@]*@|password=[^$]`)
	// sqlText matches what is not code: strings, quoted names and comments.
	sqlText   = regexp.MustCompile(`(?s)'[^']*'|"[^"]*"|--[^\n]*|/\*.*?\*/`)
	sqlSelect = regexp.MustCompile(`(?i)^[\s(]*(select|with|table)\b`)
	sqlParam  = regexp.MustCompile(`\$\d+`)
)

// Kind implements connector.Settings.
func (*Settings) Kind() connector.Kind {
	return connector.Kind{
		Title:      "PostgreSQL",
		EntityKeys: []string{"get", "order_by"},
		SearchKeys: []string{"query"},
	}
}

// Check implements connector.Settings.
func (s *Settings) Check(c connector.Checker) {
	s.MaxConcurrent = cmp.Or(s.MaxConcurrent, defaultConcurrency)
	c.Require(s.Pos, "url")
	c.ClientCertificate(s.Pos)
	text := string(s.URL)
	isWrittenOut := s.Has("url") && !s.URL.HasReference()
	hasScheme := strings.HasPrefix(text, "postgres://") || strings.HasPrefix(text, "postgresql://")
	switch {
	case inlinePassword.MatchString(text):
		c.Add(s.Key("url"), "url holds a password, and secrets are never inline; use ${NAME} or password_file")
	case isWrittenOut && !hasScheme:
		c.Add(s.Key("url"), "url must be a URL such as postgres://user@host/database")
	}
}

// CheckEntity implements connector.Settings.
func (*Settings) CheckEntity(c connector.Checker, e *connector.Entity) {
	if !isSelect(e.Get, "$1") {
		c.Add(e.Key("get"), "get must be one SELECT without a semicolon, whose only parameter is $1, the id")
	}
	// A search without filters can only be a scan, which reads rows in any order.
	c.Order(e, len(e.Filters) > 0)
	if e.Search == nil {
		return
	}
	if !isSelect(e.Search.Query) {
		c.Add(e.Search.Key("query"), "search needs query: one SELECT without a semicolon or a parameter, whose rows the filters narrow")
	}
	for _, f := range e.Filters {
		if f.Param == "" && len(f.Field) > 1 {
			c.Add(f.Key("field"), "the filter %s is on a nested field; select that as a column too, and name the column in param", f.Name)
		}
	}
	c.BoundFilters(e)
}

// CanSend implements connector.Settings. Every value travels as a parameter.
func (*Settings) CanSend(*connector.FilterKeys, connector.Op, string) bool { return true }

// isSelect catches slips early. What keeps a statement from writing is the
// read-only transaction that it runs in.
func isSelect(statement string, params ...string) bool {
	code := sqlText.ReplaceAllString(statement, " ")
	used := sqlParam.FindAllString(code, -1)
	return sqlSelect.MatchString(code) && !strings.Contains(code, ";") && slices.Equal(slices.Compact(used), params)
}
