package datescan

import (
	"slices"
	"strings"
	"unicode/utf8"
)

// This file reads the numbers of a date that are written in English words or in Chinese numerals.

var (
	// ordinals has the names of the days from 1 to 20, in order.
	ordinals = strings.Fields(section("ordinals"))

	chineseDigits = map[rune]int{'〇': 0, '零': 0, '一': 1, '二': 2, '三': 3, '四': 4, '五': 5, '六': 6, '七': 7, '八': 8, '九': 9}
	chineseTens   = map[rune]int{'十': 10, '廿': 20, '卅': 30}
)

// maxNumerals is the length of a year in Chinese numerals.
const maxNumerals = 4

// readNumberWords makes one number token of each such number.
func (t *tokens) readNumberWords() {
	var found []token
	for i := 0; i < len(t.all); i++ {
		n, last := t.chineseNumberAt(i)
		if n.digits == 0 {
			n, last = t.ordinalDayAt(i)
		}
		if n.digits != 0 {
			found = append(found, token{Span: Span{t.all[i].Start, t.all[last].End}, isNumber: true, inWords: n})
			i = last
		}
	}
	if len(found) == 0 {
		return
	}

	merged := make([]token, 0, len(t.all))
	for _, current := range t.all {
		if len(found) == 0 || current.Start < found[0].Start {
			merged = append(merged, current)
		} else if current.End == found[0].End {
			merged = append(merged, found[0])
			found = found[1:]
		}
	}
	t.all = merged
}

func (t *tokens) hasNumberWord(first, last int) bool {
	return slices.ContainsFunc(t.all[first:last+1], func(each token) bool { return each.inWords.digits != 0 })
}

// quantity is a number that is not written digit by digit, and so is never a short year.
func quantity(value int) number { return number{value: value, digits: 1} }

// chineseNumberAt reads 一九八四 or 十二 before a mark such as 年. It returns its last token too.
func (t *tokens) chineseNumberAt(first int) (number, int) {
	var n number
	tens := 0
	next := first
	for ; next < first+maxNumerals && (next == first || t.gap(next) == ""); next++ {
		numeral := t.initial(next)
		if numeral < utf8.RuneSelf {
			break
		}
		if digit, isDigit := chineseDigits[numeral]; isDigit {
			n = number{value: 10*n.value + digit, digits: n.digits + 1}
		} else if ten, isTen := chineseTens[numeral]; isTen {
			tens = max(n.value, 1) * ten
			n = number{}
		} else {
			break
		}
	}
	if next == first || !marks[t.word(next)] {
		return number{}, first
	}
	if tens > 0 {
		n = quantity(tens + n.value)
	}
	return n, next - 1
}

// ordinalDayAt reads "twelfth" or "twenty-first" beside a month's name. It returns its last token too.
func (t *tokens) ordinalDayAt(first int) (number, int) {
	last := first
	day := 0
	switch t.word(first) {
	case "thirtieth":
		day = 30
	case "twenty":
		last++
		day = t.ordinalAt(last, 20)
	case "thirty":
		last++
		day = t.ordinalAt(last, 30)
	default:
		day = t.ordinalAt(first, 0)
	}
	if day == 0 {
		return number{}, first
	}

	before := first - 1
	if t.isParticle(before) {
		before--
	}
	isMonth := func(i int) bool { return months[t.word(i)].naming == english }
	if !isMonth(before) && !isMonth(t.afterParticles(last)) {
		return number{}, first
	}
	return quantity(day), last
}

// ordinalAt returns the value of an ordinal with the tens before it, or 0 if the token is none.
func (t *tokens) ordinalAt(i, tens int) int {
	index := slices.Index(ordinals, t.word(i))
	if index < 0 {
		return 0
	}
	return tens + index + 1
}
