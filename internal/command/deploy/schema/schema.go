// Package schema hands out the JSON Schemas, and points a deployment's YAML
// files at them so that editors complete and check those.
package schema

import (
	"bytes"
	"cmp"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"unicode/utf8"

	"github.com/dataprism-go/dataprism/internal/base/durable"
	"github.com/dataprism-go/dataprism/internal/base/yamlconf"
	"github.com/dataprism-go/dataprism/schemas"
)

// Suffix follows a schema's name in the name of its file.
const Suffix = ".schema.json"

const folder = "schemas"

// Names lists the schemas.
func Names() (names []string) {
	files, _ := fs.Glob(schemas.Files, "*"+Suffix) // the pattern is well formed
	for _, file := range files {
		names = append(names, strings.TrimSuffix(file, Suffix))
	}
	return names
}

// For returns the name of the schema for a file of a deployment, whose path is
// relative to it and has forward slashes. It is empty for any other file.
func For(file string) string {
	dir, base := path.Dir(file), path.Base(file)
	switch ext := strings.ToLower(path.Ext(base)); {
	case file == "policy.yaml":
		return "policy"
	case dir == "catalog" && (ext == ".yaml" || ext == ".yml") && !strings.HasPrefix(base, "."):
		return "catalog"
	case file == "proofs/obligations.yaml":
		return "obligations"
	case base == "container.yaml" && path.Dir(dir) == "plugins":
		return "container"
	case base == "config.yaml" && dir != "policy" && slices.Contains(Names(), dir):
		return dir
	}
	return ""
}

// Installed says what Install did to the YAML files.
type Installed struct {
	// Pointed now name their schema. Left do not, since they are links or are not UTF-8.
	Pointed, Left []string
}

// Install writes the schemas into dir/schemas, over those of an earlier release,
// and starts each YAML file of the deployment with a comment that names its
// schema. A file that names one already stays as it is.
func Install(dir string) (done Installed, err error) {
	var files []string
	for _, pattern := range []string{"*", "*/*", "plugins/*/*"} {
		found, _ := fs.Glob(os.DirFS(dir), pattern) // the pattern is well formed
		files = append(files, slices.DeleteFunc(found, func(file string) bool { return For(file) == "" })...)
	}
	if len(files) == 0 {
		return done, fmt.Errorf("%s holds no policy, catalogue or service folder; name a deployment", dir)
	}
	if err := write(filepath.Join(dir, folder)); err != nil {
		return done, err
	}
	for _, file := range files {
		switch changed, err := point(dir, file); {
		case errors.Is(err, errors.ErrUnsupported):
			done.Left = append(done.Left, file)
		case err != nil:
			return done, err
		case changed:
			done.Pointed = append(done.Pointed, file)
		}
	}
	return done, nil
}

func write(dir string) error {
	if err := os.MkdirAll(dir, 0o750); err != nil {
		return err
	}
	for _, name := range Names() {
		data, err := schemas.Files.ReadFile(name + Suffix)
		if err == nil {
			err = durable.WriteFile(filepath.Join(dir, name+Suffix), data)
		}
		if err != nil {
			return err
		}
	}
	return nil
}

var modeline = regexp.MustCompile(`#\s*yaml-language-server\s*:.*\$schema=`)

func comment(file string) string {
	return "# yaml-language-server: $schema=" + cmp.Or(strings.Repeat("../", strings.Count(file, "/")), "./") + path.Join(folder, For(file)+Suffix)
}

// Add is Install for the files of a deployment that is still to be written.
func Add(files map[string][]byte) (err error) {
	for file, content := range files {
		if For(file) != "" && !modeline.Match(content) {
			files[file] = append([]byte(comment(file)+"\n"), content...)
		}
	}
	for _, name := range Names() {
		if files[path.Join(folder, name+Suffix)], err = schemas.Files.ReadFile(name + Suffix); err != nil {
			return err
		}
	}
	return nil
}

// point keeps the file's byte order mark, line endings and permissions.
func point(dir, file string) (changed bool, err error) {
	full := filepath.Join(dir, filepath.FromSlash(file))
	info, err := os.Lstat(full)
	if err != nil {
		return false, err
	} else if !info.Mode().IsRegular() {
		return false, errors.ErrUnsupported
	}
	data, err := yamlconf.Read(full)
	if err != nil || modeline.Match(data) {
		return false, err
	} else if !utf8.Valid(data) || bytes.IndexByte(data, 0) >= 0 {
		return false, errors.ErrUnsupported
	}
	end := "\n"
	if bytes.Contains(data, []byte("\r\n")) {
		end = "\r\n"
	}
	body := bytes.TrimPrefix(data, []byte("\ufeff"))
	// In one step, since a running service may read the file at any time.
	if err := durable.WriteFile(full, slices.Concat(data[:len(data)-len(body)], []byte(comment(file)+end), body)); err != nil {
		return false, err
	}
	return true, os.Chmod(full, info.Mode().Perm())
}
