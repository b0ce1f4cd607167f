package scrub

import (
	"fmt"
	"html"
	"math/rand/v2"
	"net/url"
	"strconv"
	"strings"
	"testing"
	"unicode/utf8"

	"golang.org/x/text/unicode/norm"

	"github.com/dataprism-go/dataprism/internal/protect/text/detect"
	"github.com/dataprism-go/dataprism/internal/protect/text/fold"
	"github.com/dataprism-go/dataprism/internal/protect/text/textview"
)

// survives is the leak check's question: does value stand in text as whole words?
func survives(text, value string) bool {
	want := " " + strings.Join(fold.Words(value), " ") + " "
	for _, reading := range []string{text, textview.New(text).Text} {
		if strings.Contains(" "+strings.Join(fold.Words(reading), " ")+" ", want) {
			return true
		}
	}
	return false
}

func seeded(seed uint64) *rand.Rand { return rand.New(rand.NewPCG(seed, 1)) }

func pick[T any](r *rand.Rand, from ...T) T { return from[r.IntN(len(from))] }

func randomWord(r *rand.Rand) string {
	word := pick(r, "B", "N", "T", "Ł", "Ö", "Ж", "O'D")
	for range 2 + r.IntN(3) {
		word += pick(r, "an", "ré", "ko", "üß", "ti", "lø", "ш")
	}
	return word
}

func randomKnown(r *rand.Rand, i int) Known {
	k := pick(r,
		Known{Kind: FullName, Value: randomWord(r) + " " + randomWord(r)},
		Known{Kind: FullName, Value: pick(r, "Will", "May", "Al") + " " + pick(r, "Long", "Do", randomWord(r))},
		Known{Kind: Email, Value: fmt.Sprintf("%s.%d@example.org", randomWord(r), i)},
		Known{Kind: Phone, Value: fmt.Sprintf("+44 20 7%03d %04d", r.IntN(1000), r.IntN(10000))},
		Known{Kind: Street, Value: fmt.Sprintf("%d %s Road", 1+r.IntN(200), randomWord(r))},
		Known{Kind: Identifier, Value: fmt.Sprintf("AB-%06d", r.IntN(1e6))},
		Known{Kind: ID, Value: strconv.Itoa(1e5 + r.IntN(1e8))},
		Known{Kind: Secret, Value: fmt.Sprintf("%x/%d", r.Uint32(), i)},
	)
	k.Shown = "<" + strconv.Itoa(i) + ">"
	return k
}

func respell(r *rand.Rand, value string) string {
	same := func(s string) string { return s }
	value = pick(r, same, strings.ToUpper, strings.ToLower, fold.String, norm.NFD.String)(value)
	value = strings.ReplaceAll(value, " ", pick(r, " ", "  ", "\u00a0", "\n", "_", " - "))
	for range r.IntN(3) {
		value = pick(r, url.PathEscape, html.EscapeString, func(s string) string { return strings.Trim(strconv.QuoteToASCII(s), `"`) })(value)
	}
	return value
}

func TestEverySpellingBecomesItsStandInAndNothingElseChanges(t *testing.T) {
	r, d := seeded(1), withoutTagger(t)
	for range 3000 {
		k := randomKnown(r, 0)
		before, after := pick(r, "", "see ", "🎉 (", "größe: "), pick(r, "", " today.", ") é", ", then")
		text := before + respell(r, k.Value) + after
		if got, used := New([]Known{k}, d).Text(text, Options{}); got != before+k.Shown+after || len(used) != 1 {
			t.Fatalf("%q in %q became %q", k.Value, text, got)
		}
	}
}

func TestNoKnownValueSurvivesAmongOthers(t *testing.T) {
	r, d := seeded(2), newDetector(t)
	for range 300 {
		var known []Known
		var text strings.Builder
		for i := range 12 {
			known = append(known, randomKnown(r, i))
			text.WriteString(respell(r, pick(r, known...).Value) + pick(r, " ", ", ", "@", "/", `\ `, "% ", " 3 May ", "."))
		}
		out, _ := New(known, d).Text(text.String(), Options{Date: func(s string) string { return s }})
		for _, k := range known {
			if survives(out, k.Value) {
				t.Fatalf("%q survives in %q, from %q", k.Value, out, text.String())
			}
		}
	}
}

func FuzzText(f *testing.F) {
	for _, seed := range []string{
		"Zo%C3%AB+Halvorsen rang +44 (0)20 7946 0772 on 12 April '85", `{\"password\":\"x1\"} CORP\nancy 张伟 #7 1,234.50`,
		"Mr C. van der Berg, 12 Baker St, Apt 4; ann@example.com 2001:db8::1 4111 1111 1111 1111 DE89370400440532013000",
	} {
		f.Add(seed, "Nancy O'Neil", uint8(0))
	}
	d := newDetector(f)
	f.Fuzz(func(t *testing.T, text, value string, kind uint8) {
		sought := []Known{
			person("Zoë Halvorsen"), {Kind: Phone, Value: "+442079460772", Shown: "<T>"}, {Kind: Street, Value: "12 Baker St", Shown: "<S>"},
		}
		known := append([]Known{
			{Kind: Kind(kind) % (Other + 1), Value: value, Shown: "<V>"}, person("张伟"), {Kind: ID, Value: "7"},
			{Kind: Date, Value: "1985-04-12"}, {Kind: Amount, Value: "1234.5"},
		}, sought...)
		out, _ := New(known, d).Text(text, Options{Date: func(string) string { return "<D>" }, Extra: []detect.Span{{Start: 40, End: int(kind)}}})
		if utf8.ValidString(text) && !utf8.ValidString(out) {
			t.Fatalf("a character was cut: %q", out)
		}
		for _, k := range sought {
			// A piece of a word that was cut in two may read as a value that was never there.
			if survives(text, k.Value) && survives(out, k.Value) {
				t.Fatalf("%q survives in %q", k.Value, out)
			}
		}
	})
}

func BenchmarkKnownValues(b *testing.B) {
	d := newDetector(b)
	for _, n := range []int{500, 5000, 50000} {
		r := seeded(3)
		known, texts := make([]Known, n), make([]string, n/10)
		for i := range known {
			known[i] = randomKnown(r, i)
		}
		for i := range texts {
			texts[i] = "Asked about the delivery and left " + pick(r, known...).Value + " for the team to follow up next week."
		}
		b.Run(strconv.Itoa(n), func(b *testing.B) {
			for b.Loop() {
				s := New(known, d)
				for _, text := range texts {
					s.Text(text, Options{})
				}
			}
		})
	}
}

// BenchmarkHostile shows the same throughput at both sizes while time is linear.
func BenchmarkHostile(b *testing.B) {
	known := []Known{person("Ann Rowe"), {Kind: ID, Value: "1"}, {Kind: Secret, Value: strings.Repeat("a ", 200) + "b"}, {Kind: Amount, Value: "1.5"}}
	s := New(known, newDetector(b))
	for _, unit := range []string{
		"1 ", "1.", "1", "a ", "a@", "a.", "+1 ", ":", "a:", "-", "%25", `\`, "&amp;", "Ann ", "Rowe, Ann ", "A. ", "Xyz-", "eyJ.", "sk-",
		`pwd="`, "pwd=", "pin ", "a://b:", "4111 ", "张", "\u0301", "-----BEGIN PRIVATE " + "KEY-----", "1 May ", "(at)", "x.Xy Ann Rowe ",
		"QW5uIFJvd2Ug", "=C3=B6 ", "<b>1", "12\n> ", "one ", `{"a":"Rowe"}`, `{"a":`, "%25252540&amp;lt;=C3=B6 Ã¶ <b>YW5uQGIuaW8= one one one one one one ",
		"a?", "r?w? ", "Annrowannrowannrowannrowannrowannrowannrow ", "タ", "аннров ",
	} {
		for _, size := range []int{32 << 10, 256 << 10} {
			text := strings.Repeat(unit, size/len(unit))
			b.Run(fmt.Sprintf("%q/%dK", unit, size>>10), func(b *testing.B) {
				b.SetBytes(int64(len(text)))
				for b.Loop() {
					s.Text(text, Options{Date: func(s string) string { return s }})
				}
			})
		}
	}
}
