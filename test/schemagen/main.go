// Command schemagen derives the files under schemas/ from the Go types that the
// YAML files are read into, and from the descriptions in keys.txt. It is in this
// module because nothing in the product may link every service.
package main

import (
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"reflect"

	"github.com/dataprism-go/dataprism/examples/shop"
	"github.com/dataprism-go/dataprism/internal/base/yamlconf"
	"github.com/dataprism-go/dataprism/internal/command/deploy/compose"
	"github.com/dataprism-go/dataprism/internal/command/deploy/deployment"
	"github.com/dataprism-go/dataprism/internal/command/deploy/schema"
	"github.com/dataprism-go/dataprism/internal/command/deploy/tcprelay"
	proofs "github.com/dataprism-go/dataprism/internal/command/proofs/config"
	"github.com/dataprism-go/dataprism/internal/model/catalog"
	"github.com/dataprism-go/dataprism/internal/model/policy"
	"github.com/dataprism-go/dataprism/internal/testing/testenv"
	"github.com/dataprism-go/dataprism/services/audit"
	"github.com/dataprism-go/dataprism/services/bus"
	"github.com/dataprism-go/dataprism/services/gateway"
	"github.com/dataprism-go/dataprism/services/orchestrator"
	"github.com/dataprism-go/dataprism/services/privacy"
	"github.com/dataprism-go/dataprism/services/reident"
)

// obligations repeats a type that has no name where it is read.
type obligations = struct {
	Version     yamlconf.Version     `yaml:"version"`
	Obligations yamlconf.Map[string] `yaml:"obligations"`
}

// documents has each kind of file. A service's is named after its folder.
var documents = []struct {
	name, title string
	of          reflect.Type
}{
	{"catalog", "catalogue file", reflect.TypeFor[catalog.Source]()},
	{"policy", "policy", reflect.TypeFor[policy.Policy]()},
	{"gateway", "gateway config", reflect.TypeFor[gateway.Config]()},
	{"orchestrator", "orchestrator config", reflect.TypeFor[orchestrator.Config]()},
	{"privacy", "privacy config", reflect.TypeFor[privacy.Config]()},
	{"audit", "audit config", reflect.TypeFor[audit.Config]()},
	{"bus", "bus config", reflect.TypeFor[bus.Config]()},
	{"reident", "reident config", reflect.TypeFor[reident.Config]()},
	{"witness", "witness config", reflect.TypeFor[reident.WitnessConfig]()},
	{"proofs", "proofs config", reflect.TypeFor[proofs.Config]()},
	{"obligations", "obligations", reflect.TypeFor[obligations]()},
	{"issuer", "development issuer config", reflect.TypeFor[deployment.Issuer]()},
	{"example", "example service config", reflect.TypeFor[shop.Config]()},
	{"relay", "relay config", reflect.TypeFor[tcprelay.Config]()},
	{"container", "plugin container", reflect.TypeFor[compose.PluginConfig]()},
}

// generate returns each schema under the name of its file, with what keys.txt
// lacks or has too much of.
func generate() (files map[string][]byte, gaps []error, err error) {
	d := deriver{notes: readNotes()}
	files = map[string][]byte{}
	for _, document := range documents {
		encoded, err := json.MarshalIndent(d.document(document.title, document.of), "", "  ")
		if err != nil {
			return nil, nil, err
		}
		files[document.name+schema.Suffix] = append(encoded, '\n')
	}
	return files, append(d.gaps, d.notes.unused()...), nil
}

func main() {
	files, gaps, err := generate()
	for name, content := range files {
		err = errors.Join(err, os.WriteFile(filepath.Join(testenv.Root(), "schemas", name), content, 0o600))
	}
	if err = errors.Join(append(gaps, err)...); err != nil {
		fmt.Fprintln(os.Stderr, err)
		os.Exit(1)
	}
}
