// Package identity names the services, and turns their SPIFFE certificates
// (spiffe://TRUST-DOMAIN/SERVICE) into mutual TLS.
package identity

import (
	"crypto/tls"
	"crypto/x509"
	"errors"
	"fmt"
	"strings"
	"sync/atomic"

	"github.com/spiffe/go-spiffe/v2/bundle/x509bundle"
	"github.com/spiffe/go-spiffe/v2/spiffeid"
	"github.com/spiffe/go-spiffe/v2/spiffetls/tlsconfig"
	"github.com/spiffe/go-spiffe/v2/svid/x509svid"

	"github.com/dataprism-go/dataprism/internal/base/keys"
	"github.com/dataprism-go/dataprism/internal/base/yamlconf"
)

// Name is the path of a SPIFFE id, without its slash.
type Name string

// The services.
const (
	Gateway      Name = "gateway"
	Orchestrator Name = "orchestrator"
	Privacy      Name = "privacy"
	Audit        Name = "audit"
	Reident      Name = "reident"
	Bus          Name = "bus"
	Witness      Name = "witness"
	// Proofs is no process, but the operator's `dataprism proofs` commands.
	Proofs Name = "proofs"
)

// OperatorPrefix starts the name of a person who may use oversight directly.
const OperatorPrefix = "operator/"

// AnyOperator matches every operator's name.
const AnyOperator Name = OperatorPrefix + "NAME"

// Matches reports whether a certificate's name is n, or an operator's where n is AnyOperator.
func (n Name) Matches(actual Name) bool {
	return n == actual || n == AnyOperator && strings.HasPrefix(string(actual), OperatorPrefix)
}

// URI returns the SPIFFE id of a name in a trust domain.
func (n Name) URI(trustDomain string) string { return "spiffe://" + trustDomain + "/" + string(n) }

// Files locates a service's certificate, and the authority that it trusts.
type Files struct {
	yamlconf.Pos
	CA   yamlconf.Path `yaml:"ca_file"`
	Cert yamlconf.Path `yaml:"cert_file"`
	Key  yamlconf.Path `yaml:"key_file"`
}

// Identity is a service's own certificate. It is safe for concurrent use.
type Identity struct {
	Name    Name
	files   Files
	current atomic.Pointer[material]
}

type material struct {
	pair   tls.Certificate
	svid   *x509svid.SVID
	bundle *x509bundle.Bundle
}

// Load reads a certificate and checks that it is valid and names this service.
func Load(name Name, files Files) (*Identity, error) {
	id := &Identity{Name: name, files: files}
	if err := id.Reload(); err != nil {
		return nil, err
	}
	return id, nil
}

// Reload reads the files again, for connections from now on. On an error nothing changes.
func (id *Identity) Reload() error {
	// go-spiffe reads only PKCS #8 keys; crypto/tls reads what any CA issues.
	pair, err := keys.ReadTLSPair(string(id.files.Cert), string(id.files.Key))
	if err != nil {
		return fmt.Errorf("cert_file and key_file must be a PEM certificate and its key: %w", err)
	}
	svid, err := toSVID(pair)
	if name, _ := NameIn(pair.Leaf); err != nil || !id.Name.Matches(name) {
		return fmt.Errorf("the certificate must hold exactly one URI, %s; issue it again", id.Name.URI("TRUST-DOMAIN"))
	}
	if id.current.Load() != nil && svid.ID.TrustDomain().Name() != id.TrustDomain() {
		return errors.New("the certificate is of another trust domain, which takes a restart")
	}
	bundle, err := x509bundle.Load(svid.ID.TrustDomain(), string(id.files.CA))
	if err != nil {
		return fmt.Errorf("ca_file must hold PEM certificates: %w", err)
	}
	if _, _, err := x509svid.Verify(svid.Certificates, bundle); err != nil {
		return fmt.Errorf("the certificate has expired or is not from ca_file; issue it again: %w", err)
	}
	id.current.Store(&material{pair, svid, bundle})
	return nil
}

// source hands go-spiffe whatever is current at each handshake.
type source struct{ id *Identity }

func (s source) GetX509SVID() (*x509svid.SVID, error) { return s.id.current.Load().svid, nil }

func (s source) GetX509BundleForTrustDomain(domain spiffeid.TrustDomain) (*x509bundle.Bundle, error) {
	return s.id.current.Load().bundle.GetX509BundleForTrustDomain(domain)
}

// Certificate returns the certificate in use.
func (id *Identity) Certificate() *x509.Certificate { return id.current.Load().pair.Leaf }

// TrustDomain returns the domain that this service and all its peers are in.
func (id *Identity) TrustDomain() string { return id.current.Load().svid.ID.TrustDomain().Name() }

// ServerTLS demands a certificate of the trust domain from every client. What
// that client may then do is for the caller's table to say.
func (id *Identity) ServerTLS() *tls.Config {
	config := tlsconfig.MTLSServerConfig(source{id}, source{id}, tlsconfig.AuthorizeMemberOf(id.current.Load().svid.ID.TrustDomain()))
	config.MinVersion, config.SessionTicketsDisabled = tls.VersionTLS13, true
	return config
}

// ClientTLS accepts only the named peer, whatever address it is reached at.
func (id *Identity) ClientTLS(peer Name) *tls.Config {
	config := tlsconfig.MTLSClientConfig(source{id}, source{id}, func(got spiffeid.ID, _ [][]*x509.Certificate) error {
		if got.String() != peer.URI(id.TrustDomain()) {
			return errors.New("the peer's certificate is not that of " + string(peer))
		}
		return nil
	})
	config.MinVersion = tls.VersionTLS13
	return config
}

// PeerTLS is for both ends of a connection between replicas of one service.
func (id *Identity) PeerTLS() *tls.Config {
	config, server := id.ClientTLS(id.Name), id.ServerTLS()
	config.GetCertificate, config.ClientAuth, config.SessionTicketsDisabled = server.GetCertificate, server.ClientAuth, true
	return config
}

// Present adds the service's certificate to the config for an outside server.
func (id *Identity) Present(config *tls.Config) *tls.Config {
	config.GetClientCertificate = func(*tls.CertificateRequestInfo) (*tls.Certificate, error) { return &id.current.Load().pair, nil }
	return config
}

// Peer returns the name in the certificate of a client that ServerTLS accepted.
func Peer(state tls.ConnectionState) (Name, bool) {
	if len(state.PeerCertificates) == 0 {
		return "", false
	}
	return NameIn(state.PeerCertificates[0])
}

// NameIn returns the name that a certificate claims.
func NameIn(cert *x509.Certificate) (Name, bool) {
	id, err := x509svid.IDFromCert(cert)
	return Name(strings.TrimPrefix(id.Path(), "/")), err == nil
}

func toSVID(pair tls.Certificate) (*x509svid.SVID, error) {
	key, err := x509.MarshalPKCS8PrivateKey(pair.PrivateKey)
	if err != nil {
		return nil, err
	}
	var chain []byte
	for _, der := range pair.Certificate {
		chain = append(chain, der...)
	}
	return x509svid.ParseRaw(chain, key)
}
