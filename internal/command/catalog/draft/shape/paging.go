package shape

import (
	"regexp"
	"slices"
	"strings"

	"github.com/dataprism-go/dataprism/internal/base/jsontree"
	"github.com/dataprism-go/dataprism/internal/model/envelope"
)

// Paging is what a reply shows of how its list continues. Each path has only
// keys that the envelope package knows by name, after those of Records.Path.
type Paging struct {
	// IsList is unset if the reply holds one record.
	IsList bool
	// Continues is set if the reply shows that there is more, or has a member for saying so.
	Continues bool
	// Link is set if a Link header leads to the next page.
	Link bool
	// NextURL, Cursor and More lead to those members, where the reply has them.
	NextURL, Cursor, More []string
}

var (
	urlName  = regexp.MustCompile(`(?i)(url|uri|link|href|path|__next)$|links?\.next$`)
	urlStart = regexp.MustCompile(`^(https?://|/|\?)`)
)

// PagingOf sums up an envelope.
func PagingOf(e *envelope.Envelope) Paging {
	p := Paging{IsList: e.IsList, Continues: e.ShowsMore()}
	// A member that says "next" is surer than a bare cursor, so it comes last and replaces that.
	for _, role := range []envelope.Role{envelope.HasMore, envelope.IsLast, envelope.Cursor, envelope.Next} {
		for _, m := range e.Members {
			if m.Role == role {
				p.add(m)
			}
		}
	}
	return p
}

func (p *Paging) add(m envelope.Member) {
	isFlag := m.Role == envelope.HasMore || m.Role == envelope.IsLast
	if m.Role == envelope.IsLast && m.Value.Kind != jsontree.Bool { // a link to the last page
		return
	}
	p.Continues = true
	switch {
	case !m.IsAddressable():
	case m.Role == envelope.HasMore && m.Value.Kind == jsontree.Bool:
		p.More = m.Path
	case !isFlag:
		p.addPosition(m.Path, m.Value)
	}
}

func (p *Paging) addPosition(path []string, value *jsontree.Node) {
	if !value.IsScalar() {
		for _, key := range []string{"after", "cursor", "offset", "href", "url", "uri", "link"} {
			if inner := value.Member(key); inner != nil {
				p.addPosition(append(slices.Clip(path), key), inner)
				return
			}
		}
		return
	}
	isURL := urlName.MatchString(strings.Join(path, ".")) || (urlStart.MatchString(value.Text) && !isCursorName(path))
	if isURL {
		p.NextURL = path
	} else {
		p.Cursor = path
	}
}

// isCursorName keeps a cursor in base64, which can start with a slash, from being taken for a URL.
func isCursorName(path []string) bool {
	name := strings.ToLower(path[len(path)-1])
	return strings.HasSuffix(name, "cursor") || strings.HasSuffix(name, "token")
}

// Specimen returns a value of the field's shape, so that a described reply can be
// read as a saved one is. A link in it is "/", and other text is empty.
func (f *Field) Specimen() jsontree.Node {
	n := jsontree.Node{Kind: jsontree.String}
	switch {
	case f.Form&Object != 0:
		n.Kind = jsontree.Object
		for _, member := range f.Fields {
			n.Children = append(n.Children, member.Specimen())
		}
	case f.Form == Bool:
		n = jsontree.Node{Kind: jsontree.Bool, Text: "false"}
	case f.Form == Number:
		n = jsontree.Node{Kind: jsontree.Number, Text: "0"}
	case (f.Declared|f.Values.All)&URL != 0:
		n.Text = "/"
	}
	if f.Repeated {
		n = jsontree.Node{Kind: jsontree.Array, Children: []jsontree.Node{n}}
	}
	n.Key = f.Name
	return n
}
