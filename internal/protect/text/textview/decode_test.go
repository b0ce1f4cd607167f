package textview

import (
	"encoding/base64"
	"fmt"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"
	"unicode/utf8"
)

const prose = "The parcel left the depot on Monday, and one of the two boxes arrived damaged.\nWe offered a refund to the customer, who said no. "

func shows(d Decoding, want string) bool {
	return slices.ContainsFunc(d.Readings, func(r Reading) bool { return strings.Contains(r.Text, want) })
}

func bytesRead(d Decoding) (total int) {
	for _, r := range d.Readings {
		total += len(r.Text)
	}
	return total
}

func TestDecodes(t *testing.T) {
	for in, want := range map[string]string{
		"J=C3=\r\n=B6rg Br=FCck=\n> ner":                             "Jörg Brückner",
		"a=3Dann=40b.io =9Aa":                                        "a=ann@b.io ša",
		"=?koi8-r?B?78zYx8E=?=":                                      "Ольга",
		"=?iso-8859-2?q?=A3ukasz_W=F3jcik?=":                         "Łukasz Wójcik",
		"=?UTF-8?B?SsM=?=\r\n =?UTF-8?B?tnJn?=":                      "Jörg",
		"data:text/plain;base64,5byg5bCP5Lyf":                        "张小伟",
		"QQBuAG4AIABSAG8AdwBlAA==":                                   "Ann Rowe",
		"SvZyZyBCcvxja25lcg==":                                       "Jörg Brückner",
		"JÃƒÂ¶rg GarcÃ\u00ada Oâ€™Neil Å\u0081ukasz":                 "Jörg García O'Neil Łukasz",
		`Garc\u00c3\u00ada J=C3=83=C2=B6rg`:                          "García Jörg",
		"ÐžÐ»ÑŒÐ³Ð° å¼\u00a0":                                        "Ольга 张",
		`R\033[1;31mo^[[0mw\x1b[Ke[0m`:                               "Rowe",
		"R<!-- x -->o<SPAN class=\"a\">w</span>**e** a\\_b":          "Rowe a_b",
		"Oller-\n> ton 536-48-\n7219":                                "Ollerton 536-48-7219",
		"Plus four four, double seven oh-triple one":                 "+44770111",
		"zéro six douze quatre-vingt-dix-sept soixante et onze cinq": "061297715",
		"seis doce treinta y cuatro cincuenta seis siete":            "61234567",
		"null eins fünf zwo drei vier due":                           "015234 due",
		"电话幺三八零零一三八":                                                 "电话13800138",
		"a%" + strings.Repeat("25", 500) + "40b":                     "a@b",
		"a&" + strings.Repeat("amp;", 500) + "#64;b":                 "a@b",
		"Zo" + strings.Repeat(`\`, 1024) + "u00eb":                   "Zoë",
		"ann％４０b.io":                                                 "ann@b.io",
	} {
		d := Decode(in, 0)
		if !shows(d, want) || len(d.Unreadable) > 0 {
			t.Errorf("%.60q: want %q, got %.80q and %d unreadable", in, want, d.Readings[0].Text, len(d.Unreadable))
		}
	}
}

func TestOrdinaryTextHasOneReading(t *testing.T) {
	for _, in := range []string{
		strings.Repeat(prose, 50),
		"Größe „weiß“ geändert, R&D is 5% of it, mode=edit&card=4012",
		"one or two, three four five; a < b > c, 2 * 3, snake_case [1]",
		"9b1d47c0e35af8226d90b7c41e5f03a8d6c2e719 3F2504E0-4F89-11D3-9A0C-0305E82C3301 cus_NffrFeUfNV2Hib",
		"sha256-47DEQpj8HBSa+/TImW+5JCeuQeRkm5NMpJWZG3hSuFU= 1B2M2Y8AsgTpgAmY7PhCfg==",
		"sha512-z4PhNX7vuL3xVChQ1m2AB9Yg5AULVxXcg/SpIdNs6c5H0NE8XYXysP+DGNKHfuwvY7kxvUdBeoGlODJ6+SfaPg==",
		"/Users/build/Library/Developer/CoreSimulator/Devices/3F2504E0-4F89-11D3-9A0C-0305E82C3301/data/Containers/Bundle",
		"InternalFrameInternalFrameTitlePaneInternalFrameTitlePaneMaximizeButtonWindowNotFocusedStatePainterFactory",
		"DONAUDAMPFSCHIFFFAHRTSGESELLSCHAFT " + strings.Repeat("9B1D47C0E35AF822", 8),
	} {
		d := Decode(in, 0)
		if len(d.Readings) != 1 || len(d.Unreadable) > 0 {
			t.Errorf("%.60q has %d readings, the first %.60q", in, len(d.Readings), d.Readings[0].Text)
		}
	}
}

func TestALongTextIsReadAgainOnlyAroundItsEscapes(t *testing.T) {
	long := strings.Repeat(prose, 400)
	in := long + "ann%25252540b.io " + long
	d := Decode(in, 0)
	if !shows(d, "ann@b.io") || bytesRead(d) > len(in)+4096 {
		t.Errorf("%d bytes are read for %d", bytesRead(d), len(in))
	}
	if _, ok := d.Readings[0].Locate(0, 4); ok {
		t.Error("the edge of an excerpt is in its scope")
	}
}

func randomBase64(r *rand.Rand, size int) string {
	data := make([]byte, size)
	for i := range data {
		data[i] = byte(r.UintN(256) & 0xFF)
	}
	return base64.StdEncoding.EncodeToString(data)
}

func TestWhatCannotBeReadIsReported(t *testing.T) {
	r := rand.New(rand.NewPCG(1, 1))
	deep := "a&" + strings.Repeat("#38;", 2*maxSteps) + "#64;b"
	blob := randomBase64(r, 150)
	for _, in := range []string{
		"=?x-unknown?B?QW5u?=", "=?utf-8?B?AAEC?=", "=CF=E5=F2=F0=EE=E2", "H4sIAAAAAAAAA3PMy1MIyi9PBQBcXz3rCAAAAA==",
		blob, blob[:76] + "\r\n> " + blob[76:152] + "\r\n> " + blob[152:], randomBase64(r, 40), deep,
	} {
		text := "see " + in + "\nThanks again"
		d := Decode(text, 0)
		if want := []Span{{4, 4 + len(in)}}; !slices.Equal(d.Unreadable, want) {
			t.Errorf("%.60q: unreadable %v, want %v", in, d.Unreadable, want)
		}
	}
}

func TestRandomHashesAreReadableAndRandomDataIsNot(t *testing.T) {
	r := rand.New(rand.NewPCG(2, 1))
	for range 500 {
		hash := randomBase64(r, digestSizes[r.IntN(len(digestSizes))])
		if len(Decode(hash, 0).Unreadable) > 0 {
			t.Errorf("the hash %s is unreadable", hash)
		}
		data := randomBase64(r, 150+r.IntN(300))
		if !slices.Equal(Decode(data, 0).Unreadable, []Span{{0, len(data)}}) {
			t.Errorf("%s is not unreadable as a whole", data)
		}
	}
}

var hostileUnits = []string{
	"%25", "%2525252541 ", `\`, `\u005c`, "&amp;", "=", "=3D", "=C3", "=\n", "=?", "=?a?B?", "=?utf-8?Q?a?= ", "aA", "aA/", "QUFB", "QUFBQUFB/", "Vm0wd2Qy",
	"QUFBQUFBQUFBQUFB\n", "aA0-aA0+aA0/", "Ã", "ÃƒÂ", "\u200b", "<", "<!--", "<b>a", "*a", "[1", "\x1b[m", "12\n", "\n", " \n>", "a@\n", "one ", "one two x ",
	"double ", "a at b dot ", "[", `\303`, "Р°", "一", "%25252540&amp;lt;=C3=B6 Ã¶ <b>YW5uQGIuaW8= one one one one one one ",
}

func FuzzDecode(f *testing.F) {
	for _, unit := range hostileUnits {
		f.Add(strings.Repeat(unit, 7))
	}
	f.Add(prose + prose + prose + "a%2540\\\\u00eb&amp;#39;\u00ad５\u200b =?utf-8?B?SsO2cmc=?=" + prose + prose + prose)
	f.Fuzz(func(t *testing.T, in string) {
		d := Decode(in, 0)
		// A byte of a legacy charset is up to three in UTF-8, and the last step and the layout come on top of the budget.
		if bytesRead(d) > (maxGrowth+10)*len(in)+freeBytes {
			t.Fatalf("%d bytes are read for %d", bytesRead(d), len(in))
		}
		for _, span := range d.Unreadable {
			if span.Start < 0 || span.End <= span.Start || span.End > len(in) {
				t.Fatalf("unreadable %v", span)
			}
		}
		for _, r := range append(d.Readings, Reading{View: New(in)}, Reading{View: Unquoted(in)}) {
			if utf8.ValidString(in) && !utf8.ValidString(r.Text) {
				t.Fatalf("a character was cut: %q", r.Text)
			}
			var last Span
			for i := range len(r.Text) {
				start, end := r.Original(i, i+1)
				if start < last.Start || end < last.End || end <= start || end > len(in) {
					t.Fatalf("byte %d came from [%d, %d)", i, start, end)
				}
				last = Span{start, end}
			}
		}
	})
}

func benchmarkDecode(b *testing.B, name, text string) {
	b.Run(name, func(b *testing.B) {
		b.SetBytes(int64(len(text)))
		for b.Loop() {
			Decode(text, 0)
		}
		b.ReportMetric(float64(bytesRead(Decode(text, 0)))/float64(len(text)), "readings")
	})
}

func BenchmarkProse(b *testing.B) {
	benchmarkDecode(b, "English", strings.Repeat(prose, 16))
	benchmarkDecode(b, "Russian", strings.Repeat("Размер был изменён, и деньги вернутся покупателю в течение недели. ", 16))
	benchmarkDecode(b, "German", strings.Repeat("Die Größe wurde geändert, und 40 € gehen an die Kundin zurück. ", 32))
}

// BenchmarkHostile shows the same throughput at both sizes while time is linear.
func BenchmarkHostile(b *testing.B) {
	for _, unit := range hostileUnits {
		for _, size := range []int{32 << 10, 256 << 10} {
			benchmarkDecode(b, fmt.Sprintf("%.20q/%dK", unit, size>>10), strings.Repeat(unit, size/len(unit)))
		}
	}
}
