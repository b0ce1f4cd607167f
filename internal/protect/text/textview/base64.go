package textview

import (
	"bytes"
	"encoding/base64"
	"slices"
	"strings"
	"unicode"
	"unicode/utf8"

	"golang.org/x/text/encoding"
	"golang.org/x/text/encoding/charmap"

	"github.com/dataprism-go/dataprism/internal/base/textenc"
)

// Text in base64 all but always has a capital after its first character. Ordinary
// words, and hashes and ids in lower case, have none and cost nothing.
var base64Runs = newDecoder(byteRange('A', 'Z'), readBase64)

// Lengths, in characters of base64.
const (
	minBase64 = 8
	// minWrapped is the shortest line that the next may continue, and usualWrapped the shortest that tools write.
	minWrapped   = 16
	usualWrapped = 60
	// quotedPrintableLine is the width at which quoted-printable puts a soft line break.
	quotedPrintableLine = 75
	// maxIdentifier is the longest run that may be a hash or an id: SHA-512, with its name before it.
	maxIdentifier = 96
	// minUnbroken is a length that the words of a path or a long name do not reach.
	minUnbroken = 24
)

// digestSizes are those of UUIDs and the common hashes, in bytes.
var digestSizes = []int{16, 20, 28, 32, 48, 64}

// compressedStarts are how gzip, zip and zlib data begin in base64.
var compressedStarts = []string{"H4sI", "UEsDB", "eJw", "eJx", "eJy", "eJz"}

// separators are the characters of base64 that also part a path or a name, from the outermost in.
var separators = []string{"/", "-_+"}

func isBase64(c byte) bool { return isAlphanumeric(c) || c == '+' || c == '/' || c == '-' || c == '_' }

// blob is a run of base64 characters, as the span of each of its lines without any padding.
type blob struct {
	source string
	lines  []Span
}

// readBase64 makes one change of a whole blob. So whatever is found in it leads back to
// all of it, and no piece is left from which a value could be recovered.
func readBase64(changes []change, s string, at int) ([]change, int) {
	if !isBase64(byteAt(s, at-1)) {
		return changes, at
	}
	line := Span{skipBack(s, at, isBase64), skip(s, at, isBase64)}
	if line.End-line.Start < minBase64-len("==") {
		return changes, line.End
	}

	whole := blob{s, wrappedFrom(s, line)}
	if len(whole.lines) > 1 {
		c, ok := whole.readWrapped()
		if ok {
			return append(changes, c), c.End
		}
	}
	for _, line := range whole.lines {
		changes = appendLine(changes, s, line, separators)
	}
	return changes, whole.span().End
}

// wrappedFrom returns a line, and those after it that may continue it.
func wrappedFrom(s string, line Span) []Span {
	lines := []Span{line}
	width := minWrapped
	for line.End-line.Start >= width {
		width = line.End - line.Start
		start, ok := continuation(s, line)
		line = Span{start, skip(s, start, isBase64)}
		if !ok || line.End == line.Start {
			break
		}
		lines = append(lines, line)
	}
	return lines
}

// continuation returns where a blob would go on after one of its lines.
func continuation(s string, line Span) (int, bool) {
	isFullLine := line.End == quotedPrintableLine || byteAt(s, line.End-quotedPrintableLine-1) == '\n'
	if isFullLine && byteAt(s, line.End) == '=' {
		return afterLineBreak(s, line.End+1)
	}
	nextLine, ok := afterLineBreak(s, line.End)
	if ok {
		return nextLine, true
	}
	isBreakMadeSpace := line.End-line.Start >= usualWrapped && byteAt(s, line.End) == ' '
	return line.End + 1, isBreakMadeSpace
}

// readWrapped reads several lines as one blob. The last may be only the first word after it.
func (b blob) readWrapped() (change, bool) {
	withoutLast := blob{b.source, b.lines[:len(b.lines)-1]}
	for _, candidate := range []blob{b, withoutLast} {
		c, ok := candidate.readText()
		if ok {
			return c, true
		}
	}

	last := b.lines[len(b.lines)-1]
	isLastAWord := last.End-last.Start < minWrapped && !b.isPadded() && !hasInnerCapital(b.source[last.Start:last.End])
	if isLastAWord {
		b = withoutLast
	}
	isWide := func(line Span) bool { return line.End-line.Start >= usualWrapped }
	mayBeListOfIDs := !b.isPadded() && !b.isDeclared() && !slices.ContainsFunc(b.lines, isWide)
	span := b.span()
	return unreadable(span.Start, span.End), !mayBeListOfIDs && b.isBinary()
}

// appendLine reads one line as a blob, or else the pieces between its separators.
func appendLine(changes []change, s string, line Span, separators []string) []change {
	b := blob{s, []Span{line}}
	span := b.span()
	if span.End-span.Start < minBase64 || !hasInnerCapital(s[line.Start:line.End]) {
		return changes
	}
	c, ok := b.readText()
	if ok {
		return append(changes, c)
	}
	if b.isBinary() {
		return append(changes, unreadable(span.Start, span.End))
	}

	var pieces []change
	for i, set := range separators {
		if strings.ContainsAny(s[line.Start:line.End], set) {
			pieces = appendPieces(nil, s, line, separators[i:])
			break
		}
	}
	if len(pieces) > 0 && !b.hasTextBeside(pieces) {
		return append(changes, pieces...)
	}

	// A separator may be part of the encoding after all, and cut a value in two. So the line stays one change.
	whole := replacement(span.Start, span.End, "")
	texts := embeddedTexts(b.characters())
	for _, piece := range pieces {
		texts = append(texts, piece.text)
		whole.isUnreadable = whole.isUnreadable || piece.isUnreadable
	}
	if len(texts) == 0 {
		return changes
	}
	whole.text = strings.Join(texts, "\n")
	return append(changes, whole)
}

func appendPieces(changes []change, s string, line Span, separators []string) []change {
	isInPiece := func(c byte) bool { return isBase64(c) && strings.IndexByte(separators[0], c) < 0 }
	for start := line.Start; start < line.End; {
		end := skip(s[:line.End], start, isInPiece)
		changes = appendLine(changes, s, Span{start, end}, separators[1:])
		start = end + 1
	}
	return changes
}

// hasTextBeside reports whether a blob has a capital outside some changes to it, and so may encode more than those.
func (b blob) hasTextBeside(changes []change) bool {
	span := b.span()
	from := span.Start
	for _, c := range changes {
		if hasInnerCapital(b.source[from:c.Start]) {
			return true
		}
		from = c.End
	}
	return hasInnerCapital(b.source[from:span.End])
}

// hasInnerCapital reports whether a capital follows a letter or a digit.
func hasInnerCapital(s string) bool {
	for i := 1; i < len(s); i++ {
		if isUpper(s[i]) && isAlphanumeric(s[i-1]) {
			return true
		}
	}
	return false
}

// span returns where the blob stands, with its padding.
func (b blob) span() Span {
	end := b.lines[len(b.lines)-1].End
	limit := min(end+len("=="), len(b.source))
	return Span{b.lines[0].Start, skip(b.source[:limit], end, func(c byte) bool { return c == '=' })}
}

func (b blob) isPadded() bool { return b.source[b.span().End-1] == '=' }

// isDeclared reports whether a data: URI or a MIME header says that the blob is base64.
func (b blob) isDeclared() bool {
	const lookBack = 32
	start := b.lines[0].Start
	before := strings.ToLower(b.source[max(start-lookBack, 0):start])
	return strings.HasSuffix(before, ";base64,") || strings.HasSuffix(strings.TrimSpace(before), "encoding: base64")
}

var fromURLSafe = strings.NewReplacer("-", "+", "_", "/")

// characters returns the blob in the standard alphabet, on one line and without padding.
func (b blob) characters() string {
	var all strings.Builder
	for _, line := range b.lines {
		all.WriteString(fromURLSafe.Replace(b.source[line.Start:line.End]))
	}
	return all.String()
}

// decodeBase64 ignores a last character that holds no whole byte, which is the only fault there can be.
func decodeBase64(characters string) []byte {
	data, _ := base64.RawStdEncoding.DecodeString(characters)
	return data
}

// readText decodes a blob that is text from end to end, in UTF-8, UTF-16 or Windows-1252.
func (b blob) readText() (change, bool) {
	data := decodeBase64(b.characters())
	text, err := textenc.Decode(data, likelyEncoding(data))
	if err != nil || !isText(string(text)) {
		return change{}, false
	}
	span := b.span()
	return replacement(span.Start, span.End, string(text)), true
}

func likelyEncoding(data []byte) encoding.Encoding {
	// Random bytes can start as UTF-16 does, and nearly any can be read as that.
	hasManyZeros := 4*bytes.Count(data, []byte{0}) >= len(data)
	switch {
	case hasManyZeros:
		return textenc.Of(data)
	case !utf8.Valid(data) && isMostlyWordBytes(data):
		return charmap.Windows1252
	}
	return textenc.UTF8
}

// isText reports whether s is valid UTF-8 with no control character but white space and the escape of a terminal.
func isText(s string) bool {
	return !strings.ContainsFunc(s, func(r rune) bool {
		return r == utf8.RuneError || (unicode.IsControl(r) && !unicode.IsSpace(r) && r != escapeCharacter)
	})
}

func isInValue(c byte) bool { return isAlphanumeric(c) || c == ' ' || c == '.' || c == '@' }

// isMostlyWordBytes tells Western text from random bytes, of which only a quarter are such.
func isMostlyWordBytes(data []byte) bool {
	count := 0
	for _, c := range data {
		if isInValue(c) {
			count++
		}
	}
	return 4*count >= 3*len(data)
}

// isBinary reports whether a blob that is no text is data all the same, rather than a hash, an id, a path or a long name.
func (b blob) isBinary() bool {
	if b.isDeclared() {
		return true
	}
	characters := b.characters()
	if len(characters) < minUnbroken || !isMixedLikeBase64(characters) {
		return false
	}
	isCompressed := slices.ContainsFunc(compressedStarts, func(start string) bool { return strings.HasPrefix(characters, start) })
	return isCompressed || len(characters) > maxIdentifier || b.isPaddedData()
}

// isPaddedData reports whether a blob is padded as base64 is, and has not the size of a hash.
func (b blob) isPaddedData() bool {
	last := b.lines[len(b.lines)-1]
	padding := b.span().End - last.End
	characters := b.characters()
	isPiece := isBase64(byteAt(b.source, b.lines[0].Start-1))
	hasPrefix := len(b.lines) == 1 && strings.Contains(b.source[last.Start:last.End], "-") // as in sha256-…
	isWellPadded := padding > 0 && (len(characters)+padding)%4 == 0
	return isWellPadded && !isPiece && !hasPrefix && !slices.Contains(digestSizes, base64.RawStdEncoding.DecodedLen(len(characters)))
}

// isMixedLikeBase64 reports whether characters have many capitals, some small letters and a long unbroken stretch.
func isMixedLikeBase64(characters string) bool {
	var capitals, small, stretch, longest int
	for _, c := range []byte(characters) {
		stretch++
		switch {
		case isUpper(c):
			capitals++
		case isLower(c):
			small++
		case !isDigit(c):
			stretch = 0
		}
		longest = max(longest, stretch)
	}
	isUnbroken := longest >= min(minUnbroken, len(characters)/3)
	return 4*capitals >= len(characters) && 20*small >= len(characters) && isUnbroken
}

// embeddedTexts returns the printable part of a blob that has text amid other bytes, or that has lost
// its start. It reads from each offset that gives a longer stretch of text than chance does.
func embeddedTexts(characters string) []string {
	const minStretch = 8
	var texts []string
	for offset := range 4 {
		data := decodeBase64(characters[offset:])
		stretch := 0
		longest := 0
		for i, c := range data {
			stretch++
			if !isInValue(c) {
				stretch = 0
			}
			longest = max(longest, stretch)
			if c < ' ' {
				data[i] = '\n'
			}
		}
		if longest >= minStretch {
			texts = append(texts, strings.ToValidUTF8(string(data), "\n"))
		}
	}
	return texts
}
