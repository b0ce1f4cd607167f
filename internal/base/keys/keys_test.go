package keys

import (
	"bytes"
	"crypto/ecdh"
	"crypto/ed25519"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"testing"
)

// The vector was computed outside Go.
func TestMACVector(t *testing.T) {
	key, err := SymmetricFrom(bytes.Repeat([]byte("k"), Size))
	if got := fmt.Sprintf("%x", key.MAC("a", "bc")); err != nil || got != "a5ad25f792cb49a995331bfd46ab03b6af696fc406d82f166990dbe82ae174ad" {
		t.Errorf("got %s, %v", got, err)
	}
}

func TestOpenRefusesAnyChange(t *testing.T) {
	key := NewSymmetric()
	sealed := key.Seal([]byte("plain"), "a", "bc")
	if plain, err := key.Open(sealed, "a", "bc"); err != nil || string(plain) != "plain" {
		t.Fatalf("got %q, %v", plain, err)
	}
	if bytes.Equal(sealed, key.Seal([]byte("plain"), "a", "bc")) {
		t.Error("the nonce was used twice")
	}
	refuse := func(what string, key Symmetric, sealed []byte, context ...string) {
		if _, err := key.Open(sealed, context...); !errors.Is(err, ErrNotAuthentic) {
			t.Errorf("%s: got %v", what, err)
		}
	}
	refuse("another key", key.Derive("other"), sealed, "a", "bc")
	refuse("another context", key, sealed, "ab", "c")
	for i := range sealed {
		altered := bytes.Clone(sealed)
		altered[i] ^= 1
		refuse(fmt.Sprint("byte ", i), key, altered, "a", "bc")
		refuse(fmt.Sprint("cut at ", i), key, sealed[:i], "a", "bc")
	}
}

func TestPadRoundTrip(t *testing.T) {
	for _, fill := range []byte{0, 0x80, 'a', 0xff} {
		for length := range 34 {
			plain := bytes.Repeat([]byte{fill}, length)
			padded := Pad(plain, 16)
			if got, ok := Unpad(padded); !ok || !bytes.Equal(got, plain) || len(padded)%16 != 0 {
				t.Errorf("%q: padded to %q, and back to %q", plain, padded, got)
			}
		}
	}
	if _, ok := Unpad([]byte("a\x00")); ok {
		t.Error("padding without its marker was accepted")
	}
}

func TestFiles(t *testing.T) {
	write := func(data []byte) string {
		path := filepath.Join(t.TempDir(), "key.pem")
		if err := os.WriteFile(path, data, 0o600); err != nil {
			t.Fatal(err)
		}
		return path
	}
	key := NewSymmetric()
	fromWindows := append([]byte("\ufeff"), bytes.ReplaceAll(key.PEM(), []byte("\n"), []byte("\r\n"))...)
	for _, data := range [][]byte{key.PEM(), fromWindows} {
		if got, err := ReadSymmetric(write(data)); err != nil || got.Reveal() != key.Reveal() {
			t.Errorf("the key did not come back: %v", err)
		}
	}
	_, private, _ := ed25519.GenerateKey(nil)
	data, _ := PrivatePEM(private)
	path := write(data)
	if got, err := ReadPrivate[ed25519.PrivateKey](path); err != nil || !got.Equal(private) {
		t.Errorf("the private key did not come back: %v", err)
	}
	_, asOtherKind := ReadPrivate[*ecdh.PrivateKey](path)
	_, asPublic := ReadPublic[ed25519.PublicKey](path)
	_, asSymmetric := ReadSymmetric(path)
	if asOtherKind == nil || asPublic == nil || asSymmetric == nil {
		t.Errorf("a key of the wrong kind was accepted: %v, %v, %v", asOtherKind, asPublic, asSymmetric)
	}
}
