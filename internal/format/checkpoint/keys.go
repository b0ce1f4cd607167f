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

// LogSigner returns what signs the checkpoints of a log, and its public key.
func LogSigner(origin Name, private ed25519.PrivateKey) (note.Signer, Key, error) {
	key, err := LogKey(origin, private.Public().(ed25519.PublicKey))
	if err != nil {
		return nil, Key{}, err
	}
	signer, err := note.NewSigner(signerText(key, private))
	return signer, key, err
}

// Cosigner returns what makes a witness's cosignatures, and its public key.
func Cosigner(name Name, private ed25519.PrivateKey) (note.Signer, Key, error) {
	plain, err := LogKey(name, private.Public().(ed25519.PublicKey))
	if err != nil {
		return nil, Key{}, err
	}
	signer, signerErr := cosignature.NewSignerForCosignatureV1(signerText(plain, private))
	text, textErr := cosignature.VKeyToCosignatureV1(plain.Text)
	key, err := ParseWitnessKey(text)
	return signer, key, errors.Join(signerErr, textErr, err)
}

// signerText returns a private key in the only form that the libraries take.
func signerText(public Key, private ed25519.PrivateKey) string {
	const algorithmEd25519 = 1
	parts := strings.SplitN(public.Text, "+", 3)
	seed := base64.StdEncoding.EncodeToString(append([]byte{algorithmEd25519}, private.Seed()...))
	return "PRIVATE+KEY+" + parts[0] + "+" + parts[1] + "+" + seed
}
