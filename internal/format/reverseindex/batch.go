// Package reverseindex is the envelope in which privacy tells reident whom each
// tag stands for. Privacy can seal one and never open it again.
package reverseindex

import (
	"crypto"
	"crypto/ecdh"
	"crypto/ed25519"
	"crypto/hpke"
	"errors"
	"slices"
	"strconv"

	"google.golang.org/protobuf/proto"

	reverseindexv1 "github.com/dataprism-go/dataprism/gen/dataprism/reverseindex/v1"
	"github.com/dataprism-go/dataprism/internal/base/keys"
	"github.com/dataprism-go/dataprism/internal/base/lenprefix"
)

const (
	version  = 1
	use      = "dataprism-reverse-index-v1"
	padBlock = 512
)

// The two ways in which a batch fails to open.
var (
	// ErrForged is for a message that privacy did not sign.
	ErrForged = errors.New("the batch is not signed by privacy")
	// ErrUnreadable is for a genuine batch that needs another key or a later release.
	ErrUnreadable = errors.New("the batch is sealed to a key that is not configured, or is of a later version")
)

// Envelope is a fresh HPKE context for one batch. Making it is most of the cost
// of sealing, and can be done before the batch exists.
type Envelope struct {
	to           *ecdh.PublicKey
	encapsulated []byte
	sender       *hpke.Sender
	err          error
}

// NewEnvelope returns an envelope to reident. Seal reports any failure.
func NewEnvelope(to *ecdh.PublicKey) *Envelope {
	e := &Envelope{to: to}
	recipient, err := hpke.NewDHKEMPublicKey(to)
	if e.err = err; err == nil {
		e.encapsulated, e.sender, e.err = hpke.NewSender(recipient, hpke.HKDFSHA256(), hpke.ChaCha20Poly1305(), []byte(use))
	}
	return e
}

var errUsed = errors.New("the envelope has been used")

// Seal encrypts entries and signs the result, once.
func (e *Envelope) Seal(entries []*reverseindexv1.Entry, signer crypto.Signer) ([]byte, error) {
	plain, err := proto.Marshal(&reverseindexv1.Batch{Entries: entries})
	if err = errors.Join(err, e.err); err != nil {
		return nil, err
	}
	e.err = errUsed
	ciphertext, err := e.sender.Seal(nil, keys.Pad(plain, padBlock))
	if err != nil {
		return nil, err
	}
	sealed := &reverseindexv1.SealedBatch{Version: version, Recipient: e.to.Bytes(), Ciphertext: slices.Concat(e.encapsulated, ciphertext)}
	sealed.Signature, err = keys.Sign(signer, signedBytes(sealed))
	if err != nil {
		return nil, err
	}
	return proto.Marshal(sealed)
}

// Open checks a batch's signature and decrypts it with whichever key it is for.
func Open(message []byte, own []*ecdh.PrivateKey, signers []ed25519.PublicKey) ([]*reverseindexv1.Entry, error) {
	sealed := &reverseindexv1.SealedBatch{}
	if proto.Unmarshal(message, sealed) != nil || !slices.ContainsFunc(signers, func(key ed25519.PublicKey) bool {
		return ed25519.Verify(key, signedBytes(sealed), sealed.GetSignature())
	}) {
		return nil, ErrForged
	}
	i := slices.IndexFunc(own, func(key *ecdh.PrivateKey) bool { return slices.Equal(key.PublicKey().Bytes(), sealed.GetRecipient()) })
	if i < 0 || sealed.GetVersion() != version {
		return nil, ErrUnreadable
	}
	key, err := hpke.NewDHKEMPrivateKey(own[i])
	if err != nil {
		return nil, ErrUnreadable
	}
	padded, err := hpke.Open(key, hpke.HKDFSHA256(), hpke.ChaCha20Poly1305(), []byte(use), sealed.GetCiphertext())
	plain, ok := keys.Unpad(padded)
	batch := &reverseindexv1.Batch{}
	if err != nil || !ok || proto.Unmarshal(plain, batch) != nil {
		return nil, ErrUnreadable
	}
	return batch.GetEntries(), nil
}

func signedBytes(b *reverseindexv1.SealedBatch) []byte {
	return lenprefix.Join(use, strconv.FormatUint(uint64(b.GetVersion()), 10), string(b.GetRecipient()), string(b.GetCiphertext()))
}
