package server

import (
	"context"
	"crypto/tls"
	"errors"
	"net"
	"net/url"
	"strconv"
	"time"

	natsserver "github.com/nats-io/nats-server/v2/server"
	"github.com/nats-io/nats.go"

	"github.com/dataprism-go/dataprism/internal/base/yamlconf"
	"github.com/dataprism-go/dataprism/internal/platform/bus"
	"github.com/dataprism-go/dataprism/internal/platform/service"
)

const clusterReplicas = 3

// cluster makes the bus one of three or more nodes.
type cluster struct {
	yamlconf.Pos
	Node   string                         `yaml:"node"`
	Listen service.Address                `yaml:"listen"`
	Routes yamlconf.List[service.Address] `yaml:"routes"`
}

func hostPort(address service.Address) (string, int) {
	host, port, _ := net.SplitHostPort(string(address)) // checked when it was read
	number, _ := strconv.Atoi(port)
	return host, number
}

func (c *cluster) apply(options *natsserver.Options, routeTLS *tls.Config) {
	options.ServerName = c.Node
	options.Cluster = natsserver.ClusterOpts{
		// A route sees every account, so only the bus's own certificate may open one.
		Name: "dataprism", TLSConfig: routeTLS, TLSTimeout: 10,
		// Clients are told the nodes in their configs; a node's own address may be on a network that they lack.
		NoAdvertise: true, PingInterval: time.Second, MaxPingsOut: 3,
	}
	options.Cluster.Host, options.Cluster.Port = hostPort(c.Listen)
	for _, route := range c.Routes {
		options.Routes = append(options.Routes, &url.URL{Scheme: "nats-route", Host: string(route)})
	}
}

// createStreams gives each account its streams. A node of a cluster keeps
// trying, since that takes the other nodes.
func (c *config) createStreams(ctx context.Context, p *service.Process, server *natsserver.Server, admins admins) error {
	replicas := 1
	if c.Cluster != nil {
		replicas = clusterReplicas
	}
	for tries := 1; ; tries++ {
		var err error
		for account, admin := range admins {
			public, keyErr := admin.PublicKey()
			if err = errors.Join(err, keyErr); err == nil && (c.Cluster == nil || server.JetStreamIsCurrent()) {
				err = provision(ctx, "", bus.Streams(account, int64(c.Buffer)), replicas, nats.InProcessServer(server), nats.Nkey(public, admin.Sign))
			} else if err == nil {
				err = errors.New("the cluster has no leader")
			}
		}
		if err == nil || c.Cluster == nil {
			return err
		}
		if tries%50 == 0 {
			p.Log.Warn("waiting for the other nodes", "error", err)
		}
		select {
		case <-time.After(200 * time.Millisecond):
		case <-ctx.Done():
			return context.Cause(ctx)
		}
	}
}
