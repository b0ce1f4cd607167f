package admin

import (
	"crypto"
	"crypto/ecdh"
	"crypto/ed25519"
	"crypto/rand"
	"errors"

	"github.com/dataprism-go/dataprism/internal/base/keys"
)

// pair is the PEM of a new key. A symmetric key has no public part.
type pair struct{ private, public []byte }

func newStoreKey() (pair, error) { return pair{private: keys.NewSymmetric().PEM()}, nil }

func newIndexKey() (pair, error) {
	key, err := ecdh.X25519().GenerateKey(rand.Reader)
	if err != nil {
		return pair{}, err
	}
	return encode(key, key.PublicKey())
}

func newAuditKey() (pair, error) {
	public, private, err := ed25519.GenerateKey(nil)
	if err != nil {
		return pair{}, err
	}
	return encode(private, public)
}

func encode(private crypto.PrivateKey, public crypto.PublicKey) (pair, error) {
	privatePEM, privateErr := keys.PrivatePEM(private)
	publicPEM, publicErr := keys.PublicPEM(public)
	return pair{privatePEM, publicPEM}, errors.Join(privateErr, publicErr)
}
