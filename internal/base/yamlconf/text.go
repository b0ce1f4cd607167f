package yamlconf

import (
	"bytes"
	"regexp"
	"unicode"
	"unicode/utf8"

	"github.com/dataprism-go/dataprism/internal/base/textenc"
)

var (
	lineEnd = regexp.MustCompile(`\r\n?`)
	// marks come twice where two tools each added one, and further down where files were joined.
	marks = regexp.MustCompile(`(?m)^\x{FEFF}+`)
	// directive is the version that the parser does not know. Scalars are read here, not there.
	directive = regexp.MustCompile(`(?m)^%YAML 1\.2\b`)
)

// text returns a file as UTF-8 with plain line ends and no byte order mark. It
// keeps every line where it was. After a fault it returns false.
func (d *decoder) text(data []byte) ([]byte, bool) {
	data, err := textenc.Decode(data, textenc.Of(data))
	damaged := func(line []byte) bool { return !utf8.Valid(line) }
	if err != nil {
		damaged = func(line []byte) bool { return bytes.ContainsRune(line, utf8.RuneError) }
	}
	data = directive.ReplaceAll(marks.ReplaceAll(lineEnd.ReplaceAll(data, []byte("\n")), nil), []byte("%YAML 1.1"))
	if line := firstLine(data, damaged); line != 0 {
		d.faults.Add(Pos{File: d.file, Line: line}, "this line is not valid in the file's encoding; save the file as UTF-8")
	} else if line := firstLine(data, hasControl); line != 0 {
		d.faults.Add(Pos{File: d.file, Line: line}, "this line has control characters; remove them, or write them as escapes within double quotes")
	}
	return data, len(d.faults) == 0
}

func hasControl(line []byte) bool {
	return bytes.ContainsFunc(line, func(r rune) bool { return unicode.IsControl(r) && r != '\t' && r != '\n' && r != '\u0085' })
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
