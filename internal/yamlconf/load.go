// Package yamlconf reads YAML files into structs, strictly. It reports every
// unknown key, duplicate and wrong type with file, line and remedy, and never
// repeats a value, which could be a secret pasted in the wrong place.
package yamlconf

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"os"
	"reflect"
	"regexp"

	"go.yaml.in/yaml/v4"
)

// MaxFileSize limits a YAML file.
const MaxFileSize = 4 << 20

// Read returns the content of a YAML file.
func Read(path string) ([]byte, error) {
	f, err := os.Open(path)
	if err != nil {
		return nil, err
	}
	defer f.Close()
	data, err := io.ReadAll(io.LimitReader(f, MaxFileSize+1))
	if len(data) > MaxFileSize {
		return nil, fmt.Errorf("%s: the file is larger than 4 MiB; split or shorten it", path)
	}
	return data, err
}

// Load reads a file into the struct that into points to. Fields that the file
// does not mention keep their values, which are thus the defaults.
func Load[T any](path string, into *T) error {
	data, err := Read(path)
	if err != nil {
		return err
	}
	return Decode(path, data, into).Err()
}

// Decode is Load for content that is already in memory.
func Decode[T any](path string, data []byte, into *T) Faults {
	d := decoder{file: path}
	parser := yaml.NewDecoder(bytes.NewReader(data))
	var document, extra yaml.Node
	switch err := parser.Decode(&document); {
	case errors.Is(err, io.EOF):
		d.faults.Add(Pos{File: path}, `the file is empty; start it with "version: 1"`)
	case err != nil:
		d.syntax(err)
	default:
		if err := parser.Decode(&extra); err != nil && !errors.Is(err, io.EOF) {
			d.syntax(err)
		} else if err == nil && !isNull(extra.Content[0]) {
			d.fault(&extra, "a second YAML document starts here; keep one in each file")
		}
		d.decode(document.Content[0], reflect.ValueOf(into).Elem(), "the file")
	}
	return d.faults
}

// quoted matches the parts of a parser's message that repeat the input.
var quoted = regexp.MustCompile("\\s*(`.*`|\".*\"|'[^']{2,}')")

func (d *decoder) syntax(err error) {
	at, cause := Pos{File: d.file}, "it cannot be parsed"
	if load, ok := errors.AsType[*yaml.LoadError](err); ok {
		at.Line, cause = load.Mark.Line, quoted.ReplaceAllString(load.Message, "")
	}
	d.faults.Add(at, "not valid YAML: %s; save the file as UTF-8, indent with spaces, "+
		"and quote any value that holds { } [ ] * : or #", cause)
}
