// Package testsigner stands in for a key that is kept in a device.
package testsigner

import (
	"crypto"
	"errors"
	"io"
	"sync/atomic"
)

// ErrDown is what a Signer returns while it is down.
var ErrDown = errors.New("the signer is down")

// Signer signs with a real key, which it does not give away, unless it is Down.
type Signer struct {
	Down atomic.Bool
	key  crypto.Signer
}

// New returns a signer that is up.
func New(key crypto.Signer) *Signer { return &Signer{key: key} }

// Public implements crypto.Signer.
func (s *Signer) Public() crypto.PublicKey { return s.key.Public() }

// Sign implements crypto.Signer.
func (s *Signer) Sign(rand io.Reader, digest []byte, opts crypto.SignerOpts) ([]byte, error) {
	if s.Down.Load() {
		return nil, ErrDown
	}
	return s.key.Sign(rand, digest, opts)
}
