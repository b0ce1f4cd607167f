package suggest

import (
	"errors"

	"github.com/dataprism-go/dataprism/internal/command/catalog/draft/ruletext"
	"github.com/dataprism-go/dataprism/internal/command/catalog/draft/shape"
)

// fits objects to an owners' rule that the engine would never apply to its field.
func fits(rule *ruletext.Rule, f *shape.Field) error {
	has := rule.Decoded.Has
	switch forObjects := has("fields") || has("values"); {
	case has("drop"), has("by"), f.Form == 0:
	case forObjects && f.Form&shape.Object == 0:
		return errors.New("fields and values describe an object, and this is none")
	case !forObjects && f.Form == shape.Object:
		return errors.New("an object takes drop, fields or values; put other rules on its properties")
	}
	return nil
}

// ownersIdentity reads an id or a ref in the owners' rule. If they wrote any
// valid rule it returns true, as the field is then not to be guessed at.
func ownersIdentity(f *shape.Field) (*identity, bool) {
	if f.OwnersRule == "" {
		return nil, false
	}
	rule, err := ruletext.Parse(f.OwnersRule)
	if err != nil || fits(rule, f) != nil {
		return nil, false
	}
	if d := &rule.Decoded; d.Type() != "" {
		return &identity{own: d.ID != "", kind: string(d.Type()), owner: d.Owner, fixed: true}, true
	}
	return nil, true
}
