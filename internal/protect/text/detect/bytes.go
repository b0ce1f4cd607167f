package detect

import (
	"strings"
	"unicode/utf8"

	"github.com/dataprism-go/dataprism/internal/protect/text/fold"
)

// class is a set of kinds of ASCII byte.
type class uint16

const (
	digit class = 1 << iota
	lower
	upper
	hex
	blank     // space or tab
	newline   // line feed or carriage return
	telling   // some form starts at it, or has it in or just after its first run
	urlSafe   // the base64url alphabet
	keyCloser // what can follow the name of a key
	base64Std // the base64 alphabet, with padding

	letter = lower | upper
	alnum  = digit | letter
	space  = blank | newline
)

var classes = func() (table [256]class) {
	for c, members := range map[class]string{
		digit | urlSafe | base64Std: "0123456789",
		lower | urlSafe | base64Std: "abcdefghijklmnopqrstuvwxyz",
		upper | urlSafe | base64Std: "ABCDEFGHIJKLMNOPQRSTUVWXYZ",
		hex:                         "0123456789abcdefABCDEF",
		blank:                       " \t",
		newline:                     "\r\n",
		telling:                     "@~+:-[(_.0123456789AJ", // the letters are for keys such as AKIA… and eyJ…
		keyCloser:                   `:=>"'\0123456789`,
		urlSafe:                     "-_",
		base64Std:                   "+/=",
	} {
		for i := range len(members) {
			table[members[i]] |= c
		}
	}
	return table
}()

// source is a text that can be read past either end, where it holds zero bytes.
type source string

func (t source) at(i int) byte {
	if i < 0 || i >= len(t) {
		return 0
	}
	return t[i]
}

func (t source) is(i int, c class) bool { return classes[t.at(i)]&c != 0 }

func (t source) isAny(i int, set string) bool {
	c := t.at(i)
	for k := range len(set) {
		if set[k] == c {
			return true
		}
	}
	return false
}

// skip returns the end of the run of c that starts at i.
func (t source) skip(i int, c class) int {
	for i < len(t) && classes[t[i]]&c != 0 {
		i++
	}
	return i
}

// skipUpTo is skip for a run that is read from many places, and so needs a bound.
func (t source) skipUpTo(i int, c class, limit int) int {
	return t[:min(len(t), i+limit)].skip(i, c)
}

// skipBack returns the start of the run of c, of at most limit bytes, that ends at i.
func (t source) skipBack(i int, c class, limit int) int {
	for ; limit > 0 && t.is(i-1, c); limit-- {
		i--
	}
	return i
}

func (t source) slice(start, end int) string {
	return string(t[min(max(start, 0), len(t)):min(max(end, 0), len(t))])
}

func (t source) has(i int, prefix string) bool {
	return 0 <= i && i <= len(t) && strings.HasPrefix(string(t[i:]), prefix)
}

func (t source) hasFold(i int, prefix string) bool {
	return strings.EqualFold(t.slice(i, i+len(prefix)), prefix)
}

// classOf returns every class that some byte of t[start:end] has.
func (t source) classOf(start, end int) (c class) {
	for i := start; i < end; i++ {
		c |= classes[t[i]]
	}
	return c
}

// count returns how many bytes of t[start:end] are of a class.
func (t source) count(start, end int, c class) (n int) {
	for i := start; i < end; i++ {
		if classes[t[i]]&c != 0 {
			n++
		}
	}
	return n
}

// wordRuneAt returns the size of the letter, digit or mark at i, or 0. A script
// written without spaces gives 0, since a value can stand right against it.
func (t source) wordRuneAt(i int) int {
	if i >= len(t) {
		return 0
	} else if t[i] < utf8.RuneSelf {
		return asciiWordSize(t[i])
	}
	return wordRuneSize(utf8.DecodeRuneInString(string(t[i:])))
}

func (t source) wordRuneBefore(i int) int {
	if c := t.at(i - 1); c < utf8.RuneSelf {
		return asciiWordSize(c)
	}
	return wordRuneSize(utf8.DecodeLastRuneInString(string(t[:i])))
}

func asciiWordSize(c byte) int { return int(min(classes[c]&alnum, 1)) }

func wordRuneSize(r rune, size int) int {
	if fold.IsWordRune(r) && !fold.IsUnspaced(r) {
		return size
	}
	return 0
}

// standsAlone reports whether t[start:end] is not a piece of a longer code, as
// it is in INV-123-45-6789 or 1.2.3.4.5.
func (t source) standsAlone(start, end int) bool {
	joined := func(next, beyond int) bool {
		return t.is(next, alnum) || t.isAny(next, "-_") && t.is(beyond, alnum) || t.at(next) == '.' && t.is(beyond, digit)
	}
	return !joined(start-1, start-2) && !joined(end, end+1)
}

// fits reports whether t has the given form at i: 9 is a digit, A a letter, x a
// hexadecimal digit, and anything else itself.
func (t source) fits(i int, form string) bool {
	for k := range len(form) {
		var ok bool
		switch form[k] {
		case '9':
			ok = t.is(i+k, digit)
		case 'A':
			ok = t.is(i+k, letter)
		case 'x':
			ok = t.is(i+k, hex)
		default:
			ok = t.at(i+k) == form[k]
		}
		if !ok {
			return false
		}
	}
	return true
}

func toUpper(c byte) byte {
	if classes[c]&lower != 0 {
		return c - 'a' + 'A'
	}
	return c
}
