package envelope

import (
	"slices"
	"strconv"
	"strings"

	"github.com/dataprism-go/dataprism/internal/base/jsontree"
)

var (
	// noPosition is what sources put where there is no next page, and noError where there is no error.
	noPosition = spell("0 false null none")
	noError    = union(noPosition, spell("00 000 0000 00000 000000 na ok success noerror noerrors"))
	// failureWords end a status that says no, such as "fail" or "REQUEST_DENIED".
	failureWords = strings.Fields(`error errors fail failed failure fatal exception nok denied unauthorized forbidden
		invalid invalidrequest querylimit ratelimited timeout partial partialsuccess`)
)

// ShowsMore reports whether the source has records that the reply lacks.
func (e *Envelope) ShowsMore() bool {
	if e.has(Member.provesMore) {
		return true
	}
	// A link or a cursor can stand on the last page too, so a plainer statement overrules it.
	if e.has(Member.deniesMore) {
		return false
	}
	if e.hasSet(Next) {
		return true
	}
	isNextEmpty := e.has(func(m Member) bool { return m.Role == Next && !m.inList })
	return !isNextEmpty && e.hasSet(Cursor)
}

// ShowsError reports whether the request failed, in whole or in part.
func (e *Envelope) ShowsError() bool { return e.has(Member.isFailure) }

func (e *Envelope) has(test func(Member) bool) bool { return slices.ContainsFunc(e.Members, test) }

func (e *Envelope) hasSet(role Role) bool {
	return e.has(func(m Member) bool { return m.Role == role && isPosition(m.Value) })
}

func (m Member) provesMore() bool {
	switch m.Role {
	case HasMore, IsPartial:
		return isTrue(m.Value)
	case IsLast:
		return m.Value.Text == "false"
	case Total:
		total, _ := countOf(m.Value)
		return total > m.listed
	case PageCount:
		pages, _ := countOf(m.Value)
		return pages > 1
	default:
		return false
	}
}

func (m Member) deniesMore() bool {
	if m.inList {
		return false
	}
	return (m.Role == HasMore && isFalse(m.Value)) || (m.Role == IsLast && m.Value.Text == "true")
}

func (m Member) isFailure() bool {
	switch m.Role {
	case Error:
		return IsError(m.Value)
	case Success:
		return isFalse(m.Value)
	case Status:
		return isFailedStatus(m.Value)
	default:
		return false
	}
}

func isFailedStatus(status *jsontree.Node) bool {
	if code, isCode := countOf(status); isCode {
		meansNoData := code == 404 || code == 410
		return code >= 400 && code < 600 && !meansNoData
	}
	if status.Kind != jsontree.String {
		return status.Text == "false"
	}
	word := nameOf(status.Text)
	return !noError[word] && slices.ContainsFunc(failureWords, func(end string) bool { return strings.HasSuffix(word, end) })
}

// IsError reports whether the value of an error member holds an error.
func IsError(value *jsontree.Node) bool {
	if value.Kind == jsontree.Array {
		return slices.ContainsFunc(value.Children, func(item jsontree.Node) bool { return item.Kind != jsontree.Null })
	}
	return holdsValue(value, noError, "200")
}

// isPosition reports whether the value of a next link or a cursor leads anywhere.
func isPosition(value *jsontree.Node) bool { return holdsValue(value, noPosition, "-1") }

// holdsValue reports whether anything within n is neither blank nor the given text.
func holdsValue(n *jsontree.Node, blanks names, except string) bool {
	if n.IsScalar() {
		return !n.IsAbsent() && n.Text != except && !blanks[nameOf(n.Text)]
	}
	return slices.ContainsFunc(n.Children, func(child jsontree.Node) bool { return holdsValue(&child, blanks, except) })
}

func isTrue(n *jsontree.Node) bool { return strings.EqualFold(n.Text, "true") || n.Text == "1" }

func isFalse(n *jsontree.Node) bool { return strings.EqualFold(n.Text, "false") || n.Text == "0" }

// countOf reads a whole number, which may be in a string, or in Elasticsearch's {"value": 7}.
func countOf(n *jsontree.Node) (int, bool) {
	if value := n.Member("value"); value != nil {
		n = value
	}
	if !n.IsScalar() {
		return 0, false
	}
	count, err := strconv.Atoi(n.Text)
	return count, err == nil
}
