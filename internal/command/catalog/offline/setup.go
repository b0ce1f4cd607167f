package offline

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"

	"github.com/dataprism-go/dataprism/internal/base/yamlconf"
	"github.com/dataprism-go/dataprism/internal/command/catalog/exposure"
	"github.com/dataprism-go/dataprism/internal/model/catalog"
	"github.com/dataprism-go/dataprism/internal/model/policy"
	"github.com/dataprism-go/dataprism/internal/platform/cli"
	"github.com/dataprism-go/dataprism/internal/platform/privacyconfig"
	"github.com/dataprism-go/dataprism/internal/protect/detectors"
)

const (
	policyFile = "policy.yaml"
	catalogDir = "catalog"
)

// absent is false for a link that leads nowhere, and for what cannot be looked
// at: reading those has to fail, and not pass for a file that was never there.
func absent(path string) bool {
	_, err := os.Lstat(path)
	return errors.Is(err, fs.ErrNotExist)
}

// loadSetup reads a deployment folder, a catalogue folder or one catalogue
// file. It opens no key or secret, and expands no environment variable. With
// mayLack, a deployment needs no catalog/, as version control keeps no empty folder.
func loadSetup(path string, mayLack bool) (setup exposure.Setup, err error) {
	switch info, statErr := os.Stat(path); {
	case statErr != nil:
		return setup, statErr
	case !info.IsDir() && filepath.Base(path) == policyFile:
		return setup, cli.Usage("a policy shows nothing without its catalogue; name the deployment folder")
	case !info.IsDir():
		setup.Catalog, err = loadFile(path)
		return setup, err
	case absent(filepath.Join(path, catalogDir)) && absent(filepath.Join(path, policyFile)):
		setup.Catalog, err = catalog.Load(path)
		return setup, err
	}
	dir, file, configErr := loadConfig(path, &setup)
	if mayLack && absent(dir) {
		setup.Catalog, err = catalog.Parse()
	} else {
		setup.Catalog, err = catalog.Load(dir)
	}
	var policyErr error
	if !absent(file) || file != filepath.Join(path, policyFile) {
		setup.Policy, policyErr = loadPolicy(file)
	}
	return setup, errors.Join(err, policyErr, configErr)
}

func loadFile(path string) (*catalog.Catalog, error) {
	data, err := yamlconf.Read(path)
	if err != nil {
		return nil, err
	}
	cat, err := catalog.Parse(catalog.File{Path: path, Data: data})
	if err != nil {
		return nil, fmt.Errorf("%w\nThe file was read alone. If it takes a key from another source, name their folder", err)
	}
	return cat, nil
}

// loadPolicy fails wherever the service would.
func loadPolicy(path string) (*policy.Policy, error) {
	p, err := policy.Load(path)
	if err == nil {
		_, err = detectors.BuiltIn(p)
	}
	return p, err
}

// loadConfig adds what privacy's own config decides, if the deployment has it, and
// returns where the catalogue and the policy are. It follows the config only
// within the deployment: any other path is one of the machine that it runs on.
func loadConfig(dir string, setup *exposure.Setup) (catalogPath, policyPath string, err error) {
	var config privacyconfig.Config
	if path := filepath.Join(dir, "privacy", "config.yaml"); !absent(path) {
		err = yamlconf.Load(path, &config)
	}
	setup.Plugins, setup.Reads = map[string]string{}, map[string]string{}
	for _, plugin := range config.Plugins {
		setup.Plugins[plugin.Key] = string(plugin.Value.Address)
	}
	follow := func(key string, stated yamlconf.Path, usual string) string {
		switch rel, err := filepath.Rel(dir, string(stated)); {
		case stated == "":
		case err == nil && filepath.IsLocal(rel):
			return filepath.Join(dir, rel)
		default:
			setup.Reads[key] = string(stated)
		}
		return filepath.Join(dir, usual)
	}
	return follow("catalog_dir", config.Catalog, catalogDir), follow("policy_file", config.Policy, policyFile), err
}
