package identity

import (
	"bytes"
	"crypto/x509"
	"encoding/pem"
	"errors"
	"os"
	"slices"
	"time"

	"github.com/spiffe/go-spiffe/v2/bundle/x509bundle"
	"github.com/spiffe/go-spiffe/v2/spiffeid"
	"github.com/spiffe/go-spiffe/v2/svid/x509svid"
)

// chain is a certificate, and then the intermediates that its holder sent.
type chain = []*x509.Certificate

// verify is the one test of a certificate of the trust domain, for a handshake and
// for an open connection alike. The bundle is for one trust domain,
// so no other passes. It returns the time at which the chain expires.
func (m *material) verify(peer chain) (time.Time, error) {
	_, paths, err := x509svid.Verify(peer, m.bundle)
	return expiry(paths), err
}

// verify tests a chain under the trust in force.
func (id *Identity) verify(peer chain) (time.Time, error) {
	return id.current.Load().verify(peer)
}

// expiry returns when the last of a certificate's paths to a root ends. A path
// ends when the first of its certificates does.
func expiry(paths []chain) time.Time {
	var last time.Time
	for _, path := range paths {
		first := slices.MinFunc(path, func(a, b *x509.Certificate) int { return a.NotAfter.Compare(b.NotAfter) })
		if first.NotAfter.After(last) {
			last = first.NotAfter
		}
	}
	return last
}

func readBundle(domain spiffeid.TrustDomain, path string) (*x509bundle.Bundle, error) {
	text, err := readWholePEM(path)
	if err != nil {
		return nil, err
	}
	return x509bundle.Parse(domain, text)
}

// readWholePEM reads a file of authorities. A PEM reader skips a block that is cut
// short, so a half-written file would otherwise withdraw trust from the rest.
func readWholePEM(path string) ([]byte, error) {
	text, err := os.ReadFile(path)
	if err != nil {
		return nil, err
	}
	text = bytes.TrimPrefix(text, []byte("\uFEFF"))
	if bytes.ContainsRune(text, 0) || countBegun(text) != countBlocks(text) {
		return nil, errors.New("the file is damaged or cut short")
	}
	return text, nil
}

// countBegun counts the lines that begin a block. The last line may stop part of the way.
func countBegun(text []byte) int {
	begin := []byte("-----BEGIN ")
	count := 0
	for line := range bytes.Lines(text) {
		if bytes.HasPrefix(line, begin) || bytes.HasPrefix(begin, line) {
			count++
		}
	}
	return count
}

func countBlocks(text []byte) int {
	count := 0
	for block, rest := pem.Decode(text); block != nil; block, rest = pem.Decode(rest) {
		count++
	}
	return count
}
