package yamlconf

import (
	"bytes"
	"regexp"
	"unicode"
	"unicode/utf8"

	"golang.org/x/text/encoding"
	utf16 "golang.org/x/text/encoding/unicode"
	"golang.org/x/text/encoding/unicode/utf32"
)

// wideEncoding tells UTF-16 and UTF-32 as the YAML specification does: by a
// byte order mark, or by the zeros around a first character that is ASCII.
func wideEncoding(data []byte) encoding.Encoding {
	starts := func(prefix string) bool { return bytes.HasPrefix(data, []byte(prefix)) }
	switch {
	case len(data) < 4:
	case starts("\x00\x00"):
		return utf32.UTF32(utf32.BigEndian, utf32.IgnoreBOM)
	case starts("\xff\xfe\x00\x00"), string(data[1:4]) == "\x00\x00\x00":
		return utf32.UTF32(utf32.LittleEndian, utf32.IgnoreBOM)
	case starts("\xfe\xff"), data[0] == 0:
		return utf16.UTF16(utf16.BigEndian, utf16.IgnoreBOM)
	case starts("\xff\xfe"), data[1] == 0:
		return utf16.UTF16(utf16.LittleEndian, utf16.IgnoreBOM)
	}
	return nil
}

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
	damaged := func(line []byte) bool { return !utf8.Valid(line) }
	if wide := wideEncoding(data); wide != nil {
		data, _ = wide.NewDecoder().Bytes(data) // it replaces what it cannot read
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
