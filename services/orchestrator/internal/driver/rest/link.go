package rest

import (
	"regexp"
	"slices"
	"strings"

	"github.com/dataprism-go/dataprism/internal/model/source"
)

// The grammar of RFC 8288, section 3.
const linkParam = `\s*;\s*([^\s=;,]*)(?:\s*=\s*("(?:[^"\\]|\\.)*"|[^\s;,"]*))?`

var (
	linkValue  = regexp.MustCompile(`^<([^>]*)>((?:` + linkParam + `)*)\s*(?:,|$)`)
	linkParams = regexp.MustCompile(linkParam)
)

// nextLink returns the target of rel=next. A header that cannot be read is an
// error, because it may hold one.
func nextLink(headers []string) (string, error) {
	for _, rest := range headers {
		for rest = strings.TrimLeft(rest, " \t,"); rest != ""; rest = strings.TrimLeft(rest, " \t,") {
			link := linkValue.FindStringSubmatch(rest)
			if link == nil || link[1] == "" && isNext(link[2]) {
				return "", source.PagingBroken
			} else if isNext(link[2]) {
				return link[1], nil
			}
			rest = rest[len(link[0]):]
		}
	}
	return "", nil
}

func isNext(params string) bool {
	for _, param := range linkParams.FindAllStringSubmatch(params, -1) {
		if strings.EqualFold(param[1], "rel") { // only the first counts
			return slices.Contains(strings.Fields(strings.ToLower(strings.Trim(param[2], `"'`))), "next")
		}
	}
	return false
}
