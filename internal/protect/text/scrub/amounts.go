package scrub

import "strings"

// maxAmount is the length of the longest number that is read as an amount.
const maxAmount = 40

func (x *index) addAmount(written string, s standIn) {
	start := strings.IndexAny(written, "0123456789")
	if start < 0 {
		return
	}
	// A field's lone point is a decimal point, however many digits follow it.
	if readings := readAmount(written[start:amountEnd(written, start, true)]); len(readings) > 0 {
		remember(x.amounts, readings[0].canonical, s)
	}
}

// appendAmounts finds known amounts that stand as whole numbers and have a
// decimal part or four digits, since "3" is too often something else.
func (x *index) appendAmounts(hits []hit, text string) []hit {
	for i := 0; i < len(text); i++ {
		if !isDigit(text[i]) {
			continue
		}
		end := amountEnd(text, i, false)
		if h, ok := x.amountAt(text, i, amountEnd(text, i, true)); ok {
			hits, end = append(hits, h), h.end
		} else if h, ok := x.amountAt(text, i, end); ok {
			hits = append(hits, h)
		}
		i = end
	}
	return hits
}

func (x *index) amountAt(text string, start, end int) (hit, bool) {
	joined := func(sign, beyond int) bool {
		return strings.IndexByte("-/:", at(text, sign)) >= 0 && isDigit(at(text, beyond))
	}
	if end-start < 3 || end-start > maxAmount {
		return hit{}, false
	}
	// A plain integer in a date or a code is no amount; 13.86 is one even in EUR13.86.
	if allDigits(text[start:end]) && (isLetter(at(text, start-1)) || isLetter(at(text, end)) || joined(start-1, start-2) || joined(end, end+1)) {
		return hit{}, false
	}
	for _, r := range readAmount(text[start:end]) {
		if s, ok := x.amounts[r.canonical]; ok && r.telling {
			return hit{start: start, end: end, standIn: s, role: fragment, kind: Amount}, true
		}
	}
	return hit{}, false
}

// amountEnd returns the end of the digits and separators from i on. With spaced,
// a space may part thousands.
func amountEnd(text string, i int, spaced bool) int {
	start := i
	for {
		i = skipDigits(text, i)
		c := at(text, i)
		thousands := spaced && c == ' ' && i-start < maxAmount && !isDigit(at(text, i+4)) && isDigit(at(text, i+3)) && isDigit(at(text, i+2))
		if c != '.' && c != ',' && c != '\'' && !thousands || !isDigit(at(text, i+1)) {
			return i
		}
		i++
	}
}

// amount is one way to read a written number.
type amount struct {
	canonical string // no grouping, and no zeros at either end
	telling   bool   // written with a decimal part or at least four digits
}

// readAmount reads a number with a decimal point, then with a decimal comma.
func readAmount(written string) (readings []amount) {
	for _, point := range [...]string{".", ","} {
		whole, fraction, _ := strings.Cut(written, point)
		groups := strings.FieldsFunc(whole, func(r rune) bool { return r < '0' || r > '9' })
		valid := fraction == "" || allDigits(fraction)
		for i, g := range groups {
			// Indian grouping has pairs before the last three digits.
			valid = valid && (len(groups) == 1 || len(g) == 3 || i < len(groups)-1 && len(g) < 3)
		}
		if valid {
			whole = strings.TrimLeft(strings.Join(groups, ""), "0")
			readings = append(readings, amount{whole + "." + strings.TrimRight(fraction, "0"), fraction != "" || len(whole) >= 4})
		}
	}
	return readings
}
