package detect

import "regexp"

// maxCode is the most bytes of a labelled number, with its separators.
const maxCode = 48

// labelledNumber reads a passport, account or other such number, whatever its country and checksum.
func (s *scan) labelledNumber(l lead, start int) bool {
	isOtherID := l.shape == nearNumberLabel && s.hasFold(l.start, "id") && s.cuedBefore(l.start, 1, cueOther) // order ID number
	isNear := l.shape == nearNumberLabel && !l.saysNumber
	if isOtherID || (isNear && l.hasOtherWord) {
		return true
	}
	end := s.codeEnd(start)
	digits := s.count(start, end, digit)
	letters := s.count(start, end, letter)
	isLong := digits >= 5 || (digits >= 3 && letters > 0 && digits+letters >= 6)
	isShortButNamed := digits == 4 && l.saysNumber && !l.hasOtherWord
	if !isLong && !isShortButNamed {
		return false
	}
	hasCents := s.fits(end, ",99") && !s.is(end+3, digit) && !s.fits(end+3, ".9")
	if s.at(end) == '%' || hasCents || dateOrAmount.MatchString(s.slice(start, end)) {
		return true
	}
	return s.addValue(extent{start, end}, IDNumber)
}

// dateOrAmount matches what follows "passport expires" or "account:" and is no number of either.
// It leaves 20-11-05, which may be a sort code.
var dateOrAmount = regexp.MustCompile(`^(?:` +
	`\d\d?[-./]\d\d?[-./](?:19|20)\d\d\b|\d\d?[./]\d\d?[./]\d\d$|(?:19|20)\d\d[-./]\d\d?[-./]\d\d?(?:$|[T ])|` +
	`\d\d?/20\d\d$|20\d\d[-/](?:20)?\d\d$|\d+\.\d\d?$)`)

// codeEnd returns the end of the groups of letters and digits at start.
func (t source) codeEnd(start int) int {
	const (
		maxSeries      = 3 // the letters of AB 1234567
		maxSpacedGroup = 7 // a longer group is a whole number, and what follows it is another
	)
	t = t[:min(len(t), start+maxCode)]
	end := t.joinedEnd(start)
	hasDigit := t.classOf(start, end)&digit != 0
	isSeries := end-start <= maxSeries && t.classOf(start, end)&lower == 0
	if end == start || (!hasDigit && !isSeries) || (!hasDigit && lookUp(linkRoles, t.slice(start, end)) != 0) {
		return start
	}
	for group := start; end-group <= maxSpacedGroup || t.fits(group, "999-999-999 "); { // the form of a Russian SNILS
		group = t.nextGroup(end)
		next := t.joinedEnd(group)
		class := t.classOf(group, next)
		isDigits := class&digit != 0 && class&lower == 0 && !t.fits(next, ":99")
		isCheckLetter := next-group == 1 && class&upper != 0 && !t.is(next+1, lower)
		isInnerLetters := next-group <= maxSeries && class&lower == 0 && t.fits(next, " 99")
		belongs := isDigits || isCheckLetter || isInnerLetters
		if group == end || next == group || !belongs {
			break
		}
		end = next
	}
	return end
}

// joinedEnd returns the end of the letters and digits at i that have only single punctuation marks between them.
func (t source) joinedEnd(i int) int {
	end := t.skip(i, alnum)
	for end > i && t.isAny(end, "-./+") {
		next := t.skip(end+1, alnum)
		isWord := t.classOf(end+1, next)&(digit|lower) == lower && next-end > 2
		if next == end+1 || isWord {
			break
		}
		end = next
	}
	return end
}

// nextGroup skips what parts two groups of a number. A Russian passport has a word between them.
func (t source) nextGroup(i int) int {
	for _, separator := range [...]string{" № ", " №", " номер ", ", номер ", " - ", " "} {
		if t.has(i, separator) {
			return i + len(separator)
		}
	}
	return i
}

// isCalledSomethingElse reports whether words such as "order" or "ticket number is" stand directly before i.
func (t source) isCalledSomethingElse(i int) bool {
	for range 3 {
		var word string
		word, i = t.wordBefore(i, max(0, i-2*bytesPerWord))
		if cueOf(word)&(cueOther|cueUnrelated) != 0 {
			return true
		}
		if lookUp(linkRoles, word)&(saysNumber|leadsToValue) == 0 && word != "№" {
			return false
		}
	}
	return false
}
