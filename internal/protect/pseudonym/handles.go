package pseudonym

import (
	"encoding/base64"
	"encoding/binary"
	"math"
	"strings"

	"github.com/tink-crypto/tink-go/v2/daead/subtle"

	"github.com/dataprism-go/dataprism/internal/base/keys"
	"github.com/dataprism-go/dataprism/internal/base/lenprefix"
	"github.com/dataprism-go/dataprism/internal/model/catalog"
)

const (
	// LinkPrefix tells a link from a real id.
	LinkPrefix = "ref_"
	// linkBlock hides the length of an id within a link.
	linkBlock = 32
)

var handleEncoding = base64.RawURLEncoding.Strict()

// Handles seals the links and cursors that a model hands back. It uses AES-SIV
// (RFC 5297), so one subject has one link, and nothing has to be stored.
type Handles struct {
	siv *subtle.AESSIV
}

// Handles returns the scope's handles, for use by one goroutine.
func (s *Scope) Handles() (*Handles, error) {
	first, second := s.key.MAC("handle-key", "1"), s.key.MAC("handle-key", "2")
	siv, err := subtle.NewAESSIV(append(first[:], second[:]...))
	return &Handles{siv}, err
}

func (h *Handles) seal(plain []byte, context ...string) (string, error) {
	sealed, err := h.siv.EncryptDeterministically(plain, lenprefix.Join(context...))
	return handleEncoding.EncodeToString(sealed), err
}

func (h *Handles) open(text string, context ...string) ([]byte, bool) {
	sealed, err := handleEncoding.DecodeString(text)
	if err != nil || strings.ContainsAny(text, "\r\n") { // the decoder skips line breaks
		return nil, false
	}
	plain, err := h.siv.DecryptDeterministically(sealed, lenprefix.Join(context...))
	return plain, err == nil
}

// Link lets a model ask about a subject without seeing its id.
func (h *Handles) Link(subject Subject) (string, error) {
	// A source's name never holds a slash.
	sealed, err := h.seal(keys.Pad([]byte(subject.Keyspace+"/"+subject.ID), linkBlock), "link-v1", string(subject.Type))
	return LinkPrefix + sealed, err
}

// OpenLink fails alike on a link from another scope, for another type, or altered.
func (h *Handles) OpenLink(t catalog.EntityType, link string) (Subject, bool) {
	padded, authentic := h.open(strings.TrimPrefix(link, LinkPrefix), "link-v1", string(t))
	plain, _ := keys.Unpad(padded)
	keyspace, id, _ := strings.Cut(string(plain), "/")
	return Subject{t, keyspace, id}, authentic
}

// Cursor is where the next page of one source's records starts.
type Cursor struct {
	Source string
	Offset int
}

// SealCursor binds a cursor to the question that it continues.
func (h *Handles) SealCursor(question string, c Cursor) (string, error) {
	return h.seal(binary.BigEndian.AppendUint32(nil, uint32(c.Offset&math.MaxInt32)), "cursor-v1", question, c.Source)
}

// OpenCursor reads a cursor of this question into one of these sources. Trying
// each, and not naming it, keeps a cursor short.
func (h *Handles) OpenCursor(question, text string, sources []string) (Cursor, bool) {
	for _, source := range sources {
		if plain, ok := h.open(text, "cursor-v1", question, source); ok {
			return Cursor{source, int(binary.BigEndian.Uint32(plain))}, true
		}
	}
	return Cursor{}, false
}
