package checkpoint

import (
	"bytes"
	"context"
	"encoding/base64"
	"errors"
	"fmt"
	"net/http"
	"time"

	"github.com/go-json-experiment/json"
	cosignature "github.com/transparency-dev/formats/note"
	"golang.org/x/mod/sumdb/note"
	"golang.org/x/mod/sumdb/tlog"
)

const (
	// acknowledgementsHeader has a space, which no origin has, so the note is never a checkpoint.
	acknowledgementsHeader = "dataprism rollbacks v1\n"
	// attachmentPrefix makes the attached note look like a signature by an unknown key, which other readers ignore.
	attachmentPrefix = "— dataprism-rollbacks-v1 "
)

// ErrBadAcknowledgements means that a witness's list of rollbacks cannot be read.
var ErrBadAcknowledgements = errors.New("its list of rollbacks is damaged")

// Rollback says that a log once signed a checkpoint that it no longer extends.
type Rollback struct {
	// Records and Root are those of the abandoned checkpoint.
	Records int64     `json:"records"`
	Root    tlog.Hash `json:"root"`
	// Kept is how many of its first records the log is known to hold still. Any of the others may be lost.
	Kept int64 `json:"kept"`
}

// Abandoned returns the tree that the log no longer extends.
func (r Rollback) Abandoned() tlog.Tree { return tlog.Tree{N: r.Records, Hash: r.Root} }

// Acknowledgement is a rollback that a witness's owner has accepted.
type Acknowledgement struct {
	Rollback
	Time time.Time `json:"acknowledged"`
}

// SignAcknowledgements returns a note in which a witness lists rollbacks of a log.
func SignAcknowledgements(origin string, all []Acknowledgement, witness note.Signer) ([]byte, error) {
	list, err := json.Marshal(all)
	if err != nil {
		return nil, err
	}
	return note.Sign(&note.Note{Text: fmt.Sprintf("%s%s\n%s\n", acknowledgementsHeader, origin, list)}, witness)
}

// OpenAcknowledgements reads such a note. If its signer is another witness, the error is ErrUnsigned.
func OpenAcknowledgements(signed []byte, origin string, witness note.Verifier) ([]Acknowledgement, error) {
	_, err := note.Open(signed, note.VerifierList(witness))
	if errors.As(err, new(*note.UnverifiedNoteError)) {
		return nil, ErrUnsigned
	}
	if err != nil {
		return nil, ErrBadAcknowledgements
	}
	return ClaimedAcknowledgements(signed, origin)
}

// ClaimedAcknowledgements reads such a note without checking its signature.
func ClaimedAcknowledgements(signed []byte, origin string) ([]Acknowledgement, error) {
	rest, named := bytes.CutPrefix(signed, []byte(acknowledgementsHeader+origin+"\n"))
	list, _, _ := bytes.Cut(rest, []byte{'\n'})
	var all []Acknowledgement
	if !named || json.Unmarshal(list, &all) != nil {
		return nil, ErrBadAcknowledgements
	}
	return all, nil
}

// Attach adds a note of acknowledgements to a signed checkpoint, so that the two are stored and served as one.
func Attach(cosigned, acknowledgements []byte) []byte {
	return fmt.Appendf(cosigned, "%s%s\n", attachmentPrefix, base64.StdEncoding.EncodeToString(acknowledgements))
}

// Attachments returns the notes that Attach added, unchecked.
func (s Signed) Attachments() [][]byte {
	var all [][]byte
	for _, signature := range s.Note.UnverifiedSigs {
		if bytes.HasPrefix(SignatureLine(signature), []byte(attachmentPrefix)) {
			attached, _ := base64.StdEncoding.DecodeString(signature.Base64) // note.Open has decoded it before
			all = append(all, attached)
		}
	}
	return all
}

// RollbackRequest asks Data Prism's own witness to follow a log that no longer extends what the witness holds.
type RollbackRequest struct {
	// Checkpoint is the log's latest.
	Checkpoint []byte `json:"checkpoint"`
	// Base is a checkpoint that the witness cosigned and that Checkpoint extends, as BaseProof shows.
	// Without one, every record that the witness has seen counts as given up.
	Base      []byte         `json:"base,omitempty"`
	BaseProof tlog.TreeProof `json:"baseProof,omitempty"`
	// Record is the log's own record of the rollback. RecordProof shows it under Checkpoint, at Index.
	Record      []byte           `json:"record"`
	Index       int64            `json:"index"`
	RecordProof tlog.RecordProof `json:"recordProof"`
}

// RollbackPath is where the witness takes a RollbackRequest, as JSON.
const RollbackPath = "/dataprism/v1/rollback"

// ErrUnacknowledged means that the witness has kept a request, and waits for its owner.
var ErrUnacknowledged = errors.New("the witness waits for its owner to acknowledge the gap")

// RequestRollback returns nil once the witness holds the request's checkpoint.
func (u URL) RequestRollback(ctx context.Context, r RollbackRequest) error {
	body, err := json.Marshal(r)
	if err != nil {
		return err
	}
	status, _, err := u.exchange(ctx, http.MethodPost, RollbackPath, body)
	switch {
	case err != nil:
		return err
	case status == http.StatusOK:
		return nil
	case status == http.StatusAccepted:
		return ErrUnacknowledged
	}
	return fmt.Errorf("the witness answered the request for a rollback with status %d", status)
}

// CosignedAt returns the time of a cosignature that has been verified.
func CosignedAt(signature note.Signature) time.Time {
	at, _ := cosignature.CoSigV1Timestamp(signature) // a good cosignature has one
	return at.UTC()
}
