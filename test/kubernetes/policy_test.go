package kubernetes

import "slices"

// policy is a NetworkPolicy's spec, evaluated as the Kubernetes API documents it.
type policy struct {
	namespace       string
	Pods            selector `yaml:"podSelector"`
	Types           []string `yaml:"policyTypes"`
	Ingress, Egress []rule
}

type rule struct {
	From, To []peer
	Ports    []port
}

type port struct{ Port, Protocol string }

type peer struct {
	Pods       *selector `yaml:"podSelector"`
	Namespaces *selector `yaml:"namespaceSelector"`
}

type selector struct {
	Labels      labels `yaml:"matchLabels"`
	Expressions []struct {
		Key, Operator string
		Values        []string
	} `yaml:"matchExpressions"`
}

type pod struct {
	role, namespace         string
	labels, namespaceLabels labels
	ports                   []string
}

func (s *selector) matches(have labels) bool {
	if s == nil {
		return true
	}
	for key, value := range s.Labels {
		if have[key] != value {
			return false
		}
	}
	for _, e := range s.Expressions {
		if e.Operator != "In" {
			panic("the operator " + e.Operator + " is not evaluated")
		} else if !slices.Contains(e.Values, have[e.Key]) {
			return false
		}
	}
	return true
}

func (r rule) admits(namespace string, other pod, to string) bool {
	peers := slices.Concat(r.From, r.To)
	return (len(r.Ports) == 0 || slices.ContainsFunc(r.Ports, func(p port) bool { return p.Port == to })) &&
		(len(peers) == 0 || slices.ContainsFunc(peers, func(p peer) bool {
			return p.Pods.matches(other.labels) && p.Namespaces.matches(other.namespaceLabels) && (p.Namespaces != nil || other.namespace == namespace)
		}))
}

// lets reports whether one pod's policies pass a connection in one direction.
// A pod that no policy selects passes everything.
func (m *manifests) lets(direction string, own, other pod, to string) bool {
	isolated := false
	for _, p := range m.policies {
		if p.namespace != own.namespace || !p.Pods.matches(own.labels) || !slices.Contains(p.Types, direction) {
			continue
		}
		isolated = true
		for _, r := range map[string][]rule{"Ingress": p.Ingress, "Egress": p.Egress}[direction] {
			if r.admits(p.namespace, other, to) {
				return true
			}
		}
	}
	return !isolated
}

// open returns the ports of one pod to which another can connect.
func (m *manifests) open(from, to pod) (ports []string) {
	for _, p := range to.ports {
		if m.lets("Egress", from, to, p) && m.lets("Ingress", to, from, p) {
			ports = append(ports, p)
		}
	}
	return ports
}
