package engine

import (
	"slices"

	"github.com/dataprism-go/dataprism/internal/model/refusal"
	"github.com/dataprism-go/dataprism/internal/model/source"
)

// refusalOf returns what refuses the whole call, or nil if there is an answer.
// If no source answered, a source's refusal becomes the call's. If sources only failed,
// their statuses are the answer.
func refusalOf(call *Call, replies []*reply) error {
	var refused []*reply
	withoutData := 0
	for _, r := range replies {
		switch r.outcome.Status {
		case source.Answered:
			return nil
		case source.Refused:
			refused = append(refused, r)
		case source.NoData:
			withoutData++
		}
	}
	hasLeaked := func(r *reply) bool { return r.outcome.Reason == source.ValidationFailed }
	hasSearched := func(r *reply) bool { return !r.asked.hasNoValueToFollow() }
	switch {
	case slices.ContainsFunc(refused, hasLeaked):
		return refusal.ValidationFailed
	case len(refused) > 0:
		return refused[0].refusal()
	case withoutData < len(replies):
		return nil
	case !call.isSearch():
		return refusal.NoSourceData
	case slices.ContainsFunc(replies, hasSearched):
		return refusal.NoHits.In("")
	default:
		return refusal.NoValueToFollow.In("")
	}
}

// refusal returns what a refused source makes of a call that no other source answers.
func (r *reply) refusal() error {
	if r.advice != nil {
		return r.advice
	}
	switch r.outcome.Reason {
	case source.ScanTooLarge:
		return refusal.ScanTooLarge.In("", r.asked.listedFilters()...)
	case source.TextScanTooLarge:
		return refusal.TextScanTooLarge.In("", r.asked.listedFilters()...)
	case source.TooManyValues:
		return refusal.TooManyValues.In("")
	case source.ValueNotSendable:
		return refusal.ValueNotSendable.In("")
	default:
		return refusal.Parse(string(r.outcome.Reason))
	}
}
