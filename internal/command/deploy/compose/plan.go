// Package compose turns a deployment folder into Docker Compose projects, and
// runs them. A Compose network is all-to-all, so each pair of parts that may
// talk gets a network of its own, and no other part joins it.
package compose

import (
	"errors"
	"fmt"
	"io/fs"
	"net"
	"os"
	"path/filepath"
	"slices"
	"strconv"

	"github.com/dataprism-go/dataprism/internal/command/deploy/deployment"
)

// part is one kind of container, with all its replicas.
type part struct {
	name string
	// role is what the table in docs/deployment.md calls it.
	role       string
	containers []*container
	// security puts the part into the security team's project.
	security bool
	// image is one of ours. A plugin has none, and names its own in pluginImage.
	image       image
	pluginImage string
	command     []string
	// folder is copied for each container, less the state.
	folder string
	// state lists the sub-folders that a container writes.
	state []string
	// skipped lists where the same state is outside containers.
	skipped []string
	// files are added to the copy.
	files map[string][]byte
	// port is where the part's own protocol is served.
	port string
	// published lists the ports that appear on the host's loopback.
	published []string
	// outside gives the part a route to the host and beyond.
	outside bool
	// standsFor is the host name under which a relay's callers know its target.
	standsFor string
	// within is a relay whose network namespace, and so loopback, the part shares.
	within      *part
	environment []string
}

type container struct {
	name   string
	config *document
}

// link is a pair of parts of which the first calls the second.
type link struct{ from, to *part }

// plan is the containers of a deployment, and who calls whom.
type plan struct {
	dir   string
	parts []*part
	links []link
}

const routePort = "6222"

// services lists what a deployment folder can hold.
var services = []struct {
	name               string
	replicas           int // in the high-availability variant
	optional, security bool
	image              image
	command            []string
}{
	{name: "bus", replicas: 3, image: busImage, command: []string{"serve", "bus"}},
	{name: "audit", replicas: 1, image: auditImage, command: []string{"serve", "audit"}},
	{name: "privacy", replicas: 2, image: privacyImage, command: []string{"serve", "privacy"}},
	{name: "orchestrator", replicas: 2, image: orchestratorImage, command: []string{"serve", "orchestrator"}},
	{name: "gateway", replicas: 2, image: gatewayImage, command: []string{"serve", "gateway"}},
	{name: "example", replicas: 1, optional: true, image: developmentImage, command: []string{"serve", "example"}},
	{name: "reident", replicas: 1, optional: true, security: true, image: securityImage, command: []string{"serve"}},
	{name: "witness", replicas: 1, optional: true, security: true, image: securityImage, command: []string{"witness"}},
	{name: "issuer", replicas: 1, optional: true, security: true, image: developmentImage, command: []string{"serve", "issuer"}},
}

func newPlan(dir string, ha bool) (*plan, error) {
	p := &plan{dir: dir}
	for _, s := range services {
		path := deployment.ConfigPath(dir, s.name)
		if _, err := os.Stat(path); errors.Is(err, fs.ErrNotExist) && s.optional {
			continue
		} else if err != nil {
			return nil, fmt.Errorf("%w; make a deployment with `dataprism init`", err)
		}
		it := &part{name: s.name, role: s.name, security: s.security, image: s.image, command: s.command, folder: filepath.Dir(path), files: map[string][]byte{}}
		if s.name == "example" {
			it.role = "source"
		}
		names := []string{s.name}
		if ha && s.replicas > 1 {
			names = nil
			for i := range s.replicas {
				names = append(names, s.name+"-"+strconv.Itoa(i+1))
			}
		}
		for _, name := range names {
			config, err := readDocument(path)
			if err == nil {
				err = it.moveIn(config)
			}
			if err != nil {
				return nil, err
			}
			it.containers = append(it.containers, &container{name, config})
		}
		p.parts = append(p.parts, it)
	}
	for _, it := range slices.Clone(p.parts) {
		for _, c := range it.containers {
			if err := p.wire(it, c); err != nil {
				return nil, err
			}
		}
	}
	p.publish("ingress", "client", "gateway")
	p.publish("security-ingress", "security-team", "reident", "witness", "issuer")
	return p, nil
}

func (p *plan) find(name string) *part {
	if i := slices.IndexFunc(p.parts, func(it *part) bool { return it.name == name }); i >= 0 {
		return p.parts[i]
	}
	return nil
}

// call lets one part call another, and returns the addresses to call.
func (p *plan) call(from, to *part) []string {
	if !slices.Contains(p.links, link{from, to}) {
		p.links = append(p.links, link{from, to})
	}
	return to.addresses(to.port)
}

func (it *part) addresses(port string) (all []string) {
	for _, c := range it.containers {
		all = append(all, net.JoinHostPort(c.name, port))
	}
	return all
}
