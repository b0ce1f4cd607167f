package deskclient

import (
	"context"
	"errors"
	"log/slog"
	"strings"
	"testing"

	"google.golang.org/grpc"

	deskv1 "github.com/dataprism-go/dataprism/gen/dataprism/desk/v1"
	orchestratorv1 "github.com/dataprism-go/dataprism/gen/dataprism/orchestrator/v1"
	privacyv1 "github.com/dataprism-go/dataprism/gen/dataprism/privacy/v1"
	"github.com/dataprism-go/dataprism/services/reident/internal/outcome"
)

func TestOnlyKnownWordsOfARefusalAreRelayed(t *testing.T) {
	for _, c := range []struct {
		refusal  *privacyv1.Refusal
		code     outcome.Code
		sentence string
	}{
		{nil, outcome.PrivacyUnavailable, "cannot be reached"},
		{&privacyv1.Refusal{Code: "leaked"}, outcome.PrivacyUnavailable, "cannot be reached"},
		{&privacyv1.Refusal{Code: "PAUSED", Mistake: "leaked", Valid: []string{"leaked"}}, outcome.Paused, "stays approved"},
		{&privacyv1.Refusal{Code: "SCOPE_READ_BUDGET", Mistake: "DESK_BUDGET"}, outcome.DailyCap, "subjects_per_day"},
		{&privacyv1.Refusal{Code: "INVALID_ARGUMENT", Mistake: "NOT_LOOKED_UP_BY", Valid: []string{"email"}}, outcome.InvalidArgument, "Valid: email"},
		{&privacyv1.Refusal{Code: "UNCLASSIFIED_FIELD"}, outcome.Withheld, "does not classify"},
	} {
		got := outcome.Of(refusalOf(c.refusal))
		if got.Code != c.code || !strings.Contains(got.Sentence, c.sentence) || strings.Contains(got.Sentence, "leaked") {
			t.Errorf("%v gave %v", c.refusal, got)
		}
	}
}

// forger is an orchestrator that makes up its own outcome.
type forger struct{}

func (forger) Gather(context.Context, *orchestratorv1.GatherRequest, ...grpc.CallOption) (*orchestratorv1.GatherResponse, error) {
	return &orchestratorv1.GatherResponse{SealedOutcome: make([]byte, 64)}, nil
}

func TestAnOutcomeThatPrivacyDidNotSealIsRefused(t *testing.T) {
	client := &Client{Orchestrator: forger{}, Log: slog.New(slog.DiscardHandler)}
	admission := &privacyv1.Admission{CallKey: []byte(strings.Repeat("k", 32)), ValidForMs: 60_000}
	err := client.gather(t.Context(), nil, admission, &deskv1.Revealed{})
	if !errors.Is(err, outcome.SourcesUnavailable) {
		t.Error(err)
	}
}
