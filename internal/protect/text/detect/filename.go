package detect

import (
	_ "embed"
	"regexp"
	"strings"
	"unicode/utf8"

	"golang.org/x/net/publicsuffix"
)

//go:embed words/endings.txt
var endingList string

// endings maps the last label of a name to its heading in the list.
var endings = func() map[string]string {
	headings := map[string]string{}
	for heading, word := range sections(endingList) {
		headings[word] = heading
	}
	return headings
}()

// isFileEnding reports whether a label that follows an at sign ends the name of a file,
// and so cannot end a mail domain. first is the label next to the at sign.
//
// An unknown ending is not enough, since ann@example.con still tells who is meant. It is
// enough after an image's scale or size, as in banner@3x.xyzw, but not after any number: 163.com is a mail domain.
func isFileEnding(first, label string) bool {
	switch lookUp(endings, label) {
	case "file":
		return true
	case "either":
		return isScale(first)
	case "private":
		return false
	}
	return imageSize.MatchString(first) && !isTopLevelDomain(label)
}

// imageSize matches 2x, 100x100, 300dpi, 64px and 1080p.
var imageSize = regexp.MustCompile(`(?i)^\d+(?:x\d*|dpi|ppi|px|p)$`)

// isScale reports whether a label says how dense an image is, as 2x does.
func isScale(label string) bool {
	return len(label) == 2 && source(label).is(0, digit) && toUpper(label[1]) == 'X'
}

// isTopLevelDomain reports whether a label may be one of the public top-level domains.
func isTopLevelDomain(label string) bool {
	// The list has some country codes only with a second level, and other scripts only in Punycode.
	isCountryCode := len(label) == 2
	isInternational := utf8.RuneCountInString(label) < len(label) || source(label).hasFold(0, "xn--")
	if isCountryCode || isInternational {
		return true
	}
	// Text can run on from an address, as in ann@163.com2024.
	letters := label[:source(label).skip(0, letter)]
	_, isPublic := publicsuffix.PublicSuffix("x." + strings.ToLower(letters))
	return isPublic
}
