// Package kubernetes checks deploy/kubernetes without a cluster.
package kubernetes

import (
	"bytes"
	"cmp"
	"errors"
	"io"
	"os"
	"path/filepath"
	"slices"
	"testing"

	"go.yaml.in/yaml/v4"

	"github.com/dataprism-go/dataprism/internal/testing/testenv"
)

type labels map[string]string

const roleLabel = "dataprism/role"

type workload struct {
	namespace string
	Metadata  struct{ Name string }
	Spec      struct {
		Template struct {
			Metadata struct{ Labels labels }
			Spec     podSpec
		}
	}
}

type podSpec struct {
	HostNetwork bool  `yaml:"hostNetwork"`
	MountsToken *bool `yaml:"automountServiceAccountToken"`
	Security    struct {
		NonRoot bool `yaml:"runAsNonRoot"`
	} `yaml:"securityContext"`
	Containers []struct {
		Image     string
		Ports     []struct{ Name string }
		Liveness  probe `yaml:"livenessProbe"`
		Readiness probe `yaml:"readinessProbe"`
		Resources struct{ Limits map[string]string }
		Security  struct {
			ReadOnly     bool  `yaml:"readOnlyRootFilesystem"`
			Escalates    *bool `yaml:"allowPrivilegeEscalation"`
			Capabilities struct{ Add, Drop []string }
		} `yaml:"securityContext"`
	}
	Volumes []struct {
		Secret *struct {
			Name string `yaml:"secretName"`
		}
	}
}

type probe struct {
	Get struct{ Path, Port string } `yaml:"httpGet"`
}

type manifests struct {
	workloads []workload
	policies  []policy
}

// read follows the kustomizations. It refuses a key that it does not know, such
// as a patch, which could change what is checked here.
func (m *manifests) read(t *testing.T, dir string) {
	var k struct {
		APIVersion      string `yaml:"apiVersion"`
		Kind, Namespace string
		Resources       []string
		Images          []yaml.Node
		ConfigMaps      []yaml.Node `yaml:"configMapGenerator"`
	}
	data, err := os.ReadFile(filepath.Join(dir, "kustomization.yaml"))
	check(t, errors.Join(err, yaml.Load(data, &k, yaml.WithKnownFields())))
	for _, resource := range k.Resources {
		if filepath.Ext(resource) == "" {
			m.read(t, filepath.Join(dir, resource))
			continue
		}
		data, err := os.ReadFile(filepath.Join(dir, resource))
		check(t, err)
		for decoder := yaml.NewDecoder(bytes.NewReader(data)); ; {
			var node yaml.Node
			if err = decoder.Decode(&node); errors.Is(err, io.EOF) {
				break
			}
			check(t, err)
			m.add(t, k.Namespace, &node)
		}
	}
}

func (m *manifests) add(t *testing.T, namespace string, node *yaml.Node) {
	var head struct {
		Kind     string
		Metadata struct{ Namespace string }
		Spec     yaml.Node
	}
	check(t, node.Decode(&head))
	namespace = cmp.Or(namespace, head.Metadata.Namespace)
	switch head.Kind {
	case "Deployment", "StatefulSet":
		w := workload{namespace: namespace}
		check(t, node.Decode(&w))
		m.workloads = append(m.workloads, w)
	case "NetworkPolicy":
		// Strictly, since a field that is not evaluated here, such as ipBlock, could open anything.
		p := policy{namespace: namespace}
		check(t, head.Spec.Load(&p, yaml.WithKnownFields()))
		m.policies = append(m.policies, p)
	case "Namespace", "Service", "PodDisruptionBudget":
	default:
		t.Fatalf("nothing checks a %s", head.Kind)
	}
}

// load reads the base, and some of its components.
func load(t *testing.T, components ...string) *manifests {
	base := filepath.Join(testenv.Root(), "deploy", "kubernetes")
	m := &manifests{}
	m.read(t, base)
	for _, component := range components {
		m.read(t, filepath.Join(base, component))
	}
	return m
}

func check(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func TestEveryPodIsConfinedProbedAndLimited(t *testing.T) {
	var names []string
	for _, w := range load(t).workloads {
		name, spec := w.Metadata.Name, w.Spec.Template.Spec
		if names = append(names, name); len(spec.Containers) != 1 {
			t.Fatalf("%s has %d containers", name, len(spec.Containers))
		}
		c := spec.Containers[0]
		for what, holds := range map[string]bool{
			"its own network":          !spec.HostNetwork,
			"no service account token": spec.MountsToken != nil && !*spec.MountsToken,
			"a user other than root":   spec.Security.NonRoot,
			"a read-only root":         c.Security.ReadOnly,
			"no way to escalate":       c.Security.Escalates != nil && !*c.Security.Escalates,
			"no capabilities":          slices.Equal(c.Security.Capabilities.Drop, []string{"ALL"}) && c.Security.Capabilities.Add == nil,
			"a liveness probe":         c.Liveness.Get.Path == "/healthz" && c.Liveness.Get.Port == "ops",
			"a readiness probe":        c.Readiness.Get.Path == "/readyz" && c.Readiness.Get.Port == "ops",
			"limits":                   c.Resources.Limits["cpu"] != "" && c.Resources.Limits["memory"] != "",
		} {
			if !holds {
				t.Errorf("%s should have %s", name, what)
			}
		}
		for _, volume := range spec.Volumes {
			if volume.Secret != nil && volume.Secret.Name != name {
				t.Errorf("%s mounts the secrets of %s", name, volume.Secret.Name)
			}
		}
	}
	if slices.Sort(names); !slices.Equal(names, []string{"audit", "bus", "gateway", "orchestrator", "privacy", "reident", "witness"}) {
		t.Errorf("the workloads are %v", names)
	}
}

func TestEveryPodRunsTheImageOfItsOwnService(t *testing.T) {
	for _, w := range load(t).workloads {
		want := "dataprism-" + w.Metadata.Name
		if w.Metadata.Name == "witness" {
			want = "dataprism-reident"
		}
		for _, c := range w.Spec.Template.Spec.Containers {
			if c.Image != want {
				t.Errorf("%s runs %s, and should run %s", w.Metadata.Name, c.Image, want)
			}
		}
	}
}
