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
	"unicode"
	"unicode/utf8"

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
	case errors.Is(err, io.EOF), err == nil && isNull(document.Content[0]):
		d.faults.Add(Pos{File: path}, `the file is empty; start it with "version: 1"`)
	case err != nil:
		d.syntax(err, data)
	default:
		if err := parser.Decode(&extra); err != nil && !errors.Is(err, io.EOF) {
			d.syntax(err, data)
		} else if err == nil && !isNull(extra.Content[0]) {
			d.fault(&extra, "a second YAML document starts here; keep one in each file")
		}
		d.decode(document.Content[0], reflect.ValueOf(into).Elem(), "the file")
	}
	return d.faults
}

// quoted matches the parts of a parser's message that repeat the input.
var quoted = regexp.MustCompile("\\s*(`.*`|\".*\"|'[^']{2,}')")

// misleading matches a no-break space where YAML needs a plain one, and a code fence.
var misleading = regexp.MustCompile(`^ *(-|[\w-]+:)?\x{A0}|^` + "```")

func (d *decoder) syntax(err error, data []byte) {
	at, cause := Pos{File: d.file}, "it cannot be parsed"
	if load, ok := errors.AsType[*yaml.LoadError](err); ok {
		at.Line, cause = load.Mark.Line, quoted.ReplaceAllString(load.Message, "")
	}
	if at.Line == 0 {
		at.Line = firstLine(data, unreadable)
	}
	// Text pasted from a web page looks right and fails, often a line later.
	if line := firstLine(data, misleading.Match); line != 0 && line <= at.Line {
		d.faults.Add(Pos{File: d.file, Line: line}, "not valid YAML: this line has a no-break space or a Markdown fence; "+
			"use plain spaces, and remove any line of backticks")
		return
	}
	d.faults.Add(at, "not valid YAML: %s; save the file as UTF-8, indent with spaces, "+
		"and quote any value that holds { } [ ] * : or #", cause)
}

// unreadable reports bad UTF-8 or a control character, for which the parser
// gives no position.
func unreadable(line []byte) bool {
	return !utf8.Valid(line) || bytes.ContainsFunc(line, func(r rune) bool { return unicode.IsControl(r) && !unicode.IsSpace(r) })
}

// firstLine returns the number of the first line that matches, or 0.
func firstLine(data []byte, matches func([]byte) bool) int {
	number := 0
	for line := range bytes.Lines(data) {
		if number++; matches(line) {
			return number
		}
	}
	return 0
}
