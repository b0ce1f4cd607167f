// Package deployment writes a development deployment, and is its token issuer.
package deployment

import (
	"bytes"
	"crypto/rand"
	"embed"
	"errors"
	"fmt"
	"io/fs"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"text/template"

	"github.com/dataprism-go/dataprism/internal/base/durable"
	"github.com/dataprism-go/dataprism/internal/command/deploy/schema"
)

//go:embed templates
var templates embed.FS

// Options says what Init writes.
type Options struct {
	// FreePorts picks ports that nothing uses, in place of 8700 and up.
	FreePorts bool
	// Example holds further files, as templates in which {{address "name"}} is a
	// loopback address of its own.
	Example fs.FS
}

// files maps a path within the deployment to its content.
type files map[string][]byte

// Init writes a deployment into dir. It writes nothing if any part exists.
func Init(dir string, options Options) error {
	all, err := render(options)
	if err != nil {
		return err
	}
	if err := errors.Join(addKeys(all), schema.Add(all)); err != nil {
		return err
	}
	paths := slices.Sorted(maps.Keys(all))
	for _, path := range append(paths, "catalog") {
		top, _, _ := strings.Cut(path, "/")
		if _, err := os.Lstat(filepath.Join(dir, top)); err == nil {
			return fmt.Errorf("%s already exists, and init never overwrites; choose a new folder", filepath.Join(dir, top))
		}
	}
	if err := os.MkdirAll(filepath.Join(dir, "catalog"), 0o750); err != nil {
		return err
	}
	for _, path := range paths {
		if err := durable.WriteNew(filepath.Join(dir, path), all[path]); err != nil {
			return err
		}
	}
	return nil
}

func render(options Options) (files, error) {
	ports := newPorts(options.FreePorts)
	set, err := template.New("").Funcs(template.FuncMap{"address": ports.address}).ParseFS(templates, "templates/*")
	if err != nil {
		return nil, err
	}
	names := map[string]string{"policy.yaml": "policy.yaml"}
	maps.Copy(names, proofsTemplates)
	for _, service := range []string{"gateway", "reident", "issuer", "bus", "privacy", "orchestrator", "audit", "witness"} {
		names[service+"/config.yaml"] = service + ".yaml"
	}
	if options.Example != nil {
		err = fs.WalkDir(options.Example, ".", func(path string, entry fs.DirEntry, err error) error {
			if err != nil || entry.IsDir() {
				return err
			}
			text, err := fs.ReadFile(options.Example, path)
			if names[path] = path; err == nil {
				_, err = set.New(path).Parse(string(text))
			}
			return err
		})
	}
	all, data := files{}, struct{ Name string }{"development-" + strings.ToLower(rand.Text()[:8])}
	for _, path := range slices.Sorted(maps.Keys(names)) {
		var out bytes.Buffer
		err = errors.Join(err, set.ExecuteTemplate(&out, names[path], data))
		all[path] = out.Bytes()
	}
	return all, err
}
