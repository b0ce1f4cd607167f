package compose

import (
	"maps"
	"slices"
	"strings"
	"testing"

	"go.yaml.in/yaml/v4"
)

// members returns the containers on each network of both projects.
func (f folder) members(ha bool) map[string][]string {
	f.check(f.generate(ha, defaultSubnet))
	members := map[string][]string{}
	for _, file := range []string{mainFile, securityFile} {
		var p project
		f.check(yaml.Unmarshal([]byte(f.read("compose/"+file)), &p))
		for _, name := range slices.Sorted(maps.Keys(p.Services)) {
			for network := range p.Services[name].Networks {
				members[network] = append(members[network], name)
			}
		}
	}
	return members
}

func (f folder) written(container string) *document {
	config, err := readDocument(f.dir + "/compose/" + container + "/config.yaml")
	f.check(err)
	return config
}

func TestTheDeskAddsOnlyARelayFromReidentToTheOrchestrator(t *testing.T) {
	for ha, orchestrators := range map[bool][]string{false: {"orchestrator"}, true: {"orchestrator-1", "orchestrator-2"}} {
		f := newFolder(t)
		f.put("catalog/api.yaml", source("{rest: {base_url: 'https://api.example'}}"))
		want := f.members(ha)
		if at(f.written("reident").root, "orchestrator") != nil {
			t.Error("without a desk, reident has the orchestrator's address")
		}
		for network := range want {
			if strings.Contains(network, "desk") || network == "reident--orchestrator" {
				t.Errorf("without a desk, there is the network %s", network)
			}
		}

		f.put("policy.yaml", f.read("policy.yaml")+"desk: {sources: [api], namespaces: [EMAIL], subjects_per_day: 10}\n")
		// Reident's networks are those of the relay on its loopback.
		want["reident--desk-relay"] = []string{deskRelay, "reident-loopback"}
		want["desk-relay--orchestrator"] = append([]string{deskRelay}, orchestrators...)
		if got := f.members(ha); !maps.EqualFunc(got, want, slices.Equal) {
			t.Errorf("the networks are\n%v, want\n%v", got, want)
		}

		port, err := f.written(orchestrators[0]).port("listen")
		f.check(err)
		if got := f.written("reident").text("orchestrator"); got != deskRelay+":"+port {
			t.Errorf("reident calls %q", got)
		}
		var targets []string
		scalars("", at(f.written(deskRelay).root, "routes"), func(_ string, target *yaml.Node) {
			targets = append(targets, strings.TrimSuffix(target.Value, ":"+port))
		})
		if !slices.Equal(targets, orchestrators) {
			t.Errorf("the relay leads to %v", targets)
		}
	}
}
