package compose

import (
	"strings"

	"go.yaml.in/yaml/v4"
)

// wireIssuer never changes auth.issuer, from which scope ids are derived.
func (p *plan) wireIssuer(it *part, config *document) error {
	auth := at(config.root, "auth")
	issuer, keys := at(auth, "issuer"), at(auth, "jwks_url")
	if p.ownIssuer(keys) != nil {
		return config.fault(keys, "the development issuer answers only at its own name, which a container cannot reach; set jwks_file: issuer.jwks")
	} else if err := p.leave(it, "issuer", config, keys); err != nil {
		return err
	}
	discovers := at(config.root, "console") != nil || keys == nil && at(auth, "jwks_file") == nil
	if issuer == nil || !discovers {
		return nil
	}
	u, err := parseURL(config, issuer)
	if err != nil {
		return err
	}
	if own := p.ownIssuer(issuer); own != nil && it.name == "reident" && isLoopback(u.Hostname()) {
		// The issuer's name is a loopback address, so it has to answer on reident's loopback.
		it.within = p.addRelay(it.name+"-loopback", it.role, mapping(text(u.Host), list(p.call(it, own)...)))
		it.within.security = it.security
		return nil
	}
	reached := *issuer
	if err := p.leave(it, "issuer", config, &reached); err != nil || reached.Value == issuer.Value {
		return err
	}
	return config.fault(issuer, "a container cannot discover an issuer at this address; give the issuer a host name, or where there is no console set jwks_url or jwks_file")
}

// ownIssuer returns the development issuer, if a URL leads to it.
func (p *plan) ownIssuer(url *yaml.Node) *part {
	own := p.find("issuer")
	if own == nil || url == nil || !strings.HasPrefix(url.Value+"/", own.containers[0].config.text("issuer")+"/") {
		return nil
	}
	return own
}
