// Package lookout asks the security team's witness what it last cosigned.
package lookout

import (
	"context"
	"time"

	cosignature "github.com/transparency-dev/formats/note"

	privacyv1 "github.com/dataprism-go/dataprism/gen/dataprism/privacy/v1"
	"github.com/dataprism-go/dataprism/internal/format/checkpoint"
	"github.com/dataprism-go/dataprism/services/reident/internal/foureyes"
	"github.com/dataprism-go/dataprism/services/reident/internal/outcome"
)

const askTime = 5 * time.Second

// Witness is a witness and the log to ask it about. The zero Witness is none.
type Witness struct {
	URL    checkpoint.URL
	Origin string
	Key    checkpoint.Key
}

// Checkpoint is one whose cosignature has been checked.
type Checkpoint struct {
	Origin   string    `json:"origin"`
	Records  int64     `json:"records"`
	Root     string    `json:"root"`
	Witness  string    `json:"witness"`
	Cosigned time.Time `json:"cosigned"`
	// Note is the checkpoint as the witness serves it, with its signatures.
	Note string `json:"note"`
}

// Latest returns the last checkpoint that the witness cosigned.
func (w Witness) Latest(ctx context.Context, caller *privacyv1.Caller) (Checkpoint, error) {
	switch {
	case !foureyes.IsRequester(caller) && !foureyes.IsApprover(caller):
		return Checkpoint{}, outcome.RoleRequired
	case w.URL == "":
		return Checkpoint{}, outcome.WitnessUnavailable.Because("Reident's config names no witness.")
	}
	ctx, cancel := context.WithTimeout(ctx, askTime)
	defer cancel()
	data, err := w.URL.Latest(ctx, w.Origin)
	if err != nil {
		return Checkpoint{}, outcome.WitnessUnavailable.Because("The witness cannot be reached, or has cosigned no checkpoint of this log yet.")
	}
	signed, err := checkpoint.Open(data, w.Key)
	if err != nil || signed.Origin != w.Origin {
		return Checkpoint{}, outcome.WitnessUnavailable.Because("The reply is not a checkpoint of this log with the witness's cosignature. Check the witness's key in reident's config.")
	}
	at, err := cosignature.CoSigV1Timestamp(signed.Note.Sigs[0])
	return Checkpoint{signed.Origin, signed.N, signed.Hash.String(), w.Key.Name(), at.UTC(), string(data)}, err
}
