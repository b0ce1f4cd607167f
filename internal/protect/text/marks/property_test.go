package marks

import (
	"flag"
	"fmt"
	"slices"
	"strings"
	"testing"

	"pgregory.net/rapid"
)

var pieces = []string{
	subj, name, mail, token, hash, total, forged, "Rory", " (" + rory + ")", " #2", "[REDACTED]", "[1, 5)", "é", "日本", "\u202e", "\u200b",
	" ", " ", " ", "\n", "\r", ".", ",", ":", "/", "\\", "@", "=", `"`, "*", "_", "<", ">", "[", "]", "(", ")", "{{", "}}", "%20", "&#46;",
	"a", "com", "https://", "](", "<a href=",
}

func textOf(most int) *rapid.Generator[string] {
	return rapid.Map(rapid.SliceOfN(rapid.SampledFrom(pieces), 0, most), func(parts []string) string { return strings.Join(parts, "") })
}

// checkRestores puts each mark back in a result, by its offsets alone, and expects the text.
func checkRestores(t tester, text string, result Result) {
	t.Helper()
	found := Scan(text)
	if len(found) != len(result.Replaced)+len(result.Unresolved) {
		t.Fatalf("%d marks, but %+v", len(found), result)
	}
	var restored strings.Builder
	copied := 0
	replaced := result.Replaced
	unresolved := result.Unresolved
	for _, m := range found {
		written := text[m.Start:m.End]
		isReplaced := len(replaced) > 0 && (len(unresolved) == 0 || replaced[0].Start < unresolved[0].Start)
		var at span
		if isReplaced {
			at = span{replaced[0].Start, replaced[0].End + len(m.closer)}
			replaced = replaced[1:]
		} else {
			at = span{unresolved[0].Start, unresolved[0].End}
			if result.Text[at.start:at.end] != written || unresolved[0].Text != written {
				t.Fatalf("%q is listed as %+v", written, unresolved[0])
			}
			unresolved = unresolved[1:]
		}
		restored.WriteString(result.Text[copied:at.start] + written)
		copied = at.end
	}
	if got := restored.String() + result.Text[copied:]; got != text {
		t.Fatalf("%q was restored as %q", text, got)
	}
}

func TestOnlyMarksChangeAndNoValueFollowsAScheme(t *testing.T) {
	if err := flag.Set("rapid.seed", "1"); err != nil {
		t.Fatal(err)
	}
	rapid.Check(t, func(t *rapid.T) {
		text := textOf(30).Draw(t, "text")
		hostile := map[string]string{name: "Ann Lee", token: "ann@x.org", "total": textOf(4).Draw(t, "value")}
		result := reveal(t, text, hostile)
		checkRestores(t, text, result)

		for _, r := range result.Replaced {
			value := result.Text[r.Start:r.End]
			if !slices.Contains([]string{"C-1001", "Ann Lee", "ann@x.org", onOneLine(hostile["total"])}, value) {
				t.Fatalf("%q is marked as a value", value)
			}
			wordStart := strings.LastIndexAny(result.Text[:r.Start], " \r\n") + 1
			if strings.Contains(result.Text[wordStart:r.Start], "https://") {
				t.Fatalf("%q is in a URL of %q", value, result.Text)
			}
		}
	})
}

func FuzzOnlyMarksChange(f *testing.F) {
	f.Add(strings.Join(pieces, ""))
	f.Add(strings.Join(pieces, " "))
	f.Fuzz(func(t *testing.T, text string) {
		if Check(text) == nil {
			checkRestores(t, text, reveal(t, text, values))
		}
	})
}

// BenchmarkHostile shows that the time for each byte does not grow with the text.
func BenchmarkHostile(b *testing.B) {
	units := []string{"Dear " + name + ", pay " + total + ". ", "(" + rory + ")", subj + ",", "a.", "a.bb/", "](", "<a ", `<a="`, "[", "\n", "A", "%25", "{{" + subj + ".", "\u202ea", "1.", "<a ="}
	for i, unit := range units {
		for _, size := range []int{MaxText / 4, MaxText} {
			text := strings.Repeat(unit, size/len(unit))
			b.Run(fmt.Sprintf("%d/%d", i, size), func(b *testing.B) {
				b.SetBytes(int64(len(text)))
				for b.Loop() {
					if _, err := Assemble(text, ids, nil); err != nil {
						b.Fatal(err)
					}
				}
			})
		}
	}
}
