// Package plugin calls connector and resolver plugins: other processes, each
// known by its certificate. Of their errors only the gRPC code is read.
package plugin

import (
	"context"
	"errors"

	"google.golang.org/grpc"
	"google.golang.org/grpc/codes"
	"google.golang.org/grpc/status"

	connectorv1 "github.com/dataprism-go/dataprism/gen/dataprism/connector/v1"
	resolverv1 "github.com/dataprism-go/dataprism/gen/dataprism/resolver/v1"
	"github.com/dataprism-go/dataprism/internal/base/identity"
	"github.com/dataprism-go/dataprism/internal/base/secret"
	"github.com/dataprism-go/dataprism/internal/model/catalog"
	"github.com/dataprism-go/dataprism/internal/model/connector/pluginconf"
	"github.com/dataprism-go/dataprism/internal/model/source"
	"github.com/dataprism-go/dataprism/internal/platform/rpc"
	"github.com/dataprism-go/dataprism/services/orchestrator/internal/driver"
)

const maxResolution = 64 << 10

// Connections shares one connection among all the uses of a plugin.
type Connections struct {
	id    *identity.Identity
	conns map[endpoint]*grpc.ClientConn
}

type endpoint struct{ name, address string }

// NewConnections dials as id. Without an id, settings are only checked.
func NewConnections(id *identity.Identity) *Connections {
	return &Connections{id, map[endpoint]*grpc.ClientConn{}}
}

// Driver returns the connector plugin that spec describes.
func (c *Connections) Driver(spec *pluginconf.Settings, setup driver.Setup) *Driver {
	return &Driver{connectorv1.NewConnectorServiceClient(c.dial(spec, setup))}
}

// Resolver returns the resolver plugin that spec describes.
func (c *Connections) Resolver(spec *pluginconf.Settings, setup driver.Setup) *Resolver {
	return &Resolver{resolverv1.NewResolverServiceClient(c.dial(spec, setup))}
}

func (c *Connections) dial(spec *pluginconf.Settings, setup driver.Setup) *grpc.ClientConn {
	address, err := spec.Address.Expand()
	if err == nil {
		err = pluginconf.CheckAddress(address)
	}
	to := endpoint{spec.Name, address}
	if err == nil && c.id != nil && c.conns[to] == nil {
		if conn, dialErr := rpc.Dial(c.id, identity.Name("plugin/"+spec.Name), "dns:///"+address); dialErr == nil {
			c.conns[to] = conn
		} else {
			err = errors.New("is not an address that can be dialled")
		}
	}
	setup.Check(spec.Pos, "address", err)
	return c.conns[to]
}

// Close ends every connection.
func (c *Connections) Close() {
	for _, conn := range c.conns {
		_ = conn.Close() // it fails only if it is closed already
	}
}

// Resolver is one resolver plugin.
type Resolver struct {
	client resolverv1.ResolverServiceClient
}

// Resolve returns the keys by which an entity's source knows a subject.
func (r *Resolver) Resolve(ctx context.Context, entity *catalog.Entity, id secret.Text) ([]string, error) {
	res, err := r.client.Resolve(ctx, &resolverv1.ResolveRequest{
		Source: entity.Source.Name, EntityType: string(entity.Type), SubjectId: id.Reveal(),
	}, grpc.MaxCallRecvMsgSize(maxResolution))
	if err != nil {
		return nil, reasonFor(err, source.InvalidID)
	}
	return res.GetKeys(), nil
}

func reasonFor(err error, invalid source.Reason) error {
	switch status.Code(err) {
	case codes.DeadlineExceeded:
		return context.DeadlineExceeded
	case codes.Unavailable:
		return source.Unreachable
	case codes.Unauthenticated, codes.PermissionDenied:
		return source.Unauthorized
	case codes.InvalidArgument, codes.OutOfRange:
		return invalid
	case codes.ResourceExhausted: // gRPC's own code for a message that is too large
		return source.ResponseTooLarge
	case codes.NotFound, codes.FailedPrecondition, codes.Unimplemented:
		return source.Rejected
	}
	return source.UpstreamError
}
