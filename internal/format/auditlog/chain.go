package auditlog

import (
	"bytes"
	"crypto"
	"crypto/ed25519"
	"crypto/rand"
	"crypto/sha256"
	"encoding/base64"
	"encoding/hex"
	"errors"
	"fmt"
	"regexp"
	"strconv"
	"strings"
	"time"

	"github.com/go-json-experiment/json"
	"github.com/oklog/ulid/v2"

	"github.com/dataprism-go/dataprism/internal/base/identity"
	"github.com/dataprism-go/dataprism/internal/base/keys"
)

const (
	// MaxBatch limits one message of records, and so one record.
	MaxBatch = 512 << 10
	// overhead is the most that a line adds to its event.
	overhead = 320
	maxEvent = MaxBatch - overhead

	signaturePrefix = "dataprism-audit-v1\n"
	signatureOpen   = `,"sig":"`
	signatureClose  = `"}`
	signatureLength = len(signatureOpen) + 88 + len(signatureClose)
)

// Errors of the format.
var (
	ErrTooLarge  = errors.New("the audit record is too large")
	ErrMalformed = errors.New("not a record of format version 1")
)

// Hash is the SHA-256 of a line, without its newline.
type Hash = [sha256.Size]byte

// Head is the latest record of a chain. The zero Head comes before the first.
type Head struct {
	Seq  uint64 `json:"seq"`
	Hash Hash   `json:"hash"`
}

// Chain numbers, links and signs the records of one writer.
type Chain struct {
	writer string
	signer crypto.Signer
	head   Head
}

// NewChain starts a writer that has never existed before.
func NewChain(service identity.Name, signer crypto.Signer) Chain {
	return Chain{writer: string(service) + "." + NewID(), signer: signer}
}

// Writer returns the name that the chain's records carry.
func (c *Chain) Writer() string { return c.writer }

// NewID returns a ULID for a call, a request or a writer.
func NewID() string { return ulid.MustNew(ulid.Now(), rand.Reader).String() }

// Encode returns an event's JSON, stamped with the time if it has none. If the sources'
// lists of fields make it too large, the longest of them give way to counts.
func Encode(event Event) ([]byte, error) {
	if event.Time.IsZero() {
		event.Time = time.Now()
	}
	event.Time = event.Time.UTC().Truncate(time.Microsecond)
	body, err := json.Marshal(&event, json.Deterministic(true))
	if excess := len(body) - maxEvent; err == nil && excess > 0 {
		event.Sources = shorten(event.Sources, excess)
		body, err = json.Marshal(&event, json.Deterministic(true))
	}
	if len(body) > maxEvent {
		return nil, ErrTooLarge
	}
	return body, err
}

// Append returns encoded events as lines of the chain. The last is signed, and
// through the hashes its signature covers all that came before. If it cannot be
// signed, the chain stays where it was, so that the next batch leaves no gap.
func (c *Chain) Append(events ...[]byte) ([]byte, error) {
	var batch []byte
	head := c.head
	for i, event := range events {
		start := len(batch)
		batch = fmt.Appendf(batch, `{"v":1,"writer":"%s","seq":%d,"prev":"%x",%s`, c.writer, head.Seq+1, head.Hash, event[1:])
		if i == len(events)-1 {
			batch = batch[:len(batch)-1] // the signature goes before the closing brace
			signature, err := keys.Sign(c.signer, signedBytes(batch[start:]))
			if err != nil {
				return nil, err
			}
			batch = append(batch, signatureOpen...)
			batch = base64.StdEncoding.AppendEncode(batch, signature)
			batch = append(batch, signatureClose...)
		}
		head = Head{head.Seq + 1, sha256.Sum256(batch[start:])}
		batch = append(batch, '\n')
	}
	c.head = head
	return batch, nil
}

// signedBytes returns what is signed for the part of a line before its signature.
func signedBytes(part []byte) []byte {
	digest := sha256.Sum256(part)
	return append([]byte(signaturePrefix), digest[:]...)
}

// Link is the place of one line in its writer's chain.
type Link struct {
	Writer string
	Prev   Hash
	Head
	// Signature is nil except on the last line of a batch.
	Signature []byte
	signed    []byte
}

const writerPattern = `[a-z-]{1,32}\.[0-9A-Z]{26}`

var (
	header     = regexp.MustCompile(`^\{"v":1,"writer":"(` + writerPattern + `)","seq":([1-9][0-9]{0,17}),"prev":"`)
	writerName = regexp.MustCompile(`^` + writerPattern + `$`)
)

// IsWriter reports whether name has the form of a writer's.
func IsWriter(name string) bool { return writerName.MatchString(name) }

// ParseLink reads a line, without its newline.
func ParseLink(line []byte) (Link, error) {
	match := header.FindSubmatch(line[:min(len(line), 128)])
	if match == nil || len(line) < len(match[0])+66 || line[len(line)-1] != '}' {
		return Link{}, ErrMalformed
	}
	link := Link{Writer: string(match[1]), Head: Head{Hash: sha256.Sum256(line)}}
	link.Seq, _ = strconv.ParseUint(string(match[2]), 10, 64) // eighteen digits fit
	if _, err := hex.Decode(link.Prev[:], line[len(match[0]):][:64]); err != nil {
		return Link{}, ErrMalformed
	}
	if at := len(line) - signatureLength; at > 0 && bytes.HasPrefix(line[at:], []byte(signatureOpen)) {
		signature, err := base64.StdEncoding.Strict().AppendDecode(nil, line[at+len(signatureOpen):len(line)-len(signatureClose)])
		if err != nil || !bytes.HasSuffix(line, []byte(signatureClose)) {
			return Link{}, ErrMalformed
		}
		link.Signature, link.signed = signature, signedBytes(line[:at])
	}
	return link, nil
}

// Follows reports whether the link is the next after head.
func (l Link) Follows(head Head) bool { return l.Seq == head.Seq+1 && l.Prev == head.Hash }

// Service returns the service that the link's writer claims to be.
func (l Link) Service() identity.Name {
	name, _, _ := strings.Cut(l.Writer, ".")
	return identity.Name(name)
}

// KeyID names a public key in a start record.
func KeyID(public []byte) string {
	digest := sha256.Sum256(public)
	return hex.EncodeToString(digest[:8])
}

// Keys holds each service's public keys: the current one and any earlier ones.
type Keys map[identity.Name][]ed25519.PublicKey

// Signed reports whether the link carries a signature by its own service.
func (k Keys) Signed(l Link) bool {
	for _, key := range k[l.Service()] {
		if l.Signature != nil && ed25519.Verify(key, l.signed, l.Signature) {
			return true
		}
	}
	return false
}
