// Package propose suggests what agents need in order to investigate: a search, its
// filters, a scan, pivots, and each field's values and meaning. Each of these shows
// agents more, so each is a proposal that has no effect until a person accepts it.
package propose

import (
	"fmt"
	"slices"
	"strings"

	"github.com/dataprism-go/dataprism/internal/base/yamlconf"
	"github.com/dataprism-go/dataprism/internal/command/catalog/draft/ruletext"
	"github.com/dataprism-go/dataprism/internal/command/catalog/draft/shape"
	"github.com/dataprism-go/dataprism/internal/command/catalog/draft/suggest"
	"github.com/dataprism-go/dataprism/internal/model/catalog"
)

// Proposal is one entry of an entity's proposals.
type Proposal struct {
	Name string
	// Why is the evidence, and what a reviewer should check.
	Why string
	// Keys are what it adds to the entity, as the pairs of a YAML mapping on one line.
	Keys string
}

// For returns the proposals for an entity, and a note if they lack a search for a reason
// that the user can mend. The listing is nil if none is known. Reviewed is the entity as an
// earlier draft's file has it, or an empty one. What that has decided is not proposed again.
func For(suggested []*suggest.Field, listing *Listing, reviewed *catalog.Entity) (proposals []Proposal, note string) {
	fields := flatten(suggested, reviewed.Fields, nil)

	var all []Proposal
	for _, f := range fields {
		all = append(all, token(f)...)
	}
	searching, note := search(fields, listing, reviewed)
	all = append(all, searching...)
	for _, f := range fields {
		all = append(all, oneOf(f)...)
	}
	for _, f := range fields {
		all = append(all, about(f)...)
	}

	taken := map[string]bool{}
	for _, earlier := range reviewed.Proposals {
		taken[earlier.Key] = true
	}
	for _, p := range all {
		if !taken[p.Name] {
			proposals = append(proposals, p)
		}
		taken[p.Name] = true
	}
	return proposals, note
}

// field is a field of single values that a path of keys leads to.
type field struct {
	*shape.Field
	path []string
	// rule is the reviewed one, or else the suggestion.
	rule catalog.Rule
}

func (f field) name() string { return strings.Join(f.path, ".") }

// flatten leaves out what is dropped, and what lies under keys that are data or has several cases.
func flatten(suggested []*suggest.Field, reviewed yamlconf.Map[catalog.Rule], prefix []string) []field {
	var fields []field
	for _, s := range suggested {
		path := append(slices.Clip(prefix), s.Name)
		rule, isListed := reviewed.Get(s.Name)
		isReviewed := isListed && !rule.Has("todo")
		if s.Fields != nil {
			hasPlainMembers := !s.Keyed && (!isListed || rule.Has("fields"))
			if hasPlainMembers {
				fields = append(fields, flatten(s.Fields, rule.Fields, path)...)
			}
			continue
		}
		if !isReviewed {
			rule = catalog.Rule{}
			_ = yamlconf.Decode("", []byte(s.Rule), &rule) // a suggestion is always valid
		}
		if rule.Type() != "" || rule.Has("class") || rule.Has("safe") || rule.Has("text") {
			fields = append(fields, field{Field: s.Shape, path: path, rule: rule})
		}
	}
	return fields
}

// onField returns a proposal that adds keys to a field's rule.
func onField(kind string, f field, keys, why string) []Proposal {
	for _, key := range slices.Backward(f.path) {
		keys = fmt.Sprintf("fields: {%s: {%s}}", ruletext.Quote(key), keys)
	}
	return []Proposal{{Name: kind + "." + f.name(), Why: why, Keys: keys}}
}

// token proposes to show a session id or a cookie as a token. It is suggested as a
// credential, which is removed, and a field's own action cannot loosen that.
func token(f field) []Proposal {
	isCredential := slices.Equal(f.rule.Classes, []catalog.Class{catalog.Credential})
	if !isCredential || !suggest.IsShared(f.rule.Namespace) {
		return nil
	}
	return onField("token", f, "class: PII, action: tokenize, compare: false",
		"records that share it come from one browser, and its token cannot be used to sign in")
}
