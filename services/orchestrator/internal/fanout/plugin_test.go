package fanout_test

import (
	"context"
	"fmt"
	"net"
	"net/http"
	"path"
	"strings"
	"testing"

	"google.golang.org/grpc"
	"google.golang.org/grpc/codes"
	"google.golang.org/grpc/credentials"
	"google.golang.org/grpc/status"

	connectorv1 "github.com/dataprism-go/dataprism/gen/dataprism/connector/v1"
	resolverv1 "github.com/dataprism-go/dataprism/gen/dataprism/resolver/v1"
	"github.com/dataprism-go/dataprism/internal/base/identity"
	"github.com/dataprism-go/dataprism/internal/base/yamlconf"
)

// scripted is a plugin that does what the id tells it to.
type scripted struct {
	connectorv1.UnimplementedConnectorServiceServer
	resolverv1.UnimplementedResolverServiceServer
}

func (scripted) Fetch(req *connectorv1.FetchRequest, stream connectorv1.ConnectorService_FetchServer) error {
	send := func(record string) error {
		return stream.Send(&connectorv1.FetchResponse{Records: [][]byte{[]byte(record)}})
	}
	for _, c := range req.GetSearch().GetConditions() {
		_ = send(fmt.Sprintf(`{"id":"%s %s %s"}`, c.GetField(), c.GetOperator(), c.GetValues()))
	}
	switch id := req.GetId(); id {
	case "", "endless":
		for send(one) == nil {
		}
	case "cut":
		return stream.Send(&connectorv1.FetchResponse{Records: [][]byte{[]byte(one)}, Truncated: true})
	case "large":
		return send(fmt.Sprintf(`{"id":"%s"}`, strings.Repeat("x", 2<<20)))
	case "unknown":
		return status.Error(codes.NotFound, "Ada")
	case "midway":
		_ = send(one)
		return status.Error(codes.NotFound, "Ada")
	case "hang":
		<-stream.Context().Done()
		return status.FromContextError(stream.Context().Err()).Err()
	default:
		return send(id)
	}
	return nil
}

func (scripted) Resolve(_ context.Context, req *resolverv1.ResolveRequest) (*resolverv1.ResolveResponse, error) {
	if req.GetSubjectId() == "fail" || req.GetSource() != "a" || req.GetEntityType() != "THING" {
		return nil, status.Error(codes.Internal, "Ada")
	}
	return &resolverv1.ResolveResponse{Keys: strings.Split(req.GetSubjectId(), ",")[1:]}, nil
}

// plugin serves scripted as plugin/script, and returns its address.
func (r *rig) plugin() string {
	authority, err := identity.NewAuthority("test")
	check(r.t, err)
	load := func(name identity.Name) *identity.Identity {
		pair, err := authority.Issue(name)
		check(r.t, err)
		file := func(name string, data []byte) yamlconf.Path { return yamlconf.Path(r.write(name, string(data))) }
		id, err := identity.Load(name, identity.Files{CA: file("ca", authority.PEM.Cert), Cert: file("cert", pair.Cert), Key: file("key", pair.Key)})
		check(r.t, err)
		return id
	}
	r.id = load(identity.Orchestrator)
	server := grpc.NewServer(grpc.Creds(credentials.NewTLS(load("plugin/script").ServerTLS())))
	connectorv1.RegisterConnectorServiceServer(server, scripted{})
	resolverv1.RegisterResolverServiceServer(server, scripted{})
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	check(r.t, err)
	go func() { _ = server.Serve(listener) }()
	r.t.Cleanup(server.Stop)
	return listener.Addr().String()
}

func TestConnectorPlugin(t *testing.T) {
	r := newRig(t)
	r.add("a", `plugin: {name: script, address: "`+r.plugin()+`", timeout: 2s}`, "get: read, "+fields+", search: {filters: {k: {field: kind, ops: in}}}").open()
	for id, want := range map[string]string{
		one: "ANSWERED 1", "cut": "ANSWERED 1 truncated", "unknown": "NO_DATA", "midway": "FAILED REQUEST_REJECTED", "hang": "TIMED_OUT",
		"endless": "REFUSED TOO_MANY_RECORDS", "large": "REFUSED RESPONSE_TOO_LARGE",
		"[1]": "FAILED UNEXPECTED_SHAPE", one + "," + one: "FAILED NOT_JSON",
	} {
		r.want(r.plan(id), want)
	}
	r.want(r.searchPlan(2, []string{"k", "in", "a,b", "c'"}), "ANSWERED kind OPERATOR_IN [a,b c'] 1 truncated")
}

func TestAPluginMustHoldItsOwnName(t *testing.T) {
	r := newRig(t)
	r.add("a", `plugin: {name: other, address: "`+r.plugin()+`"}`, "get: read, "+fields).open().want(r.plan(one), "FAILED UNREACHABLE")
}

func byKey(w http.ResponseWriter, r *http.Request) {
	fmt.Fprintf(w, `{"id":%q}`, path.Base(r.URL.Path))
}

func TestResolverPlugin(t *testing.T) {
	r, a := newRig(t), serve(t, byKey)
	r.rest("a", a.URL, "", getThing+`, key: {plugin: {name: script, address: "`+r.plugin()+`"}}`).open()
	reply := r.fanout.Gather(t.Context(), r.plan("7,k2,k1,k2"))[0]
	if got := summary(reply) + fmt.Sprint(reply.GetResolvedKeys()); got != "ANSWERED k1 k2[k1 k2]" {
		t.Errorf("got %s", got)
	}
	a.take()
	r.want(r.plan("7"), "NO_DATA")
	for _, id := range []string{"fail", "7,", "7, k", "7," + strings.Repeat("k", 513), "7,a,b,c,d,e,f,g,h,i,j,k,l,m,n,o,p,q"} {
		r.want(r.plan(id), "FAILED KEY_UNRESOLVED")
	}
	a.wantRequests(t)
	own := r.plan("k1")
	own.Keyspace = "a"
	r.want(own, "ANSWERED k1")
}

func TestKeysAreResolvedInDependencyOrder(t *testing.T) {
	first := serve(t, pages(map[string]string{
		"/things/7": `[{"id":7,"kind":"b7"},{"id":8,"kind":"b8"}]`, "/things/cut": "</more>; rel=next\n" + `{"id":"cut","kind":"b7"}`,
	}))
	second := serve(t, replying(`{"id":"b7","kind":"c7"}`))
	r := newRig(t).
		rest("c", serve(t, byKey).URL, "", getThing+", key: {from: b, field: kind}").
		rest("b", second.URL, "", getThing+", key: {from: a, field: kind}").
		rest("a", first.URL, "", getThing).open()
	r.want(r.plan("7"), "ANSWERED c7", "ANSWERED b7", "ANSWERED 7 8")
	r.want(r.plan("9"), "NO_DATA", "NO_DATA", "NO_DATA")
	r.want(r.plan("cut"), "FAILED KEY_UNRESOLVED", "FAILED KEY_UNRESOLVED", "ANSWERED cut truncated")
	second.wantRequests(t, "GET /things/b7") // and not the key of subject 8
}
