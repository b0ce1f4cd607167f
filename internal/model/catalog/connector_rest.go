package catalog

import (
	"cmp"
	"errors"
	"net/url"
	"slices"
	"strings"

	"github.com/dataprism-go/dataprism/internal/base/jsontree"
	"github.com/dataprism-go/dataprism/internal/base/yamlconf"
)

// Paging says how a REST source continues a list.
type Paging struct {
	yamlconf.Pos
	By PagingStyle `yaml:"by"`
	// Next leads to the cursor or the next URL within a reply.
	Next yamlconf.List[string] `yaml:"next"`
	// More leads to a true or false that says whether there is another page.
	More yamlconf.List[string] `yaml:"more"`
	// Param carries the cursor or the page number.
	Param    string `yaml:"param"`
	InBody   bool   `yaml:"in_body"`
	First    int    `yaml:"first"`
	MaxPages int    `yaml:"max_pages"`
}

// PagingStyle is a way to find the next page.
type PagingStyle string

// The paging styles.
const (
	ByLink    PagingStyle = "link"
	ByNextURL PagingStyle = "next_url"
	ByFHIR    PagingStyle = "fhir"
	ByCursor  PagingStyle = "cursor"
	ByPage    PagingStyle = "page"
)

// PagingStyles lists the paging styles.
func PagingStyles() []PagingStyle { return []PagingStyle{ByLink, ByNextURL, ByFHIR, ByCursor, ByPage} }

// UnmarshalText accepts a paging style.
func (p *PagingStyle) UnmarshalText(text []byte) error {
	if *p = PagingStyle(text); !slices.Contains(PagingStyles(), *p) {
		return errors.New("must be link, next_url, fhir, cursor or page")
	}
	return nil
}

const defaultMaxPages = 100

// Blank stands in a draft's get for what only the user knows.
const Blank = "FILL-IN"

func (c *checker) restEntity(e *Entity) {
	c.forbid(e.Pos, "rest", "index", "order_by")
	c.faults.Check(e.Pos, "get", checkPath(strings.ReplaceAll(e.Get, idHole, "x"), "can hold no placeholder but {id}"))
	if !strings.Contains(e.Get+e.Body, idHole) {
		c.faults.Add(e.Key("get"), "get: must say where the id goes, with {id}")
	}
	if strings.Contains(e.Get, Blank) {
		c.warnings.Add(e.Key("get"), "get still says %s, where a draft could not tell how to ask for one subject; write the real path", Blank)
	}
	// Only within a string is x valid JSON.
	c.body(e.Pos, strings.ReplaceAll(e.Body, idHole, "x"))
	c.paging(e.Paging, e.Body)
	s := e.Search
	if s == nil || s.Line == 0 {
		return
	}
	c.forbid(s.Pos, "rest", "query")
	if c.faults.Require(s.Pos, "path"); s.Has("path") {
		c.faults.Check(s.Pos, "path", checkPath(s.Path, "can hold no placeholder; values go in each filter's param"))
	}
	c.body(s.Pos, s.Body)
	c.paging(s.Paging, s.Body)
	for i := range s.Filters {
		if f := &s.Filters[i].Value; f.Line != 0 {
			c.restFilter(s, f)
		}
	}
}

func checkPath(path, noPlaceholder string) error {
	_, err := url.ParseRequestURI(path)
	switch {
	case err != nil || !strings.HasPrefix(path, "/") || strings.HasPrefix(path, "//") || strings.ContainsAny(path, "# "):
		return errors.New("must be a path that starts with one /, with any space or # percent-encoded")
	case strings.ContainsAny(path, "{}"):
		return errors.New(noPlaceholder)
	}
	return nil
}

func (c *checker) body(in yamlconf.Pos, body string) {
	if node, err := jsontree.Parse([]byte(body)); in.Has("body") && (err != nil || node.Kind != jsontree.Object) {
		c.faults.Add(in.Key("body"), "body must be a JSON object in quotes, with any {id} inside a JSON string")
	}
}

func (c *checker) paging(p *Paging, body string) {
	if p == nil || p.Line == 0 {
		return
	}
	c.faults.Require(p.Pos, "by")
	c.within(p.Pos, "max_pages", p.MaxPages, 1, 10_000)
	p.MaxPages = cmp.Or(p.MaxPages, defaultMaxPages)
	switch with := "by: " + string(p.By); p.By {
	case ByLink, ByFHIR:
		c.forbid(p.Pos, with, "next", "more", "param", "in_body", "first")
	case ByNextURL:
		c.faults.Require(p.Pos, "next")
		c.forbid(p.Pos, with, "param", "in_body", "first")
	case ByCursor:
		c.faults.Require(p.Pos, "next", "param")
		c.forbid(p.Pos, with, "first")
	case ByPage:
		c.faults.Require(p.Pos, "param")
		c.forbid(p.Pos, with, "next")
		if !p.Has("first") {
			p.First = 1
		}
	}
	if p.InBody && body == "" {
		c.faults.Add(p.Key("in_body"), "in_body needs a body; add one, or remove in_body")
	}
}

func (c *checker) restFilter(s *Search, f *Filter) {
	f.inText, f.Separator = true, cmp.Or(f.Separator, ",")
	if slices.ContainsFunc(s.Filters, func(other yamlconf.Entry[Filter]) bool {
		return other.Value.Param == f.Param && other.Value.Declared.Mapping != nil
	}) {
		f.Join = s.Join
	}
	if f.Param == "" {
		c.faults.Add(f.Key("param"), "the filter %s needs param, the name of the parameter that carries it", f.Name)
	} else if s.fixes(f.Param) {
		c.faults.Add(f.Key("param"), "the filter %s would replace a parameter that path, body or paging sets; move the fixed part into its ops templates", f.Name)
	}
	meaning := map[string]Op{}
	for _, op := range f.Ops {
		template := f.Template(op)
		if strings.Count(template, valueHole) != 1 {
			c.faults.Add(f.Key("ops"), "each template of the filter %s must hold {value} exactly once", f.Name)
		}
		if op == In {
			op = Eq
		}
		if other, taken := meaning[template]; taken && other != op {
			c.faults.Add(f.Key("ops"), `the source could not tell the operators of the filter %s apart; give each a template, such as ops: {gte: "ge{value}"}`, f.Name)
		}
		meaning[template] = op
	}
}

// fixes reports whether the catalogue itself gives a parameter its value.
func (s *Search) fixes(param string) bool {
	_, query, _ := strings.Cut(s.Path, "?")
	fixed, _ := url.ParseQuery(query) // what parses is enough to compare with
	body, err := jsontree.Parse([]byte(s.Body))
	return fixed.Has(param) || err == nil && body.Member(param) != nil || s.Paging != nil && s.Paging.Param == param
}
