package detect

import (
	"fmt"
	"math"
	"strings"
	"testing"
)

// findByForm runs the detectors that go by form or by label, and none that guesses at names.
func findByForm(text string) []Span {
	s := scan{source: source(text)}
	s.byForm()
	return merge(s.spans)
}

var labelledCases = map[Type][]string{
	IDNumber: {
		"Passport no. «X1234567» expires soon", "passport number of her husband is «533380006».", "Driver's license: «K4471902» is on file",
		"Sort code «40-47-84», account number «70872490», closed", "acct #«00123456» 3 times", `{"policyNumber": "«HX-2291-04»"}`,
		"member_id=«W123456789»&x=1", "MRN «4471902» 10:30", "<taxId>«12-3456789»</taxId>", "Medicare «1EG4-TE5-MK73»", "Passport:\n«AB 1234567»",
		"PASSPORT NO «C01X00T47» SEEN", "Reisepassnummer «C01X00T47» liegt vor", "Steuer-ID: «86 095 742 719».", "Versicherungsnr. «A123456780»",
		"n° de sécurité sociale : «2 88 03 75 114 022 45» ok", "passeport n° «12AB34567»", "codice fiscale «SCRGLI88C54H501C» risulta",
		"número de póliza «88-102934»", "Personnummer «880314-2731» saknas", "henkilötunnus «140388-273X»", "nr dowodu osobistego «ABA 300000»",
		"паспорт серия «4508 № 123456» выдан", "СНИЛС «112-233-445 95»", "T.C. Kimlik No: «10000000146»", "pasaport numaram «U12345678»",
		"رقم جواز السفر هو «A12345678» شكرا", "身份证号«11010519880314273X»已核实", "护照号码是«E12345678»。", "マイナンバーは«1234 5678 9012»です",
		"주민등록번호는 «880314-2731234»입니다", "계좌번호: «110-123-456789»", "मेरा पासपोर्ट नंबर «J8369854» है", "account «70872490» for invoice 5521907",
	},
	BirthDate: {
		"Spouse DOB: «14/03/1961», joint", "D.O.B. «14-Mar-61»", "born on «March 14th, 1961» in town", "born «14th of March 1961».", `"dateOfBirth":"«1961-03-14»"`,
		"geb. «14. März 1961»", "née le «1er mars 1961» à", "fecha de nacimiento: «14 de marzo de 1961»", "дата рождения «14 марта 1961» г.",
		"«14.03.1961» г.р.", "Doğum tarihi «14.03.1961»", "出生日期:«1961年3月14日»", "«1961年3月14日»生まれ", "生年月日は昭和«36年3月14日»です",
		"생년월일 «610314»", "تاريخ الميلاد «14/03/1961»", "जन्म तिथि «14 मार्च 1961» है",
	},
	Secret: {
		"Contraseña: «Ciruela7731» no funciona", "Мой пароль: «Sliva4402q» не подходит", "пароль «sliva» не", "Hasło to «Sliwka9920k».",
		"mot de passe : «prune»", "Das Passwort lautet «Pflaume#77»", "Anmeldepasswort: «pflaume»", "şifrem «Erik4402»", "كلمة المرور هي «Barquq77»",
		"密码是«Lizi7731»,谢谢", "パスワードは«Sumomo77»です", "비밀번호는 «jadu7731»입니다", "पासवर्ड «Aloo7731» है", "PIN «4402».", "my pin is «4 4 0 2» ok",
		"PIN-Code: «4402»", "the password for the portal is «hunter2»", "password was reset to «Summer24!» today", "password is «correcthorse»",
		"PGPASSWORD=«abc» psql", "password2=«abc»", "**Password:** «abc»", "sent Bearer «abc123def456» twice", "Password:\n«hunter2»", "x-api-key: «abc»",
		`{"auth":{"password":"«abc»"}}`, "password link: https://example.com/a/long/way/down/the/site/to/reset?token=«abc123»&lang=de&from=the-mail-that-was-sent",
	},
	Handle: {
		`C:\Users\«Rhiannon Tolliver»\Desktop\a.txt`, `c:\users\«anke van dijk»\x`, `C:\\Users\\«fbrez»\\x`, "/Users/«fbrezovar»/Library", "in /home/«jo» now",
		"/mnt/c/Users/«Jürgen»/a", `C:\Users\«田中»\a`, "linkedin.com/in/«rhiannon-tolliver-81b2» checked", "https://github.com/«fbrez»/tool", "t.me/«fbrez».",
		"tiktok.com/@«f.brez»", "example.edu/~«fbrez»/", "ping @«fbrezovar», thanks", "username: «sunshine»", "my username is «fbrezovar»", "user «f.brez» left",
		"?user=«fbrez»&a=1", `login: «CORP\fbrez»`, "Benutzername: «fbrez»", "логин «fbrez»", "用户名是«fbrez»。",
	},
	Coordinates: {
		"at «53.90481, -1.69327» by", "lat=«41.38712» lon=«2.16994» speed=0.0", `{"latitude": «-33.86», "lng": «151.21»}`, "geo:«53.90,-1.69»;u=5",
		`«53°54'17.3"N 1°41'35.8"W».`, "«N 53° 54.288' W 1° 41.596'»", "«53.90° N, 1.69° W»", "maps/@«53.90481,-1.69327»,17z", "#map=17/«53.9048/-1.6932»",
		"!3d«53.90481»!4d«-1.69327»", "[«151.20930, -33.86882»]", "1042,«53.90481,-1.69327»,40.00", "bei «52,52001 13,40495»", "北纬«39.9042»,东经«116.4074»",
		"«+48.858370, +2.294481»", "широта «55.7558»",
	},
	Card:  {"read out «4556738209146625» over", "по карте «5355220194877365» не", "1042,«5355220194877365»,40.00", "had «378282246310005» too", "«2200000000000004» ok"},
	Phone: {"try «412 655 2310» later", "call «250 300 1000»", "totals to «212 555 0147»"},
	IBAN:  {"to «" + turkishIBAN + "»"},
}

const turkishIBAN = "TR850006100519786457841A26"

func TestLabelledValues(t *testing.T) {
	for want, texts := range labelledCases {
		for _, marked := range texts {
			checkMarked(t, findByForm, want, marked)
		}
	}
}

func TestTheLeakCheckIgnoresLabelledValues(t *testing.T) {
	for _, texts := range labelledCases {
		for _, marked := range texts {
			checkMarked(t, Certain, "", strings.NewReplacer("«", "", "»", "").Replace(marked))
		}
	}
}

func TestALabelInAURLsPasswordDoesNotExcuseIt(t *testing.T) {
	checkMarked(t, Certain, Secret, "ftp://app:«sifre2024»@example.com")
}

func TestTextThatIsCutAnywhereGivesSpansWithinIt(t *testing.T) {
	for _, texts := range labelledCases {
		for _, marked := range texts {
			text := strings.NewReplacer("«", "", "»", "").Replace(marked)
			for cut := range len(text) {
				for _, part := range []string{text[:cut], text[cut:], text[:cut] + text} {
					for _, s := range findByForm(part) {
						if s.Start < 0 || s.End <= s.Start || s.End > len(part) {
							t.Errorf("%q: bad span %v", part, s)
						}
					}
				}
			}
		}
	}
}

func TestLookAlikesOfLabelledValuesSurvive(t *testing.T) {
	for _, text := range []string{
		"Order number 70872490, invoice no. INV-2024-0042, ticket #5521907, order ID number 5521907.",
		"Passport scan attached to ticket 5521907. Passport expires 12/03/2030. Passport seen. 55219 left.",
		"Account credited with 12000. Account balance 125000, account: 12500.00, policy 2024-2025, member since 2019, licence GPL-3.0.",
		"Bestellnummer 4556738209146625, заказ № 4556738209146625, 订单号4556738209146625, job id 4556738209146625, x-4556738209146625",
		"Счёт № 552190 оплачен. 账户余额125000元。 Rechnungsnummer 5521907.", "Born in 1961, moved on 14/03/1999. Birthday party for 12 on floor 3.",
		"Password reset for ticket INC55219. Password expired on server01. Password changed 2024-03-14. The password is too short.",
		"La contraseña es incorrecta. Пароль не подходит. Passwort vergessen? 密码错误3次。 Pin 13 is bent. password_min_length=12 passwordPolicy=strict",
		"User: Hello there. The user clicked twice. Username is required. Last login: 2024-03-14T09:15. Login: failed",
		`@Override, @here, 3 @ 4.50, meet @10am, @scope/pkg, C:\Users\Public\a, /api/users/42, /home/index.html, work/home balance`,
		"Rates 1.0842, 1.0851 and 12.50, 13.75; loss 0.41377, 0.39211 and 12.3456, 13.4567, 14.5678; 21.5° C; a 45° turn; long 12.50; v1.2345.6",
		"Latencies in ms were 250 300 1000. Monthly totals: 412 655 2310 units. We saw 200 400 1600, then 118 412 655 2310. Got 999 123 4567.",
	} {
		checkMarked(t, findByForm, "", text)
	}
}

func TestEachLabelIsFoundUnderItsHeading(t *testing.T) {
	trie := sharedLabels()
	if len(trie) > math.MaxUint16 {
		t.Fatalf("%d nodes do not fit their indexes", len(trie))
	}
	want := noLabel
	for line := range strings.Lines(labelList) {
		line = strings.TrimSpace(line)
		if strings.HasPrefix(line, "[") {
			want = labelHeadings[line]
		}
		if line == "" || strings.ContainsAny(line[:1], "#[") {
			continue
		}
		for entry := range strings.SplitSeq(line, ",") {
			var words []string
			for word := range strings.FieldsSeq(entry) {
				first, _, _ := strings.Cut(word, "|")
				words = append(words, strings.Trim(first, "*"))
			}
			text := strings.Join(words, " ")
			if got := trie.longestAt(source(text), 0); want == noLabel || got.shape != want || got.end != len(text) {
				t.Errorf("%q: got %+v, want shape %d", text, got, want)
			}
		}
	}
}

func BenchmarkByForm(b *testing.B) {
	for _, sample := range []struct{ name, unit string }{
		{"English", "The customer rang on Tuesday about a late delivery, and asked whether we could send it to her office instead. " +
			"I checked the account (nothing is owed) and promised an answer within 2 days. Order 5521907 is still open.\n"},
		{"Russian", "Клиент позвонил во вторник по поводу задержки и попросил доставить посылку в офис. Ответим через 2 дня.\n"},
		{"Chinese", "客户周二来电询问延迟的包裹,并希望改送到办公室。我们将在2天内答复。\n"},
		{"hostile password", "password-"}, {"hostile pin", "pin "}, {"hostile birth", "dob 1 "}, {"hostile birth before", "1 日生"},
		{"hostile account", "account 1 "}, {"hostile home", "/home/a "}, {"hostile angle", "11.1111, "}, {"hostile key", "pwd=' "},
	} {
		for _, size := range []int{32 << 10, 256 << 10} {
			text := strings.Repeat(sample.unit, size/len(sample.unit))
			b.Run(fmt.Sprintf("%s/%dK", sample.name, size>>10), func(b *testing.B) {
				b.SetBytes(int64(len(text)))
				var s scan
				for b.Loop() {
					s = scan{source: source(text), sites: s.sites[:0], spans: s.spans[:0]}
					s.byForm()
				}
			})
		}
	}
}
