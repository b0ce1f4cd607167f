// Package composefiles reads the files in deploy/compose with compose-go, the
// loader of Docker Compose. It is a module of its own, outside the workspace,
// so that neither the product nor `make test` depends on that library.
package composefiles

import (
	"maps"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/compose-spec/compose-go/v2/cli"
	"github.com/compose-spec/compose-go/v2/types"

	"github.com/dataprism-go/dataprism/test/topology"
)

// deployment is both projects together, as the engine sees them.
type deployment struct {
	services types.Services
	// networks has each network under its name in the engine.
	networks map[string]*network
}

type network struct {
	// config is from the project that creates the network.
	config  types.NetworkConfig
	members []types.ServiceConfig
}

// loadProject also checks the file against the Compose schema, and for consistency.
func loadProject(t *testing.T, file string) *types.Project {
	t.Helper()
	path := filepath.Join("..", "..", "deploy", "compose", file)
	options, err := cli.NewProjectOptions([]string{path}, cli.WithName("dataprism"))
	if err != nil {
		t.Fatal(err)
	}
	project, err := options.LoadProject(t.Context())
	if err != nil {
		t.Fatal(err)
	}
	return project
}

// load takes the projects in the order in which they start.
func load(t *testing.T) deployment {
	t.Helper()
	d := deployment{services: types.Services{}, networks: map[string]*network{}}
	for _, file := range []string{"compose.yaml", "compose.security.yaml"} {
		project := loadProject(t, file)
		for _, config := range project.Networks {
			if !config.External {
				d.networks[config.Name] = &network{config: config}
			}
		}
		for _, service := range project.Services {
			for key := range service.Networks {
				joined := d.networks[project.Networks[key].Name]
				if joined == nil {
					t.Fatalf("%s joins %s, which no project has created", service.Name, key)
				}
				joined.members = append(joined.members, service)
			}
		}
		maps.Copy(d.services, project.Services)
	}
	return d
}

func role(service types.ServiceConfig) string { return service.Labels["dataprism.role"] }

func isRelay(service types.ServiceConfig) bool {
	return strings.HasPrefix(service.Image, "dataprism-relay:")
}

// neighbours returns the pairs of roles that share a network. A network has no
// direction, so each pair is there both ways.
func (d deployment) neighbours() map[topology.Pair]bool {
	pairs := map[topology.Pair]bool{}
	for _, n := range d.networks {
		for _, from := range n.members {
			for _, to := range n.members {
				if from.Name != to.Name {
					pairs[topology.Pair{From: role(from), To: role(to)}] = true
				}
			}
		}
	}
	return pairs
}

// The default policy has no desk, so reident and the orchestrator must be apart too.
func TestOnlyAllowedPairsShareANetwork(t *testing.T) {
	allowed := topology.Allowed(t)
	for pair := range load(t).neighbours() {
		reversed := topology.Pair{From: pair.To, To: pair.From}
		if !allowed[pair] && !allowed[reversed] {
			t.Errorf("%s and %s share a network", pair.From, pair.To)
		}
	}
}

func TestThePathOfACallIsConnected(t *testing.T) {
	neighbours := load(t).neighbours()
	for from, callees := range map[string][]string{
		"client":       {"gateway"},
		"gateway":      {"privacy", "orchestrator", "bus"},
		"orchestrator": {"source", "privacy", "bus"},
		"privacy":      {"bus"},
		"audit":        {"bus", "witness"},
	} {
		for _, to := range callees {
			if !neighbours[topology.Pair{From: from, To: to}] {
				t.Errorf("%s shares no network with %s", from, to)
			}
		}
	}
}

func TestOnlyTheIngressRelaysHaveARouteToTheHost(t *testing.T) {
	var routed []string
	for _, n := range load(t).networks {
		// Without inhibit_ipv4 the host has an address even on an internal network.
		hostIsAbsent := n.config.DriverOpts["com.docker.network.bridge.inhibit_ipv4"] == "true"
		if n.config.Internal && hostIsAbsent {
			continue
		}
		for _, member := range n.members {
			routed = append(routed, member.Name)
		}
	}
	slices.Sort(routed)
	if !slices.Equal(routed, []string{"ingress", "security-ingress"}) {
		t.Errorf("these have a route to the host: %v", routed)
	}
}

func TestPortsArePublishedByRelaysOnLoopback(t *testing.T) {
	published := 0
	for name, service := range load(t).services {
		for _, port := range service.Ports {
			published++
			if !isRelay(service) || port.HostIP != "127.0.0.1" {
				t.Errorf("%s publishes %s on %q", name, port.Published, port.HostIP)
			}
		}
	}
	if published == 0 {
		t.Error("no port is published")
	}
}

// A network_mode puts a container on networks that it does not list, where the
// other tests would not see it.
func TestANetworkModeLeadsOnlyToARelayOfTheSameRole(t *testing.T) {
	services := load(t).services
	for name, service := range services {
		if service.NetworkMode == "" {
			continue
		}
		owner := services[strings.TrimPrefix(service.NetworkMode, types.ServicePrefix)]
		if !isRelay(owner) || role(owner) != role(service) {
			t.Errorf("%s has the network mode %s", name, service.NetworkMode)
		}
	}
}
