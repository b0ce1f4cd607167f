package detect

// angle is a latitude or a longitude as it is written: -1.69327, 53.9048° N or N 53° 54' 17".
type angle struct {
	extent
	degrees       int
	places        int // of decimal degrees
	hasDegreeSign bool
	hasMinutes    bool
	hasHemisphere bool
}

// A number with barePlaces places a point to about ten metres. Few other numbers are written so finely.
const (
	labelledPlaces = 2
	barePlaces     = 4
)

// angleAt reads the angle at i. Its end is 0 if there is none.
func (t source) angleAt(i int) angle {
	a := angle{extent: extent{start: i}}
	if t.isAny(i, "NSEW") && !t.is(i-1, alnum) {
		a.hasHemisphere = true
		i = t.skipUpTo(i+1, blank, 1)
	} else if t.isAny(i, "+-") {
		i++
	}
	whole := t.skipUpTo(i, digit, 4)
	a.degrees = value([]byte(t.slice(i, whole)))
	if whole == i || whole-i > 3 || a.degrees > 180 {
		return angle{}
	}
	a.end = t.fractionEnd(whole)
	a.places = max(0, a.end-whole-1)
	if t.fits(a.end, ".9") {
		return angle{}
	}
	if end := t.afterMark(a.end, "°", "º", "度"); end > 0 {
		a.hasDegreeSign = true
		a.end = end
	}
	if end := t.afterSixtieths(a.end, "'", "分"); end > 0 && a.hasDegreeSign {
		a.hasMinutes = true
		a.end = max(end, t.afterSixtieths(end, `"`, "″", "''", "秒"))
	}
	// O is east in German, and west in the Romance languages.
	if end := t.afterMark(a.end, "N", "S", "E", "W", "O"); end > 0 && !a.hasHemisphere && t.wordRuneAt(end) == 0 {
		a.hasHemisphere = true
		a.end = end
	}
	return a
}

// fractionEnd skips the decimal point or comma at i and its digits, if it has any.
func (t source) fractionEnd(i int) int {
	const maxPlaces = 20
	if t.isAny(i, ".,") && t.is(i+1, digit) {
		return t.skipUpTo(i+1, digit, maxPlaces)
	}
	return i
}

// afterMark returns the end of any of the marks at i or a space after it, or 0.
func (t source) afterMark(i int, marks ...string) int {
	i = t.skipUpTo(i, blank, 1)
	for _, mark := range marks {
		if t.has(i, mark) {
			return i + len(mark)
		}
	}
	return 0
}

// afterSixtieths returns the end of the minutes or seconds at i, or 0.
func (t source) afterSixtieths(i int, marks ...string) int {
	i = t.skipUpTo(i, blank, 1)
	if !t.is(i, digit) {
		return 0
	}
	return t.afterMark(t.fractionEnd(t.skipUpTo(i, digit, 2)), marks...)
}

// angleAfter reads the angle that follows another, and returns what parts them.
func (t source) angleAfter(first angle) (second angle, separator string) {
	i := t.skipUpTo(first.end, blank, 1)
	if t.isAny(i, ",;/~") {
		i = t.skipUpTo(i+1, blank, 2)
	}
	if i == first.end && !first.hasHemisphere {
		return angle{}, ""
	}
	return t.angleAt(i), t.slice(first.end, i)
}

// coordinates reads a position with no label, whose first digit is at i.
func (s *scan) coordinates(i int) bool {
	whole := s.skipUpTo(i, digit, 4)
	isFine := s.isAny(whole, ".,") && s.fits(whole+1, "99")
	if !isFine && s.afterMark(whole, "°", "º") == 0 {
		return false
	}
	if s.at(i-1) == '.' && s.is(i-2, digit) {
		return false
	}
	first := s.angleAt(s.angleStart(i))
	if first.end == 0 {
		return false
	}
	second, separator := s.angleAfter(first)
	isPair := second.end > 0 && min(first.degrees, second.degrees) <= 90
	switch {
	case isPair && (areMarked(first, second) || s.isBarePosition(first, second, separator)):
		first.end = second.end
	case first.hasMinutes, first.hasDegreeSign && first.places >= barePlaces:
	default:
		return false
	}
	s.add(first.start, first.end, Coordinates)
	s.numberEnd = first.end
	return true
}

// angleStart steps back from an angle's first digit over its sign or hemisphere.
func (t source) angleStart(i int) int {
	if t.isAny(i-1, "+-NSEW") && !t.is(i-2, alnum) {
		return i - 1
	}
	if t.at(i-1) == ' ' && t.isAny(i-2, "NSEW") && !t.is(i-3, alnum) && t.at(i-3) != '\'' {
		return i - 2
	}
	return i
}

// areMarked reports whether two angles say what they are, by their minutes or their hemispheres.
func areMarked(a, b angle) bool {
	areFine := min(a.places, b.places) >= labelledPlaces
	return (a.hasMinutes && b.hasMinutes) || (areFine && a.hasHemisphere && b.hasHemisphere)
}

// isBarePosition tells a position from two other decimals.
func (t source) isBarePosition(a, b angle, separator string) bool {
	// Within four degrees of 0, 0 there is only sea, and such numbers are rates and shares.
	if min(a.places, b.places) < barePlaces || max(a.degrees, b.degrees) < 4 {
		return false
	}
	third, nextSeparator := t.angleAfter(b)
	goesOn := third.places >= barePlaces && nextSeparator == separator
	before := a.start - len(separator)
	fraction := t.skipBack(before, digit, 2*maxDigits)
	goesBack := t.has(before, separator) && before-fraction >= barePlaces && t.at(fraction-1) == '.'
	return !goesOn && !goesBack && !t.cuedBefore(a.start, 2, cueQuantity)
}

// labelledCoordinates reads the angle after a label such as "lat", or the two after one such as "geo".
func (s *scan) labelledCoordinates(l lead, start int) bool {
	if l.hasOtherWord {
		return true
	}
	if s.at(start) == '/' { // maps/@53.90,-1.69
		start = s.afterOpeners(start + 1)
	}
	if s.at(start-1) == '-' {
		start--
	}
	first := s.angleAt(start)
	second, _ := s.angleAfter(first)
	if first.end > 0 && min(first.places, second.places) >= labelledPlaces {
		return s.addValue(extent{start, second.end}, Coordinates)
	}
	// With no sign and so few places, "long 12.50" is likelier a length.
	isFine := first.places > labelledPlaces || (first.places > 0 && l.sign != 0) || first.hasDegreeSign
	return l.shape == degreesLabel && isFine && s.addValue(first.extent, Coordinates)
}

// mapParameter reads the !3d53.90481 and !4d-1.69327 of a Google Maps URL, from the digit after the mark.
func (s *scan) mapParameter(i int) {
	if s.at(i-1) != '!' || !s.fits(i, "9d") {
		return
	}
	if a := s.angleAt(i + len("3d")); a.places >= barePlaces {
		s.add(a.start, a.end, Coordinates)
	}
}
