package deskclient

import (
	"strings"

	privacyv1 "github.com/dataprism-go/dataprism/gen/dataprism/privacy/v1"
	"github.com/dataprism-go/dataprism/internal/model/refusal"
	"github.com/dataprism-go/dataprism/services/reident/internal/outcome"
)

// relayed has reident's code for each of privacy's. Any other means that privacy could not decide.
var relayed = map[refusal.Code]outcome.Code{
	refusal.InvalidArgument:   outcome.InvalidArgument,
	refusal.UnknownEntityType: outcome.InvalidArgument,
	refusal.InvalidLink:       outcome.InvalidArgument,
	refusal.Paused:            outcome.Paused,
	refusal.ScopeClosed:       outcome.ScopeClosed,
	refusal.ScopeReadBudget:   outcome.DailyCap,
	refusal.CallerRateLimited: outcome.RateLimited,
	refusal.ToolNotPermitted:  outcome.NoDesk,
	refusal.AuditUnavailable:  outcome.AuditUnavailable,
	refusal.Unavailable:       outcome.SourcesUnavailable,
	refusal.NoSourceData:      outcome.SourcesUnavailable,
	refusal.TooManyRecords:    outcome.Withheld,
	refusal.ResponseTooLarge:  outcome.Withheld,
	refusal.UnclassifiedField: outcome.Withheld,
	refusal.ValidationFailed:  outcome.Withheld,
}

// refusalOf keeps of privacy's refusal only a known code, and the advice on a known mistake.
// Advice names what would be valid in the catalogue's words, and never holds what was typed.
func refusalOf(r *privacyv1.Refusal) error {
	theirs := refusal.Code(r.GetCode())
	ours, known := relayed[theirs]
	if !known {
		return outcome.PrivacyUnavailable
	}
	mistake := refusal.Mistake(r.GetMistake())
	if mistake.IsOf(theirs) {
		advice := mistake.In(r.GetArgument(), r.GetValid()...)
		return ours.Because(strings.TrimPrefix(advice.Error(), string(theirs)+": "))
	}
	if ours == outcome.Withheld {
		return ours.Because(theirs.Error()) // which says why
	}
	return ours
}
