package engine

import (
	"fmt"
	"math/big"
	"math/rand/v2"
	"strconv"
	"strings"
	"testing"
)

// listSizes are the numbers of records that each property is tried at.
var listSizes = []int{1, 2, 3, 5, 10, 20, 100, 500, 2000, 5000}

// draw returns the value of one record.
type draw func(random *rand.Rand, record int) string

func between(least, greatest int) draw {
	return func(random *rand.Rand, _ int) string { return strconv.Itoa(least + random.IntN(greatest-least+1)) }
}

func countingFrom(first int) draw {
	return func(_ *rand.Rand, record int) string { return strconv.Itoa(first + record) }
}

// like fills each # of a layout with a digit.
func like(layout string) draw {
	return func(random *rand.Rand, _ int) string {
		return strings.Map(func(r rune) rune {
			if r == '#' {
				return '0' + random.Int32N(10)
			}
			return r
		}, layout)
	}
}

// valid draws from a layout until the checksum is right.
func valid(layout string, passes func(string) bool) draw {
	return func(random *rand.Rand, record int) string {
		for {
			if value := like(layout)(random, record); passes(strings.ReplaceAll(value, " ", "")) {
				return value
			}
		}
	}
}

func passesLuhn(digits string) bool {
	sum := 0
	for i := range len(digits) {
		digit := int(digits[len(digits)-1-i] - '0')
		if i%2 == 1 {
			digit = []int{0, 2, 4, 6, 8, 1, 3, 5, 7, 9}[digit]
		}
		sum += digit
	}
	return sum%10 == 0
}

func isGermanIBAN(iban string) bool {
	number, _ := new(big.Int).SetString(iban[4:]+"1314"+iban[2:4], 10)
	return number.Mod(number, big.NewInt(97)).Int64() == 1
}

var (
	sixDigits = between(100_000, 999_999)
	visa      = valid("4###############", passesLuhn)
)

// table is a list of records, each with an id and a safe value.
type table struct{ ids, safe []string }

// drawTable gives no record its own id as its safe value. That is a leak, even by chance.
func drawTable(random *rand.Rand, size int, ids, safe draw) table {
	var drawn table
	for record := range size {
		ownID := ids(random, record)
		value := safe(random, record)
		for value == ownID {
			value = safe(random, record)
		}
		drawn.ids = append(drawn.ids, ownID)
		drawn.safe = append(drawn.safe, value)
	}
	return drawn
}

func (tb table) records() string {
	records := make([]string, len(tb.ids))
	for i := range records {
		records[i] = fmt.Sprintf(`{"id":%q,"s":%q}`, tb.ids[i], tb.safe[i])
	}
	return strings.Join(records, ",")
}

// isRefused reports whether the leak check refuses the first source. Most of a long
// list is not on the first page.
func isRefused(t *testing.T, s scenario) bool {
	t.Helper()
	s.limits = "max_records: 10000"
	shown := s.run(t).records("a")
	if shown != "VALIDATION_FAILED" && !strings.HasPrefix(shown, "{") {
		t.Fatalf("neither refused nor answered: %s", shown)
	}
	return shown == "VALIDATION_FAILED"
}

// refusals tries as many tables of a size as is quick.
func refusals(t *testing.T, size int, next func(*rand.Rand) table) (refused, tried int) {
	t.Helper()
	random := rand.New(rand.NewPCG(15, uint64(size))) //nolint:gosec // a size is positive
	tried = min(max(1000/size, 1), 40)
	for range tried {
		if isRefused(t, one(id+safe, next(random).records())) {
			refused++
		}
	}
	return refused, tried
}

func TestAnHonestColumnIsSeldomRefusedAtAnySize(t *testing.T) {
	smallAmounts := func(random *rand.Rand, _ int) string { return strconv.Itoa(int(random.ExpFloat64() * 150_000)) }
	for title, c := range map[string]struct{ ids, safe draw }{
		"numbers beside random ids":     {sixDigits, sixDigits},
		"numbers beside counted ids":    {countingFrom(100_000), sixDigits},
		"numbers that crowd by the ids": {countingFrom(100_000), smallAmounts},
		"seven digits":                  {between(1_000_000, 1_999_999), between(1_000_000, 1_999_999)},
		"numbers within codes":          {sixDigits, like("INV-4#####/A")},
		"tracking numbers":              {sixDigits, like("################")},
		"with the prefix of a card":     {sixDigits, like("4###############")},
		"in groups":                     {sixDigits, like("4### #### #### ####")},
		"like an IBAN":                  {sixDigits, like("DE####################")},
		"like a national number":        {sixDigits, like("### ### ####")},
	} {
		t.Run(title, func(t *testing.T) {
			for _, size := range listSizes {
				refused, tried := refusals(t, size, func(random *rand.Rand) table { return drawTable(random, size, c.ids, c.safe) })
				// One number in ten is a card's for all that can be told, and a few give little to compare with.
				allowed := tried / 40
				if size <= 3 {
					allowed = tried / 4
				}
				if refused > allowed {
					t.Errorf("%d of %d lists of %d were refused", refused, tried, size)
				}
			}
		})
	}
}

func TestALeakIsRefusedAtAnySize(t *testing.T) {
	column := func(safe draw) func(*rand.Rand, table) {
		return func(random *rand.Rand, tb table) {
			for i := range tb.safe {
				tb.safe[i] = safe(random, i)
			}
		}
	}
	anyCard := func(random *rand.Rand, record int) string {
		if record == 0 {
			return visa(random, record)
		}
		return valid("62##############", passesLuhn)(random, record) // alone, this issuer's is not certain
	}
	for title, c := range map[string]struct {
		ids, safe draw
		from      int
		spoil     func(*rand.Rand, table)
	}{
		"cards":                   {spoil: column(visa)},
		"cards of several kinds":  {spoil: column(anyCard)},
		"cards in groups":         {spoil: column(valid("51## #### #### ####", passesLuhn))},
		"IBANs":                   {spoil: column(valid("DE####################", isGermanIBAN))},
		"social security numbers": {spoil: column(like("5##-4#-7###"))},
		"one card among other things": {spoil: func(random *rand.Rand, tb table) {
			tb.safe[len(tb.safe)-1] = visa(random, 0)
		}},
		"one card that is called one": {safe: like("9###############"), spoil: func(random *rand.Rand, tb table) {
			tb.safe[len(tb.safe)-1] = "card " + visa(random, 0)
		}},
		"cards in a third of the records": {safe: like("4###############"), from: 100, spoil: func(random *rand.Rand, tb table) {
			for i := 0; i < len(tb.safe); i += 3 {
				tb.safe[i] = visa(random, i)
			}
		}},
		"one record's own id": {spoil: func(random *rand.Rand, tb table) {
			i := random.IntN(len(tb.ids))
			tb.safe[i] = "/orders/" + tb.ids[i]
		}},
		"each id in the record before": {ids: countingFrom(100_000), from: 2, spoil: func(_ *rand.Rand, tb table) {
			column(countingFrom(100_001))(nil, tb)
			tb.safe[len(tb.safe)-1] = "none"
		}},
		"another's id in a tenth of the records": {from: 2, spoil: func(_ *rand.Rand, tb table) {
			for i := 1; i < len(tb.safe); i += 10 {
				tb.safe[i] = tb.ids[i-1]
			}
		}},
		"one long id of another": {ids: like("7########"), safe: like("7########"), spoil: func(_ *rand.Rand, tb table) {
			tb.safe[len(tb.safe)-1] = tb.ids[0]
		}},
		"one lettered id of another": {ids: like("C#####"), safe: like("D#####"), spoil: func(_ *rand.Rand, tb table) {
			tb.safe[len(tb.safe)-1] = tb.ids[0]
		}},
	} {
		t.Run(title, func(t *testing.T) {
			if c.ids == nil {
				c.ids = sixDigits
			}
			if c.safe == nil {
				c.safe = sixDigits
			}
			for _, size := range listSizes {
				if size < c.from {
					continue
				}
				refused, tried := refusals(t, size, func(random *rand.Rand) table {
					drawn := drawTable(random, size, c.ids, c.safe)
					c.spoil(random, drawn)
					return drawn
				})
				if refused < tried {
					t.Errorf("only %d of %d lists of %d were refused", refused, tried, size)
				}
			}
		})
	}
}

func TestACoincidenceExcusesNothingElse(t *testing.T) {
	const fields = id + name + email + safe + "other: {safe: x}, pin: {class: BANKING}, pan: {class: FINANCIAL}, " +
		"kin: {fields: {r: {ref: PERSON}, " + safe + "}}"
	random := rand.New(rand.NewPCG(15, 15))
	honest := drawTable(random, 2000, sixDigits, sixDigits)
	known := honest.ids[0]
	honest.safe[1] = known
	tracking := drawTable(random, 100, sixDigits, like("4###############"))
	list := honest.records() + "," + tracking.records()

	for last, want := range map[string]bool{
		`{"id":7,"s":"fine"}`: false,
		`{"id":7,"name":"Marit Oksendal"},{"s":"marit_oksendal"}`:    true,
		`{"id":7,"email":"104233@intranet"},{"s":"104233@intranet"}`: true,
		`{"id":7,"pan":"4111111111111111"},{"s":"4111111111111111"}`: true,
		`{"s":"` + known + ` for ann@example.org"}`:                  true,
		`{"other":` + known + `}`:                                    true,
		`{"pin":"904 117","s":904117}`:                               true,
		`{"kin":[{"r":904117}],"s":904117}`:                          true,
	} {
		if got := isRefused(t, one(fields, list+","+last)); got != want {
			t.Errorf("with %s, refused is %v", last, got)
		}
	}

	asked := one(fields, list)
	asked.call = func(_ *Engine, c *Call) { c.Requested = person(known) }
	if !isRefused(t, asked) {
		t.Error("the id that was asked about is shown")
	}

	beside := scenario{limits: "max_records: 10000", sources: []src{{fields: fields, records: list}, {fields: safe, records: `{"s":` + known + `}`}}}.run(t)
	if beside.records("a") == "VALIDATION_FAILED" || beside.records("b") != "VALIDATION_FAILED" {
		t.Errorf("one source's coincidence bears on another: %+v", beside.Result.Sources)
	}
}

func TestALongListWithinARecordIsJudgedLikeRecords(t *testing.T) {
	lines := drawTable(rand.New(rand.NewPCG(15, 16)), 2000, sixDigits, sixDigits)
	for safeValue, want := range map[string]bool{lines.ids[0]: false, lines.ids[1]: true, "904117": true} {
		lines.safe[1] = safeValue
		s := one(id+"lines: {fields: {id: {ref: PERSON}, "+safe+"}}", `{"id":904117,"lines":[`+lines.records()+`]}`)
		s.limits = "page_bytes: 1MiB"
		if got := s.run(t).records("a") == "VALIDATION_FAILED"; got != want {
			t.Errorf("with %s, refused is %v", safeValue, got)
		}
	}
}
