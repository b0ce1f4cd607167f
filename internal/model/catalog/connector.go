package catalog

import (
	"regexp"
	"strings"

	"github.com/dataprism-go/dataprism/internal/base/yamlconf"
)

// Connector says how to reach a source. Exactly one of its kinds is set. Files
// are relative to the orchestrator's folder, because other services read the
// catalogue's.
type Connector struct {
	yamlconf.Pos
	REST          *HTTP          `yaml:"rest"`
	Elasticsearch *Elasticsearch `yaml:"elasticsearch"`
	Postgres      *Postgres      `yaml:"postgres"`
	Plugin        *Plugin        `yaml:"plugin"`
}

// Limits are the keys that every kind of connector has. Zero is the default.
type Limits struct {
	yamlconf.Pos
	Timeout       yamlconf.Duration `yaml:"timeout"`
	MaxConcurrent int               `yaml:"max_concurrent"`
	Breaker       Breaker           `yaml:"breaker"`
}

// Breaker says when a failing source is left alone, and for how long.
type Breaker struct {
	yamlconf.Pos
	Failures int               `yaml:"failures"`
	OpenFor  yamlconf.Duration `yaml:"open_for"`
}

// Plugin is a process that holds the certificate of plugin/Name.
type Plugin struct {
	Limits
	Name    string  `yaml:"name"`
	Address Setting `yaml:"address"`
}

func (c *checker) connector(s *Source) {
	var checks []func(*Entity)
	if rest := s.Connector.REST; rest != nil {
		c.http(rest)
		checks = append(checks, c.restEntity)
	}
	if search := s.Connector.Elasticsearch; search != nil {
		c.elasticsearch(search)
		checks = append(checks, c.elasticsearchEntity)
	}
	if postgres := s.Connector.Postgres; postgres != nil {
		c.postgres(postgres)
		checks = append(checks, c.postgresEntity)
	}
	if plugin := s.Connector.Plugin; plugin != nil {
		c.plugin(plugin)
		checks = append(checks, c.pluginEntity)
	}
	if len(checks) != 1 {
		if s.Connector.Line != 0 {
			c.faults.Add(s.Connector.Pos, "connector needs exactly one of rest, elasticsearch, postgres and plugin")
		}
		return
	}
	for i := range s.Entities {
		if e := &s.Entities[i].Value; e.Has("get") {
			checks[0](e)
		}
	}
}

func (c *checker) limits(l *Limits) {
	c.within(l.Pos, "max_concurrent", l.MaxConcurrent, 1, 10_000)
	c.within(l.Breaker.Pos, "failures", l.Breaker.Failures, 1, 1_000_000)
}

func (c *checker) within(in yamlconf.Pos, key string, value, least, most int) {
	if in.Has(key) && (value < least || value > most) {
		c.faults.Add(in.Key(key), "%s must be from %d to %d", key, least, most)
	}
}

// forbid objects to keys that would silently do nothing.
func (c *checker) forbid(in yamlconf.Pos, with string, keys ...string) {
	for _, key := range keys {
		if in.Has(key) {
			c.faults.Add(in.Key(key), "%s does not go with %s; remove it", key, with)
		}
	}
}

var pluginName = regexp.MustCompile(`^[a-z0-9][a-z0-9_-]{0,62}$`)

func (c *checker) plugin(p *Plugin) {
	if p.Line == 0 {
		return
	}
	c.limits(&p.Limits)
	c.faults.Require(p.Pos, "name", "address")
	if p.Has("name") && !pluginName.MatchString(p.Name) {
		c.faults.Add(p.Key("name"), "name must be the NAME in the plugin's certificate, plugin/NAME: at most 63 lower-case letters, digits, dashes and underscores")
	}
	if p.Has("address") && !p.Address.HasReference() {
		c.faults.Check(p.Pos, "address", CheckAddress(string(p.Address)))
	}
}

func (c *checker) pluginEntity(e *Entity) {
	c.forbid(e.Pos, "plugin", "body", "paging", "records", "optional", "where", "index", "order_by")
	c.boundFilters(e, "plugin", func(f *Filter) string { return strings.Join(f.Field, ".") })
	if e.Search != nil {
		c.forbid(e.Search.Pos, "plugin", "query")
	}
}

// order makes the record's own id the order, where the entity states none.
func (c *checker) order(e *Entity, needed bool) {
	for _, field := range e.OrderBy {
		if rule := e.Root.Rule(field); rule == nil || !rule.Identifies() && rule.Kind != KindSafe {
			c.warnings.Add(e.Key("order_by"), "order_by ranks records by %s, which is neither safe nor an id, and a caller sees that ranking", field)
		}
	}
	if len(e.OrderBy) == 0 {
		e.OrderBy = e.Root.keysOf(KindID)
	}
	if len(e.OrderBy) == 0 && needed {
		c.faults.Add(e.Key("order_by"), "%s has no id to put its records in order; add order_by, with fields that together are unique", e.Type)
	}
}
