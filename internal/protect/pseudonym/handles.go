package pseudonym

import (
	"encoding/base64"
	"slices"
	"strings"

	"github.com/tink-crypto/tink-go/v2/daead/subtle"

	"github.com/dataprism-go/dataprism/internal/base/keys"
	"github.com/dataprism-go/dataprism/internal/base/lenprefix"
	"github.com/dataprism-go/dataprism/internal/model/catalog"
)

const (
	// LinkPrefix tells a link from a real id.
	LinkPrefix = "ref_"
	// linkBlock is what an id is padded to a multiple of, so that a link hides the id's length.
	linkBlock = 32
)

// A handle is sealed with its use as associated data, so a link never opens as a cursor.
const useLink = "link-v1"

var handleEncoding = base64.RawURLEncoding.Strict()

// Handles seals the links and cursors that a model hands back. It uses AES-SIV
// (RFC 5297), which is deterministic, so one subject has one link and nothing
// has to be stored.
type Handles struct {
	siv *subtle.AESSIV
}

// Handles returns the scope's handles, for use by one goroutine.
func (s *Scope) Handles() (*Handles, error) {
	// AES-SIV takes a key of 64 bytes, and one MAC gives 32.
	firstHalf := s.key.MAC("handle-key", "1")
	secondHalf := s.key.MAC("handle-key", "2")
	siv, err := subtle.NewAESSIV(slices.Concat(firstHalf[:], secondHalf[:]))
	if err != nil {
		return nil, err
	}
	return &Handles{siv: siv}, nil
}

func (h *Handles) seal(plaintext []byte, associatedData ...string) (string, error) {
	ciphertext, err := h.siv.EncryptDeterministically(plaintext, lenprefix.Join(associatedData...))
	if err != nil {
		return "", err
	}
	return handleEncoding.EncodeToString(ciphertext), nil
}

func (h *Handles) open(handle string, associatedData ...string) (plaintext []byte, authentic bool) {
	// The base64 decoder skips line breaks, which would give one handle many spellings.
	if strings.ContainsAny(handle, "\r\n") {
		return nil, false
	}
	ciphertext, err := handleEncoding.DecodeString(handle)
	if err != nil {
		return nil, false
	}
	plaintext, err = h.siv.DecryptDeterministically(ciphertext, lenprefix.Join(associatedData...))
	if err != nil {
		return nil, false
	}
	return plaintext, true
}

// Link lets a model ask about a subject without seeing its id.
func (h *Handles) Link(subject Subject) (string, error) {
	// A keyspace is a source's name, which never holds a slash, so the first slash ends it.
	padded := keys.Pad([]byte(subject.Keyspace+"/"+subject.ID), linkBlock)
	sealed, err := h.seal(padded, useLink, string(subject.Type))
	if err != nil {
		return "", err
	}
	return LinkPrefix + sealed, nil
}

// OpenLink fails alike on a link from another scope, for another type, or altered.
func (h *Handles) OpenLink(entityType catalog.EntityType, link string) (Subject, bool) {
	padded, authentic := h.open(strings.TrimPrefix(link, LinkPrefix), useLink, string(entityType))
	if !authentic {
		return Subject{Type: entityType}, false
	}
	plaintext, _ := keys.Unpad(padded) // it is authentic, so Link padded it
	keyspace, id, _ := strings.Cut(string(plaintext), "/")
	return Subject{Type: entityType, Keyspace: keyspace, ID: id}, true
}
