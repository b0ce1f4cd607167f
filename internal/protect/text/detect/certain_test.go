package detect

import (
	"fmt"
	"math/rand/v2"
	"strings"
	"testing"
)

// Keys are put together here so that secret scanners leave this file alone.
var (
	sampleJWT = "eyJ" + "hbGciOiJIUzI1NiJ9.eyJ" + "zdWIiOiIxMjM0In0.c2lnbmF0dXJlLXNpZ25hdHVyZQ"
	keyHeader = "-----BEGIN RSA " + "PRIVATE KEY-----"
	keyFooter = "-----END RSA " + "PRIVATE KEY-----"
	keyLine   = strings.Repeat("MIIEow1BAAKCAQ7A", 4)
)

// checkMarked runs find on a text without its «marks», and expects the marked
// parts, all of the given type.
func checkMarked(t *testing.T, find func(string) []Span, want Type, marked string) {
	t.Helper()
	text := strings.NewReplacer("«", "", "»", "").Replace(marked)
	var got strings.Builder
	done := 0
	for _, s := range find(text) {
		fmt.Fprintf(&got, "%s«%s»", text[done:s.Start], text[s.Start:s.End])
		if done = s.End; s.Type != want {
			t.Errorf("%q: type %s, want %q", marked, s.Type, want)
		}
	}
	if got.WriteString(text[done:]); got.String() != marked {
		t.Errorf("\n got %q\nwant %q", got.String(), marked)
	}
}

var certainCases = map[Type][]string{
	Email: {"«ann@example.com»", "to '«o'neil+x@mail.example.co.uk»'.", "请发给«wen@163.com»谢谢", "«zoë@bücher.example»"},
	IBAN:  {"«DE89370400440532013000»", "to «GB82 WEST 1234 5698 7654 32» now", "«nl91-abna-0417-1643-00»"},
	Card: {
		"«4111111111111111»", "«378282246310005»", "use «4111 1111 1111 1111» 08/29", "«3782-822463-10005»",
		"card no. «5555555555554444» failed", "cardNumber=«4111111111111111»",
	},
	USSSN: {"is «536-48-7219»."},
	Phone: {"«+442079460318»", "on «+44 (0)20 7946 0318» today", "«+1 (212) 555-0147»", "tel:«+1-555-010-0100»"},
	Secret: {
		"«" + sampleJWT + "».", "«AKIA" + "IOSFODNN7EXAMPLE»", "«ghp_" + strings.Repeat("a1B2", 9) + "»",
		"«sk-" + strings.Repeat("a1B2", 12) + "»", "postgres://app:«p@ssw0rd»@db.example.com/x",
		"k «" + keyHeader + "\n" + keyLine + "\nabc=\n" + keyFooter + "» z", "«" + keyHeader + "\n" + keyLine + "\nMIx9» was pasted",
		"ends «" + keyLine + "\nab==\n" + keyFooter + "»",
	},
}

func TestCertainFinds(t *testing.T) {
	for want, texts := range certainCases {
		for _, marked := range texts {
			checkMarked(t, Certain, want, marked)
		}
	}
}

func TestCertainIgnoresCoincidence(t *testing.T) {
	for _, text := range []string{
		"", "41827364-0951-4727-9c1e-7ab03d5fe2c4", "1790345612886", "order 4111111111111111", "0.4111111111111111",
		"urn:oid:2.16.840.1.113883.4.3.25", "900000000000207008", "logo@2x.png", "pkg@1.2.3", "pkg@1.2.3-beta.rc",
		"git@example.com:a/b.git", "https://example.com:8443/a?b=@c", "https://example.com/@ann.rowe", "1.0.0+20130313144700",
		"2024-01-02T03:04:05+05:30", "+48.858370", "+1234567.89", "+1 250 000", "+25000000", "999-48-7219", "INV-536-48-7219",
		"part 536-48-7219", "9400 4111 1111 1111 1111 22", "sk-learn-model-selection-guide", "ASIAPACIFICREGIONALS",
		"postgres://app:[REDACTED]@db.example.com", "redis://:${PASSWORD}@cache.example.com", "ftp://user:password@example.com",
		"DE89370400440532013001", "203.0.113.58", "212-555-0147", "password=x", keyHeader, "getty@tty1.service",
	} {
		checkMarked(t, Certain, "", text)
	}
}

func TestAFileNameIsNoEmailAddress(t *testing.T) {
	detector, err := New(Options{Threshold: withoutTagger})
	if err != nil {
		t.Fatal(err)
	}
	for _, marked := range []string{
		"banner@3x.pdf", "logo@2x.PNG", "clip@2x.mp4", "icons@2x.zip", "logo@1.5x.tiff", "hero@2x-dark.sketch", "logo@2x.de.png",
		"thumb@100x100.jxl", "scan@300dpi.xyzw", "report@2024-01-31.csv", "font@bold.woff2", "backup@daily.sql.gz", "Button@dark.tsx",
		"user@1000.slice", "pkg@1.2.3", "@scope/pkg@v4.1.1", "pkg@1.x", "pkg@1.2.3.tar.bz2", "pkg@latest",

		"«a@3x.com»", "«a@3x.co.za»", "«jo@11x.ai»", "«ann@163.com»", "«ann@example.zip»", "«ann@1und1.local»", "«ann@gmail.con»",
		"«ann.lee@163.con»", "«ann@126.comm»", "«ann@21cn.cmo»", "«ann@1und1.dee»", "«ann@3m.corpnet»",
		"«ann@pdf.example»", "«ann@3x.рф»", "«ann@example.com».pdf", "avatars/«ann@163.com».png",
	} {
		checkMarked(t, Certain, Email, marked)
		checkMarked(t, detector.Find, Email, marked)
	}
}

func TestCertainIgnoresRandomIdentifiers(t *testing.T) {
	r := rand.New(rand.NewPCG(1, 2))
	for range 20000 {
		a, b := r.Uint64(), r.Uint64()
		for _, text := range []string{
			fmt.Sprintf("%08d-%04d-4%03d-%04d-%012d", a%1e8, b%1e4, a%997, b%9973, b%1e12),
			fmt.Sprintf("%016x", a), fmt.Sprintf("%016X%016X", a, b), fmt.Sprint(16e14 + a%2e14), fmt.Sprint(a>>1 | 1<<62),
			fmt.Sprintf("id %016d", a%1e16), fmt.Sprintf("%+f", r.NormFloat64()*1e7), fmt.Sprintf("%+.9f", r.Float64()*90),
		} {
			checkMarked(t, Certain, "", text)
		}
	}
}

func TestCertainAllocatesNothingOnOrdinaryStrings(t *testing.T) {
	for _, text := range []string{"InvoiceId", "2024-01-02T03:04:05+05:30", "http://snomed.info/sct", "444814009"} {
		if n := testing.AllocsPerRun(10, func() { Certain(text) }); n != 0 {
			t.Errorf("%q: %v allocations", text, n)
		}
	}
}
