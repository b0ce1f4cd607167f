package reverseindex

import (
	"bytes"
	"crypto/ecdh"
	"crypto/ed25519"
	"crypto/rand"
	"errors"
	"testing"

	reverseindexv1 "github.com/dataprism-go/dataprism/gen/dataprism/reverseindex/v1"
	"github.com/dataprism-go/dataprism/internal/testing/testsigner"
)

func TestOpen(t *testing.T) {
	own, _ := ecdh.X25519().GenerateKey(rand.Reader)
	other, _ := ecdh.X25519().GenerateKey(rand.Reader)
	privacy, signer, _ := ed25519.GenerateKey(nil)
	stranger, _, _ := ed25519.GenerateKey(nil)
	owns, signers := []*ecdh.PrivateKey{other, own}, []ed25519.PublicKey{stranger, privacy}

	sealed, err := NewEnvelope(own.PublicKey()).Seal([]*reverseindexv1.Entry{{SubjectId: "customer-7"}}, signer)
	if err != nil || bytes.Contains(sealed, []byte("customer-7")) {
		t.Fatalf("got %q, %v", sealed, err)
	}
	if got, err := Open(sealed, owns, signers); err != nil || len(got) != 1 || got[0].GetSubjectId() != "customer-7" {
		t.Errorf("got %v, %v", got, err)
	}
	if _, err := Open(sealed, owns[:1], signers); !errors.Is(err, ErrUnreadable) {
		t.Errorf("another recipient: got %v", err)
	}
	if _, err := Open(sealed, owns, signers[:1]); !errors.Is(err, ErrForged) {
		t.Errorf("another signer: got %v", err)
	}
	for i := range sealed {
		altered := bytes.Clone(sealed)
		altered[i] ^= 1
		if _, err := Open(altered, owns, signers[1:]); !errors.Is(err, ErrForged) {
			t.Errorf("byte %d: got %v", i, err)
		}
	}
}

func TestABatchThatCannotBeSignedIsNotSealed(t *testing.T) {
	own, err := ecdh.X25519().GenerateKey(rand.Reader)
	if err != nil {
		t.Fatal(err)
	}
	device := testsigner.New(ed25519.NewKeyFromSeed(make([]byte, ed25519.SeedSize)))
	device.Down.Store(true)
	if sealed, err := NewEnvelope(own.PublicKey()).Seal(nil, device); sealed != nil || !errors.Is(err, testsigner.ErrDown) {
		t.Errorf("got %d bytes and %v", len(sealed), err)
	}
}
