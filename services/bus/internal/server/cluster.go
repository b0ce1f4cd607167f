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

const (
	clusterReplicas = 3
	// attemptTime is short because a cluster drops, without a reply, a request that comes during an election.
	attemptTime = 2 * time.Second
)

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
func (k *keeper) createStreams(ctx context.Context, server *natsserver.Server) error {
	if k.config.Cluster == nil {
		return k.provisionAccounts(ctx, server, 1, provisionTime)
	}
	for tries := 1; ; tries++ {
		err := errors.New("the cluster has no leader")
		if server.JetStreamIsCurrent() {
			err = k.provisionAccounts(ctx, server, clusterReplicas, attemptTime)
		}
		if err == nil {
			return nil
		}
		if tries%50 == 0 {
			k.process.Log.Warn("waiting for the other nodes", "error", err)
		}
		if !pause(ctx, 200*time.Millisecond) {
			return context.Cause(ctx)
		}
	}
}

// asAdmin returns the options that connect to the server as an account's administrator.
func (k *keeper) asAdmin(server *natsserver.Server, account bus.Account) ([]nats.Option, error) {
	admin, known := k.admins[account]
	if !known {
		return nil, errors.New("the account is not one of the bus's")
	}
	public, err := admin.PublicKey()
	if err != nil {
		return nil, err
	}
	return []nats.Option{nats.InProcessServer(server), nats.Nkey(public, admin.Sign), nats.NoReconnect()}, nil
}

func (k *keeper) provisionAccounts(ctx context.Context, server *natsserver.Server, replicas int, wait time.Duration) error {
	for account := range k.admins {
		options, err := k.asAdmin(server, account)
		if err != nil {
			return err
		}
		streams := bus.Streams(account, int64(k.config.Buffer))
		err = provision(ctx, "", streams, replicas, wait, options...)
		if err != nil {
			return err
		}
	}
	return nil
}
