package scrub

import "testing"

var (
	birthDate = []Known{{Kind: Date, Value: "1984-03-12", Shown: "<B>"}}
	// bracketed shows which dates would be shifted.
	bracketed = Options{Date: func(written string) string { return "(" + written + ")" }}
)

func TestAKnownDateIsFoundInAnyLanguageOrForm(t *testing.T) {
	for _, written := range []string{
		"12. März 1984", "12. Maerz 1984", "12 mars 1984", "12 de marzo de 1984", "12 de março de 1984", "12 marzo del 1984", "12 maart 1984",
		"12 marca 1984", "12 марта 1984", "12-го марта 1984", "12. maaliskuuta 1984", "12:e mars 1984", "12 Μαρτίου 1984", "12 Mart 1984",
		"12. března 1984", "12 mrt. 1984", "12-MÄR-84", "1984. március 12", "1984 m. kovo 12", "1984. gada 12. marts", "Marzo 12, 1984",
		"12th day of March, 1984", "March the 12th 1984", "12 March\n1984", "12MAR1984", "12.III.1984", "1984-Mar-12",
		"1984年3月12日", "１９８４年０３月１２日", "1984년 3월 12일", "12 tháng 3 năm 1984", "١٢ مارس ١٩٨٤",
		"12. 3. 1984", "1984. 03. 12", "12 03 1984", "12 / 03 / 1984", "12_03_1984", "12/3-84", "12.3.84", "84-03-12",
		`12\03\1984`, `1984\3\12`, "12·03·1984", "twelfth of March 1984", "March the Twelfth, 1984", "twelfth day of March 1984",
		"一九八四年三月十二日", "1984年三月十二号",
	} {
		for _, options := range []Options{{}, bracketed} {
			check(t, birthDate, options, "x "+written+" y", "x <B> y")
		}
	}
	check(t, birthDate, Options{}, "dob12/03/1984, 1984年3月12日生まれ", "dob<B>, <B>生まれ")
}

func TestAPartOfAKnownDateIsRedacted(t *testing.T) {
	check(t, birthDate, Options{},
		"on 12 March, am 12. März, am 12.3. um, 12/3, 3/12, 昭和59年3月12日", "on [R], am [R], am [R]. um, [R], [R], 昭和59年[R]",
		"x 12 o fawrth 1984 y 12 martxoa 1984", "x [R] y [R]",
	)
}

func TestWhatOnlyResemblesAKnownDateStays(t *testing.T) {
	check(t, birthDate, Options{},
		"12 orders in 1984, 12 letters of 1984, 13. März 1984, 12. April 1984, 12 March 1985", "=",
		"Rechnung 12/1984, 12.03 euros, 3-12 days, 12, 3, 84, 112031984, v1.12.3.84", "=",
	)
}

func TestAKnownDateMayBeHeldInAnyForm(t *testing.T) {
	for _, held := range []string{"447897600", "/Date(447897600000)/", "12-MAR-84", "Mon, 12 Mar 1984 00:00:00 GMT"} {
		check(t, []Known{{Kind: Date, Value: held, Shown: "<B>"}}, Options{}, "born 12 March 1984", "born <B>")
	}
	check(t, []Known{{Kind: Date, Value: "12-MAR-44", Shown: "<B>"}}, Options{}, "born 12 March 1944", "born <B>")
}

func TestOtherDatesAreFoundInOtherLanguages(t *testing.T) {
	check(t, nil, bracketed,
		"am 3. Juli 2024, le 1er août, 5 июля 2024, 2024年7月1日, en julio de 2024", "am (3. Juli 2024), le (1er août), (5 июля 2024), (2024年7月1日), en (julio de 2024)",
		"3 visits in March 2024, 5 out of 9, 2 set aside", "3 visits in (March 2024), 5 out of 9, 2 set aside",
	)
}

func TestNoWeekdayStaysBesideADate(t *testing.T) {
	check(t, birthDate, bracketed,
		"on Monday 1 July 2024 we met", "on [R] (1 July 2024) we met",
		"sent Mon, 01 Jul 2024 09:30:00 GMT", "sent [R], (01 Jul 2024) 09:30:00 GMT",
		"sent Mon, 01 Jul", "sent [R], (01 Jul)",
		"1 July 2024 (Monday)", "(1 July 2024) ([R])",
		"2024-07-01 09:30 (Mon)", "(2024-07-01) 09:30 ([R])",
		"2024-07-01, which was a Monday", "(2024-07-01), which was a [R]",
		"on Monday morning, the 1st of July", "on [R] morning, the (1st of July)",
		"am Montag, den 12. März 1984", "am [R], den <B>",
		"am Mo., 01.07.2024", "am [R]., (01.07.2024)",
		"na segunda-feira, 01/07/2024", "na [R]-feira, (01/07/2024)",
		"в среду 03.07.2024", "в [R] (03.07.2024)",
		"2024年7月1日(月) 2024年7月1日星期一 2024년 7월 1일 월요일에", "(2024年7月1日)([R]) (2024年7月1日)[R] (2024년 7월 1일) [R]에",
		"on Mon the 1st of July, mandag d. 1. juli", "on [R] the (1st of July), [R] d. (1. juli)",
		"from 2024-07-01 to 2024-07-02 at 9 am (Tue)", "from (2024-07-01) to (2024-07-02) at 9 am ([R])",
		"on Monday 1/7", "on [R] (1/7)",
	)
	check(t, birthDate, bracketed,
		"Seen 2024-07-01. Closed every Monday.", "Seen (2024-07-01). Closed every Monday.",
		"she sat down on 2024-07-01 so we do too", "she sat down on (2024-07-01) so we do too",
		"every Monday in July 2024", "every Monday in (July 2024)",
	)
	check(t, []Known{{Kind: Date, Value: "2024-07-01", Keep: true}}, bracketed, "on Monday 1 July 2024", "=")
}

func TestTheFirstDayOfARangeDoesNotStayBesideTheLast(t *testing.T) {
	check(t, nil, bracketed,
		"away 1-3 July 2024", "away [R]-(3 July 2024)",
		"from Monday 1st to Wednesday 3rd July 2024", "from [R] [R] to [R] (3rd July 2024)",
		"vom 1. bis 3.07.2024", "vom [R]. bis (3.07.2024)",
		"July 1 to 3 July 2024 to 5 July 2024", "(July 1) to (3 July 2024) to (5 July 2024)",
		"sent 2 on 3 July 2024", "sent 2 on (3 July 2024)",
	)
}

func TestScoresAndFractionsAreNoDates(t *testing.T) {
	for _, text := range []string{
		"Pain 10/10 at rest", "pain down from 8/10 to 3/10", "rated it 11/12", "a solid 10/10", "10/12 tests passed", "vision 6/12",
		"stable on 1/2 tablet", "on 1/2 a tab", "after 1/2 hour", "on 3/4 of them", "reduced by 1/2", "from 1/2 to 1 tablet",
		"open 24/7", "on 24/7 support", "BP 120/80", "diluted 1/2000", "5/10/20 mg", "Apgar 9/10/10",
	} {
		check(t, birthDate, bracketed, text, "=")
	}
	check(t, birthDate, bracketed,
		"pain since 10/10", "pain since (10/10)",
		"seen 10/10, pain 03/10", "seen (10/10), pain (03/10)",
		"on 3/14 tablets were stopped", "on (3/14) tablets were stopped",
		"away 14/11-18/11", "away (14/11)-(18/11)",
		"pain 11/12/24", "pain (11/12/24)",
	)
}

func TestAMeasureThatCouldBeAKnownDateIsRedacted(t *testing.T) {
	check(t, []Known{{Kind: Date, Value: "2024-10-10", Shown: "<D>"}, {Kind: Date, Value: "2024-02-01", Shown: "<E>"}}, bracketed,
		"chest pain 10/10", "chest pain [R]",
		"on 1/2 tablets were stopped", "on [R] tablets were stopped",
		"takes 1/2 tablet", "=",
	)
}

func TestADateIsFoundWhateverStandsBeforeIt(t *testing.T) {
	check(t, birthDate, Options{},
		"for Marco 1984-03-12 ok", "for Marco <B> ok",
		"for Julio 12/03/1984 ok", "for Julio <B> ok",
		"for Jan 12.03.84 ok", "for Jan <B> ok",
		"seen 3 June 12/03/1984 ok", "seen 3 June <B> ok",
		"row 7/1984-03-12 ok", "row 7/<B> ok",
		"row 4711:12.03.1984 ok", "row 4711:<B> ok",
	)
	check(t, nil, bracketed,
		"for Marco 2024-07-01 ok", "for (Marco 2024)-[R] ok",
		"from 2024-07-01/2024-07-05 ok", "from (2024-07-01)/(2024-07-05) ok",
		"away 01/07/2024-05/07/2024 ok", "away (01/07/2024)-(05/07/2024) ok",
	)
}

// The digits may be an order's number, of which a safe field shows a true copy.
func TestBareDigitsGetNoStandInOfADate(t *testing.T) {
	known := []Known{
		{Kind: Date, Value: "1719826200", Shown: "<A>"}, {Kind: Date, Value: "19840312", Shown: "<B>"},
		{Kind: Date, Value: "2023-05-06", Keep: true},
	}
	for _, digits := range []string{"1719826299", "1719826200000", "240701", "010724", "01072024", "20240701", "20240701093000", "120384"} {
		for _, options := range []Options{{}, bracketed} {
			check(t, known, options, "Order "+digits+" left", "Order [R] left")
		}
	}
	check(t, known, bracketed,
		"at 1719826200 and 19840312", "at <A> and <B>",
		"Order 20220203 left", "Order [R] left",
		"at 20220203T0930", "at (20220203)T0930",
		"Order 230506, 20230506 or 220203 left", "=",
	)
}

func TestADayMayBeWrittenInWords(t *testing.T) {
	known := []Known{{Kind: Date, Value: "2001-10-21", Shown: "<B>"}}
	check(t, known, bracketed,
		"born twenty-first of October 2001", "born <B>",
		"born 二〇〇一年十月二十一日 or 二零零一年十月廿一日", "born <B> or <B>",
		"born on the twenty first of October", "born on the [R]",
		"due the third of July 2024", "due the (third of July 2024)",
		"the first may fail, and a second march is planned", "=",
		"一日三次", "=",
	)
}

func TestNoWeekNumberStaysBesideADate(t *testing.T) {
	check(t, nil, bracketed,
		"on 1 July 2024 (week 27)", "on (1 July 2024) (week [R])",
		"in KW 27, am 01.07.2024", "in KW [R], am (01.07.2024)",
		"2024-07-01 is 2024-W27", "(2024-07-01) is 2024-W[R]",
		"2024-W27-1 or 2024-07-01", "2024-W[R] or (2024-07-01)",
		"2024-07-01, week no. 27", "(2024-07-01), week no. [R]",
		"2024-07-01, in the 27th week", "(2024-07-01), in the [R]th week",
		"am 01.07.2024 (27. KW)", "am (01.07.2024) ([R]. KW)",
		"2024年7月1日 第27周", "(2024年7月1日) 第[R]周",
		"2024-07-01 and 1 week later", "(2024-07-01) and 1 week later",
		"last week 1 July 2024", "last week (1 July 2024)",
		"in week 27", "=",
	)
}
