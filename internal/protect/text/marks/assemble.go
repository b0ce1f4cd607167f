package marks

import (
	"errors"
	"slices"
	"strings"
	"unicode"
	"unicode/utf8"

	deskv1 "github.com/dataprism-go/dataprism/gen/dataprism/desk/v1"
	"github.com/dataprism-go/dataprism/internal/model/catalog"
	"github.com/dataprism-go/dataprism/internal/model/tag"
)

// The limits of real values, in bytes. A mark stays unresolved if its value would pass either.
const (
	MaxValue = 1 << 10
	// MaxValues is for all of a text's values together, each as often as it is put in.
	MaxValues = 512 << 10
)

// ErrMismatch means that what privacy revealed is not about this text.
var ErrMismatch = errors.New("what was revealed does not fit the text")

// Result is a revealed text. Its offsets are UTF-8 bytes of Text. Both lists are
// in order, and no span of either overlaps another.
type Result struct {
	Text       string       `json:"text"`
	Replaced   []Replaced   `json:"replaced"`
	Unresolved []Unresolved `json:"unresolved"`
}

// Replaced is where a real value stands.
type Replaced struct {
	Start int `json:"start"`
	End   int `json:"end"`
	// Kind is [ID], or the value's namespace.
	Kind string `json:"kind"`
	// Pseudonym is that of the value's subject, such as SUBJ-7QF2K9XA3M.
	Pseudonym string `json:"pseudonym"`
}

// Unresolved is something that stayed as it was, and that a person should see before they send the text.
type Unresolved struct {
	Start int `json:"start"`
	End   int `json:"end"`
	// Kind is a [Kind].
	Kind string `json:"kind"`
	Text string `json:"text"`
}

// edit is a mark, with its real value if it has one.
type edit struct {
	Mark
	value     string
	valueKind string
	subject   tag.Tag
}

// Assemble puts ids and revealed values in a text. A tag that ids lacks stays unresolved,
// and revealed may be nil. A value is never searched for marks.
func Assemble(text string, ids map[tag.Tag]string, revealed *deskv1.Revealed) (Result, error) {
	found, err := ScanChecked(text)
	if err != nil {
		return Result{}, err
	}
	found, err = withNotices(text, found, revealed.GetUnresolved())
	if err != nil {
		return Result{}, err
	}
	edits, err := editsOf(found, ids, revealed.GetReplacements())
	if err != nil {
		return Result{}, err
	}
	limitValues(edits)

	// A value can begin or complete a URL that the text alone does not have. Taking it back changes
	// the text again. If that leaves another value in a URL, all are taken back, which bounds the time.
	const attempts = 2
	for range attempts {
		result := apply(text, edits)
		inURL := valuesInURLs(result)
		if !slices.Contains(inURL, true) {
			return result, nil
		}
		takeBack(edits, func(value int) bool { return inURL[value] })
	}
	takeBack(edits, func(int) bool { return true })
	return apply(text, edits), nil
}

// withNotices adds to a text's marks what only privacy can tell is not real.
func withNotices(text string, found []Mark, notices []*deskv1.Unresolved) ([]Mark, error) {
	s := &scanner{text: text, taken: make(coverage, len(text))}
	for _, m := range found {
		s.add(m)
	}
	for _, notice := range notices {
		kind := Kind(notice.GetKind())
		isKnownKind := kind == Untagged || kind == Date
		isSpan := notice.GetStart() < notice.GetEnd() && isBoundary(text, notice.GetStart()) && isBoundary(text, notice.GetEnd())
		if !isKnownKind || !isSpan {
			return nil, ErrMismatch
		}
		s.list(kind, []span{{int(notice.GetStart()), int(notice.GetEnd())}})
	}
	return s.inOrder(), nil
}

// isBoundary reports whether an offset is in a text or at its end, and not within a character.
func isBoundary(text string, at int64) bool {
	if at < 0 || at >= int64(len(text)) {
		return at == int64(len(text))
	}
	return utf8.RuneStart(text[at])
}

// editsOf gives each mark its value. Every replacement has to be for exactly one mark.
func editsOf(found []Mark, ids map[tag.Tag]string, replacements []*deskv1.Replacement) ([]edit, error) {
	edits := make([]edit, len(found))
	byStart := make(map[int64]*edit, len(found))
	for i, m := range found {
		edits[i] = edit{Mark: m}
		if !m.IsResolvable() {
			continue
		}
		if m.Kind == Pseudonym {
			edits[i] = edit{Mark: m, value: onOneLine(ids[m.Tag]), valueKind: ID, subject: m.Tag}
			continue
		}
		byStart[int64(m.Start)] = &edits[i]
	}

	subjects := SubjectsOf(found)
	for _, r := range replacements {
		e := byStart[r.GetStart()]
		if e == nil || !fits(r, e.Mark, subjects) {
			return nil, ErrMismatch
		}
		delete(byStart, r.GetStart())
		e.value = onOneLine(r.GetValue())
		e.valueKind = r.GetKind()
		e.subject = tag.Tag(r.GetTag())
	}
	return edits, nil
}

// fits reports whether a replacement could be that of the mark at which it starts.
func fits(r *deskv1.Replacement, m Mark, subjects []tag.Tag) bool {
	subject := tag.Tag(r.GetTag())
	isItsSubject := subject == m.Tag || (m.Tag == "" && slices.Contains(subjects, subject))
	var asNamespace catalog.Namespace
	isKind := asNamespace.UnmarshalText([]byte(r.GetKind())) == nil
	return r.GetEnd() == int64(m.End) && subject != "" && isItsSubject && isKind
}

// limitValues leaves unresolved the marks whose values are past a limit.
func limitValues(edits []edit) {
	room := MaxValues
	for i := range edits {
		if len(edits[i].value) > min(MaxValue, room) {
			edits[i].value = ""
		}
		room -= len(edits[i].value)
	}
}

// takeBack leaves some marks unresolved, because of a URL. It chooses by a value's place among those of the result.
func takeBack(edits []edit, isChosen func(value int) bool) {
	value := 0
	for i := range edits {
		if edits[i].value == "" {
			continue
		}
		if isChosen(value) {
			edits[i].value = ""
			edits[i].InURL = true
		}
		value++
	}
}

func apply(text string, edits []edit) Result {
	result := Result{Replaced: []Replaced{}, Unresolved: []Unresolved{}}
	var out strings.Builder
	copied := 0
	for _, e := range edits {
		out.WriteString(text[copied:e.Start])
		copied = e.End
		start := out.Len()
		if e.value != "" {
			out.WriteString(e.value)
			result.Replaced = append(result.Replaced, Replaced{Start: start, End: out.Len(), Kind: e.valueKind, Pseudonym: e.subject.Subject()})
			out.WriteString(e.closer)
			continue
		}
		kind := e.Kind
		if e.InURL {
			kind = URL
		}
		written := text[e.Start:e.End]
		out.WriteString(written)
		result.Unresolved = append(result.Unresolved, Unresolved{Start: start, End: out.Len(), Kind: string(kind), Text: written})
	}
	out.WriteString(text[copied:])
	result.Text = out.String()
	return result
}

// valuesInURLs reports, for each replaced value, whether it shares a URL with anything else. A value
// may be an address of its own, with punctuation around it, since that carries nothing away.
func valuesInURLs(result Result) []bool {
	inURL := make([]bool, len(result.Replaced))
	if len(inURL) == 0 {
		return inURL
	}
	first := 0 // the first value that does not end before the URL
	for _, url := range merge(findURLs(result.Text)) {
		for first < len(inURL) && result.Replaced[first].End <= url.start {
			first++
		}
		for i := first; i < len(inURL) && result.Replaced[i].Start < url.end; i++ {
			sharesWithValue := i > first || (i+1 < len(inURL) && result.Replaced[i+1].Start < url.end)
			if sharesWithValue || !isAloneIn(result.Text, url, result.Replaced[i]) {
				inURL[i] = true
			}
		}
	}
	return inURL
}

// isAloneIn reports whether a URL has only emphasis or an angle bracket before a value, and only punctuation after it.
func isAloneIn(text string, url span, value Replaced) bool {
	before := text[url.start:max(url.start, value.Start)]
	after := text[min(url.end, value.End):url.end]
	isLetterOrDigit := func(r rune) bool { return unicode.IsLetter(r) || unicode.IsDigit(r) }
	return strings.Trim(before, "*_`~<") == "" && !strings.ContainsFunc(after, isLetterOrDigit)
}
