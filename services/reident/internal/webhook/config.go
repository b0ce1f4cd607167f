// Package webhook tells a receiver that something waits for an approver. Messages
// are signed as the Standard Webhooks specification, version 1.0.0, describes.
package webhook

import (
	"errors"
	"net/netip"
	"net/url"

	"github.com/dataprism-go/dataprism/internal/base/identity"
	"github.com/dataprism-go/dataprism/internal/base/yamlconf"
)

// Config is the webhook section of reident's config.
type Config struct {
	yamlconf.Pos
	// URL may hold a secret of the receiver's, so it is in no log or error.
	URL        string        `yaml:"url"`
	SecretFile yamlconf.Path `yaml:"secret_file"`
	CAFile     yamlconf.Path `yaml:"ca_file"`
}

// Check adds what is wrong with the config to faults.
func (c Config) Check(faults *yamlconf.Faults) {
	faults.Require(c.Pos, "url", "secret_file")
	if c.Has("url") {
		faults.Check(c.Pos, "url", checkURL(c.URL))
	}
	if c.Has("secret_file") {
		_, err := readSecrets(string(c.SecretFile))
		faults.Check(c.Pos, "secret_file", err)
	}
	_, err := identity.OutsideTLS(string(c.CAFile))
	faults.Check(c.Pos, "ca_file", err)
}

func checkURL(text string) error {
	u, err := url.Parse(text)
	if err != nil || u.Hostname() == "" || u.User != nil {
		return errors.New("must be a URL with a host, and with no user name or password")
	}
	address, _ := netip.ParseAddr(u.Hostname()) // a name is not a loopback address
	isLoopback := address.IsLoopback() || u.Hostname() == "localhost"
	if u.Scheme == "https" || (u.Scheme == "http" && isLoopback) {
		return nil
	}
	return errors.New("must be https, unless it is on loopback")
}
