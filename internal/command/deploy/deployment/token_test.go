package deployment

import (
	"crypto/ecdsa"
	"crypto/elliptic"
	"crypto/rand"
	"errors"
	"testing"
	"time"

	"github.com/go-jose/go-jose/v4"

	"github.com/dataprism-go/dataprism/internal/testing/testsigner"
)

func TestTokensAreSignedThroughASigner(t *testing.T) {
	private, err := ecdsa.GenerateKey(elliptic.P256(), rand.Reader)
	if err != nil {
		t.Fatal(err)
	}
	device := testsigner.New(private)
	key, err := newSigningKey(device)
	if err != nil {
		t.Fatal(err)
	}
	issuer := &Issuer{key: key}
	token, err := issuer.IDToken(Identity{Subject: "a"}, "client", "", time.Minute)
	if err != nil {
		t.Fatal(err)
	}
	parsed, err := jose.ParseSignedCompact(token, []jose.SignatureAlgorithm{jose.ES256})
	if err != nil {
		t.Fatal(err)
	}
	// A key set finds the key by the id in the token's header.
	if _, err := parsed.Verify(jose.JSONWebKeySet{Keys: []jose.JSONWebKey{issuer.PublicKey()}}); err != nil {
		t.Error(err)
	}
	device.Down.Store(true)
	if token, err := issuer.IDToken(Identity{Subject: "a"}, "client", "", time.Minute); token != "" || !errors.Is(err, testsigner.ErrDown) {
		t.Errorf("a signer that is down gave %q, %v", token, err)
	}
}
