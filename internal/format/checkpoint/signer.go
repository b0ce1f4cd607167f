package checkpoint

import (
	"crypto"
	"encoding/binary"
	"fmt"
	"time"

	cosignature "github.com/transparency-dev/formats/note"
	"golang.org/x/mod/sumdb/note"

	"github.com/dataprism-go/dataprism/internal/base/keys"
)

// The note libraries' own signers take a key's seed, which a crypto.Signer does
// not give. So signing is done here, and verifying is left to the libraries.

// LogSigner returns what signs the checkpoints of a log, and its public key.
func LogSigner(origin Name, signer crypto.Signer) (note.Signer, Key, error) {
	key, err := plainKey(origin, signer)
	if err != nil {
		return nil, Key{}, err
	}
	return logSigner{key, signer}, key, nil
}

// Cosigner returns what makes a witness's cosignatures, and its public key.
func Cosigner(name Name, signer crypto.Signer) (note.Signer, Key, error) {
	plain, err := plainKey(name, signer)
	if err != nil {
		return nil, Key{}, err
	}
	text, err := cosignature.VKeyToCosignatureV1(plain.Text)
	if err != nil {
		return nil, Key{}, err
	}
	key, err := ParseWitnessKey(text)
	if err != nil {
		return nil, Key{}, err
	}
	return cosigner{key, signer}, key, nil
}

func plainKey(name Name, signer crypto.Signer) (Key, error) {
	public, err := keys.Ed25519Public(signer)
	if err != nil {
		return Key{}, err
	}
	return LogKey(name, public)
}

// logSigner makes the Ed25519 signatures of C2SP signed-note.
type logSigner struct {
	Key
	signer crypto.Signer
}

func (s logSigner) Sign(text []byte) ([]byte, error) { return keys.Sign(s.signer, text) }

// cosigner makes the Ed25519 signatures of C2SP tlog-cosignature, version 1.
type cosigner struct {
	Key
	signer crypto.Signer
}

// Sign signs the time together with the text, and returns the time followed by the signature.
func (s cosigner) Sign(text []byte) ([]byte, error) {
	now := uint64(time.Now().Unix()) //nolint:gosec // it is after 1970
	signature, err := keys.Sign(s.signer, fmt.Appendf(nil, "cosignature/v1\ntime %d\n%s", now, text))
	if err != nil {
		return nil, err
	}
	return append(binary.BigEndian.AppendUint64(nil, now), signature...), nil
}
