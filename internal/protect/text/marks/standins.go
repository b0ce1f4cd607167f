package marks

import (
	"regexp"
	"strings"

	"github.com/dataprism-go/dataprism/internal/model/catalog"
	"github.com/dataprism-go/dataprism/internal/model/tag"
	"github.com/dataprism-go/dataprism/internal/protect/text/standin"
)

// variant numbers the later of a record's values that have the same stand-in.
const variant = `(` + space + `#\d+)?`

// maxStandIn is more than the bytes that a stand-in has before its tag.
const maxStandIn = maxNamespace + 16

var (
	givenName = anyOf(standin.GivenNames)
	surname   = anyOf(standin.Surnames)
	tree      = anyOf(standin.Trees)

	// standInForms are what stands before the tag. A namespace without a lifelike form shows its own name.
	standInForms = []struct {
		namespace catalog.Namespace
		pattern   string
	}{
		{catalog.PersonName, givenName + space + surname},
		{catalog.FirstName, givenName},
		{catalog.LastName, surname},
		{catalog.OrganisationName, tree + space + anyOf(standin.Trades)},
		{catalog.Street, `\d+` + space + tree + space + anyOf(standin.Roads)},
		{catalog.City, tree + anyOf(standin.Townships)},
		{catalog.Phone, `\+1` + space + `202` + space + `555` + space + `01\d\d`},
		{catalog.Postcode, `ZZ\d\d` + space + `\dZZ`},
		{catalog.GovernmentID, `000-\d\d-\d{4}`},
		{catalog.BankAccount, `ZZ00` + space + `0000` + space + `\d{4}` + space + `\d{4}`},
		{"", namespace + `?`}, // not greedy, since an underscore at its end is emphasis
	}

	beforeTag     = compileBeforeTag()
	tagInBrackets = regexp.MustCompile(`\(` + emphasis + `(` + tag.Pattern + `)` + emphasis + `\)` + variant)
	emailStandIn  = regexp.MustCompile(`([A-Za-z]+\.[A-Za-z]+\.)([0-9A-Za-z]{10})@example\.com` + variant)
	fullName      = regexp.MustCompile(givenName + space + surname)
)

func anyOf(words []string) string { return `(?:` + strings.Join(words, "|") + `)` }

// compileBeforeTag returns a pattern for the end of a text. It has a group for each of
// standInForms, and a last one for the emphasis that may follow.
func compileBeforeTag() *regexp.Regexp {
	var groups []string
	for _, form := range standInForms {
		groups = append(groups, `(`+form.pattern+`)`)
	}
	return regexp.MustCompile(anyOf(groups) + `(` + emphasis + `)` + space + `?$`)
}

func (s *scanner) findEmailStandIns() {
	for _, match := range emailStandIn.FindAllStringSubmatchIndex(s.text, -1) {
		m := Mark{Start: match[0], End: match[1], Kind: StandIn, Namespace: catalog.Email, Tag: readTag(s.group(match, 2))}
		if m.Tag == "" {
			continue
		}
		isVariant := s.group(match, 3) != ""
		if !isVariant && !s.continuesWord(m.Start-1) && !s.continuesWord(m.End) {
			m.Name = strings.ToLower(s.group(match, 1)) + string(m.Tag) + "@example.com"
		}
		s.add(m)
	}
}

func (s *scanner) findTaggedStandIns() {
	previousEnd := 0
	for _, match := range tagInBrackets.FindAllStringSubmatchIndex(s.text, -1) {
		m := Mark{Start: match[0], End: match[1], Kind: StandIn, Tag: tag.Tag(s.group(match, 1))}
		m = s.withWordsBefore(m, max(previousEnd, m.Start-maxStandIn))
		previousEnd = m.End

		// Ten digits are far more often a phone number than a tag.
		isOnlyDigits := strings.Trim(string(m.Tag), "0123456789") == ""
		if isOnlyDigits && m.Namespace == "" {
			continue
		}
		isVariant := s.group(match, 2) != ""
		if isVariant || s.continuesWord(m.Start-1) {
			m.Name = ""
		}
		s.add(m)
	}
}

// withWordsBefore extends the mark of a tag over its stand-in, if one stands between an offset and the tag.
func (s *scanner) withWordsBefore(m Mark, from int) Mark {
	groups := beforeTag.FindStringSubmatch(s.text[from:m.Start])
	if groups == nil {
		return m
	}
	start := m.Start - len(groups[0])
	if s.taken.overlaps(span{start, m.Start}) {
		return m
	}
	for i, form := range standInForms {
		written := groups[1+i]
		if written == "" {
			continue
		}
		m.Namespace = form.namespace
		m.Name = strings.Join(strings.Fields(written), " ") + " (" + string(m.Tag) + ")"
		if form.namespace == "" {
			m.Namespace = catalog.Namespace(written)
		}
	}
	m.Start = start
	m.closer = groups[len(groups)-1]
	return m
}

// findUntaggedNames finds the full names that could be a stand-in. A text that has dropped
// every tag names no subject, so privacy could not tell of them.
func (s *scanner) findUntaggedNames() {
	for _, name := range spansOf(fullName, s.text) {
		if !s.continuesWord(name.start-1) && !s.continuesWord(name.end) {
			s.add(Mark{Start: name.start, End: name.end, Kind: Untagged})
		}
	}
}
