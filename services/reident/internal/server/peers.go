package server

import (
	"google.golang.org/grpc"

	deskv1 "github.com/dataprism-go/dataprism/gen/dataprism/desk/v1"
	orchestratorv1 "github.com/dataprism-go/dataprism/gen/dataprism/orchestrator/v1"
	oversightv1 "github.com/dataprism-go/dataprism/gen/dataprism/oversight/v1"
	"github.com/dataprism-go/dataprism/internal/base/identity"
	"github.com/dataprism-go/dataprism/internal/platform/rpc"
	"github.com/dataprism-go/dataprism/internal/platform/service"
	"github.com/dataprism-go/dataprism/services/reident/internal/deskclient"
)

// dial differs from p.Dial in that reident is ready without the peer: re-identification goes on while it is down.
func dial(p *service.Process, peer identity.Name, replicas service.Peers) (*grpc.ClientConn, error) {
	addresses := make([]string, len(replicas))
	for i, replica := range replicas {
		addresses[i] = string(replica)
	}
	conn, err := rpc.DialOnUse(p.Identity, peer, addresses...)
	if err != nil {
		return nil, p.Fault(string(peer), err)
	}
	p.OnClose(func() { _ = conn.Close() })
	return conn, nil
}

// newDeskClient connects to the orchestrator only once privacy has issued a grant, so never without a desk.
func newDeskClient(p *service.Process, privacy *grpc.ClientConn, orchestrators service.Peers) (*deskclient.Client, error) {
	client := &deskclient.Client{
		Desk:      deskv1.NewDeskServiceClient(privacy),
		Oversight: oversightv1.NewOversightServiceClient(privacy),
		Log:       p.Log,
	}
	if len(orchestrators) == 0 {
		return client, nil
	}
	orchestrator, err := dial(p, identity.Orchestrator, orchestrators)
	if err != nil {
		return nil, err
	}
	client.Orchestrator = orchestratorv1.NewOrchestratorServiceClient(orchestrator)
	return client, nil
}
