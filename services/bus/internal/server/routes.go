package server

import (
	"crypto/sha256"
	"crypto/x509"
	"encoding/hex"
	"sync"

	natsserver "github.com/nats-io/nats-server/v2/server"
)

// routeCutter ends the routes to nodes that are not trusted. NATS has no method
// that closes a route, but when its pinned keys change it closes those that lack one.
type routeCutter struct {
	mu     sync.Mutex
	server *natsserver.Server
	// options returns the server's options afresh, since NATS keeps those that it is given.
	options func() (*natsserver.Options, error)
	// nkeys are those that the server started with. A reload compares new ones with them in
	// depth, which reads the live accounts without their locks. It skips the same slice.
	nkeys []*natsserver.NkeyUser
}

// newServer returns a server that has not started, and whose routes are cut from now on.
func (r *routeCutter) newServer() (*natsserver.Server, error) {
	r.mu.Lock()
	defer r.mu.Unlock()
	options, err := r.options()
	if err != nil {
		return nil, err
	}
	server, err := natsserver.NewServer(options)
	if err != nil {
		return nil, err
	}
	r.nkeys = options.Nkeys
	r.server = server
	return server, nil
}

// keepOnly pins the keys of the trusted nodes, and then lifts the pins, so that a
// node with a renewed certificate can connect again.
func (r *routeCutter) keepOnly(trusted []*x509.Certificate) error {
	r.mu.Lock()
	defer r.mu.Unlock()
	if !r.server.Running() {
		return nil
	}
	pins := natsserver.PinnedCertSet{}
	for _, cert := range trusted {
		sum := sha256.Sum256(cert.RawSubjectPublicKeyInfo)
		pins[hex.EncodeToString(sum[:])] = struct{}{}
	}
	if err := r.pin(pins); err != nil {
		return err
	}
	return r.pin(nil)
}

func (r *routeCutter) pin(pins natsserver.PinnedCertSet) error {
	options, err := r.options()
	if err != nil {
		return err
	}
	options.Nkeys = r.nkeys
	options.Cluster.TLSPinnedCerts = pins
	return r.server.ReloadOptions(options)
}
