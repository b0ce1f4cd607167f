package envelope

import (
	"net/textproto"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/dataprism-go/dataprism/internal/base/jsontree"
	"github.com/dataprism-go/dataprism/internal/model/source"
)

// The grammar of RFC 8288, section 3.
const linkParam = `\s*;\s*([^\s=;,]*)(?:\s*=\s*("(?:[^"\\]|\\.)*"|[^\s;,"]*))?`

var (
	linkValue  = regexp.MustCompile(`^<([^>]*)>((?:` + linkParam + `)*)\s*(?:,|$)`)
	linkParams = regexp.MustCompile(linkParam)
	// contentRange matches "items 0-24/319" and "*/0", with any unit or none.
	contentRange = regexp.MustCompile(`^([A-Za-z]*)\D*?(?:(\d+)-(\d+)|\*)/(\d+)$`)
	// headerPrefixes stand before the names that a body would use, as in X-WP-TotalPages.
	headerPrefixes = []string{"x", "wp", "ms", "pagination", "paging"}
)

// AddHeader adds what a reply's header says of a list of which it holds so many records.
func (e *Envelope) AddHeader(header textproto.MIMEHeader, records int) {
	add := func(role Role, text string) {
		value := &jsontree.Node{Kind: jsontree.String, Text: text}
		e.Members = append(e.Members, Member{Role: role, Value: value, listed: records})
	}
	// A Link header that cannot be read shows nothing.
	if link, _ := NextLink(header); link != "" {
		add(Next, link)
	}
	if r, ok := rangeOf(header); ok && !r.inBytes {
		add(Total, strconv.Itoa(r.total))
	}
	for key := range header {
		name := nameOf(key)
		for _, prefix := range headerPrefixes {
			name = strings.TrimPrefix(name, prefix)
		}
		if role := roles[name]; role == HasMore || role.needsList() {
			add(role, header.Get(key))
		}
	}
}

// IsWholeRange reports whether Content-Range shows that nothing is missing once
// so many records have been read.
func IsWholeRange(header textproto.MIMEHeader, records int) bool {
	r, ok := rangeOf(header)
	if r.inBytes {
		return r.first == 0 && r.last+1 == r.total
	}
	return ok && r.total <= records
}

// span is a Content-Range whose total is known.
type span struct {
	inBytes            bool
	first, last, total int
}

func rangeOf(header textproto.MIMEHeader) (span, bool) {
	match := contentRange.FindStringSubmatch(header.Get("Content-Range"))
	if match == nil {
		return span{}, false
	}
	// A missing number comes back as 0, and one out of range as the largest.
	first, _ := strconv.Atoi(match[2])
	last, _ := strconv.Atoi(match[3])
	total, _ := strconv.Atoi(match[4])
	return span{inBytes: strings.EqualFold(match[1], "bytes"), first: first, last: last, total: total}, true
}

// NextLink returns the target of the Link header's rel=next, or "". A header that
// cannot be read is source.PagingBroken, because it may hold one.
func NextLink(header textproto.MIMEHeader) (string, error) {
	const between = " \t,"
	for _, rest := range header.Values("Link") {
		rest = strings.TrimLeft(rest, between)
		for rest != "" {
			link := linkValue.FindStringSubmatch(rest)
			if link == nil {
				return "", source.PagingBroken
			}
			target, params := link[1], link[2]
			if !isRelNext(params) {
				rest = strings.TrimLeft(rest[len(link[0]):], between)
				continue
			}
			if target == "" {
				return "", source.PagingBroken
			}
			return target, nil
		}
	}
	return "", nil
}

func isRelNext(params string) bool {
	for _, param := range linkParams.FindAllStringSubmatch(params, -1) {
		if strings.EqualFold(param[1], "rel") { // only the first counts
			return slices.Contains(strings.Fields(strings.ToLower(strings.Trim(param[2], `"'`))), "next")
		}
	}
	return false
}
