package yamlconf

import (
	"encoding/binary"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"
	"unicode/utf16"
)

type sample struct {
	Pos
	Version Version      `yaml:"version"`
	Name    string       `yaml:"name"`
	Count   int          `yaml:"count"`
	On      bool         `yaml:"enabled"`
	Timeout Duration     `yaml:"timeout"`
	Size    Bytes        `yaml:"size"`
	File    Path         `yaml:"file"`
	Tags    List[string] `yaml:"tags"`
	Headers Map[string]  `yaml:"headers"`
	Parts   []sample     `yaml:"parts"`
}

func decode(text string) (s sample, faults Faults) {
	faults = Decode("c.yaml", []byte(text), &s)
	return s, faults.Sorted()
}

func inUTF16(text string, order binary.AppendByteOrder) string {
	var out []byte
	for _, unit := range utf16.Encode([]rune("\ufeff" + text)) {
		out = order.AppendUint16(out, unit)
	}
	return string(out)
}

func inUTF32(text string, order binary.AppendByteOrder) string {
	var out []byte
	for _, r := range "\ufeff" + text {
		out = order.AppendUint32(out, uint32(r)) //nolint:gosec // a rune of a string is not negative
	}
	return string(out)
}

func TestHowAFileIsSavedDoesNotMatter(t *testing.T) {
	const text = "version: 1\nname: Zoë\ntimeout: 90d\nsize: 48KiB\ntags: NO\nenabled: True\n"
	for name, saved := range map[string]string{
		"plain": text, "BOM": "\ufeff" + text, "CRLF": strings.ReplaceAll(text, "\n", "\r\n"),
		"UTF-16LE": inUTF16(text, binary.LittleEndian), "UTF-16BE": inUTF16(text, binary.BigEndian),
		"markers": "---\n" + text + "---\n", "no last newline": strings.TrimSpace(text),
		"CR": strings.ReplaceAll(text, "\n", "\r"), "two BOMs": "\ufeff\ufeff" + text, "a BOM further down": "# joined\n\ufeff" + text,
		"UTF-16 with no BOM": inUTF16(text, binary.LittleEndian)[2:], "UTF-16BE with no BOM": inUTF16(text, binary.BigEndian)[2:],
		"UTF-32LE": inUTF32(text, binary.LittleEndian), "UTF-32BE": inUTF32(text, binary.BigEndian),
		"a directive": "%YAML 1.2\n---\n" + text + "...\n", "an empty document first": "---\n# nothing\n---\n" + text,
	} {
		s, faults := decode(saved)
		got := fmt.Sprintln(s.Name, s.Timeout, s.Size, s.Tags, s.On, s.Key("size").Line-s.Key("version").Line)
		if want := "Zoë 90d 48KiB [NO] true 3\n"; faults != nil || got != want {
			t.Errorf("%s: got %q and %v, want %q", name, got, faults, want)
		}
	}
}

func TestFaultsGiveLineAndRemedyButNoValue(t *testing.T) {
	for _, c := range []struct {
		text string
		line int
		want string
	}{
		{"", 1, "empty"},
		{"---\n", 1, "empty"},
		{"count: 1\nname: hunter2\x00\n", 2, "control characters"},
		{"name: a\ntimout: hunter2", 2, `unknown key "timout"; the nearest valid key is "timeout"`},
		{"name: a\nname: hunter2", 2, "appears twice"},
		{"headers:\n  A: a\n  A: hunter2", 3, "appears twice"},
		{"{name:hunter2}", 1, `unknown key "name"`},
		{"headers: {Authorization:Bearer hunter2}", 1, "has no value"},
		{"name:", 1, "has no value"},
		{"name: [hunter2]", 1, "single value"},
		{"parts: hunter2", 1, "a list"},
		{"hunter2", 1, "a mapping"},
		{"[hunter2]: a", 1, "plain text"},
		{"version: hunter2", 1, "only version 1"},
		{"enabled: hunter2", 1, "true or false"},
		{"count: hunter2", 1, "whole number"},
		{"count: 010", 1, "leading zero"},
		{"count: -1", 1, "from 0 up"},
		{"timeout: hunter2", 1, "with its unit"},
		{"timeout: 0s", 1, "above zero"},
		{"timeout: 999999d", 1, "with its unit"},
		{"size: 5MB", 1, "KiB"},
		{"size: 999999999999GiB", 1, "KiB"},
		{"name: *hunter2", 1, "not valid YAML"},
		{"name: a\ncount: hunter2: b", 2, "not valid YAML"},
		{"headers:\n\tA: hunter2", 2, "indent with spaces"},
		{"count: 1\nname: hunter2\xe9\n", 2, "UTF-8"},
		{"name:\u00a0hunter2\ncount: 1", 1, "no-break space"},
		{"```yaml\nname: hunter2\n```", 1, "Markdown fence"},
		{"name: !env hunter2", 1, "tag"},
		{"name: !!binary hunter2", 1, "tag"},
		{"name: a\n---\nname: hunter2", 2, "second YAML document"},
		{"name: a\n---\n---\nname: hunter2", 3, "second YAML document"},
		{"name: a\ncount: 1\r\tsize: hunter2", 3, "with a tab"},
		{inUTF16("headers:\n\tA: hunter2", binary.LittleEndian), 2, "with a tab"},
		{inUTF16("count: 1\nname: hunter2", binary.LittleEndian) + "\x00\xd8", 2, "encoding"},
		{"count: 1\n<<<<<<< HEAD\nname: hunter2\n=======\nname: b\n>>>>>>> other", 2, "merge conflict"},
		{"{<<: {name: hunter2}, <<: {name: b}}", 1, "<< appears twice"},
		{"shared: &a {name: hunter2}", 1, "only to hold an anchor"},
		{"{name: hunter2, really}", 1, "a comma ends a value"},
		{"tags: hunter2, b", 1, "no brackets"},
		{"tags: [“hunter2”]", 1, "curly quotes"},
		{"headers: {A\u200b: hunter2}", 1, "invisible"},
		{"count: 1e3", 1, "plain digits"},
		{"enabled: on", 1, "true or false"},
		{"<<: hunter2", 1, "a mapping"},
		{"&a {parts: [*a]}", 1, "refers to itself"},
		{"&a {<<: *a}", 1, "refers to itself"},
	} {
		_, faults := decode(c.text)
		if len(faults) != 1 || faults[0].File != "c.yaml" || faults[0].Line != c.line ||
			!strings.Contains(faults[0].Message, c.want) || strings.Contains(faults.Error(), "hunter2") {
			t.Errorf("%q: got %q, want line %d and %q", c.text, faults.Error(), c.line, c.want)
		}
	}
}

func TestEachFaultIsReportedOnce(t *testing.T) {
	if _, faults := decode("parts: [&a {count: x, size: x}, *a]\nnme: a"); len(faults) != 3 {
		t.Errorf("want three faults, got:\n%v", faults)
	}
}

func TestOwnKeysWinOverMergedAndEarlierOverLater(t *testing.T) {
	s, faults := decode("parts:\n- &a {name: a, count: 1}\n- &b {name: b, count: 2, size: 3}\n- {<<: [*a, *b], name: own}")
	if faults != nil {
		t.Fatal(faults)
	}
	if got := s.Parts[2]; got.Name != "own" || got.Count != 1 || got.Size != 3 {
		t.Errorf("got %+v", got)
	}
}

func TestAliasBombsAreRefused(t *testing.T) {
	deep := "parts:\n- &a0 {name: a}\n"
	for i := range 12 {
		deep += fmt.Sprintf("- &a%d {parts: [%s]}\n", i+1, strings.Repeat(fmt.Sprintf("*a%d,", i), 9))
	}
	var members []string
	for i := range 1500 {
		members = append(members, fmt.Sprintf("k%d: v", i))
	}
	wide := "parts:\n- headers: &a {" + strings.Join(members, ",") + "}\n" + strings.Repeat("- headers: {<<: *a}\n", 1500)
	for name, text := range map[string]string{"deep": deep, "wide": wide} {
		if _, faults := decode(text); len(faults) != 1 || !strings.Contains(faults.Error(), "expands too far") {
			t.Errorf("%s: got %.200v", name, faults.Error())
		}
	}
}

func TestLoad(t *testing.T) {
	dir := t.TempDir()
	load := func(text string) (sample, error) {
		s, path := sample{Timeout: Duration(time.Second)}, filepath.Join(dir, "c.yaml")
		if err := os.WriteFile(path, []byte(text), 0o600); err != nil {
			t.Fatal(err)
		}
		err := Load(path, &s)
		return s, err
	}
	s, err := load("file: key.pem\ntags: [b, a]")
	if err != nil || s.File != Path(filepath.Join(dir, "key.pem")) || s.Timeout.Std() != time.Second || !slices.Equal(s.Tags, []string{"b", "a"}) {
		t.Errorf("got %+v, %v", s, err)
	}
	if _, err := load(strings.Repeat("#", MaxFileSize+1)); err == nil || !strings.Contains(err.Error(), "4 MiB") {
		t.Errorf("an oversized file: got %v", err)
	}
}
