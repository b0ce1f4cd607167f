package compose

import (
	"cmp"
	"net"
	"net/netip"
	"net/url"
	"strconv"

	"go.yaml.in/yaml/v4"
)

const (
	// dockerHost is the host, as a container with a way out knows it.
	dockerHost = "host.docker.internal"
	relayOps   = "0.0.0.0:9099"
)

func (p *plan) addRelay(name, role string, routes *yaml.Node) *part {
	version := &yaml.Node{Kind: yaml.ScalarNode, Value: "1"}
	config := &document{root: mapping(text("version"), version, text("ops_listen"), text(relayOps), text("routes"), routes)}
	it := &part{name: name, role: role, image: relayImage, command: []string{"compose", "relay"}, containers: []*container{{name, config}}}
	p.parts = append(p.parts, it)
	return it
}

// publish puts the ports of some services on the host's loopback, through a relay.
func (p *plan) publish(name, role string, services ...string) {
	var relay *part
	routes := mapping()
	for _, service := range services {
		target := p.find(service)
		if target == nil {
			continue
		}
		if relay == nil {
			relay = p.addRelay(name, role, routes)
		}
		routes.Content = append(routes.Content, text("0.0.0.0:"+target.port), list(p.call(relay, target)...))
		relay.published, relay.security = append(relay.published, target.port), target.security
	}
}

// leave lets a part reach the host and port of one URL outside, through a
// relay. A name stays in the URL and resolves to the relay, so TLS ends at the
// real server. An address or localhost cannot, and is replaced in node.
func (p *plan) leave(from *part, role string, config *document, node *yaml.Node) error {
	if node == nil {
		return nil
	}
	u, err := parseURL(config, node)
	if err != nil {
		return err
	}
	host, port := u.Hostname(), cmp.Or(u.Port(), map[string]string{"http": "80", "https": "443"}[u.Scheme])
	_, addressErr := netip.ParseAddr(host)
	named := addressErr != nil && !isLoopback(host)
	if !named && u.Scheme == "https" {
		return config.fault(node, "from a container, an https server has to be reached by a name that is not localhost")
	}
	if isLoopback(host) {
		host = dockerHost
	}
	target := net.JoinHostPort(host, port)
	var relay *part
	for i := 1; relay == nil; i++ {
		name := role + "-egress-" + strconv.Itoa(i)
		switch found := p.find(name); {
		case found == nil:
			relay = p.addRelay(name, role, mapping(text("0.0.0.0:"+port), text(target)))
			relay.port, relay.outside = port, true
		case found.containers[0].config.text("routes", "0.0.0.0:"+port) == target:
			relay = found
		}
	}
	if address := p.call(from, relay)[0]; !named {
		u.Host = address
		node.Value = u.String()
		return nil
	}
	for _, l := range p.links {
		if l.from == from && l.to != relay && l.to.standsFor == host {
			return config.fault(node, "%s already leads to %s, and a name can lead to only one relay; give this server another name", host, l.to.name)
		}
	}
	relay.standsFor = host
	return nil
}

func parseURL(config *document, node *yaml.Node) (*url.URL, error) {
	u, err := url.Parse(node.Value)
	if err != nil || u.Host == "" || u.Scheme != "http" && u.Scheme != "https" {
		return nil, config.fault(node, "this must be an http or https URL")
	}
	return u, nil
}

func isLoopback(host string) bool {
	address, err := netip.ParseAddr(host)
	return host == "localhost" || err == nil && address.IsLoopback()
}
