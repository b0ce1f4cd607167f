package suggest

import (
	"slices"

	"github.com/dataprism-go/dataprism/internal/command/catalog/draft/shape"
	"github.com/dataprism-go/dataprism/internal/command/catalog/draft/words"
)

// maxClosedSet is the most values that a sample can show for a set that is believed closed.
const maxClosedSet = 24

// passes proposes safe. It wants positive evidence, and
// that every word of the field's name and of those around it be known as harmless:
// hasDiabetes in a language that the list lacks is a boolean too.
func passes(l leaf) (advice, bool) {
	const telling = words.Sensitive &^ (words.Email | words.Phone | words.Contact | words.Picture | words.Organisation | words.Bank | words.Name)
	const revealing = shape.Email | shape.Phone | shape.Account | shape.NationalID | shape.Secret | shape.IP | shape.UUID | shape.Date | shape.URL |
		shape.Prose | shape.Someone
	v := l.Values
	if !l.name.Known() || l.name.Has(words.Sensitive) || l.at.doubtful || l.at.about != 0 || l.looks(revealing) ||
		words.ReadProse(l.Description)&words.Sensitive != 0 || schemaKinds(l.Field)&words.Sensitive != 0 || v.Words&telling != 0 {
		return advice{}, false
	}
	if slices.Contains([]string{"unit", "level", "direction"}, words.Noun(l.Name)) && besideAddress(l) {
		return advice{}, false
	}
	fewCodes := v.Seen == 0 || v.All&(shape.Code|shape.Small) != 0 && v.Distinct <= maxClosedSet
	switch {
	case l.Form == shape.Bool:
		return advice{rule: "{safe: a flag}", reason: "it is a boolean, and its name suggests nothing personal"}, true
	case l.Form == 0, l.Form&shape.Bool != 0:
	case (l.at.setting || l.name.Has(words.Setting|words.ID)) && !l.name.Ends(words.Neutral) && !isCount(l.name): // home.unit, accountType
	case l.Enumerated && (l.name.Ends(words.Part|words.Person|words.Other) || l.looks(shape.Numbered)), l.Declared&shape.Numbered != 0:
	case l.Enumerated:
		return advice{rule: "{safe: closed set}", reason: "it is an enumeration, and neither its name nor its values suggest anything personal"}, true
	case words.ReadProse(l.Description)&words.ID != 0: // "the ID of the payment method"
	case l.Form == shape.Number && isCount(l.name) && (v.Seen == 0 || v.All&shape.Small != 0):
		return advice{rule: "{safe: a count}", reason: "it is a number, and its name suggests a count"}, true
	case fewCodes && (l.name.Ends(words.Closed) || words.Noun(l.Name) == "state" && v.Words&words.Stage != 0):
		return advice{rule: "{safe: closed set}", reason: "fields of this name usually take a few fixed values; check that this one does"}, true
	}
	return advice{}, false
}

// schemaKinds joins what the names of a field's schemas speak of.
func schemaKinds(f *shape.Field) words.Kind {
	kinds := words.Read(f.Title).Kind
	for _, alias := range f.Aliases {
		kinds |= words.Read(alias).Kind
	}
	return kinds
}

// isCount is false for day and unit in the singular, which may be parts of a date or an address.
func isCount(name words.Reading) bool {
	return slices.ContainsFunc(name.Terms, func(t words.Term) bool {
		return t.Kind&words.Count != 0 && !slices.Contains([]string{"day", "week", "hour", "minute", "second", "unit"}, t.Text)
	})
}
