package fanout_test

import (
	"crypto/ed25519"
	"crypto/rand"
	"crypto/tls"
	"crypto/x509"
	"encoding/pem"
	"io"
	"net"
	"net/url"
	"testing"
	"time"

	"github.com/dataprism-go/dataprism/internal/base/keys"
)

// selfSigned writes NAME.crt and NAME.key, a private authority of one certificate for loopback.
func (r *rig) selfSigned(name string) (tls.Certificate, *x509.CertPool) {
	public, key, err := ed25519.GenerateKey(nil)
	check(r.t, err)
	template := &x509.Certificate{NotAfter: time.Now().Add(time.Hour), IPAddresses: []net.IP{net.IPv4(127, 0, 0, 1)}}
	der, err := x509.CreateCertificate(rand.Reader, template, template, public, key)
	check(r.t, err)
	keyPEM, err := keys.PrivatePEM(key)
	check(r.t, err)
	pair, err := tls.LoadX509KeyPair(
		r.write(name+".crt", string(pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: der}))), r.write(name+".key", string(keyPEM)))
	check(r.t, err)
	pool := x509.NewCertPool()
	pool.AddCert(pair.Leaf)
	return pair, pool
}

func (r *rig) mutualTLS() *tls.Config {
	server, _ := r.selfSigned("server")
	_, clients := r.selfSigned("client")
	return &tls.Config{Certificates: []tls.Certificate{server}, ClientCAs: clients, ClientAuth: tls.RequireAndVerifyClientCert}
}

const clientCert = "cert_file: client.crt, key_file: client.key"

func TestMutualTLSWithAPrivateAuthority(t *testing.T) {
	r, a := newRig(t), unstarted(t, replying(one))
	a.TLS, r.production = r.mutualTLS(), true
	a.StartTLS()
	r.rest("mutual", a.URL, "ca_file: server.crt, "+clientCert, getThing).
		rest("anonymous", a.URL, "ca_file: server.crt", getThing).
		rest("untrusted", a.URL, clientCert, getThing).
		open().want(r.plan("7"), "ANSWERED 1", "FAILED UNREACHABLE", "FAILED UNREACHABLE")
	a.wantRequests(t, "GET /things/7")
}

// terminateTLS answers PostgreSQL's request for TLS, and relays to a server.
func terminateTLS(client net.Conn, config *tls.Config, server string) {
	defer client.Close()
	if _, err := io.ReadFull(client, make([]byte, 8)); err != nil {
		return
	}
	_, _ = client.Write([]byte("S")) // a failure shows in the handshake
	secured := tls.Server(client, config)
	upstream, err := net.Dial("tcp", server)
	if err != nil {
		return
	}
	go func() {
		defer upstream.Close()
		_, _ = io.Copy(upstream, secured)
	}()
	_, _ = io.Copy(secured, upstream)
}

func TestProductionVerifiesPostgresWhateverTheURLSays(t *testing.T) {
	address, err := url.Parse(things(t))
	check(t, err)
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	check(t, err)
	defer listener.Close()
	r := newRig(t)
	config, server := r.mutualTLS(), address.Host
	go func() {
		for client, err := listener.Accept(); err == nil; client, err = listener.Accept() {
			go terminateTLS(client, config, server)
		}
	}()
	address.RawQuery, r.production = "sslmode=prefer", true
	direct := address.String()
	address.Host = listener.Addr().String()
	const get = "SELECT * FROM things WHERE id = $1"
	r.postgres("verified", address.String(), "ca_file: server.crt, "+clientCert, get, "").
		postgres("untrusted", address.String(), clientCert, get, "").
		postgres("no-fallback", direct, "", get, "").
		postgres("allowed", direct, "allow_unencrypted: true", get, "").
		open().want(r.plan("1"), "ANSWERED 1", "FAILED UNREACHABLE", "FAILED UNREACHABLE", "ANSWERED 1")
}
