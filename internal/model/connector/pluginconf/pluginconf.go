// Package pluginconf holds the settings and checks of a connector or resolver plugin.
package pluginconf

import (
	"errors"
	"net"
	"regexp"
	"strconv"

	"github.com/dataprism-go/dataprism/internal/model/connector"
)

// Settings describe a process that holds the certificate of plugin/Name.
type Settings struct {
	connector.Limits
	Name    string            `yaml:"name"`
	Address connector.Setting `yaml:"address"`
}

var pluginName = regexp.MustCompile(`^[a-z0-9][a-z0-9_-]{0,62}$`)

// Kind implements connector.Settings.
func (*Settings) Kind() connector.Kind {
	return connector.Kind{
		Title:      "Plugin",
		EntityKeys: []string{"get"},
	}
}

// Check implements connector.Settings.
func (s *Settings) Check(c connector.Checker) {
	c.Require(s.Pos, "name", "address")
	if s.Has("name") && !pluginName.MatchString(s.Name) {
		c.Add(s.Key("name"), "name must be the NAME in the plugin's certificate, plugin/NAME: at most 63 lower-case letters, digits, dashes and underscores")
	}
	if s.Has("address") && !s.Address.HasReference() {
		c.Check(s.Pos, "address", CheckAddress(string(s.Address)))
	}
}

// CheckEntity implements connector.Settings.
func (*Settings) CheckEntity(c connector.Checker, e *connector.Entity) { c.BoundFilters(e) }

// CanSend implements connector.Settings. Every value is a protobuf field of its own.
func (*Settings) CanSend(*connector.FilterKeys, connector.Op, string) bool { return true }

var errAddress = errors.New("must be a host and a port, such as plugins.internal:9400")

// CheckAddress checks the address of a plugin.
func CheckAddress(text string) error {
	host, port, err := net.SplitHostPort(text)
	if err != nil || host == "" {
		return errAddress
	}
	number, err := strconv.ParseUint(port, 10, 16)
	if err != nil || number == 0 {
		return errAddress
	}
	return nil
}
