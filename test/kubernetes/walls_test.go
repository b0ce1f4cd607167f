package kubernetes

import (
	"fmt"
	"maps"
	"slices"
	"strings"
	"testing"

	"github.com/dataprism-go/dataprism/test/topology"
)

const nameLabel = "kubernetes.io/metadata.name"

func podIn(namespace, role string, own labels, ports ...string) pod {
	return pod{role, namespace, own, labels{nameLabel: namespace}, ports}
}

// pods returns those in Data Prism's namespaces, and those around them.
func (m *manifests) pods() (inside, outside []pod) {
	for _, w := range m.workloads {
		p := podIn(w.namespace, w.Metadata.Name, w.Spec.Template.Metadata.Labels)
		for _, port := range w.Spec.Template.Spec.Containers[0].Ports {
			p.ports = append(p.ports, port.Name)
		}
		inside = append(inside, p, podIn(w.namespace, "an unlabelled pod", nil, "service"))
		outside = append(outside, podIn("elsewhere", "a stranger labelled "+p.role, p.labels, p.ports...))
	}
	for _, role := range []string{"detector", "connector"} {
		inside = append(inside, podIn("dataprism", role, labels{roleLabel: role}, "service"))
	}
	for _, role := range []string{"client", "security-team", "source", "issuer", "collector", "monitoring"} {
		outside = append(outside, pod{role: role, namespace: role, namespaceLabels: labels{nameLabel: role, roleLabel: role}, ports: []string{"service"}})
	}
	return inside, outside
}

// breaches returns how the policies differ from the table.
func (m *manifests) breaches(allowed map[topology.Pair]bool) (found []string) {
	unseen := maps.Clone(allowed)
	inside, outside := m.pods()
	compare := func(from, to pod) {
		pair := topology.Pair{From: from.role, To: to.role}
		delete(unseen, pair)
		var want []string
		switch {
		case !allowed[pair]:
		case from.role == "monitoring":
			want = []string{"ops"}
		case from.role == "bus":
			want = []string{"route"}
		default:
			want = []string{"service"}
		}
		if got := m.open(from, to); !slices.Equal(got, want) {
			found = append(found, fmt.Sprintf("%s to %s: ports %v, and the table has %v", from.role, to.role, got, want))
		}
	}
	for _, ours := range inside {
		for _, other := range inside {
			compare(ours, other)
		}
		for _, other := range outside {
			compare(ours, other)
			compare(other, ours)
		}
	}
	// Between two outsiders there is no policy of ours.
	for _, from := range outside {
		for _, to := range outside {
			delete(unseen, topology.Pair{From: from.role, To: to.role})
		}
	}
	for pair := range unseen {
		found = append(found, fmt.Sprintf("no pod stands for one end of %v", pair))
	}
	return found
}

func TestPoliciesMatchTheTable(t *testing.T) {
	for _, breach := range load(t).breaches(topology.Allowed(t)) {
		t.Error(breach)
	}
}

func TestTheDeskComponentOpensOneConnection(t *testing.T) {
	m := load(t, "desk")
	for _, breach := range m.breaches(topology.AllowedWithDesk(t)) {
		t.Error(breach)
	}
	want := []string{"reident to orchestrator: ports [service], and the table has []"}
	if got := m.breaches(topology.Allowed(t)); !slices.Equal(got, want) {
		t.Errorf("beyond the base, the component opens %q", got)
	}
}

func TestOnlyCallersCanLookUpNames(t *testing.T) {
	m, callers := load(t), map[string]bool{}
	for pair := range topology.Allowed(t) {
		callers[pair.From] = true
	}
	dns := podIn("kube-system", "dns", labels{"k8s-app": "kube-dns"}, "53")
	inside, _ := m.pods()
	for _, p := range inside {
		if got := m.open(p, dns) != nil; got != callers[p.role] {
			t.Errorf("%s reaches DNS: %v", p.role, got)
		}
	}
}

func TestARemovedWallIsNoticed(t *testing.T) {
	m := load(t)
	m.policies = append(m.policies, policy{namespace: "dataprism", Pods: selector{Labels: labels{roleLabel: "privacy"}}, Types: []string{"Egress"}, Egress: []rule{{}}})
	if found := strings.Join(m.breaches(topology.Allowed(t)), "\n"); !strings.Contains(found, "privacy to source") {
		t.Errorf("with privacy's egress open: %q", found)
	}
	m = load(t)
	m.policies = slices.DeleteFunc(m.policies, func(p policy) bool { return p.Pods.Labels == nil && p.Pods.Expressions == nil })
	if found := strings.Join(m.breaches(topology.Allowed(t)), "\n"); !strings.Contains(found, "an unlabelled pod to source") {
		t.Errorf("without the default denial: %q", found)
	}
}
