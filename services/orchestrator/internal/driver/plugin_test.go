package driver_test

import (
	"fmt"
	"net"
	"os"
	"path/filepath"
	"testing"

	"google.golang.org/grpc"
	"google.golang.org/grpc/codes"
	"google.golang.org/grpc/credentials"
	"google.golang.org/grpc/status"

	connectorv1 "github.com/dataprism-go/dataprism/gen/dataprism/connector/v1"
	"github.com/dataprism-go/dataprism/internal/base/identity"
	"github.com/dataprism-go/dataprism/internal/base/yamlconf"
	"github.com/dataprism-go/dataprism/internal/model/catalog"
	"github.com/dataprism-go/dataprism/services/orchestrator/internal/driver"
	"github.com/dataprism-go/dataprism/services/orchestrator/internal/driver/plugin"
)

const pluginRecords = 6000

// scripted is a plugin that does what the entity's get tells it to.
type scripted struct {
	connectorv1.UnimplementedConnectorServiceServer
}

func (scripted) Fetch(req *connectorv1.FetchRequest, stream connectorv1.ConnectorService_FetchServer) error {
	send := func(record string) error {
		return stream.Send(&connectorv1.FetchResponse{Records: [][]byte{[]byte(record)}})
	}
	if req.GetOperation() == "echo" {
		c := req.GetSearch().GetConditions()[0]
		return send(fmt.Sprintf(`{"id":"%s %s %s %s"}`, c.GetField(), c.GetOperator(), c.GetValues(), req.GetKeys()))
	}
	if req.GetSearch() == nil {
		return status.Error(codes.InvalidArgument, "a scan is a search")
	}
	for id := range min(pluginRecords, int(req.GetMaxRecords())) {
		if err := send(thing(id)); err != nil {
			return err
		}
	}
	switch req.GetOperation() {
	case "cut":
		return stream.Send(&connectorv1.FetchResponse{Truncated: true})
	case "fail":
		return status.Error(codes.Internal, "Ada")
	}
	return nil
}

func openPlugin(t *testing.T, operation string) *rig {
	t.Helper()
	authority, err := identity.NewAuthority("test")
	check(t, err)
	file := func(data []byte) yamlconf.Path {
		path := filepath.Join(t.TempDir(), "pem")
		check(t, os.WriteFile(path, data, 0o600))
		return yamlconf.Path(path)
	}
	load := func(name identity.Name) *identity.Identity {
		pair, err := authority.Issue(name)
		check(t, err)
		id, err := identity.Load(name, identity.Files{CA: file(authority.PEM.Cert), Cert: file(pair.Cert), Key: file(pair.Key)})
		check(t, err)
		return id
	}
	server := grpc.NewServer(grpc.Creds(credentials.NewTLS(load("plugin/script").ServerTLS())))
	connectorv1.RegisterConnectorServiceServer(server, scripted{})
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	check(t, err)
	go func() { _ = server.Serve(listener) }()
	t.Cleanup(server.Stop)

	connections := plugin.NewConnections(load(identity.Orchestrator))
	t.Cleanup(connections.Close)
	connector := fmt.Sprintf("plugin: {name: script, address: %q}", listener.Addr())
	entity := "get: " + operation + ", search: {scan: true, filters: {words: {field: note, terms: [late fee]}}}"
	return newRig(t, connector, entity, func(c catalog.Connector, setup driver.Setup) driver.Driver {
		return connections.Driver(c.Plugin, setup)
	})
}

func TestPluginScans(t *testing.T) {
	openPlugin(t, "all").keepsTheContract(pluginRecords)
	for operation, want := range map[string]string{"cut": "SCAN_TOO_LARGE", "fail": "UPSTREAM_ERROR"} {
		r := openPlugin(t, operation)
		r.want(r.scan(), want)
	}
	r := openPlugin(t, "echo")
	scan := r.scan(where("words", catalog.Contains, "late fee"))
	scan.Keys = []string{"id"}
	r.want(scan, "note OPERATOR_CONTAINS [late fee] [id note]")
}
