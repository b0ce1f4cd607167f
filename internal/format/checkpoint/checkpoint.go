// Package checkpoint is what the audit log and its witnesses share: the C2SP
// formats signed-note, tlog-checkpoint and tlog-cosignature, and the
// tlog-witness protocol.
package checkpoint

import (
	"bytes"
	"crypto/sha256"
	"encoding/hex"
	"errors"
	"fmt"
	"io"
	"os"
	"strconv"
	"strings"

	"golang.org/x/mod/sumdb/note"
	"golang.org/x/mod/sumdb/tlog"
)

// MaxSize limits a signed checkpoint, and each message of the witness protocol.
const MaxSize = 128 << 10

// Errors of the format. The note package's own would repeat the input.
var (
	ErrMalformed = errors.New("it is not a signed checkpoint")
	ErrUnsigned  = errors.New("it has no valid signature by a known key")
)

// Checkpoint commits to the first N records of the log that Origin names.
type Checkpoint struct {
	Origin string
	tlog.Tree
}

// Empty is the tree of no records, as RFC 6962 defines it.
func Empty() tlog.Tree { return tlog.Tree{Hash: sha256.Sum256(nil)} }

// Sign returns the checkpoint as a signed note.
func (c Checkpoint) Sign(signer note.Signer) ([]byte, error) {
	return note.Sign(&note.Note{Text: fmt.Sprintf("%s\n%d\n%s\n", c.Origin, c.N, c.Hash)}, signer)
}

// Signed is a checkpoint with at least one good signature.
type Signed struct {
	Checkpoint
	// Note.Sigs holds the good signatures.
	Note *note.Note
}

// Open reads a checkpoint that one of the keys has signed. It ignores signatures
// by other keys, and refuses a bad one by any of these.
func Open(data []byte, keys ...note.Verifier) (Signed, error) {
	n, err := note.Open(data, note.VerifierList(keys...))
	if errors.As(err, new(*note.UnverifiedNoteError)) || errors.As(err, new(*note.InvalidSignatureError)) {
		return Signed{}, ErrUnsigned
	} else if err != nil {
		return Signed{}, ErrMalformed
	}
	lines := strings.Split(n.Text, "\n")
	if len(lines) < 4 || lines[0] == "" || strings.Contains(n.Text, "\n\n") {
		return Signed{}, ErrMalformed
	}
	size, ok := parseSize(lines[1])
	hash, err := tlog.ParseHash(lines[2])
	if !ok || err != nil {
		return Signed{}, ErrMalformed
	}
	return Signed{Checkpoint{lines[0], tlog.Tree{N: size, Hash: hash}}, n}, nil
}

// By returns the signature that a key made, if there is one.
func (s Signed) By(key note.Verifier) (note.Signature, bool) {
	for _, signature := range s.Note.Sigs {
		if signature.Name == key.Name() && signature.Hash == key.KeyHash() {
			return signature, true
		}
	}
	return note.Signature{}, false
}

// SignatureLine returns a signature as a note holds it.
func SignatureLine(s note.Signature) []byte { return fmt.Appendf(nil, "— %s %s\n", s.Name, s.Base64) }

// ClaimedOrigin returns the origin of a checkpoint that has not been checked.
func ClaimedOrigin(data []byte) string {
	origin, _, _ := bytes.Cut(data, []byte{'\n'})
	return string(origin)
}

// OriginHash names a log in a witness's URLs.
func OriginHash(origin string) string {
	digest := sha256.Sum256([]byte(origin))
	return hex.EncodeToString(digest[:])
}

// parseSize refuses sizes of 2^62 and more, which overflow tlog's arithmetic.
func parseSize(text string) (int64, bool) {
	size, err := strconv.ParseInt(text, 10, 63)
	return size, err == nil && size >= 0 && strconv.FormatInt(size, 10) == text
}

// ReadFile returns the content of a file of at most limit bytes.
func ReadFile(path string, limit int64) ([]byte, error) {
	f, err := os.Open(path)
	if err != nil {
		return nil, err
	}
	defer f.Close()
	data, err := io.ReadAll(io.LimitReader(f, limit+1))
	if int64(len(data)) > limit {
		return nil, fmt.Errorf("%s: the file is larger than %d KiB", path, limit>>10)
	}
	return data, err
}
