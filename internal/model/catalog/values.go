package catalog

import (
	"net/url"
	"regexp"
	"slices"
	"strings"
	"unicode"
	"unicode/utf8"

	"github.com/dataprism-go/dataprism/internal/base/jsontree"
)

const (
	idHole    = "{id}"
	valueHole = "{value}"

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

// Accepts reports whether the source has the operator, and a value stays a
// single value in its query. The catalogue cannot know what a REST source makes
// of punctuation, so there all but a little is refused.
func (f *Filter) Accepts(op Op, value string) bool {
	if !slices.Contains(f.Ops, op) || strings.TrimSpace(value) == "" || len(value) > MaxID ||
		!utf8.ValidString(value) || strings.ContainsFunc(value, unicode.IsControl) {
		return false
	}
	if !f.inText {
		return true
	}
	around := f.Join
	if op == In {
		around += f.Separator
	}
	if holdsSeparator(value, around) {
		return false
	}
	if template := f.Template(op); template != valueHole || f.Join != "" {
		return fitsExpression(strings.ReplaceAll(template, valueHole, "\x00"), value)
	}
	return value == strings.TrimSpace(value) && onlyMarks(value, plainMarks+" #&") && !comparison.MatchString(value)
}

// AcceptsID reports whether an id, once escaped, stays one id wherever a REST
// entity's get and body put it.
func (e *Entity) AcceptsID(id string) bool {
	fits := func(around string, inQuery bool) bool {
		if !strings.Contains(around, idHole) {
			return true
		}
		if around = strings.ReplaceAll(around, idHole, "\x00"); strings.ContainsAny(around, expressionMarks) {
			return fitsExpression(around, id)
		}
		return !inQuery || !strings.ContainsAny(id, listMarks)
	}
	path, query, _ := strings.Cut(e.Get, "?")
	for segment := range strings.SplitSeq(path, "/") {
		if !fits(unescaped(segment), false) || strings.Contains(segment, idHole) && hasDotSegment(id) {
			return false
		}
	}
	for param := range strings.SplitSeq(query, "&") {
		if name, value, _ := strings.Cut(param, "="); !fits(unescaped(name), true) || !fits(unescaped(value), true) {
			return false
		}
	}
	if e.Body == "" {
		return utf8.ValidString(id)
	}
	var fitsAll func(jsontree.Node) bool
	fitsAll = func(n jsontree.Node) bool {
		return (n.Kind != jsontree.String || fits(n.Text, false)) &&
			!slices.ContainsFunc(n.Children, func(child jsontree.Node) bool { return !fitsAll(child) })
	}
	body, err := jsontree.Parse([]byte(e.Body))
	return utf8.ValidString(id) && (err != nil || fitsAll(*body))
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
