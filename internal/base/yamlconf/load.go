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
	"strings"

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
	if data, ok := d.text(data); ok {
		if root := d.document(data); root != nil {
			d.decode(root, reflect.ValueOf(into).Elem(), "the file")
		}
	}
	return d.faults
}

// document returns the first document that is not empty, and objects to any other.
func (d *decoder) document(data []byte) (root *yaml.Node) {
	parser := yaml.NewDecoder(bytes.NewReader(data))
	for {
		var document yaml.Node
		switch err := parser.Decode(&document); {
		case errors.Is(err, io.EOF):
			if root == nil {
				d.faults.Add(Pos{File: d.file}, `the file is empty; start it with "version: 1"`)
			}
			return root
		case err != nil:
			d.syntax(err, data)
			return root
		case isNull(document.Content[0]):
		case root == nil:
			root = document.Content[0]
		default:
			d.fault(&document, "a second YAML document starts here; keep one in each file")
			return root
		}
	}
}

// quoted matches the parts of a parser's message that repeat the input.
var quoted = regexp.MustCompile("\\s*(`.*`|\".*\"|'[^']{2,}')")

// misleading has what looks right and fails, often a line later.
var misleading = []struct {
	form  *regexp.Regexp
	cause string
}{
	{regexp.MustCompile(`^(<{7}|>{7}) `), "this line marks a merge conflict; resolve it"},
	{regexp.MustCompile("^```"), "this line is a Markdown fence; remove every line of backticks"},
	{regexp.MustCompile(`^ *(-|[\w-]+:)?\x{A0}`), "this line has a no-break space; use plain spaces"},
	{regexp.MustCompile(`^ *\t\s*[^\s#]`), "this line is indented with a tab; indent with spaces"},
}

func (d *decoder) syntax(err error, data []byte) {
	at, cause := Pos{File: d.file}, "it cannot be parsed"
	if load, ok := errors.AsType[*yaml.LoadError](err); ok {
		at.Line, cause = load.Mark.Line, quoted.ReplaceAllString(load.Message, "")
	}
	if strings.Contains(cause, "unknown anchor") {
		d.faults.Add(at, "not valid YAML: this alias has no anchor above it in this file; add the &name, or quote a value that starts with *")
		return
	}
	for _, m := range misleading {
		if line := firstLine(data, m.form.Match); line != 0 && line <= at.Line {
			d.faults.Add(Pos{File: d.file, Line: line}, "not valid YAML: %s", m.cause)
			return
		}
	}
	d.faults.Add(at, "not valid YAML: %s; check the indentation, and quote any value that holds { } [ ] * : or #", cause)
}
