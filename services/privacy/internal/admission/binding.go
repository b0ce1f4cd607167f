package admission

import (
	"slices"
	"strconv"

	"google.golang.org/protobuf/proto"

	privacyv1 "github.com/dataprism-go/dataprism/gen/dataprism/privacy/v1"
	"github.com/dataprism-go/dataprism/internal/base/lenprefix"
	"github.com/dataprism-go/dataprism/internal/model/refusal"
	"github.com/dataprism-go/dataprism/internal/model/tool"
	"github.com/dataprism-go/dataprism/internal/protect/pseudonym"
)

// binding ties cursors and approvals to a call's arguments. Both fingerprints
// cover the whole Arguments message, so an argument that is added to it is bound
// with no change here.
type binding struct {
	// question covers every argument but those that choose a page: cursor, limit and, in
	// a read, sources. A cursor opens only under the same question, and for its own source.
	question string
	// call covers the question and those that choose a page. An approval holds only for the same call.
	call string
}

// bind takes the arguments as they were typed. If a link's cursor worked with the
// real id too, a caller could confirm a guess of that id at no cost.
func bind(in *pseudonym.Scope, name tool.Name, args *privacyv1.Arguments) (binding, error) {
	parts, err := questionParts(name, args)
	if err != nil {
		return binding{}, err
	}
	question := in.Fingerprint(parts...)

	page := []string{args.GetCursor(), strconv.FormatInt(args.GetLimit(), 10)}
	call := in.Fingerprint(slices.Concat([]string{question}, page, distinct(args.GetSources()))...)
	return binding{question: question, call: call}, nil
}

// questionParts spells out the type, the id and the filters, in a form that stored
// approvals and cursors depend on. If the message holds anything else, its whole
// encoding follows as one more part.
func questionParts(name tool.Name, args *privacyv1.Arguments) ([]string, error) {
	parts := []string{string(name), args.GetEntityType(), args.GetSubjectId()}
	spelledOut := &privacyv1.Arguments{EntityType: args.GetEntityType(), SubjectId: args.GetSubjectId()}
	for _, f := range args.GetFilters() {
		words := append([]string{f.GetField(), f.GetOp()}, f.GetValues()...)
		parts = append(parts, string(lenprefix.Join(words...)))
		spelledOut.Filters = append(spelledOut.Filters, &privacyv1.Filter{Field: f.GetField(), Op: f.GetOp(), Values: f.GetValues()})
	}

	whole := withoutPage(name, args)
	if proto.Equal(whole, spelledOut) {
		return parts, nil
	}
	encoded, err := proto.MarshalOptions{Deterministic: true}.Marshal(whole)
	if err != nil {
		return nil, refusal.InvalidArgument
	}
	// A filter's part begins with a length, whose first byte is zero, so none can be taken for this one.
	return append(parts, "whole:"+string(encoded)), nil
}

// withoutPage keeps the sources of a search, since they decide which sources a cursor leads on to.
func withoutPage(name tool.Name, args *privacyv1.Arguments) *privacyv1.Arguments {
	rest := &privacyv1.Arguments{}
	proto.Merge(rest, args)
	rest.Cursor = ""
	rest.Limit = 0
	rest.Sources = nil
	if name.Spec().Plan == tool.PlanSearch {
		rest.Sources = distinct(args.GetSources())
	}
	return rest
}

func distinct[Word ~string](words []Word) []Word {
	return slices.Compact(slices.Sorted(slices.Values(words)))
}
