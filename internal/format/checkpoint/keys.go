package checkpoint

import (
	"crypto/ed25519"
	"encoding/base64"
	"errors"
	"regexp"
	"strings"

	cosignature "github.com/transparency-dev/formats/note"
	"golang.org/x/mod/sumdb/note"
)

// Name is a log's origin or a witness's name.
type Name string

var nameForm = regexp.MustCompile(`^[!-*,-~]{1,255}$`)

// UnmarshalText accepts what can also be the name of a key.
func (n *Name) UnmarshalText(text []byte) error {
	if !nameForm.Match(text) {
		return errors.New("must be at most 255 ASCII characters with no space or +, such as example.com/audit")
	}
	*n = Name(text)
	return nil
}

// Key is a public key, and its text as a C2SP verifier key: NAME+ID+KEY.
type Key struct {
	note.Verifier
	Text string
}

// Material returns the key without its name or type. One witness under two
// names has the same.
func (k Key) Material() string {
	raw, _ := base64.StdEncoding.DecodeString(strings.SplitN(k.Text, "+", 3)[2]) // it was parsed before
	return string(raw[1:])
}

// ParseLogKey reads the verifier key of a log.
func ParseLogKey(text string) (Key, error) {
	verifier, err := note.NewVerifier(text)
	if err != nil {
		return Key{}, errors.New("must be a log's Ed25519 verifier key, NAME+ID+KEY")
	}
	return Key{verifier, text}, nil
}

// ParseWitnessKey reads the verifier key of a witness, Ed25519 or ML-DSA-44.
func ParseWitnessKey(text string) (Key, error) {
	text = strings.TrimSpace(text)
	verifier, err := cosignature.NewVerifierForCosignatureV1(text)
	if err != nil {
		return Key{}, errors.New("must be a witness's verifier key, NAME+ID+KEY")
	}
	return Key{verifier, text}, nil
}

// ReadWitnessKey reads a file that holds a witness's verifier key.
func ReadWitnessKey(path string) (Key, error) {
	data, err := ReadFile(path, MaxSize)
	if err != nil {
		return Key{}, err
	}
	return ParseWitnessKey(string(data))
}

// LogKey returns the key that checks the checkpoints of a log.
func LogKey(origin Name, public ed25519.PublicKey) (Key, error) {
	text, err := note.NewEd25519VerifierKey(string(origin), public)
	if err != nil {
		return Key{}, err
	}
	return ParseLogKey(text)
}
