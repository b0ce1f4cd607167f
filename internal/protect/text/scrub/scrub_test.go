package scrub

import (
	"bytes"
	"encoding/json"
	"fmt"
	"os"
	"slices"
	"strings"
	"testing"

	"github.com/dataprism-go/dataprism/internal/protect/text/detect"
	"github.com/dataprism-go/dataprism/internal/testing/testenv"
)

func newDetector(t testing.TB) *detect.Detector {
	t.Helper()
	return detectorWith(t, detect.Balanced)
}

// withoutTagger returns the other detectors. The tests of exact rules use it, so that new weights cannot fail them.
func withoutTagger(t testing.TB) *detect.Detector {
	t.Helper()
	const unreachable = 100
	return detectorWith(t, unreachable)
}

func detectorWith(t testing.TB, threshold detect.Threshold) *detect.Detector {
	t.Helper()
	d, err := detect.New(detect.Options{Threshold: threshold})
	if err != nil {
		t.Fatal(err)
	}
	return d
}

func TestReportedFaults(t *testing.T) {
	failed, _ := failedCases(t, "pii-text/cases.jsonl")
	for _, failure := range failed {
		t.Error(failure)
	}
}

// Some of these rest on the tagger, which is statistical, so a few may fail.
func TestMoreReportedFaults(t *testing.T) {
	failed, total := failedCases(t, "pii-text/more-cases.jsonl")
	t.Logf("%d of %d cases fail:\n%s", len(failed), total, strings.Join(failed, "\n"))
	if len(failed)*20 > total {
		t.Error("more than 5% of the cases fail")
	}
}

// failedCases describes each case of a file that fails, and counts all its cases.
func failedCases(t *testing.T, file string) (failed []string, total int) {
	t.Helper()
	data, err := os.ReadFile(testenv.Data(t, file))
	if err != nil {
		t.Fatal(err)
	}
	d := newDetector(t)
	for line := range bytes.Lines(data) {
		var c struct {
			ID, Text string
			Known    []string
			Gone     []string `json:"must_not_survive"`
			Kept     []string `json:"must_survive"`
		}
		if err := json.Unmarshal(line, &c); err != nil {
			t.Fatal(err)
		}
		total++
		for _, oneWord := range []Kind{FullName, FirstName, LastName} {
			var known []Known
			for _, v := range c.Known {
				known = append(known, Known{Kind: kindOf(v, oneWord), Value: v, Shown: "<known>"})
			}
			out, _ := New(known, d).Text(c.Text, Options{})
			survives := func(s string) bool { return strings.Contains(out, s) }
			isLost := func(s string) bool { return !survives(s) }
			if slices.ContainsFunc(c.Gone, survives) || slices.ContainsFunc(c.Kept, isLost) {
				failed = append(failed, fmt.Sprintf("%s: %q became %q", c.ID, c.Text, out))
				break
			}
		}
	}
	return failed, total
}

func kindOf(value string, oneWord Kind) Kind {
	switch {
	case strings.Contains(value, "@"):
		return Email
	case strings.HasPrefix(value, "+"):
		return Phone
	case strings.ContainsAny(value, "0123456789"):
		return Identifier
	case strings.Contains(value, " "):
		return FullName
	}
	return oneWord
}

func person(name string) Known {
	return Known{Kind: FullName, Value: name, Shown: "<P>", First: "<F>", Last: "<L>"}
}

// check takes pairs of a text and what it should become, with [R] for a
// redaction and "=" for no change.
func check(t *testing.T, known []Known, o Options, pairs ...string) {
	t.Helper()
	checkWith(t, New(known, withoutTagger(t)), o, pairs...)
}

func checkWith(t *testing.T, s *Scrubber, o Options, pairs ...string) {
	t.Helper()
	for pair := range slices.Chunk(pairs, 2) {
		want := strings.ReplaceAll(pair[1], "[R]", Redacted)
		if want == "=" {
			want = pair[0]
		}
		if got, _ := s.Text(pair[0], o); got != want {
			t.Errorf("%q\n got %q\nwant %q", pair[0], got, want)
		}
	}
}

func TestNameVariants(t *testing.T) {
	check(t, []Known{person("Corwin Thaddeus Ashgrove"), person("Dr. Maud van der Berg"), person("O'Tuama-Reilly, Niamh")}, Options{},
		"Approved by Corwin T. Ashgrove Jr. today", "Approved by <P> Jr. today",
		"Ashgrove, Corwin; ASHGROVE CORWIN THADDEUS", "<P>; <P>",
		"Corwin Ashgrove, Corwin Ashgrove", "<P>, <P>",
		"C. Ashgrove and Corwin A. came", "<P> and <P>. came",
		"Corwin's note to Mr Ashgrove", "<F>'s note to Mr <L>",
		"users corwin_ashgrove, c.ashgrove, ashgrove84, CorwinAshgrove", "users <P>, <P>, <L>84, <P>",
		"the van of Ms van der Berg", "the van of Ms <L>",
		"Niamh O’Tuama-Reilly, or just Reilly", "<P>, or just <L>",
		"the Ashgroves", "the [R]",
		"Nudge Corwin Ashgrove twice", "Nudge <P> twice",
	)
}

func TestCaseAndUnicode(t *testing.T) {
	check(t, []Known{person("Jürgen Köpke"), person("Ilse Mueller"), person("张小伟"), person("Işık Straßer"), person("김민준"), person("Ольга Петрова")}, Options{},
		"JUERGEN KOEPKE, jurgen kopke, Ju\u0308rgen Ko\u0308pke", "<P>, <P>, <P>",
		"an Müller", "an <L>",
		"ＫÖＰＫＥ and Köp\u00adke and hi\u200bköpke", "<L> and <L> and hi\u200b<L>",
		"请联系张小伟先生，小伟在", "请联系<P>先生，[R]在",
		"IŞIK STRASSER", "<P>",
		"김민준님께", "<P>님께",
		"🎉 ОЛЬГА ПЕТРОВА 🎉", "🎉 <P> 🎉",
		"\xff köpke \xc3", "\xff <L> \xc3",
	)
}

func TestEncoded(t *testing.T) {
	known := []Known{person("Zoë Halvorsen"), person("Nancy Abel"), {Kind: Email, Value: "zoe@example.org", Shown: "<E>"}}
	check(t, known, Options{},
		"?q=Zo%C3%AB%20Halvorsen&to=zoe%2540example.org", "?q=<P>&to=<E>",
		`{\"n\":\"Zo\\u00eb Halvorsen\"}`, `{\"n\":\"<P>\"}`,
		"<b>Zo&euml;&nbsp;Halvorsen</b>", "<b><P></b>",
		`to\nzoe@example.org\nthanks`, `to\n<E>\nthanks`,
		`CORP\nancy at 100%abel`, `CORP\<F> at 100%<L>`,
		`C:\new\table 100%ab`, "=",
	)
}

func TestNamesThatAreWords(t *testing.T) {
	check(t, []Known{person("Minh Do"), person("Will Long"), person("May Gray"), person("Ann Rowe"), person("Don Al")}, Options{},
		"Minh Do asked what to do next", "<P> asked what to do next",
		"Do not wait long. It may be gray. Will you come in May? Don't.", "=",
		"DO NOT SEND", "=",
		"Long delay in annual planning for the browser", "=",
		"Gray called. Ask Will, or Mr Long.", "<L> called. Ask <F>, or Mr <L>.",
		"spoke to gray and mr long", "spoke to <L> and mr <L>",
		"will long; long, will", "<P>; <P>",
		"ann and ROWE", "<F> and <L>",
	)
}

func TestSharedPartIsNobodys(t *testing.T) {
	known := []Known{
		{Kind: FullName, Value: "Ines Varga", Shown: "<1>"}, {Kind: FullName, Value: "Ines Renk", Shown: "<2>"},
		{Kind: FullName, Value: "Ines Varga", Shown: "<1>"},
	}
	check(t, known, Options{}, "Ines rang; Renk too; Ines M. Varga; Ines Renk", "[R] rang; <2> too; <1>; <2>")
	if _, used := New(known, nil).Text("Ines, or Varga, or Varga", Options{}); !slices.Equal(used, []int{0}) {
		t.Errorf("used = %v", used)
	}
}

func TestFormats(t *testing.T) {
	check(t, []Known{
		{Kind: Phone, Value: "+442079460772", Shown: "<T>"}, {Kind: Phone, Value: "(212) 555-0147", Region: "US", Shown: "<U>"},
		{Kind: Phone, Value: "030 23125417", Shown: "<V>"}, {Kind: Identifier, Value: "AB-123-456", Shown: "<I>"},
		{Kind: Street, Value: "12 Baker Street", Shown: "<S>"}, {Kind: Secret, Value: "#hunter2!"},
		{Kind: Place, Value: "IN", Shown: "<C>"}, {Kind: Place, Value: "SW1A 1AA", Shown: "<Z>"},
		{Kind: Organisation, Value: "Zentrix Ltd", Shown: "<O>"},
	}, Options{},
		"(020) 7946-0772, +44 (0)20 7946 0772, 0044 2079460772, 7946 0772", "<T>, <T>, <T>, <T>",
		"+1 212.555.0147 or +49 30 23125417", "<U> or <V>",
		"ab123456, AB 123 456, AB1234567", "<I>, <I>, AB1234567",
		"at 12 baker st. and 12 Baker Street, Flat 4", "at <S>. and <S>, Flat 4",
		"typed #hunter2! twice", "typed [R] twice",
		"in IN, sw1a1aa, at Zentrix", "in <C>, <Z>, at <O>",
	)
}

func TestShortValuesDoNotShredText(t *testing.T) {
	check(t, []Known{
		{Kind: ID, Value: "7", Label: "ACCOUNT", Shown: "<A>"}, {Kind: ID, Value: "7", Label: "SALES_REP", Shown: "<B>"},
		{Kind: ID, Value: "42", Label: "ACCOUNT", Shown: "<C>"}, {Kind: ID, Value: "2024", Shown: "<D>"},
		{Kind: Amount, Value: "1234.5", Shown: "<M>"}, {Kind: Amount, Value: "3", Shown: "<N>"}, {Kind: Other, Value: "M"},
	}, Options{},
		"7 items, 42 days, 3 left, size M, id 7.5, on 2024-03-14, no 7 days", "=",
		"account 7, rep #7, accountId=7, id 7, #42, no. 42, see 2024", "account <A>, rep #<B>, accountId=<A>, id [R], #<C>, no. <C>, see <D>",
		"$1,234.50 or 1.234,50 € or 1 234,5 or 3.00; not 11234.5 or 3.001", "$<M> or <M> € or <M> or <N>; not 11234.5 or 3.001",
	)
}

func TestOverlaps(t *testing.T) {
	known := []Known{{Kind: Phone, Value: "+1 212 555 0147", Shown: "<T>"}, person("Ines Varga"), {Kind: Identifier, Value: "Varga 99812", Shown: "<I>"}}
	check(t, known, Options{},
		"2125550147@sms.example.com, ines.varga@example.com", "[R], [R]",
		"Ines Varga 99812", "<P> [R]",
		"password=Varga!!", "password=[R]",
	)
	check(t, known, Options{Extra: []detect.Span{{Start: -5, End: 1}, {Start: 3, End: 13, Type: detect.Person}, {Start: 16, End: 99}, {Start: 9, End: 2}}},
		"é Ines Varga x zebra", "[R] <P> x [R]")
}

func TestKeptValues(t *testing.T) {
	check(t, []Known{
		{Kind: Email, Value: "help@example.com", Keep: true}, {Kind: Place, Value: "São Paulo", Keep: true}, person("Paulo Reis"),
		{Kind: Email, Value: "both@example.com", Keep: true}, {Kind: Email, Value: "both@example.com", Shown: "<E>"},
		{Kind: Date, Value: "2024-01-05", Keep: true},
	}, Options{Date: func(string) string { return "<date>" }},
		"help@example.com, self.help@example.com, both@example.com", "help@example.com, [R], <E>",
		"Paulo is in São Paulo from 5 Jan 2024", "<F> is in São Paulo from 5 Jan 2024",
	)
}

func TestDates(t *testing.T) {
	known := []Known{{Kind: Date, Value: "1985-04-12", Shown: "<B>"}, {Kind: Date, Value: "2020-01-02T03:04:05Z", Shown: "<T>"}}
	check(t, known, Options{},
		"12/04/1985, 4/12/85, 12.04.1985, 19850412, April 12th, 1985, 12-APR-1985, 12th of April 1985", "<B>, <B>, <B>, [R], <B>, <B>, <B>",
		"at 2020-01-02T03:04:05Z.", "at <T>.",
		"1985-04-13 and April 1985", "=",
	)
	check(t, known, Options{Date: func(written string) string { return "(" + written + ")" }},
		"1985-04-12, 2024-03-14T09:15, 3 March, Mar. 4, May 2024, on 3/14, 1/2/24, 03/2024, 5 Jun 24", "<B>, (2024-03-14)T09:15, (3 March), (Mar. 4), (May 2024), on (3/14), (1/2/24), (03/2024), (5 Jun 24)",
		"1/2 a tablet, 24/7, v1.2.24, 120/80, 3 may fail, 7.4.1.12, 5 mayors", "=",
	)
}

func TestKnownValuesAndTheTaggerTogether(t *testing.T) {
	known := []Known{person("Corwin Ashgrove"), {Kind: Street, Value: "12 Baker Street", Shown: "<S>"}}
	checkWith(t, New(known, newDetector(t)), Options{},
		"Nudge Corwin Ashgrove twice", "Nudge <P> twice",
		"Corwin's note to Mr Ashgrove", "<F>'s note to Mr <L>",
		"his sister Mary Ashgrove called us", "his sister [R] called us",
		"Corwin Ashgrove wrote to Helen Marsh", "<P> wrote to [R]",
		"moved to 12 Baker Street, Flat 4", "moved to <S>, [R]",
	)
}
