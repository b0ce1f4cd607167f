package rest

import (
	"net/url"
	"strings"

	"github.com/dataprism-go/dataprism/internal/source"
)

// fill puts an id into a path template, with every byte escaped but letters,
// digits and -._~, so that it stays within its segment or query value.
func fill(template, id string) (string, error) {
	path, _, _ := strings.Cut(template, "?")
	if strings.Contains(path, "{id}") && hasDotSegment(id) {
		return "", source.InvalidID
	}
	return strings.ReplaceAll(template, "{id}", strings.ReplaceAll(url.QueryEscape(id), "+", "%20")), nil
}

// hasDotSegment finds . and .. as a segment. No escaping helps there: servers
// and proxies decode %2E and %2F before they resolve a path.
func hasDotSegment(id string) bool {
	for segment := range strings.FieldsFuncSeq(id, func(r rune) bool { return r == '/' || r == '\\' || r == ';' }) {
		if segment == "." || segment == ".." {
			return true
		}
	}
	return strings.Trim(id, `/\`) == ""
}
