package checkpoint

import (
	"crypto"
	"crypto/ecdsa"
	"crypto/ed25519"
	"crypto/elliptic"
	"crypto/rand"
	"errors"
	"testing"

	"golang.org/x/mod/sumdb/note"

	"github.com/dataprism-go/dataprism/internal/testing/testsigner"
)

func TestCheckpointsAreSignedThroughASigner(t *testing.T) {
	otherKind, err := ecdsa.GenerateKey(elliptic.P256(), rand.Reader)
	if err != nil {
		t.Fatal(err)
	}
	empty := Checkpoint{Origin: "log", Tree: Empty()}
	for role, newSigner := range map[string]func(Name, crypto.Signer) (note.Signer, Key, error){"log": LogSigner, "witness": Cosigner} {
		device := testsigner.New(ed25519.NewKeyFromSeed(make([]byte, ed25519.SeedSize)))
		signer, key, err := newSigner("log", device)
		if err != nil {
			t.Fatal(err)
		}
		signed, err := empty.Sign(signer)
		if err != nil {
			t.Fatal(err)
		}
		if got, err := Open(signed, key); err != nil || got.Checkpoint != empty {
			t.Errorf("%s: the library's verifier read %v, %v", role, got.Checkpoint, err)
		}
		device.Down.Store(true)
		if signed, err := empty.Sign(signer); signed != nil || !errors.Is(err, testsigner.ErrDown) {
			t.Errorf("%s: a signer that is down gave %q, %v", role, signed, err)
		}
		if _, _, err := newSigner("log", otherKind); err == nil {
			t.Errorf("%s: an ECDSA key was accepted", role)
		}
	}
}
