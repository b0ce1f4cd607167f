package doctor

import (
	"crypto"
	"crypto/ecdh"
	"crypto/ed25519"
	"crypto/x509"
	"errors"
	"fmt"
	"os"
	"slices"
	"time"

	"github.com/dataprism-go/dataprism/internal/base/identity"
	"github.com/dataprism-go/dataprism/internal/base/keys"
	"github.com/dataprism-go/dataprism/internal/base/yamlconf"
)

const renewWithin = 30 * 24 * time.Hour

func checkCertificate(cert *x509.Certificate) error {
	switch left := time.Until(cert.NotAfter); {
	case left < renewWithin && left < cert.NotAfter.Sub(cert.NotBefore)/3:
		return soft{fmt.Errorf("it expires on %s; replace the files, and the service takes them up", cert.NotAfter.Format(time.DateOnly))}
	case len(cert.DNSNames)+len(cert.EmailAddresses) > 0:
		return soft{errors.New("it holds a DNS name or email address, which NATS maps to a user before the URI; issue it with the URI alone")}
	}
	return nil
}

func (c *config) checkKeys() error {
	var problems []error
	for _, path := range append([]yamlconf.Path{c.GrantKey, c.CallKey}, c.PseudonymKeys...) {
		if _, err := keys.ReadSymmetric(string(path)); path != "" {
			problems = append(problems, err)
		}
	}
	if _, err := keys.ReadSigner(string(c.AuditKey)); c.AuditKey != "" {
		problems = append(problems, err)
	}
	if err := errors.Join(problems...); err != nil {
		return err
	}
	for _, path := range slices.Concat([]yamlconf.Path{c.Identity.Key, c.AuditKey, c.GrantKey, c.CallKey}, c.PseudonymKeys, c.IndexKeys) {
		if info, err := os.Stat(string(path)); err == nil && info.Mode()&0o007 != 0 {
			problems = append(problems, soft{fmt.Errorf("anyone on this machine can read %s; chmod 600 it", path)})
		}
	}
	return errors.Join(problems...)
}

// agreement checks what two services have to have in common, where both are here.
func (r *report) agreement(configs map[identity.Name]*config) {
	privacy, orchestrator, audit, reident, gateway := configs[identity.Privacy], configs[identity.Orchestrator], configs[identity.Audit], configs[identity.Reident], configs[identity.Gateway]
	demand := func(check string, holds bool, remedy string) {
		if holds {
			r.add(check, nil)
		} else {
			r.add(check, errors.New(remedy))
		}
	}
	if privacy != nil && orchestrator != nil {
		ours, _ := keys.ReadSymmetric(string(privacy.GrantKey)) // reported under keys
		theirs, _ := keys.ReadSymmetric(string(orchestrator.GrantKey))
		demand("privacy and orchestrator: grant key", ours.Reveal() == theirs.Reveal(), "they differ, so every call is refused; copy privacy's to the orchestrator")
	}
	for _, name := range []identity.Name{identity.Gateway, identity.Orchestrator, identity.Privacy, identity.Reident, identity.Audit, identity.Proofs} {
		if writer := configs[name]; writer != nil && audit != nil {
			listed, _ := audit.WriterKeys.Get(string(name))
			demand(string(name)+" and audit: audit key", paired[ed25519.PrivateKey]([]yamlconf.Path{writer.AuditKey}, listed),
				"its records are being set aside; add the public half of its audit_key_file to audit's writer_keys")
		}
	}
	if privacy == nil || reident == nil || privacy.Reidentification.Mapping == nil {
		return
	}
	index, _ := privacy.Reidentification.Mapping.Get("public_key_file")
	demand("privacy and reident: index key", paired[*ecdh.PrivateKey](reident.IndexKeys, []yamlconf.Path{index}),
		"reident cannot open what privacy seals; give privacy the public half of reident's current index key")
	demand("privacy and reident: signing key", paired[ed25519.PrivateKey]([]yamlconf.Path{privacy.AuditKey}, reident.PrivacyKeys),
		"add the public half of privacy's audit_key_file to reident's privacy_key_files")
	demand("privacy and reident: scope ids", privacy.Deployment == reident.Deployment && (gateway == nil || gateway.Auth.Issuer == reident.MCPIssuer),
		"no case can be found; give reident privacy's deployment, and the gateway's issuer as mcp_issuer")
}

type publicKey interface{ Equal(crypto.PublicKey) bool }

// paired reports whether one of the public keys belongs to one of the private ones.
func paired[K interface{ Public() crypto.PublicKey }](privates, publics []yamlconf.Path) bool {
	for _, privatePath := range privates {
		private, err := keys.ReadPrivate[K](string(privatePath))
		if err == nil && slices.ContainsFunc(publics, func(path yamlconf.Path) bool {
			public, err := keys.ReadPublic[publicKey](string(path))
			return err == nil && public.Equal(private.Public())
		}) {
			return true
		}
	}
	return false
}
