package detect

import (
	"slices"
	"strings"
	"testing"

	"github.com/dataprism-go/dataprism/internal/protect/text/textview"
)

var likelyCases = map[Type][]string{
	Email: {
		"«INES@EXAMPLE.COM», «b@example.org»", "u=«ann%40example.org»&x=1", `to\n«ann@example.com»\nok`, "«ann [at] example [dot] com»",
		"«ａｎｎ＠example.com»", "«ann@example.com».Thanks", `«"ann rowe"@example.com»`,
	},
	IBAN: {"«AT61 1904 3002 3457 3201» left", "«de89\u00a03704\u00a00044\u00a00532\u00a00130\u00a000»", "IBAN«BE68539007547034»"},
	Card: {
		"«4111.1111.1111.1111» 123", "paid with «5555555555554444»", "«4111111111111111» is my card", "card «6759649826438453», «30569309025904»",
		"«４１１１ １１１１ １１１１ １１１１»", "«4111 1111\n1111 1111»", "卡号«4111111111111111»", "«4111 1111 1111 1111» «5555 5555 5555 4444»",
	},
	IPAddress: {
		"«203.0.113.58»:8080", "[«2001:db8::1»]:443", "addr:«fe80::1ff:fe23:4567:890a»%eth0", "«::ffff:192.0.2.1».", "«10.0.0.1»-«10.0.0.9»",
		"from «2001:0db8:0:0:0:ff00:42:8329»: refused",
	},
	USSSN:     {"ssn «536487219»", "social security no. «536 48 7219»", "«536–48–7219»", "ITIN «912701234»", "«912-70-1234»"},
	IEPPSN:    {"«1234567T»", "PPSN «1234567fa»", "«1234567TT»", "«1234567TX»", "«1234567TW»"},
	UKNINO:    {"«AB123456C»", "is «AB 12 34 56 C».", "NI number «qq123456c»", "«jg103759a»"},
	UKNHS:     {"«943 476 5919»", "NHS no «9434765919»"},
	ESDNI:     {"«12345678Z»", "«X1234567L»", "«x-1234567-l»", "«K1234567L»", "«L1234567L»", "«M-1234567-L»", "DNI «12.345.678-Z»"},
	PLPESEL:   {"PESEL: «44051401359»"},
	NLBSN:     {"bsn «111222333»", "bsn «12345672»"},
	BRCPF:     {"«529.982.247-25»", "cpf «52998224725»"},
	INPAN:     {"«ABCPE1234F»"},
	INAadhaar: {"«2341 2341 2346»", "Aadhaar «234123412346»"},
	CASIN:     {"SIN «046 454 286»", "«130-692-544»"},
	Phone: {
		"«(212) 555-0147 x12»", "«212.555.0147»", "«020 7946 0318» or «01 23 45 67 89»", "call me on «5550147»", "«0044 20 7946 0318»",
		"«(+49) 30 23125417»", "«+44 20 7946 0318» 10:30", "tel=«%2B442079460318»", "«1-800-555-0199»", "her number is «91234567»",
	},
	Secret: {
		"DB_PASSWORD=«s3cr&t» next", "Server=x;Pwd=«a;b1»;User Id=y", `{"clientSecret": "«a \"b\" c»", "n": 1}`, "?api_key=«abc»&page=2",
		"API key: «9f8e7d6c»",
		"Authorization: Bearer «abc123def456»", "<password>«tiger»</password>", "password: «sunshine»", "the password is «hunter2».",
		`{\"token\":\"«9f8e7d6c»\"}`, `"«` + keyHeader + `\n` + keyLine + `»"`, "amqp://u:«a/b»@mq.example.com",
	},
}

// withoutTagger is a threshold that no word passes. The tests of the rules use it, so that new weights cannot fail them.
const withoutTagger Threshold = 100

func TestFind(t *testing.T) {
	d := newDetector(t, Options{Threshold: withoutTagger})
	for _, cases := range []map[Type][]string{certainCases, likelyCases} {
		for want, texts := range cases {
			for _, marked := range texts {
				checkMarked(t, d.Find, want, marked)
			}
		}
	}
}

func TestFindLeavesOrdinaryText(t *testing.T) {
	d := newDetector(t, Options{Regions: []string{"US"}, Threshold: withoutTagger})
	for _, text := range []string{
		"Job 12345678-1234-4234-9234-123456789012 ran at 1790345612886, rate 0.4111111111111111.",
		"Order 4111111111111111, 111222333 units, ref 44051401359, tracking 9434765919.",
		"Card 4111 1111 1111 1112 and DE89370400440532013001 fail their checksums, as does 12345678A.",
		"Upgraded to 7.4.1.12, Chrome/120.0.0.0, v1.2.3.4, urn:oid:2.16.840.1.113883.4.3, a[1::2], std::vector, 12:30:45.",
		"Called on 2026-03-14 09:15 and 14.03.2026 about 1 250 000.50 and 2019-2024; called at 1790345612.",
		"Password: reset requested. The password is wrong. max_tokens=4096, bypass=true, password= user=x",
		"Payment Failed. Mark as read. Will retry in May. See the Quarterly Report in Salesforce, New York and Kubernetes.",
		"We took 3 days to drive 40 miles; 2 Large Boxes. ZIP 02134-1234. ISBN 978-0-306-40615-7.",
		"Call lasted 1234567 ms. Message id 48200193751. Home page had 1 234 567 views.",
		"Die Rechnung wurde am Montag an die Buchhaltung geschickt.",
		"Essential hypertension (disorder). Acute viral pharyngitis. HTTP 502 from OrderService, ERROR_CODE E1234.",
	} {
		checkMarked(t, d.Find, "", text)
	}
}

func TestOptions(t *testing.T) {
	d := newDetector(t, Options{
		Regions:   []string{"no"},
		Patterns:  []Pattern{{"BADGE", `badge (?P<value>B\d{4})`}},
		WordLists: []WordList{{"PROJECT", []string{"Blue Héron", "青鹭"}}},
	})
	checkMarked(t, d.Find, Phone, "noted «406 12 345»")
	checkMarked(t, newDetector(t, Options{}).Find, Phone, "noted 406 12 345")
	checkMarked(t, d.Find, "BADGE", "badge%20«B1234»")
	checkMarked(t, d.Find, "PROJECT", "«blue-heron», blue herons, 项目«青鹭»的")
}

func TestBadOptionsNameTheCauseAndNoValue(t *testing.T) {
	for want, o := range map[string]Options{
		"phone region 2":       {Regions: []string{"GB", "hush"}},
		"missing closing )":    {Patterns: []Pattern{{"A", "(hush"}}},
		"empty text":           {Patterns: []Pattern{{"A", "(hush)?"}}},
		"pattern 1: its type":  {Patterns: []Pattern{{"hush", "a"}}},
		"more than 64":         {Patterns: make([]Pattern, MaxPatterns+1)},
		"word list 1, entry 2": {WordLists: []WordList{{"A", []string{"hush", "--"}}}},
	} {
		if _, err := New(o); err == nil || !strings.Contains(err.Error(), want) || strings.Contains(err.Error(), "hush") {
			t.Errorf("got %v, want %q", err, want)
		}
	}
}

func FuzzFind(f *testing.F) {
	for _, cases := range []map[Type][]string{certainCases, likelyCases, labelledCases} {
		for _, texts := range cases {
			f.Add(strings.NewReplacer("«", "", "»", "").Replace(strings.Join(texts, " ")))
		}
	}
	d := newDetector(f, Options{Regions: []string{"GB"}, WordLists: []WordList{{"W", []string{"a b"}}}})
	f.Fuzz(func(t *testing.T, text string) {
		found, done := d.Find(text), 0
		for _, s := range found {
			if s.Start < done || s.End <= s.Start || s.End > len(text) {
				t.Fatalf("bad spans %v", found)
			}
			done = s.End
		}
		view := textview.New(text)
		for _, c := range Certain(view.Text) {
			start, end := view.Original(c.Start, c.End)
			if !slices.ContainsFunc(found, func(s Span) bool { return s.Start <= start && end <= s.End }) {
				t.Fatalf("Find misses the certain %v", c)
			}
		}
	})
}

func BenchmarkCertainShort(b *testing.B) {
	texts := []string{"InvoiceId", "2024-01-02T03:04:05+05:30", "http://snomed.info/sct", "SUBJ-7QF2K9XA3M", "active"}
	for i := 0; b.Loop(); i++ {
		Certain(texts[i%len(texts)])
	}
}
