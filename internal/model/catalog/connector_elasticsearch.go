package catalog

import (
	"cmp"
	"regexp"
	"slices"
	"strings"

	"github.com/dataprism-go/dataprism/internal/base/yamlconf"
)

// Elasticsearch is an Elasticsearch or OpenSearch cluster.
type Elasticsearch struct {
	HTTP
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

func (c *checker) elasticsearch(s *Elasticsearch) {
	if s.Line == 0 {
		return
	}
	c.http(&s.HTTP)
	c.faults.Require(s.Pos, "indices")
	c.within(s.Pos, "max_hits", s.MaxHits, 1, 1_000_000)
	s.MaxHits = cmp.Or(s.MaxHits, defaultMaxHits)
	for _, index := range s.Indices {
		if !indexName.MatchString(index) {
			c.faults.Add(s.Key("indices"), "indices must be exact, lower-case names; for a wildcard or several indices, make an alias")
		}
	}
}

func (c *checker) elasticsearchEntity(e *Entity) {
	c.forbid(e.Pos, "elasticsearch", "body", "paging", "records", "optional")
	if !slices.Contains(e.Source.Connector.Elasticsearch.Indices, e.Index) {
		c.faults.Add(e.Key("index"), "%s needs index, which must be one of the connector's indices", e.Type)
	}
	if !fieldName.MatchString(e.Get) {
		c.faults.Add(e.Key("get"), "get must name the field of the index that holds the id, or be _id")
	}
	for _, field := range e.Fields {
		if strings.Contains(field.Key, "*") {
			c.faults.Add(field.At, "the cluster would read the * in this name as a wildcard; remove the field")
		}
	}
	c.order(e, true)
	c.boundFilters(e, "elasticsearch", func(f *Filter) string { return strings.Join(f.Field, ".") })
	if e.Search != nil {
		c.forbid(e.Search.Pos, "elasticsearch", "query")
	}
}
