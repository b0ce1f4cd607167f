package scrub

import (
	"encoding/base64"
	"encoding/json"
	"math/rand/v2"
	"strings"
	"testing"
)

var encodedKnown = []Known{
	person("Jörg Brückner"), person("Margaret Ollerton"),
	{Kind: Phone, Value: "+447700900518", Shown: "<T>"},
	{Kind: Email, Value: "zoe@example.org", Shown: "<E>"},
	{Kind: Email, Value: "help@example.com", Keep: true},
}

func inBase64(text string) string { return base64.StdEncoding.EncodeToString([]byte(text)) }

func TestWrappedValues(t *testing.T) {
	check(t, encodedKnown, Options{},
		"> pay to DE60 3705 0198\n> 0047 1103 92 today", "> pay to [R] today",
		"> > to NL41 RABO\r\n> > 0318 2746 50 please", "> > to [R] please",
		"| to NL41\n| RABO 0318 2746 50 please", "| to [R] please",
		"use 4556 7382 \n  0914 6625 now", "use [R] now",
		"use 4556-7382-\n0914-6625 now", "use [R] now",
		"use 4556 7382<br>0914 6625 now", "use [R] now",
		"> ring +49 30\n> 23125 417 today", "> ring [R] today",
		"mail t.vale@\nexample.net now", "mail [R] now",
		"> mail t.vale@exam\n> ple.net now", "> mail [R] now",
		"mail t.va\nle@example.net now", "mail [R] now",
		"> mail tamsin.\n> vale@example.net now", "> mail [R] now",
		"Thanks.\nzoe@example.org", "Thanks.\n<E>",
		"for Oller-\nton today", "for <L> today",
		"> for Margaret\n> Ollerton today", "> for <P> today",
		"regards\nzoe@example.org\nthanks", "regards\n<E>\nthanks",
		"ring 07700 900518\n12 boxes are left", "ring <T>\n12 boxes are left",
		"> in 2023\n> 2024 was better", "=",
	)
}

func TestQuotedPrintable(t *testing.T) {
	check(t, encodedKnown, Options{},
		"viele gr=C3=BC=C3=9Fe, J=C3=B6rg Br=C3=BCckner", "viele gr=C3=BC=C3=9Fe, <P>",
		"von J=F6rg Br=FCck=\r\nner heute", "von <P> heute",
		"von j=c3=b6rg br=c3=bcckner, heute", "von <P>, heute",
		"card 45567382=\n09146625 used", "card [R] used",
		"to t.vale=40example=2Enet now", "to [R] now",
		`<a href=3D"mailto:zo=`+"\n"+`e@example.org">here</a>`, `<a href=3D"mailto:<E>">here</a>`,
		"iban=DE60 3705 0198\n> 0047 1103 92", "iban=[R]",
		"from =CF=E5=F2=F0=EE=E2 today", "from [R] today",
		"page=20&size=50 colour=FF00AA", "=",
	)
}

func TestBase64(t *testing.T) {
	letter := inBase64(strings.Repeat("about the refund. ", 3) + "Margaret Ollerton asked for it, and is still waiting for an answer.")
	check(t, encodedKnown, Options{},
		"from =?UTF-8?B?SsO2cmcgQnLDvGNrbmVy?= about it", "from <P> about it",
		"from =?iso-8859-1?Q?J=F6rg?=\n =?iso-8859-1?Q?_Br=FCckner?= about it", "from <P> about it",
		"from =?utf-7?Q?J+APY-rg?= about it", "from [R] about it",
		"body:\n"+letter[:76]+"\r\n"+letter[76:152]+"\r\n"+letter[152:]+"\nthe end", "body:\n[R]\nthe end",
		"> "+letter[:64]+"\n> "+letter[64:128]+"\n> "+letter[128:], "> [R]",
		letter[:75]+"=\n"+letter[75:150]+"=\n"+letter[150:], "[R]",
		letter[:76]+" "+letter[76:]+" was sent", "[R] was sent",
		"cut "+letter[1:], "cut [R]",
		"cut "+inBase64("for Margaret Ollerton")[2:], "cut [R]",
		"twice "+inBase64(inBase64("card 4556738209146625")), "twice [R]",
		"/unsubscribe/"+base64.RawURLEncoding.EncodeToString([]byte("zoe@example.org"))+"/confirm", "/unsubscribe/<E>/confirm",
		"?s="+base64.RawURLEncoding.EncodeToString([]byte(`{"q":"???>>>","to":"t.vale@example.net"}`))+"&a=1", "?s=[R]&a=1",
		"/"+inBase64("about the bill.")+"/Xk3JdQ/"+inBase64("zoe@example.org")+" now", "[R] now",
		"?s=dC52YWxlQGV4YW1wbGUubmV0Lg%3D%3D&a=1", "?s=[R]&a=1",
		"id "+inBase64("\x08\x01\x12\x11Margaret Ollerton\x18\xff"), "id [R]",
		"data:image/png;base64,iVBORw0KGgoAAAANSUhEUg== here", "data:image/png;base64,[R] here",
		"note "+inBase64("the parcel is late"), "=",
	)
}

func TestAKeptValueSheltersNothing(t *testing.T) {
	check(t, encodedKnown, Options{},
		inBase64("help@example.com, card 4556738209146625"), "[R]",
		"help@<!-- card 4556738209146625 -->example.com", "[R]",
		"<b>help@example.com</b> or help%40example.com", "=",
	)
}

func TestMarkupAndColours(t *testing.T) {
	check(t, encodedKnown, Options{},
		"<p>mail t.vale@<wbr>example.net now</p>", "<p>mail [R] now</p>",
		"on 07700 <span class=\"hit\">900</span>518 now", "on <T> now",
		"for Oller<!-- x -->ton and Brück&lt;i&gt;ner", "for <L> and <L>",
		"card 4556 **7382** 0914 6625 used", "card [R] used",
		"card 4556 _7382_ `0914` 6625 used", "card [R] used",
		`mail qz\_tolvik\_77@example\.org now`, "mail [R] now",
		`<a title="J%C3%B6rg">see</a>`, `<a title="<F>">see</a>`,
		"user=\x1b[1mOllerton\x1b[0m in", "user=\x1b[1m<L>\x1b[0m in",
		"card \x1b[38;5;196m5412789033167056\x1b[0m no", "card \x1b[38;5;196m[R]\x1b[0m no",
		`by \u001b[33mollerton\u001b[39m and \033[1mbrückner\e[0m`, `by \u001b[33m<L>\u001b[39m and \033[1m<L>\e[0m`,
		"by Oll\x1b[01;31m\x1b[Kert\x1b[m\x1b[Kon now", "by <L> now",
		"<b>late</b> **again** \x1b[31mfailed\x1b[0m", "=",
	)
}

func TestMojibakeSpeechAndDepth(t *testing.T) {
	check(t, encodedKnown, Options{},
		"von JÃ¶rg BrÃ¼ckner heute", "von <P> heute",
		"von JÃƒÂ¶rg BrÃƒÂ¼ckner heute", "von <P> heute",
		"von Br&Atilde;&frac14;ckner heute", "von <L> heute",
		"it is oh double seven double oh, nine zero zero, five one eight thanks", "it is <T> thanks",
		"it is oh seven seven zero zero nine zero zero five one eight, one moment", "it is <T>, one moment",
		"card four five five six seven three eight two zero nine one four six six two five and two parcels", "card [R] and two parcels",
		"ist null sieben sieben null null neun null null fünf eins acht danke", "ist <T> danke",
		"it is oh seven seven 00 900 five one eight one moment", "it is <T> one moment",
		"ssn five three six dash four eight dash seven two one nine ok", "ssn [R] ok",
		"card four five five six. seven three eight two. zero nine one four. six six two five. one more thing", "card [R]. one more thing",
		"testing one two three four five six", "=",
		"to t.vale%"+strings.Repeat("25", 40)+"40example.net now", "to [R] now",
		"q=J%25252525C3%25252525B6rg+Br%25252525C3%25252525BCckner now", "q=<P> now",
		"to t.vale&"+strings.Repeat("#38;", 60)+"#64;example.net now", "to [R] now",
	)
	check(t, []Known{person("JÃ¶rg BrÃ¼ckner")}, Options{}, "von jörg brückner", "von <P>")
}

func TestALongKnownValueIsFoundAroundOneEscape(t *testing.T) {
	half := strings.Repeat("so it goes on and on ", 30)
	filler := strings.Repeat("nothing here. ", 100)
	known := []Known{{Kind: Other, Value: half + "é " + half + "end", Shown: "<V>"}}
	check(t, known, Options{}, filler+half+"%C3%A9 "+half+"end "+filler, filler+"<V> "+filler)
}

var quotingKnown = []Known{
	{Kind: FullName, Value: "Nancy Abel", Shown: `Al "B" \C`},
	{Kind: Identifier, Value: "48213907", Shown: "<I>"},
	{Kind: Amount, Value: "1234.5", Shown: "1200"},
}

func TestJSONStaysJSON(t *testing.T) {
	check(t, quotingKnown, Options{},
		`{"card":4556738209146625,"n":2}`, `{"card":"[R]","n":2}`,
		`[48213907, -48213907, 1234.5]`, `["<I>", "-<I>", 1200]`,
		`{"by":"Nancy Abel"}`, `{"by":"Al \"B\" \\C"}`,
		`{"by":"x\nancy"}`, `{"by":"xAl \"B\" \\C"}`,
		`["Nancy","Abel"]`, `["Al \"B\" \\C","[R]"]`,
		`{"body":"{\"no\":48213907}"}`, `{"body":"{\"no\":\"<I>\"}"}`,
		`sent {"no": 48213907} and {\"no\":48213907}`, `sent {"no": "<I>"} and {\"no\":\"<I>\"}`,
		`see [48213907] or "Nancy Abel"`, `see [<I>] or "Al "B" \C"`,
		`48213907`, `<I>`,
	)
}

func randomJSON(r *rand.Rand, depth int) string {
	if depth == 0 {
		return pick(r, `48213907`, `-1234.5`, `4556738209146625`, `true`, `""`, `"Nancy"`, `"Abel"`, `"password"`, `"x\nancy\\"`,
			`"\u004eancy%20Abel"`, `"<b>4821"`, `"3907</b>"`, `"=?x?B?"`, `"?="`, `"TmFuY3kgQWJlbA=="`, `"\ud83c\udf89t.vale@example.net"`)
	}
	first := randomJSON(r, depth-1)
	second := randomJSON(r, r.IntN(depth))
	quoted, _ := json.Marshal("[" + first + "]")
	return pick(r, "["+first+","+second+"]", `{"password":`+first+`, "card": `+second+"}", "["+string(quoted)+"]")
}

// isJSONThroughout reports whether a text is JSON, and so is each string in it that starts as an array does.
func isJSONThroughout(text string) bool {
	decoder := json.NewDecoder(strings.NewReader(text))
	for {
		token, err := decoder.Token()
		if err != nil {
			return json.Valid([]byte(text))
		}
		nested, _ := token.(string)
		isNested := strings.HasPrefix(nested, "[") && !strings.HasPrefix(nested, Redacted)
		if isNested && !isJSONThroughout(nested) {
			return false
		}
	}
}

func TestRandomJSONStaysJSONAndLosesItsValues(t *testing.T) {
	r := seeded(4)
	s := New(quotingKnown, newDetector(t))
	for range 1000 {
		text := randomJSON(r, 1+r.IntN(4))
		out, _ := s.Text(text, Options{})
		if !isJSONThroughout(out) || strings.Contains(out, "48213907") || strings.Contains(out, "ancy") {
			t.Fatalf("%s became %s", text, out)
		}
	}
}

func FuzzJSONStaysJSON(f *testing.F) {
	f.Add(`{"a":[48213907,"Nancy","Abel",true],"b":"{\"password\":12345678,\"c\":\"\\nancy\"}","d":"\u004eancy%20Abel"}`)
	s := New(quotingKnown, newDetector(f))
	f.Fuzz(func(t *testing.T, text string) {
		quoted, _ := json.Marshal(text)
		for _, document := range []string{"[" + text + "]", string(quoted)} {
			out, _ := s.Text(document, Options{})
			if json.Valid([]byte(document)) && !json.Valid([]byte(out)) {
				t.Fatalf("%s became %s", document, out)
			}
		}
	})
}

func TestAValueAfterAColourCodeKeepsItsStandIn(t *testing.T) {
	check(t, encodedKnown, Options{},
		"to \x1b[31mzoe@example.org\x1b[0m now", "to \x1b[31m<E>\x1b[0m now",
		`to \u001b[1;38;5;208mzoe@example.org now`, `to \u001b[1;38;5;208m<E> now`,
		"to [31mr.zoe@example.org now", "to [31m[R] now",
		"to [joanzoe@example.org] now", "to [[R]] now",
	)
}
