package marks

import (
	"regexp"
	"slices"
	"strings"

	"github.com/dataprism-go/dataprism/internal/protect/text/textview"
)

// The text may be pasted into any mail client, chat or Markdown renderer, and each has its
// own idea of a link. So these patterns take in too much rather than too little, and each is
// sought by itself: what one of them consumes cannot hide a URL from another.

const (
	// schemes are those that make a link without two slashes. Any other word before a colon is prose.
	schemes = `https?|s?ftps?|file|wss?|mailto|tel|sms|mms|callto|sips?|xmpp|skype|facetime|geo|data|blob|` +
		`javascript|vbscript|magnet|urn|cid|news|ssh|smb|ldaps?|bitcoin|intent`
	// label is a character of a host's label or of a mailbox. Emphasis counts, since it vanishes when it is rendered.
	label     = "[\\pL\\pN\\pM@%+*_`~-]"
	hostName  = `(?:` + label + `+\.)+[*_~]*\pL` + label + `+`
	ipAddress = `\d+\.\d+\.\d+\.\d+`
)

var (
	// urlStarts begin a URL that runs to the next white space.
	urlStarts = []*regexp.Regexp{
		regexp.MustCompile(`(?:[\w+.-]+:)?[/\\]{2}`),
		regexp.MustCompile(`(?i)(?:^|[^a-z0-9])((?:` + schemes + `):)`),
		regexp.MustCompile(`(?:` + hostName + `|` + ipAddress + `)\.?[:/\\?#]`),
		regexp.MustCompile(`\?[\w.%\[\]-]+=`),
	}
	// bareHosts are two patterns. As alternatives of one, each address in "1.1.1.1.1…" would
	// be found only after the rest of the text had been read for a name, which takes quadratic time.
	bareHosts = []*regexp.Regexp{regexp.MustCompile(hostName), regexp.MustCompile(ipAddress)}
	// emailAddress allows all that a mailbox may hold. It is sought only in the text as it was
	// written, since it would join a revealed address to a word before it, as in "email=".
	emailAddress = regexp.MustCompile(`[^\s<>()\[\],;:"|@]+@` + label + `+\.` + label)

	htmlMarkup = regexp.MustCompile(`(?s)<!--.*?(?:-->|$)|<[A-Za-z/!?][^<>]*>`)
	// enclosures hold a URL, or can make one, and white space does not end them.
	enclosures = []*regexp.Regexp{
		htmlMarkup,
		regexp.MustCompile(`<[A-Za-z][^<>]*=[^<>]*`),                               // a tag that is left open
		regexp.MustCompile(`(?is)<(?:script|style)\b.*?(?:</(?:script|style)>|$)`), // code
		regexp.MustCompile(`\][(:][\s>]*<(?:\\.|[^>\n])*`),                         // a Markdown destination in angle brackets
		regexp.MustCompile(`(?m)^[\s>*+\d.)-]*\[(?:\\.|[^\[\]\\])+(\]:[\s>]*\S+)`), // a Markdown reference definition
	}
	destinationStart = regexp.MustCompile(`\]\(|(?i:\burl)\(`)
	htmlTagStart     = regexp.MustCompile(`<[A-Za-z]`)
	quotedValueStart = regexp.MustCompile(`=\s*["']`)
	// firstAttribute is a tag's name and what ends it, where attributes can follow.
	firstAttribute = regexp.MustCompile(`<[A-Za-z][^\s/>]*[\s/]`)
	unquotedValue  = regexp.MustCompile(`(?:=\s*[^\s>=]*)+`)
)

// findURLs returns the parts of a text that are a URL or markup, each with what opens it. They may overlap.
func findURLs(text string) []span {
	urls := slices.Concat(findBareURLs(text), findDestinations(text), findQuotedAttributes(text), findUnquotedAttributes(text))
	for _, pattern := range enclosures {
		urls = append(urls, spansOf(pattern, text)...)
	}
	return urls
}

// findBareURLs reads a text both as it is written, and with its escapes decoded and its invisible
// characters removed. A URL ends only at white space that is written as such, and so not at %20.
func findBareURLs(text string) []span {
	views := []textview.View{{Text: text}}
	decoded := textview.New(text)
	if decoded.Text != text {
		views = append(views, decoded)
	}

	var hosts, starts []span
	for _, view := range views {
		for _, pattern := range bareHosts {
			hosts = append(hosts, spansIn(view, pattern)...)
		}
		for _, pattern := range urlStarts {
			starts = append(starts, spansIn(view, pattern)...)
		}
	}

	urls := merge(starts)
	wordEnd := 0
	for i, start := range urls {
		if start.end > wordEnd { // otherwise it is in the same word as the one before
			wordEnd = endAt(text, start.end, " \t\r\n")
		}
		urls[i].end = wordEnd
	}
	return append(urls, hosts...)
}

// spansIn returns the spans of the original text at which a pattern matches a view of it.
func spansIn(view textview.View, pattern *regexp.Regexp) []span {
	spans := spansOf(pattern, view.Text)
	for i, s := range spans {
		start, end := view.Original(s.start, s.end)
		spans[i] = span{start, end}
	}
	return spans
}

// endAt returns the offset of the first of some characters from an offset on, or else the text's end.
func endAt(text string, from int, characters string) int {
	length := strings.IndexAny(text[from:], characters)
	if length < 0 {
		return len(text)
	}
	return from + length
}

// findDestinations returns what is in the parentheses of Markdown links and images, and of url() in CSS.
func findDestinations(text string) []span {
	var destinations []span
	end := 0
	for _, opening := range spansOf(destinationStart, text) {
		if opening.end <= end {
			continue
		}
		end = endOfParentheses(text, opening.end)
		destinations = append(destinations, span{opening.start, end})
	}
	return destinations
}

// endOfParentheses returns where the parenthesis before an offset is closed, or else where its paragraph ends.
func endOfParentheses(text string, from int) int {
	depth := 1
	for i := from; i < len(text); i++ {
		switch text[i] {
		case '\\':
			i++
		case '(':
			depth++
		case ')':
			depth--
		}
		isParagraphEnd := i < len(text) && (strings.HasPrefix(text[i:], "\n\n") || strings.HasPrefix(text[i:], "\n\r\n"))
		if depth == 0 || isParagraphEnd {
			return i
		}
	}
	return len(text)
}

// findQuotedAttributes returns every quoted value after the first HTML tag starts. Such a value
// may hold angle brackets, and parsers differ on where its tag began, so that is not asked.
func findQuotedAttributes(text string) []span {
	firstTag := htmlTagStart.FindStringIndex(text)
	if firstTag == nil {
		return nil
	}
	var values []span
	for _, opening := range spansOf(quotedValueStart, text) {
		if opening.start < firstTag[0] {
			continue
		}
		quote := text[opening.end-1 : opening.end]
		values = append(values, span{opening.start, endAt(text, opening.end, quote)})
	}
	return values
}

// findUnquotedAttributes returns the word after each equals sign, once a tag has had attributes.
// An angle bracket in an earlier attribute can make a tag seem to have ended, so that is not asked.
func findUnquotedAttributes(text string) []span {
	first := firstAttribute.FindStringIndex(text)
	if first == nil {
		return nil
	}
	isBeforeTag := func(value span) bool { return value.end <= first[0] }
	return slices.DeleteFunc(spansOf(unquotedValue, text), isBeforeTag)
}
