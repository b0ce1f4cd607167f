package textview

import (
	"slices"
	"strings"
	"testing"
)

func TestViewLeadsBackToTheOriginal(t *testing.T) {
	for _, c := range []struct{ in, text, part, from string }{
		{"a=Zo%C3%AB+H&b", "a=Zoë+H&b", "Zoë", "Zo%C3%AB"},
		{"Zo%EB!", "Zoë!", "Zoë", "Zo%EB"},
		{"x ann%2540b.io y", "x ann@b.io y", "ann@b.io", "ann%2540b.io"},
		{`\"Zo\u00eb\"\nnext`, "\"Zoë\"\nnext", "Zoë", `Zo\u00eb`},
		{`\\\"Zo\\u00eb\\\"`, `"Zoë"`, "Zoë", `Zo\\u00eb`},
		{`\ud83c\udf89 Zo\xc3\xab`, "🎉 Zoë", "🎉", `\ud83c\udf89`},
		{"A&#160;B &amp;euml; &#x4f;&#39s", "A B ë O's", "ë", "&amp;euml;"},
		{"a=1&copy=2&notanentity; 5% &# &", "a=1&copy=2&notanentity; 5% &# &", "copy", "copy"},
		{"\u200eLind\u00adqvist\u200b.", "Lindqvist.", "Lindqvist", "Lind\u00adqvist"},
		{"n ５３６\u2011٤٨\u2212७२ O’Neil", "n 536-48-72 O'Neil", "536-48", "５３６\u2011٤٨"},
		{"\xff%41\xc3", "\xffA\xc3", "A", "%41"},
	} {
		v := New(c.in)
		if v.Text != c.text {
			t.Errorf("New(%q) = %q, want %q", c.in, v.Text, c.text)
			continue
		}
		i := strings.Index(v.Text, c.part)
		if start, end := v.Original(i, i+len(c.part)); c.in[start:end] != c.from {
			t.Errorf("in %q, %q came from %q, want %q", c.in, c.part, c.in[start:end], c.from)
		}
	}
}

func TestSomeReadingShowsWhatDecodingHides(t *testing.T) {
	for in, want := range map[string]string{
		`CORP\nancy`: "nancy", `CORP%5Cnancy`: `\nancy`, "100%abel": "abel", "hi\u200bAnn": "hi Ann",
	} {
		if !slices.ContainsFunc(Readings(nil, in), func(v View) bool { return strings.Contains(v.Text, want) }) {
			t.Errorf("no reading of %q has %q", in, want)
		}
	}
}

// The leak check reads New, and would refuse fields such as these if it decoded them.
func TestNewReadsOnlyEscapesAndLookAlikes(t *testing.T) {
	for _, in := range []string{"YW5uQGV4YW1wbGUub3Jn", "a=40b.io", "4556 7382\n> 0914 6625", "a<b>@</b>b.io", "JÃ¶rg"} {
		if got := New(in).Text; got != in {
			t.Errorf("New(%q) = %q", in, got)
		}
	}
}

func TestNothingToDecodeAllocatesNothing(t *testing.T) {
	for _, in := range []string{"plain text", "R&D is 5% of it", "Köpke"} {
		if n := testing.AllocsPerRun(10, func() { New(in) }); n != 0 {
			t.Errorf("%q: %v allocations", in, n)
		}
	}
}
