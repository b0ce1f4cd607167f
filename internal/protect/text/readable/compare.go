package readable

import (
	"math/big"
	"regexp"
	"slices"
	"strings"
	"time"
	"unicode"

	"github.com/dataprism-go/dataprism/internal/protect/text/dates"
	"github.com/dataprism-go/dataprism/internal/protect/text/fold"
)

// comparisons returns each result that an honest source could get from comparing
// held with wanted. There is none if held is a number or a date and wanted is not.
func comparisons(held, wanted string, order dates.Order) []int {
	heldNumber, heldIsNumber := parseNumber(held)
	wantedNumber, wantedIsNumber := parseNumber(wanted)
	if heldIsNumber && wantedIsNumber {
		return []int{heldNumber.Cmp(wantedNumber)}
	}

	heldDate, heldIsDate := dates.Read(held, order)
	wantedDate, wantedIsDate := dates.Read(wanted, order)
	if heldIsDate && wantedIsDate {
		return dateComparisons(newMoment(held, heldDate), newMoment(wanted, wantedDate))
	}

	if heldIsNumber || heldIsDate {
		return nil
	}
	if amounts := amountsIn(held); wantedIsNumber && len(amounts) > 0 {
		var results []int
		for _, amount := range amounts {
			results = append(results, amount.Cmp(wantedNumber))
		}
		return results
	}
	return []int{strings.Compare(held, wanted), strings.Compare(fold.String(held), fold.String(wanted))}
}

// amountsIn reads a number that is written for people, such as "$1,234.50". Countries
// differ in whether the point or the comma comes before the decimals, so it gives both readings.
func amountsIn(text string) []*big.Rat {
	isDecoration := func(r rune) bool { return unicode.IsSpace(r) || unicode.Is(unicode.Sc, r) }
	text = strings.Join(strings.FieldsFunc(text, isDecoration), "")
	withPoint := strings.ReplaceAll(text, ",", "")
	withComma := strings.NewReplacer(".", "", ",", ".").Replace(text)

	var amounts []*big.Rat
	for _, reading := range []string{withPoint, withComma} {
		if amount, ok := parseNumber(reading); ok {
			amounts = append(amounts, amount)
		}
	}
	return amounts
}

// decimal has no exponent large enough to be costly.
var decimal = regexp.MustCompile(`^[+-]?(\d{1,40}(\.\d{0,40})?|\.\d{1,40})([eE][+-]?\d{1,2})?$`)

func parseNumber(text string) (*big.Rat, bool) {
	text = strings.TrimSpace(text)
	if !decimal.MatchString(text) {
		return nil, false
	}
	return new(big.Rat).SetString(text)
}

// moment is a date, and its time of day where that is written as ISO 8601 has it.
type moment struct {
	dates.Date
	// instant is midnight if there is no time, and is taken as UTC if there is no zone.
	instant time.Time
	hasTime bool
	hasZone bool
}

var (
	clockLayouts = []string{"2006-01-02T15:04:05", "2006-01-02T15:04"}
	zoneLayouts  = []string{"", "Z07:00", "Z0700", "Z07"}
)

func newMoment(text string, date dates.Date) moment {
	text = strings.Replace(strings.TrimSpace(text), " ", "T", 1)
	for _, clock := range clockLayouts {
		for _, zone := range zoneLayouts {
			instant, err := time.Parse(clock+zone, text)
			if err == nil {
				return moment{Date: date, instant: instant, hasTime: true, hasZone: zone != ""}
			}
		}
	}
	return moment{Date: date, instant: date.Civil}
}

// dateComparisons allows for the two usual readings of a date without a time: SQL takes
// it as midnight, and FHIR as the whole day. It also allows for a source whose zone is not known.
func dateComparisons(held, wanted moment) []int {
	results := []int{held.instant.Compare(wanted.instant)}
	if held.hasZone && wanted.hasZone {
		return results
	}
	if held.hasTime && wanted.hasTime {
		return append(results, wallClock(held.instant).Compare(wallClock(wanted.instant)))
	}
	unit := min(held.Precision, wanted.Precision)
	asWritten := startOf(unit, held.Civil).Compare(startOf(unit, wanted.Civil))
	inUTC := startOf(unit, held.instant.UTC()).Compare(startOf(unit, wanted.instant.UTC()))
	return append(results, asWritten, inUTC)
}

// wallClock returns the time that is written, without its zone.
func wallClock(t time.Time) time.Time {
	_, offset := t.Zone()
	return t.Add(time.Duration(offset) * time.Second)
}

func startOf(unit dates.Precision, t time.Time) time.Time {
	year, month, day := t.Date()
	if unit < dates.Day {
		day = 1
	}
	if unit < dates.Month {
		month = time.January
	}
	return time.Date(year, month, day, 0, 0, 0, 0, time.UTC)
}

// codeSystem matches what FHIR lets a caller put before a code: a URI or nothing, and a bar.
var codeSystem = regexp.MustCompile(`^((https?://|urn:)[^\s|]+)?\|`)

// isSameCode reports whether wanted is another spelling of held, or of one part of it.
// Nothing of wanted but a code system is ignored, since the source could match the rest against hidden text.
func isSameCode(held, wanted string) bool {
	code := plainCode(codeSystem.ReplaceAllString(wanted, ""))
	isCode := func(part string) bool { return plainCode(part) == code }
	return code != "" && slices.ContainsFunc(partsOf(held), isCode)
}

// partsOf returns a value, the items of a list in it such as "vip, late" or system|code,
// and the last segment of a path or URI such as Organization/12.
func partsOf(held string) []string {
	parts := strings.FieldsFunc(held, func(r rune) bool { return strings.ContainsRune(",;|", r) })
	lastSegment := held[strings.LastIndexAny(held, "/#")+1:]
	return append(parts, held, lastSegment)
}

var booleans = map[string]string{
	"t": "true", "y": "true", "yes": "true", "on": "true", "1": "true",
	"f": "false", "n": "false", "no": "false", "off": "false", "0": "false",
}

// plainCode ignores case, accents, what stands between words, and how a boolean is spelled.
func plainCode(text string) string {
	if number, isNumber := parseNumber(text); isNumber {
		text = number.RatString()
	} else {
		text = wordBreaks.Replace(fold.String(text))
	}
	if boolean, ok := booleans[text]; ok {
		return boolean
	}
	return text
}

var wordBreaks = strings.NewReplacer(" ", "", "_", "", "-", "")
