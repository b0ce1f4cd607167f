package tools

import (
	"regexp"
	"slices"
	"strings"
	"unicode"

	privacyv1 "github.com/dataprism-go/dataprism/gen/dataprism/privacy/v1"
	"github.com/dataprism-go/dataprism/internal/base/jsontree"
)

// The limits that the input schemas state.
const (
	maxName    = 64
	maxHandle  = 1024
	maxSources = 1000
)

// CorrelationHeader carries a caller's own id for a request.
const CorrelationHeader = "X-Correlation-Id"

// reserved names what only the token and the policy may decide.
var reserved = []string{"principalId", "scopeId", "scopeType", "purpose", "caseId", "profile", "capabilities", "correlationId"}

// parameter reads one argument, and reports whether it is valid.
type parameter struct {
	name     string
	required bool
	read     func(*jsontree.Node, *privacyv1.Arguments) bool
}

type parameters []parameter

func readType(n *jsontree.Node, a *privacyv1.Arguments) bool   { return text(n, maxName, &a.EntityType) }
func readCursor(n *jsontree.Node, a *privacyv1.Arguments) bool { return text(n, maxHandle, &a.Cursor) }

var modelParameters = parameters{{"entityType", false, readType}}

var entityParameters = parameters{
	{"entityType", true, readType},
	{"subjectId", true, func(n *jsontree.Node, a *privacyv1.Arguments) bool { return text(n, maxHandle, &a.SubjectId) }},
	{"cursor", false, readCursor},
	{"sources", false, func(n *jsontree.Node, a *privacyv1.Arguments) bool {
		valid := n.Kind == jsontree.Array && len(n.Children) <= maxSources
		a.Sources = make([]string, len(n.Children))
		for i := range n.Children {
			valid = valid && text(&n.Children[i], maxName, &a.Sources[i])
		}
		return valid
	}},
}

func text(n *jsontree.Node, limit int, into *string) bool {
	*into = n.Text
	return n.Kind == jsontree.String && len(n.Text) <= limit && !strings.ContainsFunc(n.Text, unicode.IsControl)
}

// read fills a request from a tool's arguments. Reserved ones are dropped and
// their names noted; any other unknown name could be data, so it is only refused.
func (ps parameters) read(arguments []byte, req *privacyv1.AdmitRequest) bool {
	req.Arguments = &privacyv1.Arguments{}
	object, err := jsontree.Parse(arguments)
	if len(arguments) == 0 || err == nil && object.Kind == jsontree.Null {
		object = &jsontree.Node{Kind: jsontree.Object}
	} else if err != nil || object.Kind != jsontree.Object {
		return false
	}
	valid := true
	for _, member := range object.Children {
		if slices.Contains(reserved, member.Key) {
			req.RejectedArguments = append(req.RejectedArguments, member.Key)
		} else if !slices.ContainsFunc(ps, func(p parameter) bool { return p.name == member.Key }) {
			valid = false
		}
	}
	for _, p := range ps {
		if member := object.Member(p.name); member == nil || member.IsAbsent() {
			valid = valid && !p.required
		} else {
			valid = valid && p.read(member, req.GetArguments())
		}
	}
	return valid
}

// correlationForm is a UUID, a ULID or a trace id. The header is copied into the
// log, so it must leave no room for a name or a number that means something.
var correlationForm = regexp.MustCompile(`^(?i:[0-9a-f]{8}(-[0-9a-f]{4}){3}-[0-9a-f]{12}|[0-9a-f]{32}|[0-7][0-9A-HJKMNP-TV-Z]{25})$`)

func correlate(header string, req *privacyv1.AdmitRequest) {
	if correlationForm.MatchString(header) {
		req.CorrelationId = header
	} else if header != "" {
		req.RejectedArguments = append(req.RejectedArguments, CorrelationHeader)
	}
}
