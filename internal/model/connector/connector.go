// Package connector is what a catalogue asks of each kind of source. Each
// package below it holds one kind's settings and their checks.
//
// Privacy and the offline commands load catalogues too, and must not be able to
// reach a source. So these packages open no connection and link no client
// library: the code that fetches is a driver, in the orchestrator.
package connector

import (
	"cmp"
	"time"

	"github.com/dataprism-go/dataprism/internal/base/yamlconf"
)

// Settings is what a catalogue file says under one key of connector. It is a
// pointer to a struct that embeds Limits and has a yaml tag on each setting.
//
// No method may read the environment, a file or the network, because every
// service has to come to the same verdict on the same catalogue. No fault may
// repeat a setting's value, which could be a secret.
type Settings interface {
	// Kind says what holds for every source of this kind.
	Kind() Kind

	// FetchLimits returns the limits that the orchestrator holds the driver to.
	// The embedded Limits provide it. A kind with other defaults sets them in Check.
	FetchLimits() Limits

	// Check notes what is wrong with the settings, and fills in their defaults.
	// The Limits have been checked already.
	Check(c Checker)

	// CheckEntity notes what is wrong with how an entity is fetched and
	// searched, and fills in the defaults. It has to cope with settings that
	// have faults, since all faults are reported together.
	CheckEntity(c Checker, e *Entity)

	// CanSend reports whether a caller's value stays one value when the driver
	// sends it for this filter, and cannot become a part of the query. When in
	// doubt it returns false. Privacy asks before it admits a search, and the
	// orchestrator asks again before it fetches. The value is UTF-8 of a limited
	// length, is not blank, and has no control character.
	CanSend(f *FilterKeys, op Op, value string) bool
}

// Kind describes a kind of connector.
type Kind struct {
	// Title names the kind to a reader, as "PostgreSQL" does.
	Title string
	// EntityKeys and SearchKeys name those keys of an entity and of its search
	// that the driver heeds. Any other would silently do nothing, so it is a fault.
	EntityKeys []string
	SearchKeys []string
}

// Limits are the keys that every kind of connector has. Zero is the default.
type Limits struct {
	yamlconf.Pos
	Timeout       yamlconf.Duration `yaml:"timeout"`
	MaxConcurrent int               `yaml:"max_concurrent"`
	Breaker       Breaker           `yaml:"breaker"`
}

// FetchLimits implements Settings for the struct that embeds the limits.
func (l Limits) FetchLimits() Limits { return l }

// FetchTimeout returns Timeout, or its default.
func (l Limits) FetchTimeout() time.Duration { return cmp.Or(l.Timeout.Std(), 5*time.Second) }

// Breaker says when a failing source is left alone, and for how long.
type Breaker struct {
	yamlconf.Pos
	Failures int               `yaml:"failures"`
	OpenFor  yamlconf.Duration `yaml:"open_for"`
}
