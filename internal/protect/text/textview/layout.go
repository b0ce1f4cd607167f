package textview

import (
	"strings"
)

var (
	terminalCodes = newDecoder("[\x1b", readTerminalCode)
	markup        = newDecoder("<[*_~`\\", readMarkup)
	wrappedLines  = newDecoder("\n", readWrappedLine)
)

const escapeCharacter = '\x1b'

// writtenEscapes are how logs and programs write the escape character, besides \x1b and \u001b.
var writtenEscapes = []string{`\033`, `\33`, `\e`, `\E`, "#033", "^[", "␛", "←", "<ESC>", "ESC", "\ufffd"}

// readTerminalCode removes a control sequence, such as ESC[1;31m. A colour is known even where its ESC has been lost.
func readTerminalCode(changes []change, s string, at int) ([]change, int) {
	const resetCharset = "\x1b(B"
	if strings.HasPrefix(s[at:], resetCharset) {
		return append(changes, replacement(at, at+len(resetCharset), "")), at + len(resetCharset)
	}
	if s[at] != '[' {
		return changes, at
	}
	final := skip(s, at+1, func(c byte) bool { return isDigit(c) || c == ';' || c == ':' || c == '?' })
	start := at - escapeLengthBefore(s[:at])
	isSequence := start < at && isLetter(byteAt(s, final))
	isBareColour := final > at+1 && byteAt(s, final) == 'm'
	if !isSequence && !isBareColour {
		return changes, final
	}
	return append(changes, replacement(start, final+1, "")), final + 1
}

func escapeLengthBefore(s string) int {
	if byteAt(s, len(s)-1) == escapeCharacter {
		return 1
	}
	for _, written := range writtenEscapes {
		if strings.HasSuffix(s, written) {
			return len(written)
		}
	}
	return 0
}

// inlineTags holds what each HTML element that can stand inside a line shows in its own place.
var inlineTags = func() map[string]string {
	shown := map[string]string{"br": "\n"}
	const names = `a abbr b bdi bdo big cite code data del dfn em font i ins kbd mark nobr o:p q s samp small
		span strike strong sub sup time tt u var wbr w:r w:t`
	for name := range strings.FieldsSeq(names) {
		shown[name] = ""
	}
	return shown
}()

// readMarkup removes inline HTML and BBCode, and Markdown's emphasis and backslash escapes.
func readMarkup(changes []change, s string, at int) ([]change, int) {
	switch s[at] {
	case '<':
		return readTag(changes, s, at, '>')
	case '[':
		return readTag(changes, s, at, ']')
	case '\\':
		const escapable = "!#$%&()*+,-.:;<=>?@[]^_`{|}~"
		if strings.IndexByte(escapable, byteAt(s, at+1)) < 0 {
			return changes, at
		}
		return append(changes, replacement(at, at+2, s[at+1:at+2])), at + 2
	}
	return readEmphasis(changes, s, at)
}

func readTag(changes []change, s string, at int, closer byte) ([]change, int) {
	closing := skip(s, at+1, func(c byte) bool { return c != s[at] && c != closer })
	if byteAt(s, closing) != closer {
		return changes, at
	}
	tag := strings.TrimPrefix(s[at+1:closing], "/")
	name := tag[:skip(tag, 0, func(c byte) bool { return c != '/' && !isSpace(c) })]
	if closer == ']' { // "[a word or two]" is prose
		name = tag
	}
	shown, isInline := inlineTags[strings.ToLower(name)]
	if !isInline && !strings.HasPrefix(tag, "!--") {
		return changes, at
	}
	return append(changes, replacement(at, closing+1, shown)), closing + 1
}

func readEmphasis(changes []change, s string, at int) ([]change, int) {
	const maxMarks = 3 // more are a rule or a mask
	end := skip(s, at, func(c byte) bool { return c == '*' || c == '_' || c == '~' || c == '`' })
	before := byteAt(s, at-1)
	after := byteAt(s, end)
	isInName := s[at:end] == "_" && isWordByte(before) && isWordByte(after)
	isBesideWord := isWordByte(before) || isWordByte(after)
	if end-at > maxMarks || isInName || !isBesideWord {
		return changes, end
	}
	return append(changes, replacement(at, end, "")), end
}

// afterLineBreak returns where the next line's text starts, past any indent and quote marks, if a line ends at an offset.
func afterLineBreak(s string, at int) (int, bool) {
	at = skip(s, at, func(c byte) bool { return isBlank(c) || c == '\r' })
	if byteAt(s, at) != '\n' {
		return 0, false
	}
	return skip(s, at+1, func(c byte) bool { return isBlank(c) || c == '>' || c == '|' || c == '#' || c == ':' }), true
}

// readWrappedLine joins two lines where the break may have cut a value. Other lines stay
// apart, so that prose of many lines needs no second reading.
func readWrappedLine(changes []change, s string, at int) ([]change, int) {
	start := skipBack(s, at, func(c byte) bool { return isBlank(c) || c == '\r' })
	end, _ := afterLineBreak(s, at)
	last := s[skipBack(s, start, isNotSpace):start]
	first := s[end:skip(s, end, isNotSpace)]
	if last == "" || first == "" {
		return changes, end
	}

	stem, endsInHyphen := strings.CutSuffix(last, "-")
	stemEnd := byteAt(stem, len(stem)-1)
	isQuoted := strings.ContainsAny(s[at:end], ">|")
	switch {
	case isCutEmail(last, first), endsInHyphen && isDigit(stemEnd) && isDigit(first[0]):
		changes = append(changes, replacement(start, end, ""))
	case endsInHyphen && isWordByte(stemEnd) && isWordByte(first[0]) && !isUpper(first[0]):
		changes = append(changes, replacement(start-len("-"), end, ""))
	case isCutNumber(last, first), isQuoted && isWordByte(first[0]) && isWordByte(last[len(last)-1]):
		changes = append(changes, replacement(start, end, " "))
	}
	return changes, end
}

// isCutNumber reports whether two words may be groups of one number, such as an IBAN.
func isCutNumber(last, first string) bool {
	isInGroup := func(c byte) bool { return isDigit(c) || isUpper(c) }
	before := last[skipBack(last, len(last), isInGroup):]
	after := first[:skip(first, 0, isInGroup)]
	if len(before) < 2 || len(after) < 2 {
		return false
	}
	return strings.ContainsAny(before, "0123456789") || strings.ContainsAny(after, "0123456789")
}

// isCutEmail reports whether two words are more likely the halves of one address than an address and its neighbour.
func isCutEmail(last, first string) bool {
	_, host, isCutAfterAt := strings.Cut(last, "@")
	if isCutAfterAt {
		isIncomplete := !strings.Contains(strings.TrimSuffix(host, "."), ".") || strings.HasSuffix(host, "-")
		return !strings.Contains(first, "@") && (isIncomplete || first[0] == '.')
	}
	if !strings.Contains(first, "@") || strings.HasPrefix(last, "www.") || strings.ContainsAny(last, "/:") {
		return false
	}
	// "soon." before an address is taken for a part of it too. That costs a word, where a miss would show a name.
	isLikeMailbox := strings.ContainsAny(last, "._+") || strings.HasSuffix(last, "-")
	isCapitalisedSentence := isUpper(last[0]) && isLower(first[0]) && strings.Index(last, ".") == len(last)-1
	return (isLikeMailbox && !isCapitalisedSentence) || !isWordByte(first[0])
}
