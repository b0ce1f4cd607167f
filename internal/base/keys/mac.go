package keys

import (
	"crypto/hmac"
	"crypto/sha256"
	"hash"
	"sync"

	"github.com/dataprism-go/dataprism/internal/base/lenprefix"
)

// Prepared returns k.MAC for many uses: setting HMAC up costs more than a short message does.
func (k Symmetric) Prepared() *PreparedMAC {
	return &PreparedMAC{state: &macState{mac: hmac.New(sha256.New, k.bytes())}}
}

// PreparedMAC is safe for concurrent use.
type PreparedMAC struct {
	// A pointer, which fmt prints as an address.
	state *macState
}

type macState struct {
	sync.Mutex
	mac     hash.Hash
	scratch []byte
}

// MAC returns what Symmetric.MAC does.
func (p *PreparedMAC) MAC(parts ...string) [sha256.Size]byte {
	s := p.state
	s.Lock()
	defer s.Unlock()
	s.mac.Reset()
	s.scratch = lenprefix.Append(s.scratch[:0], parts...)
	s.mac.Write(s.scratch)
	s.scratch = s.mac.Sum(s.scratch[:0])
	return [sha256.Size]byte(s.scratch)
}
