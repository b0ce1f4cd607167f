package propose

import (
	"slices"
	"strings"

	"github.com/dataprism-go/dataprism/internal/command/catalog/draft/shape"
	"github.com/dataprism-go/dataprism/internal/command/catalog/draft/suggest"
	"github.com/dataprism-go/dataprism/internal/command/catalog/draft/words"
	"github.com/dataprism-go/dataprism/internal/model/catalog"
)

// The lists of operators, as YAML.
const (
	oneValue   = "[eq]"
	someValues = "[eq, in]"
	anyRange   = "[gte, gt, lte, lt]"
	anyOp      = "[eq, in, gte, gt, lte, lt]"
)

// filter is a filter that a source can apply.
type filter struct {
	name     string
	field    field
	param    string
	ops      string
	required bool
	why      string
}

// isShared reports whether it means something when several subjects have the field's value.
func (f field) isShared() bool {
	// Strangers share a second address line such as "Flat 2".
	isLaterLine := f.rule.Namespace == catalog.Street && strings.ContainsAny(f.Name, "23456789")
	return suggest.IsShared(f.rule.Namespace) && !isLaterLine
}

// takesValues reports whether a role can use eq on the field with no reason, which only a person can give.
func (f field) takesValues() bool { return f.rule.Type() != "" || f.rule.Has("safe") || f.isShared() }

func (f field) takesRanges() bool {
	isPlainNumber := f.rule.Has("safe") && f.Form == shape.Number && !f.Enumerated
	return f.rule.Namespace.IsDate() || f.rule.Namespace == catalog.FinancialValue || isPlainNumber
}

func (l *Listing) filters(fields []field) []filter {
	var filters []filter
	add := func(f filter, isFound bool) {
		isTaken := slices.ContainsFunc(filters, func(other filter) bool { return other.name == f.name })
		if isFound && !isTaken {
			filters = append(filters, f)
		}
	}
	for _, p := range l.Parameters {
		add(ofParameter(p, fields))
	}
	for _, f := range fields {
		isColumn := len(f.path) == 1 && !f.Repeated
		switch {
		case isColumn && l.Kind == Table:
			add(ofColumn(f))
		case isColumn && l.Kind == Guessed:
			add(ofGuess(f))
		}
	}
	return filters
}

func ofColumn(f field) (filter, bool) {
	found := filter{name: f.Name, field: f, ops: someValues}
	switch {
	case f.rule.Type() != "":
		found.why = "it names a subject"
	case f.isShared():
		found.why = "several subjects can share its value"
	case f.rule.Namespace.IsDate() && f.Declared&shape.Date != 0:
		found.why = "it is a date"
	case f.Indexed && (f.takesValues() || f.takesRanges()):
		found.why = "it has an index"
	default:
		return filter{}, false
	}
	switch {
	case f.takesRanges() && f.takesValues():
		found.ops = anyOp
	case f.takesRanges():
		found.ops = anyRange
	}
	if !f.Indexed {
		found.why += "; no index starts with the column, so each search may read the whole table"
	}
	return found, true
}

// ofGuess proposes only pivots, since a scan can apply any other filter without the source.
func ofGuess(f field) (filter, bool) {
	const why = "several subjects can share its value; a sample does not show the API's parameters, so check param"
	return filter{name: f.Name, field: f, param: f.Name, ops: oneValue, why: why}, f.isShared()
}

// bounds maps the words by which a parameter's name marks an end of a range to their operator.
var bounds = map[string]catalog.Op{
	"gte": catalog.Gte, "ge": catalog.Gte, "min": catalog.Gte, "from": catalog.Gte, "since": catalog.Gte,
	"gt": catalog.Gt, "after": catalog.Gt,
	"lte": catalog.Lte, "le": catalog.Lte, "max": catalog.Lte, "to": catalog.Lte, "until": catalog.Lte,
	"lt": catalog.Lt, "before": catalog.Lt,
}

func ofParameter(p Parameter, fields []field) (filter, bool) {
	found := filter{param: p.Name, required: p.Required}
	name := words.Split(p.Name)

	if f, isNamed := named(name, fields); isNamed {
		found.name = f.name()
		found.field = f
		found.why = "the list takes a parameter of its name"
		found.ops = oneValue
		if p.TakesList {
			found.ops = someValues
		}
		return found, f.takesValues()
	}
	for i, word := range name {
		op, isBound := bounds[word]
		f, isNamed := named(slices.Delete(slices.Clone(name), i, i+1), fields)
		if isBound && isNamed && f.takesRanges() {
			found.name = strings.Join(name, "_")
			found.field = f
			found.why = "the parameter's name suggests an end of a range; check whether the API includes the end itself"
			found.ops = "[" + string(op) + "]"
			return found, true
		}
	}
	return filter{}, false
}

// named finds the field that a parameter's words stand for. They may leave out an ending, as
// created does of created_at. Failing that, they may name the type of the record's owner.
func named(name []string, fields []field) (field, bool) {
	if len(name) == 0 {
		return field{}, false
	}
	stem := words.Noun(strings.Join(name, " "))
	for _, ending := range []string{"", "id", "at", "on", "date", "time", "address"} {
		i := slices.IndexFunc(fields, func(f field) bool { return words.Noun(f.name()) == stem+ending })
		if i >= 0 {
			return fields[i], true
		}
	}
	for _, f := range fields {
		owner := words.Noun(string(f.rule.Type()))
		if f.rule.Owner && (stem == owner || stem == owner+"id") {
			return f, true
		}
	}
	return field{}, false
}
