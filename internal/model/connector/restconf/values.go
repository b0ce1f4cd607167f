package restconf

import (
	"net/url"
	"regexp"
	"strings"
	"unicode"
	"unicode/utf8"

	"github.com/dataprism-go/dataprism/internal/base/jsontree"
	"github.com/dataprism-go/dataprism/internal/model/connector"
)

const (
	// plainMarks occur in dates, decimals, emails and ids, and neither RSQL,
	// OData nor FHIR ends a value or starts a condition with one.
	plainMarks = "-._:@+/"
	// listMarks make a list or a pattern of a parameter in many APIs.
	listMarks = ",;|*"
	// expressionMarks show that the text around an id is a query language.
	expressionMarks = `'"()=<>;,{} `
)

var (
	// comparison matches a value that brings its own operator: FHIR's gt2020-01, or a range 1..5.
	comparison = regexp.MustCompile(`(?i)^(eq|ne|gt|lt|ge|le|sa|eb|ap)([-+]?\d+(\.\d+)?(e[-+]?\d+)?$|\d{4}-\d\d(-|$))|\.\.`)
	// innerMarks matches the punctuation within a name such as owner.first_name.
	innerMarks = regexp.MustCompile(`[\pL\d]+([-._][\pL\d]+)+`)
)

// CanSend implements connector.Settings. A value travels within text that the
// source parses, and the catalogue cannot know what the source makes of
// punctuation, so all but a little is refused.
func (*Settings) CanSend(f *connector.FilterKeys, op connector.Op, value string) bool {
	separators := f.Join
	if op == connector.In {
		separators += f.Separator
	}
	if holdsSeparator(value, separators) {
		return false
	}
	template := f.Template(op)
	inExpression := template != connector.ValueHole || f.Join != ""
	if inExpression {
		return fitsExpression(strings.ReplaceAll(template, connector.ValueHole, "\x00"), value)
	}
	return value == strings.TrimSpace(value) && onlyMarks(value, plainMarks+" #&") && !comparison.MatchString(value)
}

// CanSendID reports whether an id, once escaped, stays one id wherever an
// entity's get and body put it.
func CanSendID(e *connector.EntityKeys, id string) bool {
	path, query, _ := strings.Cut(e.Get, "?")
	return utf8.ValidString(id) && fitsPath(path, id) && fitsQuery(query, id) && fitsBody(e.Body, id)
}

func fitsPath(path, id string) bool {
	for segment := range strings.SplitSeq(path, "/") {
		if !fitsText(unescaped(segment), id, "") {
			return false
		}
		if strings.Contains(segment, connector.IDHole) && hasDotSegment(id) {
			return false
		}
	}
	return true
}

func fitsQuery(query, id string) bool {
	for param := range strings.SplitSeq(query, "&") {
		name, value, _ := strings.Cut(param, "=")
		if !fitsText(unescaped(name), id, listMarks) || !fitsText(unescaped(value), id, listMarks) {
			return false
		}
	}
	return true
}

func fitsBody(body, id string) bool {
	if body == "" {
		return true
	}
	root, err := jsontree.Parse([]byte(body))
	if err != nil {
		return false
	}
	return fitsStrings(root, id)
}

func fitsStrings(n *jsontree.Node, id string) bool {
	if n.Kind == jsontree.String {
		return fitsText(n.Text, id, "")
	}
	for i := range n.Children {
		if !fitsStrings(&n.Children[i], id) {
			return false
		}
	}
	return true
}

// fitsText judges an id for one piece of a request. Where that piece is no
// expression, only the forbidden marks are refused.
func fitsText(text, id, forbidden string) bool {
	if !strings.Contains(text, connector.IDHole) {
		return true
	}
	around := strings.ReplaceAll(text, connector.IDHole, "\x00")
	if strings.ContainsAny(around, expressionMarks) {
		return fitsExpression(around, id)
	}
	return !strings.ContainsAny(id, forbidden)
}

func unescaped(text string) string {
	if plain, err := url.QueryUnescape(text); err == nil {
		return plain
	}
	return text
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

// fitsExpression judges a value that stands within other text. A space is enough
// to add a condition there, and a leading slash to start a regular expression.
func fitsExpression(around, value string) bool {
	return onlyMarks(value, plainMarks) && !strings.HasPrefix(value, "/") && !strings.Contains(value, "..") &&
		!holdsSeparator(value, innerMarks.ReplaceAllString(around, ""))
}

func isWordy(r rune) bool { return unicode.IsLetter(r) || unicode.IsDigit(r) || unicode.IsMark(r) }

func onlyMarks(value, marks string) bool {
	return !strings.ContainsFunc(value, func(r rune) bool { return !isWordy(r) && !strings.ContainsRune(marks, r) })
}

func holdsSeparator(value, around string) bool {
	return strings.ContainsFunc(around, func(r rune) bool { return !isWordy(r) && strings.ContainsRune(value, r) })
}
