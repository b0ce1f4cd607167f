package plain

import (
	"bytes"
	"encoding/json"
	"slices"
	"testing"
	"unicode"
	"unicode/utf8"
)

func TestEscape(t *testing.T) {
	const text = "é 王🙂\t\n|\x1b[2J\r\x7f\u009b\u00ad\u200b\u202e\u2066\u2028\ufeff\U000e0041|\x9b\xe2\x80\n"
	const want = "é 王🙂\t\n|" + `\u001b[2J\u000d\u007f\u009b\u00ad\u200b\u202e\u2066\u2028\ufeff\udb40\udc41` + "|\ufffd\ufffd\ufffd\n"
	// A buffer can end in the middle of a character.
	for size := 1; size <= len(text); size++ {
		var out bytes.Buffer
		w := NewWriter(&out)
		for piece := range slices.Chunk([]byte(text), size) {
			if n, err := w.Write(piece); n != len(piece) || err != nil {
				t.Fatal(n, err)
			}
		}
		if out.String() != want {
			t.Fatalf("in pieces of %d: got %q", size, out.String())
		}
	}
}

func TestEscapedJSONMeansTheSame(t *testing.T) {
	var all []rune
	for r := range unicode.MaxRune + 1 {
		if utf8.ValidRune(r) {
			all = append(all, '\\', r)
		}
	}
	encoded, err := json.MarshalIndent([]string{string(all)}, "", "\t")
	if err != nil {
		t.Fatal(err)
	}
	var got []string
	if err := json.Unmarshal(Escape(encoded), &got); err != nil || got[0] != string(all) {
		t.Errorf("the text changed: %v", err)
	}
}
