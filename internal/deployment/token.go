package deployment

import (
	"crypto"
	"crypto/ecdsa"
	"encoding/hex"
	"errors"
	"fmt"
	"io/fs"
	"path/filepath"
	"time"

	"github.com/go-jose/go-jose/v4"
	"github.com/go-jose/go-jose/v4/jwt"

	"github.com/dataprism-go/dataprism/internal/keys"
	"github.com/dataprism-go/dataprism/internal/oauth"
	"github.com/dataprism-go/dataprism/internal/yamlconf"
)

// Audience is the service that a token is for.
type Audience string

// The audiences.
const (
	ForMCP     Audience = "mcp"
	ForReident Audience = "reident"
)

// Identity is whom a development token names.
type Identity struct {
	Subject string   `json:"sub"`
	Roles   []string `json:"roles"`
	Case    string   `json:"case_id,omitempty"`
	Purpose string   `json:"purpose,omitempty"`
}

type issuerConfig struct {
	Version   yamlconf.Version     `yaml:"version"`
	Issuer    string               `yaml:"issuer"`
	Key       yamlconf.Path        `yaml:"signing_key_file"`
	Audiences yamlconf.Map[string] `yaml:"audiences"`
}

// Token signs an access token with the development issuer of the deployment in dir.
func Token(dir string, who Identity, audience Audience, ttl time.Duration) (string, error) {
	var cfg issuerConfig
	if err := yamlconf.Load(filepath.Join(dir, "issuer", "config.yaml"), &cfg); errors.Is(err, fs.ErrNotExist) {
		return "", fmt.Errorf("%s has no development issuer; make a deployment with `dataprism init`", dir)
	} else if err != nil {
		return "", err
	}
	key, err := keys.ReadPrivate[*ecdsa.PrivateKey](string(cfg.Key))
	if err != nil {
		return "", err
	}
	jwk, err := signingKey(key)
	if err != nil {
		return "", err
	}
	signer, err := jose.NewSigner(jose.SigningKey{Algorithm: jose.ES256, Key: jwk}, (&jose.SignerOptions{}).WithType("at+jwt"))
	if err != nil {
		return "", err
	}
	aud, _ := cfg.Audiences.Get(string(audience))
	now := time.Now()
	return jwt.Signed(signer).Claims(jwt.Claims{
		Issuer: cfg.Issuer, Audience: jwt.Audience{aud}, IssuedAt: jwt.NewNumericDate(now), Expiry: jwt.NewNumericDate(now.Add(ttl)),
	}).Claims(struct {
		Identity
		Client string `json:"client_id"`
	}{who, "dataprism-cli"}).Serialize()
}

func signingKey(key *ecdsa.PrivateKey) (jose.JSONWebKey, error) {
	jwk := jose.JSONWebKey{Key: key, Algorithm: string(jose.ES256), Use: "sig"}
	thumbprint, err := jwk.Thumbprint(crypto.SHA256)
	if err == nil {
		jwk.KeyID = oauth.DevelopmentKeyPrefix + hex.EncodeToString(thumbprint[:8])
	}
	return jwk, err
}
