package shape

import (
	"errors"

	"github.com/dataprism-go/dataprism/internal/command/catalog/draft/words"
	"github.com/dataprism-go/dataprism/internal/model/envelope"
)

// Locate returns the keys that lead from a reply to its records, by looking for
// envelopes: objects that hold one thing, and otherwise only speak of the reply.
func Locate(reply *Field, entity string) (path []string) {
	listed := reply.Repeated
	for at := reply; ; {
		if at = content(at, words.Noun(entity), listed); at == nil {
			return path
		}
		path, listed = append(path, at.Name), listed || at.Repeated
	}
}

// content returns what an envelope holds, or nil if f is no envelope. The
// elements of a list are taken for records on less evidence than a whole reply is.
func content(f *Field, entity string, listed bool) *Field {
	if hit := f.Field("_source"); hit != nil && hit.Nested() && f.Field("_index") != nil {
		return hit
	}
	var held, rest []*Field
	for _, member := range f.Fields {
		name := words.Read(member.Name)
		switch wraps := name.Only(words.Wrapper); {
		case envelope.IsPagingName(member.Name) && !member.Repeated && !wraps:
		case member.Nested() && (wraps || !name.Only(words.Meta)):
			held = append(held, member)
		case !name.Only(words.Meta) || wraps && member.Form == 0 && member.Repeated:
			rest = append(rest, member)
		}
	}
	if len(held) != 1 {
		return nil
	}
	name := words.Read(held[0].Name)
	switch {
	case listed:
		if len(rest) == 0 && !held[0].Repeated && (name.Only(words.Wrapper) || len(f.Fields) == 1 && words.Noun(held[0].Name) == entity) {
			return held[0]
		}
	case len(rest) == 0:
		// {"status": …, "address": {…}} is a record with little in it.
		if held[0].Repeated || !name.Has(words.Sensitive) || words.Noun(held[0].Name) == entity || hasObjects(f, held[0]) {
			return held[0]
		}
	case held[0].Repeated && words.Noun(held[0].Name) == entity:
		return held[0]
	}
	return nil
}

func hasObjects(f, besides *Field) bool {
	for _, member := range f.Fields {
		if member != besides && member.Form&Object != 0 {
			return true
		}
	}
	return false
}

// ErrNoSuchRecords is the fault of a --records flag that leads nowhere.
var ErrNoSuchRecords = errors.New("the keys in --records do not lead to objects; name each key from the top of the reply, such as --records data,items")
