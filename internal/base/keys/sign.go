package keys

import (
	"crypto"
	"crypto/ed25519"
	"crypto/rand"
	"errors"
	"fmt"
)

var errNotEd25519 = errors.New("the signing key is not an Ed25519 key")

// Sign returns the Ed25519 signature of a message. A signer may keep its key
// in a device or another service, so it can fail at any call. The caller then
// refuses whatever needed the signature.
func Sign(signer crypto.Signer, message []byte) ([]byte, error) {
	if _, err := Ed25519Public(signer); err != nil {
		return nil, err
	}
	// Ed25519 hashes the message itself, which the zero hash asks for.
	signature, err := signer.Sign(rand.Reader, message, crypto.Hash(0))
	if err != nil {
		return nil, fmt.Errorf("cannot sign: %w", err)
	}
	if len(signature) != ed25519.SignatureSize {
		return nil, errors.New("cannot sign: the signer did not return an Ed25519 signature")
	}
	return signature, nil
}

// Ed25519Public returns the key that verifies what Sign makes with a signer.
func Ed25519Public(signer crypto.Signer) (ed25519.PublicKey, error) {
	public, ok := signer.Public().(ed25519.PublicKey)
	if !ok {
		return nil, errNotEd25519
	}
	return public, nil
}
