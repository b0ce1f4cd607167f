package rpc

import (
	"context"
	"log/slog"
	"net"
	"sync"
	"testing"
	"time"

	"google.golang.org/grpc"
	"google.golang.org/grpc/credentials"
	"google.golang.org/grpc/peer"

	privacyv1 "github.com/dataprism-go/dataprism/gen/dataprism/privacy/v1"
	"github.com/dataprism-go/dataprism/internal/base/identity"
	"github.com/dataprism-go/dataprism/internal/base/yamlconf"
	"github.com/dataprism-go/dataprism/internal/testing/testca"
)

// patience only keeps a failing test from hanging.
const patience = 40 * time.Second

// party is a service with its files.
type party struct {
	*identity.Identity
	testca.Folder
}

func newParty(t *testing.T, name identity.Name, cert testca.Cert, roots ...testca.Cert) party {
	folder := testca.NewFolder(t, cert, roots...)
	path := func(base string) yamlconf.Path { return yamlconf.Path(folder.Path(base)) }
	return party{must(identity.Load(name, identity.Files{CA: path("ca.crt"), Cert: path("tls.crt"), Key: path("tls.key")})), folder}
}

func (p party) reload(t *testing.T) {
	if err := p.Reload(); err != nil {
		t.Error(err)
	}
}

func serve(t *testing.T, server *grpc.Server, handle func(context.Context)) string {
	privacyv1.RegisterPrivacyServiceServer(server, privacy{handle: handle})
	listener := must(net.Listen("tcp", "127.0.0.1:0"))
	go func() { _ = server.Serve(listener) }()
	t.Cleanup(server.Stop)
	return listener.Addr().String()
}

func admit(ctx context.Context, conn *grpc.ClientConn, options ...grpc.CallOption) error {
	_, err := privacyv1.NewPrivacyServiceClient(conn).Admit(ctx, &privacyv1.AdmitRequest{}, options...)
	return err
}

// together runs subtests all at once, whatever the number of cores, since they only wait.
func together(t *testing.T, tests map[string]func(*testing.T)) {
	var running sync.WaitGroup
	for name, test := range tests {
		running.Go(func() { t.Run(name, test) })
	}
	running.Wait()
}

// pair connects a party to a peer that never verifies, and returns the client's end.
type pair func(t *testing.T, watchful party, other testca.Cert, handle func(context.Context)) *grpc.ClientConn

func asServer(t *testing.T, watchful party, other testca.Cert, handle func(context.Context)) *grpc.ClientConn {
	address := serve(t, NewServer(watchful.Identity, slog.New(slog.DiscardHandler)), handle)
	return must(grpc.NewClient(address, grpc.WithTransportCredentials(credentials.NewTLS(other.Unwatchful()))))
}

func asClient(t *testing.T, watchful party, other testca.Cert, handle func(context.Context)) *grpc.ClientConn {
	address := serve(t, grpc.NewServer(grpc.Creds(credentials.NewTLS(other.Unwatchful()))), handle)
	return must(Dial(watchful.Identity, identity.Privacy, address))
}

// wantCut holds a call open, makes a change, and demands that the call is cut and no other is served.
func wantCut(t *testing.T, connect pair, watchful party, other testca.Cert, change func()) {
	arrived := make(chan struct{}, 2)
	conn := connect(t, watchful, other, func(ctx context.Context) {
		arrived <- struct{}{}
		<-ctx.Done()
	})
	defer conn.Close()
	ctx, cancel := context.WithTimeout(t.Context(), patience)
	defer cancel()
	ended := make(chan error, 1)
	go func() { ended <- admit(ctx, conn, grpc.WaitForReady(true)) }()
	select {
	case <-arrived:
	case err := <-ended:
		t.Fatalf("the first call: %v", err)
	}
	change()
	if err := <-ended; err == nil || ctx.Err() != nil {
		t.Fatalf("the call was not cut: %v", err)
	}
	if err := admit(ctx, conn); err == nil || len(arrived) > 0 {
		t.Errorf("a later call was served: %v", err)
	}
}

func TestAConnectionEndsWithItsCertificate(t *testing.T) {
	t.Parallel()
	tests := map[string]func(*testing.T){}
	for side, c := range map[string]struct {
		connect   pair
		own, peer identity.Name
	}{
		"a server": {asServer, identity.Privacy, identity.Gateway},
		"a client": {asClient, identity.Gateway, identity.Privacy},
	} {
		expiry := func(root, intermediate, leaf time.Duration) func(*testing.T) {
			return func(t *testing.T) {
				ours, theirs := testca.Root(testca.Long), testca.Root(root)
				watchful := newParty(t, c.own, ours.Issue(string(c.own), testca.Long), ours, theirs)
				wantCut(t, c.connect, watchful, theirs.Intermediate(intermediate).Issue(string(c.peer), leaf), func() {})
			}
		}
		tests[side+" sees a leaf expire"] = expiry(testca.Long, testca.Long, testca.Brief)
		tests[side+" sees an intermediate expire"] = expiry(testca.Long, testca.Brief, testca.Long)
		tests[side+" sees a root expire"] = expiry(testca.Brief, testca.Long, testca.Long)
		tests[side+" drops a root"] = func(t *testing.T) {
			ours, theirs := testca.Root(testca.Long), testca.Root(testca.Long)
			watchful := newParty(t, c.own, ours.Issue(string(c.own), testca.Long), ours, theirs)
			wantCut(t, c.connect, watchful, theirs.Issue(string(c.peer), testca.Long), func() {
				watchful.Trust(t, ours)
				watchful.reload(t)
			})
		}
	}
	tests["a client's own certificate expires"] = func(t *testing.T) {
		root := testca.Root(testca.Long)
		watchful := newParty(t, identity.Gateway, root.Issue("gateway", testca.Brief), root)
		wantCut(t, asClient, watchful, root.Issue("privacy", testca.Long), func() {})
	}
	together(t, tests)
}

// wantNoDrop keeps calls in flight without a break, from before the first step
// until the connections of the last step would have been cut, had they stayed in use.
func wantNoDrop(t *testing.T, server, client party, steps func()) {
	slow := func(context.Context) { time.Sleep(20 * time.Millisecond) }
	address := serve(t, NewServer(server.Identity, slog.New(slog.DiscardHandler)), slow)
	conn := must(Dial(client.Identity, identity.Privacy, address))
	defer conn.Close()
	if err := admit(t.Context(), conn, grpc.WaitForReady(true)); err != nil {
		t.Fatal(err)
	}
	until := time.Now().Add(testca.Brief + 10*time.Second)
	var callers sync.WaitGroup
	for range 3 {
		callers.Go(func() {
			for time.Now().Before(until) {
				if err := admit(t.Context(), conn); err != nil {
					t.Errorf("a call was dropped: %v", err)
					return
				}
			}
		})
	}
	steps()
	callers.Wait()

	var answered peer.Peer
	if err := admit(t.Context(), conn, grpc.Peer(&answered)); err != nil {
		t.Fatal(err)
	}
	if !answered.AuthInfo.(credentials.TLSInfo).State.PeerCertificates[0].Equal(server.Certificate()) {
		t.Error("the connection still rests on the server's old certificate")
	}
}

func TestRenewalDropsNoCall(t *testing.T) {
	t.Parallel()
	old, next := testca.Root(testca.Long), testca.Root(testca.Long)
	parties := func(t *testing.T, serverLifetime, clientLifetime time.Duration) (server, client party) {
		server = newParty(t, identity.Privacy, old.Issue("privacy", serverLifetime), old)
		client = newParty(t, identity.Gateway, old.Issue("gateway", clientLifetime), old)
		return server, client
	}
	renew := func(t *testing.T, p party, root testca.Cert) {
		p.Present(t, root.Issue(string(p.Name), testca.Long))
		p.reload(t)
	}
	together(t, map[string]func(*testing.T){
		"of the server": func(t *testing.T) {
			server, client := parties(t, testca.Brief, testca.Long)
			wantNoDrop(t, server, client, func() { renew(t, server, old) })
		},
		"of the client": func(t *testing.T) {
			server, client := parties(t, testca.Long, testca.Brief)
			wantNoDrop(t, server, client, func() { renew(t, client, old) })
		},
		"under another root": func(t *testing.T) {
			server, client := parties(t, testca.Long, testca.Long)
			trust := func(roots ...testca.Cert) {
				for _, p := range []party{server, client} {
					p.Trust(t, roots...)
					p.reload(t)
				}
			}
			wantNoDrop(t, server, client, func() {
				trust(old, next)
				renew(t, server, next)
				renew(t, client, next)
				trust(next)
			})
		},
	})
}
