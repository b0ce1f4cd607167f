package deskclient

import (
	"strings"

	privacyv1 "github.com/dataprism-go/dataprism/gen/dataprism/privacy/v1"
	"github.com/dataprism-go/dataprism/internal/model/refusal"
	"github.com/dataprism-go/dataprism/services/reident/internal/outcome"
)

// refusals says what each of privacy's refusals means to a person at the desk.
var refusals = map[refusal.Code]error{
	refusal.Paused:            outcome.Paused,
	refusal.ScopeClosed:       outcome.ScopeClosed,
	refusal.ScopeReadBudget:   outcome.DailyCap,
	refusal.ToolNotPermitted:  outcome.NoDesk,
	refusal.PurposeNotAllowed: outcome.PurposeNotAllowed,
	refusal.AuditUnavailable:  outcome.AuditUnavailable,
	refusal.Unavailable:       outcome.SourcesUnavailable,
	refusal.NoSourceData:      outcome.SourcesUnavailable,
	refusal.TooManyRecords:    outcome.Withheld.Because("There are more records than one request may fetch. Ask for less."),
	refusal.ResponseTooLarge:  outcome.Withheld.Because("The records are larger than one request may carry. Ask for less."),
	refusal.UnclassifiedField: outcome.Withheld.Because("A source returned a field that the catalogue does not classify. Ask an operator to classify it."),
	refusal.ValidationFailed:  outcome.Withheld.Because("The answer failed the leak check. Ask an operator to review the catalogue."),
}

// refusalOf keeps of privacy's refusal only a known code, and the advice on a known mistake.
func refusalOf(r *privacyv1.Refusal) error {
	code := refusal.Code(r.GetCode())
	if code == refusal.InvalidArgument || code == refusal.UnknownEntityType {
		return outcome.InvalidArgument.Because(adviceOn(code, r))
	}
	if err, known := refusals[code]; known {
		return err
	}
	return outcome.PrivacyUnavailable
}

// adviceOn names what would be valid, in the catalogue's words. It never holds what was typed.
func adviceOn(code refusal.Code, r *privacyv1.Refusal) string {
	mistake := refusal.Mistake(r.GetMistake())
	if !mistake.IsOf(code) {
		return "The desk's sources cannot be asked in this way. Check the scope, the entity type and the filters."
	}
	advice := mistake.In(r.GetArgument(), r.GetValid()...).Error()
	return strings.TrimPrefix(advice, string(code)+": ")
}
