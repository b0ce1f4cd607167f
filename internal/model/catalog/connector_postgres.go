package catalog

import (
	"regexp"
	"slices"
	"strings"
)

// Postgres is a PostgreSQL database.
type Postgres struct {
	Limits
	URL              Setting `yaml:"url"`
	PasswordFile     Setting `yaml:"password_file"`
	CAFile           Setting `yaml:"ca_file"`
	CertFile         Setting `yaml:"cert_file"`
	KeyFile          Setting `yaml:"key_file"`
	AllowUnencrypted bool    `yaml:"allow_unencrypted"`
}

var (
	inlinePassword = regexp.MustCompile(`://[^/@:]*:[^@$][^@]*@|password=[^$]`)
	// sqlText matches what is not code: strings, quoted names and comments.
	sqlText   = regexp.MustCompile(`(?s)'[^']*'|"[^"]*"|--[^\n]*|/\*.*?\*/`)
	sqlSelect = regexp.MustCompile(`(?i)^[\s(]*(select|with|table)\b`)
	sqlParam  = regexp.MustCompile(`\$\d+`)
)

func (c *checker) postgres(p *Postgres) {
	if p.Line == 0 {
		return
	}
	c.limits(&p.Limits)
	c.faults.Require(p.Pos, "url")
	if p.Has("cert_file") || p.Has("key_file") {
		c.faults.Require(p.Pos, "cert_file", "key_file")
	}
	switch text := string(p.URL); {
	case inlinePassword.MatchString(text):
		c.faults.Add(p.Key("url"), "url holds a password, and secrets are never inline; use ${NAME} or password_file")
	case p.Has("url") && !p.URL.HasReference() && !strings.HasPrefix(text, "postgres://") && !strings.HasPrefix(text, "postgresql://"):
		c.faults.Add(p.Key("url"), "url must be a URL such as postgres://user@host/database")
	}
}

func (c *checker) postgresEntity(e *Entity) {
	c.forbid(e.Pos, "postgres", "body", "paging", "records", "optional", "where", "index")
	if !isSelect(e.Get, "$1") {
		c.faults.Add(e.Key("get"), "get must be one SELECT without a semicolon, whose only parameter is $1, the id")
	}
	s := e.Search
	c.order(e, s != nil)
	if s == nil || s.Line == 0 {
		return
	}
	if !isSelect(s.Query) {
		c.faults.Add(s.Key("query"), "search needs query: one SELECT without a semicolon or a parameter, whose rows the filters narrow")
	}
	c.boundFilters(e, "postgres", func(f *Filter) string {
		if len(f.Field) > 1 {
			c.faults.Add(f.Key("field"), "the filter %s is on a nested field; select that as a column too, and name the column in param", f.Name)
		}
		return strings.Join(f.Field, "")
	})
}

// isSelect catches slips early. What keeps a statement from writing is the
// read-only transaction that it runs in.
func isSelect(statement string, params ...string) bool {
	code := sqlText.ReplaceAllString(statement, " ")
	used := sqlParam.FindAllString(code, -1)
	return sqlSelect.MatchString(code) && !strings.Contains(code, ";") && slices.Equal(slices.Compact(used), params)
}
