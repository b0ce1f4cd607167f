package rpc

import (
	"context"
	"net"
	"slices"
	"sync"
	"sync/atomic"

	"google.golang.org/grpc/credentials"
	"google.golang.org/grpc/resolver"

	"github.com/dataprism-go/dataprism/internal/base/identity"
)

// renewer is a resolver that can replace a client's connections without dropping
// a call. gRPC has no method for that, but does it for an address whose attributes
// have changed. So every address carries a generation.
type renewer struct {
	resolver.Builder
	generation atomic.Uint64

	mu       sync.Mutex
	channel  resolver.ClientConn
	resolved resolver.State
}

type generationKey struct{}

// Build starts the resolver that finds the addresses.
func (r *renewer) Build(target resolver.Target, channel resolver.ClientConn, options resolver.BuildOptions) (resolver.Resolver, error) {
	r.mu.Lock()
	r.channel = channel
	r.mu.Unlock()
	return r.Builder.Build(target, renewerChannel{channel, r}, options)
}

// renewerChannel takes the addresses that are found.
type renewerChannel struct {
	resolver.ClientConn
	renewer *renewer
}

func (c renewerChannel) UpdateState(state resolver.State) error {
	c.renewer.mu.Lock()
	defer c.renewer.mu.Unlock()
	c.renewer.resolved = state
	return c.renewer.publish()
}

// replace ends a generation of connections, unless it has been ended already.
func (r *renewer) replace(generation uint64) {
	r.mu.Lock()
	defer r.mu.Unlock()
	if r.generation.CompareAndSwap(generation, generation+1) {
		_ = r.publish() // it fails only if there is no address, and then there is nothing to replace
	}
}

// publish gives gRPC the addresses, each as an endpoint of its own. The caller holds mu.
func (r *renewer) publish() error {
	addresses := slices.Clone(r.resolved.Addresses)
	for i, address := range addresses {
		addresses[i].Attributes = address.Attributes.WithValue(generationKey{}, r.generation.Load())
	}
	return r.channel.UpdateState(resolver.State{Addresses: addresses})
}

// monitoredTLS has each connection verified for as long as it is open.
type monitoredTLS struct {
	// TransportCredentials only describes the protocol.
	credentials.TransportCredentials
	client  *identity.Client
	renewer *renewer
}

func (m monitoredTLS) ClientHandshake(ctx context.Context, authority string, conn net.Conn) (net.Conn, credentials.AuthInfo, error) {
	generation := m.renewer.generation.Load()
	socket := func() net.Conn { return conn }
	replace := func() { go m.renewer.replace(generation) }
	return credentials.NewTLS(m.client.TLS(socket, replace)).ClientHandshake(ctx, authority, conn)
}

func (m monitoredTLS) Clone() credentials.TransportCredentials { return m }
