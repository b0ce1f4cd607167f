package scrub

import (
	"strings"
	"testing"
)

func TestTheAccountNumberInsideAnIBAN(t *testing.T) {
	for iban, spellings := range map[string][]string{
		"GB29NWBK60161331926819":            {"31926819", "3192 6819", "60-16-13 31926819", "60-16-13"},
		"DE89 3704 0044 0532 0130 00":       {"0532013000", "532013000", "532 013 000", "37040044/532013000"},
		"de02120300000000202051":            {"202051", "0000202051", "00202051"},
		"NL91ABNA0417164300":                {"417164300", "41.71.64.300"},
		"FR14 2004 1010 0505 0001 3M02 606": {"0500013M026", "20041 01005 0500013M026 06"},
		"BE68539007547034":                  {"539-0075470-34", "0075470"},
		"NO9386011117947":                   {"8601.11.17947"},
		"ES9121000418450200051332":          {"0200051332", "2100 0418 45 0200051332"},
		"IT60X0542811101000000123456":       {"123456", "000000123456"},
		"PL61109010140000071219812874":      {"61 1090 1014 0000 0712 1981 2874", "71219812874"},
		"CZ6508000000192000145399":          {"2000145399"},
		"CH9300762011623852957":             {"11623852957"},
		"PT50000201231234567890154":         {"12345678901"},
		"BR1800360305000010009795493C1":     {"9795493"},
		"TR330006100519786457841326":        {"57841326"},
		"MT84MALT011000012345MTLCAST001S":   {"0012345MTLCAST001S"},
		"QQ12345678905550123987":            {"5550123987"}, // a country that is yet to join
	} {
		known := []Known{{Kind: Identifier, Value: iban, Shown: "<I>"}}
		check(t, known, Options{}, "into "+iban+" today", "into <I> today", "sent 100000, then 29 and 6819 more", "=")
		for _, written := range spellings {
			got, _ := New(known, nil).Text("into "+written+" today", Options{})
			if rest := strings.ReplaceAll(got, Redacted, ""); keyOf(rest) != "intotoday" {
				t.Errorf("with %s known, %q became %q", iban, written, got)
			}
		}
	}
}

func TestPartsOfEmails(t *testing.T) {
	check(t, []Known{
		{Kind: Email, Value: "qz.tolvik77@example.org", Shown: "<E>"}, {Kind: Email, Value: "Desk <vbrandl+shop@example.org>"},
		{Kind: Email, Value: "jdoe@example.org"}, {Kind: Email, Value: "a.long@example.org"}, {Kind: Email, Value: "2024@example.org"},
		{Kind: Email, Value: "info@example.org"}, {Kind: Email, Value: "customer.service@example.org"},
		{Kind: Email, Value: "ann.rowe@example.org"}, person("Ann Rowe"),
		{Kind: Identifier, Value: "xk4471@example.org"}, {Kind: Email, Value: "zentrix@example.org", Keep: true},
	}, Options{},
		"login qz.tolvik77, QZ_TOLVIK77 or tolvik77", "login [R], [R] or [R]",
		"as vbrandl, jdoe and xk4471", "as [R], [R] and [R]",
		"all along in 2024", "=",
		"qz.tolvik77@example.org is ann.rowe", "<E> is <P>",
		"more info from customer service at the shop desk of zentrix, example.org, 77", "=",
	)
}

func TestPartsOfAddresses(t *testing.T) {
	check(t, []Known{
		{Kind: Street, Value: "14 Larchfield Close, Otley LS21 3QD", Shown: "<S>"},
		{Kind: Street, Value: "Flat 4\n12 High Street\nM1 1AE"},
		{Kind: Street, Value: "Ahornweg 7, 01067 Dresden"},
		{Kind: Street, Value: "9 Elm Road, Salem, OR 97300-4417"},
		{Kind: Street, Value: "〒100-0001 東京都千代田区千代田1-1"},
		{Kind: Place, Value: "60614-2207"},
	}, Options{},
		"not LS21 3QD, ls213qd or m1 1ae", "not [R], [R] or [R]",
		"a van in larchfield close, then in otley", "a van in [R], then in [R]",
		"at 14 Larchfield Close today", "at <S> today",
		"zip 01067, 97300, 60614 or 100-0001", "zip [R], [R], [R] or [R]",
		"close the flat road, 14 or 12 high", "=",
	)
	// Without detectors, which find most street lines by themselves.
	got, _ := New([]Known{{Kind: Street, Value: "Flat 4, 12 High Street, Leeds"}}, nil).Text("at 12 High Street", Options{})
	if got != "at "+Redacted {
		t.Errorf("got %q", got)
	}
}

func TestPartsOfNumbersAndCodes(t *testing.T) {
	check(t, []Known{
		{Kind: Phone, Value: "+441943461234", Shown: "<T>"}, {Kind: Phone, Value: "04131 58207"},
		{Kind: Identifier, Value: "QQ 12 34 56 C"}, {Kind: Identifier, Value: "DE811907980"},
		{Kind: Identifier, Value: "20-45-77 / 73015529"}, {Kind: Other, Value: "MRN-0077310"},
		{Kind: ID, Value: "CUS-48213", Shown: "<A>"}, {Kind: ID, Value: "550e8400-e29b-41d4-a716-446655440123"},
		{Kind: ID, Value: "INV-2024-0017"}, {Kind: Amount, Value: "NL91ABNA0417164300"},
	}, Options{},
		"try 461234 or 58207", "try <T> or [R]",
		"saw 811907980, 73015529 and 77310", "saw [R], [R] and [R]",
		"saw QQ123456 and 417164300", "saw [R] and [R]",
		"CUS-48213 is 48213, and 550e8400 another", "<A> is [R], and [R] another",
		"in 2024, 17 of them paid 3.48213 or 148213", "=",
	)
}

// If any stretch of a value counted as a part, a caller who can write text could learn it digit by digit.
func TestAValueCannotBeSpeltOut(t *testing.T) {
	check(t, []Known{{Kind: Identifier, Value: "GB29NWBK60161331926819"}, {Kind: Identifier, Value: "536-48-7219"}}, Options{},
		"6016133 or 60161331 or 319268 or 926819", "=",
		"53648 or 536487", "=",
	)
}

func TestLeadingZerosEitherWayRound(t *testing.T) {
	check(t, []Known{
		{Kind: ID, Value: "48213", Shown: "<A>"}, {Kind: ID, Value: "0000077310", Shown: "<B>"},
		{Kind: ID, Value: "C-482", Shown: "<C>"}, {Kind: ID, Value: "K000951", Shown: "<D>"},
		{Kind: ID, Value: "42", Label: "ACCOUNT", Shown: "<E>"}, {Kind: ID, Value: "0007", Label: "ORDER", Shown: "<F>"},
		{Kind: Identifier, Value: "00912345", Shown: "<G>"},
	}, Options{},
		"0000048213, 048213 and KUNNR0000048213", "<A>, <A> and KUNNR<A>",
		"77310, 077310 and 0000077310", "<B>, <B> and <B>",
		"C-000482, c0482, K951 and K-00951", "<C>, <C>, <D> and <D>",
		"account 042, 0000000042 and order 7", "account <E>, <E> and order <F>",
		"912345 or 0912345", "<G> or <G>",
		"7 days, 042 left, at 09:07, 1.048213, 1048213 and 482130", "=",
	)
}

func TestIDsThatDifferInZerosStayApart(t *testing.T) {
	check(t, []Known{{Kind: ID, Value: "0048213", Shown: "<A>"}, {Kind: ID, Value: "48213", Shown: "<B>"}, {Kind: ID, Value: "2024035"}}, Options{},
		"0048213 and 48213 on 2024-03-05", "<A> and <B> on 2024-03-05")
}

func dropped(values ...string) []Known {
	var known []Known
	for _, value := range values {
		if k, ok := Dropped(value); ok {
			known = append(known, k)
		}
	}
	return known
}

func TestDroppedValuesAreRedacted(t *testing.T) {
	for value, spellings := range map[string][]string{
		"533401827":                  {"533401827", "533 401 827", "0533401827"},
		"48213":                      {"48213", "48,213"},
		"C01X00T47":                  {"c01x00t47", "C01X 00T47"},
		"passport no. 533401827":     {"533401827"},
		"GB29NWBK60161331926819":     {"31926819"},
		"+44 20 7946 0772":           {"020 7946 0772"},
		"qz.tolvik77@example.org":    {"qz.tolvik77"},
		"vestergaard":                {"Vestergaard"},
		"Marit Oksendal":             {"MARIT OKSENDAL", "oksendal"},
		"张小伟":                        {"张小伟"},
		"4 Larchfield Way, LS21 3QD": {"LS21 3QD"},
		"1984-03-12":                 {"12 March 1984"},
		"1984-03-12T00:00:00Z":       {"12/03/1984"},
		"1984-03-11T23:00:00Z":       {"12 March 1984", "11 March 1984"},
		"1984-03-11 18:30:00.000+00": {"12/03/1984"},
		"1984-03-12T05:00:00Z":       {"12 March 1984"},
		"12-MAR-84":                  {"12 March 1984"},
		"HIV positive":               {"HIV positive", "hiv-positive"},
		"heart failure":              {"Heart failure"},
		"type 2 diabetes":            {"type 2 diabetes"},
		"TB positive":                {"TB positive"},
		"early onset of zentritis":   {"Early onset of zentritis"},
		"53.90512":                   {"53.90512"},
		"10.20.30.41":                {"10.20.30.41"},
		"Tr0ub4dor&3":                {"Tr0ub4dor&3"},
	} {
		for _, written := range spellings {
			if got, _ := New(dropped(value), nil).Text("saw "+written+" there", Options{}); got != "saw "+Redacted+" there" {
				t.Errorf("with %q dropped, got %q", value, got)
			}
		}
	}
}

// A redaction of one of few possible values would wreck the text, and say which of them the field holds.
func TestDroppedValuesThatCouldBeGuessedStay(t *testing.T) {
	for _, value := range []string{
		"open", "Closed", "pending", "IN_PROGRESS", "inProgress", "high risk", "in progress", "On Hold", "waiting for customer", "not set", "HIV", "GBP", "en-GB", "v7", "true", "null", "n/a",
		"3", "42", "2024", "0.87", "19.99", "100000", "250000", "999999", "000000", "Level 2", "1.2.3", "2024-03",
		"the zentrix box will not start", strings.Repeat("zentrix ", 40),
	} {
		check(t, dropped(value), Options{}, "it says "+value+" here", "=")
	}
	check(t, dropped("2024-03-12T09:15:07Z"), Options{}, "came on 12 March 2024", "=")
}

func TestADroppedCopyChangesNothing(t *testing.T) {
	known := []Known{
		person("Marit Oksendal"), {Kind: ID, Value: "48213", Shown: "<A>"}, {Kind: Email, Value: "qz77x@example.org", Shown: "<E>"},
		{Kind: Place, Value: "Otley", Keep: true},
	}
	known = append(known, dropped("Marit Oksendal", "48213", "qz77x@example.org", "Otley")...)
	check(t, known, Options{}, "Marit Oksendal, 48213, qz77x@example.org, of Otley; Oksendal", "<P>, <A>, <E>, of Otley; <L>")
}

func TestANumberInGroupsIsFoundWithoutItsLeadingZeros(t *testing.T) {
	for _, kind := range []Kind{Identifier, ID, Secret, Other} {
		check(t, []Known{{Kind: kind, Value: "078-05-1120", Shown: "<N>"}}, Options{},
			"saw 78051120 and 78-05-1120", "saw [R] and [R]",
			"saw 078051120", "saw <N>",
		)
	}
}

func TestAKnownMidnightInUTCHidesItsLocalDay(t *testing.T) {
	check(t, []Known{{Kind: Date, Value: "1984-03-11T23:00:00Z", Shown: "<B>"}}, Options{},
		"on 12 March 1984", "on [R]",
		"on 13 March 1984", "=",
	)
}
