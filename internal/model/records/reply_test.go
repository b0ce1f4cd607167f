package records

import (
	"bytes"
	"compress/gzip"
	"encoding/binary"
	"errors"
	"strings"
	"testing"
	"unicode/utf16"

	"github.com/dataprism-go/dataprism/internal/base/yamlconf"
	"github.com/dataprism-go/dataprism/internal/model/catalog"
	"github.com/dataprism-go/dataprism/internal/model/source"
)

const limit = 1 << 10

func read(t *testing.T, body, charset, entity string) (string, error) {
	t.Helper()
	var e catalog.Entity
	if faults := yamlconf.Decode("entity", []byte("{"+entity+"}"), &e); faults != nil {
		t.Fatal(faults)
	}
	decoded, err := Decode([]byte(body), charset, limit)
	if err != nil {
		return "", err
	}
	documents, err := Parse(decoded)
	if err != nil {
		return "", err
	}
	page, err := LayoutOf(&e).Read(documents)
	var texts string
	for _, record := range page.Records {
		texts += record.Text
	}
	return texts, err
}

func zipped(text string) string {
	var out bytes.Buffer
	w := gzip.NewWriter(&out)
	_, _ = w.Write([]byte(text))
	_ = w.Close()
	return out.String()
}

func inUTF16(text string, order binary.AppendByteOrder) string {
	var out []byte
	for _, unit := range utf16.Encode([]rune(text)) {
		out = order.AppendUint16(out, unit)
	}
	return string(out)
}

func TestEncodingsAndFramings(t *testing.T) {
	const record, latin, astral = `{"n":"Zoë"}`, "{\"n\":\"Zo\xeb\"}", `{"n":"𠮷"}`
	for name, c := range map[string]struct {
		body, charset, want string
		err                 error
	}{
		"BOM beats the label":       {"\ufeff" + record, "shift_jis", record, nil},
		"gzip":                      {zipped("\ufeff" + record), "", record, nil},
		"gzip at the limit":         {zipped(strings.Repeat(" ", limit)), "", "", nil},
		"gzip bomb":                 {zipped(strings.Repeat(" ", 500*limit)), "", "", source.ResponseTooLarge},
		"gzip cut short":            {zipped(record)[:20], "", "", source.BadEncoding},
		"Latin-1":                   {latin, "ISO-8859-1", record, nil},
		"UTF-8 labelled as Latin-1": {record, "latin-1", record, nil},
		"bad UTF-8":                 {latin, "", "", source.BadEncoding},
		"unknown charset":           {record, "other", "", source.BadEncoding},
		"UTF-16LE by BOM":           {inUTF16("\ufeff"+astral, binary.LittleEndian), "", astral, nil},
		"UTF-16BE by BOM":           {inUTF16("\ufeff"+astral, binary.BigEndian), "", astral, nil},
		"UTF-16LE by label":         {inUTF16(record, binary.LittleEndian), "UTF-16", record, nil},
		"UTF-16BE by label":         {inUTF16(record, binary.BigEndian), "UTF-16", record, nil},
		"lone surrogate":            {"\xff\xfe\"\x00\x00\xd8\"\x00", "", "", source.BadEncoding},
		"half a unit":               {"\xff\xfe1", "", "", source.BadEncoding},
		"JSON Lines":                {record + "\r\n\r\n" + astral + "\n", "", record + astral, nil},
		"JSON Lines cut short":      {record + "\n{", "", "", source.NotJSON},
		"two values on a line":      {record + record, "", "", source.NotJSON},
		"empty":                     {"", "utf-16", "", nil},
		"null":                      {"null", "", "", nil},
		"nothing in a list":         {"[{},null,[]]", "", "", nil},
		"HTML":                      {"<html>Bad gateway</html>", "", "", source.NotJSON},
		"a bare string":             {`"ok"`, "", "", source.UnexpectedShape},
		"duplicate key":             {`{"a":1,"a":1}`, "", "", source.DuplicateKey},
		"too deep":                  {strings.Repeat("[", 65), "", "", source.TooDeep},
	} {
		if got, err := read(t, c.body, c.charset, ""); got != c.want || !errors.Is(err, c.err) {
			t.Errorf("%s: got %q, %v, want %q, %v", name, got, err, c.want, c.err)
		}
	}
}

func TestRecords(t *testing.T) {
	for _, c := range []struct {
		entity, body, want string
		err                error
	}{
		{"records: [a, b]", `{"x":1,"a":[{"b":[{"n":1},{"n":2}]},{"b":{"n":3}}]}`, `{"n":1}{"n":2}{"n":3}`, nil},
		{"records: a", `{"a":null}`, "", nil},
		{"records: a", `{"b":"x"}`, "", source.UnexpectedShape},
		{"records: a", `{"error":"x"}`, "", source.Rejected},
		{"records: a, optional: true", `{"total":0}`, "", nil},
		{"records: a, optional: true", `{"a":[{"n":1},2]}`, "", source.UnexpectedShape},
		{"where: {k: [7, x]}", `[{"k":7.0},{"k":"X"},{"k":["x"]},{"n":1},{"k":{"x":1}}]`, `{"k":7.0}{"k":["x"]}`, nil},
		{"where: {k: x, j: true}", `[{"k":"x"},{"k":"x","j":true}]`, `{"k":"x","j":true}`, nil},
	} {
		if got, err := read(t, c.body, "", c.entity); got != c.want || !errors.Is(err, c.err) {
			t.Errorf("%s on %s: got %q, %v", c.entity, c.body, got, err)
		}
	}
}
