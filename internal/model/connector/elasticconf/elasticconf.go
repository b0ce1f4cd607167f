// Package elasticconf holds the settings and checks of an Elasticsearch or
// OpenSearch cluster.
package elasticconf

import (
	"cmp"
	"regexp"
	"slices"
	"strings"

	"github.com/dataprism-go/dataprism/internal/base/yamlconf"
	"github.com/dataprism-go/dataprism/internal/model/connector"
	"github.com/dataprism-go/dataprism/internal/model/connector/httpconf"
)

// Settings describe one cluster.
type Settings struct {
	httpconf.Endpoint
	// Indices are all the indices and aliases that an entity may name.
	Indices yamlconf.List[string] `yaml:"indices"`
	// MaxHits is the cluster's index.max_result_window.
	MaxHits int `yaml:"max_hits"`
}

const defaultMaxHits = 10_000

var (
	indexName = regexp.MustCompile(`^[a-z0-9][a-z0-9_.-]{0,254}$`)
	fieldName = regexp.MustCompile(`^[^\s*{}/]+$`)
)

// Kind implements connector.Settings.
func (*Settings) Kind() connector.Kind {
	return connector.Kind{
		Title:      "Elasticsearch",
		EntityKeys: []string{"get", "index", "order_by", "where"},
	}
}

// Check implements connector.Settings.
func (s *Settings) Check(c connector.Checker) {
	s.Endpoint.Check(c)
	c.Require(s.Pos, "indices")
	c.Within(s.Pos, "max_hits", s.MaxHits, 1, 1_000_000)
	s.MaxHits = cmp.Or(s.MaxHits, defaultMaxHits)
	for _, index := range s.Indices {
		if !indexName.MatchString(index) {
			c.Add(s.Key("indices"), "indices must be exact, lower-case names; for a wildcard or several indices, make an alias")
		}
	}
}

// CheckEntity implements connector.Settings.
func (s *Settings) CheckEntity(c connector.Checker, e *connector.Entity) {
	if !slices.Contains(s.Indices, e.Index) {
		c.Add(e.Key("index"), "%s needs index, which must be one of the connector's indices", e.Type)
	}
	if !fieldName.MatchString(e.Get) {
		c.Add(e.Key("get"), "get must name the field of the index that holds the id, or be _id")
	}
	for _, field := range e.Fields {
		if strings.Contains(field.Name, "*") {
			c.Add(field.At, "the cluster would read the * in this name as a wildcard; remove the field")
		}
	}
	c.Order(e, true)
	c.BoundFilters(e)
}

// CanSend implements connector.Settings. A value is a JSON string in a term, range or
// match query, and none of them has a syntax of its own.
func (*Settings) CanSend(*connector.FilterKeys, connector.Op, string) bool { return true }
