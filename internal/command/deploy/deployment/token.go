package deployment

import (
	"crypto"
	"crypto/ecdsa"
	"encoding/hex"
	"errors"
	"fmt"
	"io/fs"
	"time"

	"github.com/go-jose/go-jose/v4"
	"github.com/go-jose/go-jose/v4/cryptosigner"
	"github.com/go-jose/go-jose/v4/jwt"

	"github.com/dataprism-go/dataprism/internal/base/keys"
	"github.com/dataprism-go/dataprism/internal/base/yamlconf"
	"github.com/dataprism-go/dataprism/internal/platform/oauth"
	"github.com/dataprism-go/dataprism/internal/platform/service"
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
	Tenant  string   `json:"tenant,omitempty"`
	Case    string   `json:"case_id,omitempty"`
	Purpose string   `json:"purpose,omitempty"`
	// AuthTime and ACR say when the person signed in, in Unix seconds, and how.
	AuthTime int64  `json:"auth_time,omitempty"`
	ACR      string `json:"acr,omitempty"`
}

// Issuer is the development issuer's config, with its key.
type Issuer struct {
	yamlconf.Pos
	Version   yamlconf.Version     `yaml:"version"`
	Mode      service.Mode         `yaml:"mode"`
	URL       string               `yaml:"issuer"`
	KeyFile   yamlconf.Path        `yaml:"signing_key_file"`
	Audiences yamlconf.Map[string] `yaml:"audiences"`
	Listen    service.Address      `yaml:"listen"`
	Ops       service.Address      `yaml:"ops_listen"`
	// Exposed allows a Listen that is not loopback.
	Exposed bool `yaml:"allow_non_loopback"`
	// Clients has the one redirect URI of each client that people sign in to.
	Clients yamlconf.Map[string] `yaml:"clients"`

	key signingKey
}

// LoadIssuer reads an issuer's config and key.
func LoadIssuer(path string) (*Issuer, error) {
	issuer := &Issuer{}
	if err := yamlconf.Load(path, issuer); err != nil {
		return nil, err
	}
	key, err := keys.ReadPrivate[*ecdsa.PrivateKey](string(issuer.KeyFile))
	if err != nil {
		return nil, err
	}
	issuer.key, err = newSigningKey(key)
	return issuer, err
}

// PublicKey returns the key that verifies the issuer's tokens.
func (i *Issuer) PublicKey() jose.JSONWebKey { return i.key.public }

// AccessToken signs an access token that a client holds.
func (i *Issuer) AccessToken(who Identity, audience Audience, client string, ttl time.Duration) (string, error) {
	aud, _ := i.Audiences.Get(string(audience))
	return i.sign("at+jwt", aud, ttl, claims{Identity: who, Client: client})
}

// IDToken signs an ID token for a client.
func (i *Issuer) IDToken(who Identity, client, nonce string, ttl time.Duration) (string, error) {
	return i.sign("JWT", client, ttl, claims{Identity: who, Nonce: nonce})
}

type claims struct {
	Identity
	Client string `json:"client_id,omitempty"`
	Nonce  string `json:"nonce,omitempty"`
}

func (i *Issuer) sign(kind jose.ContentType, audience string, ttl time.Duration, own claims) (string, error) {
	signer, err := jose.NewSigner(jose.SigningKey{Algorithm: jose.ES256, Key: i.key}, (&jose.SignerOptions{}).WithType(kind))
	if err != nil {
		return "", err
	}
	now := time.Now()
	return jwt.Signed(signer).Claims(jwt.Claims{
		Issuer: i.URL, Audience: jwt.Audience{audience}, IssuedAt: jwt.NewNumericDate(now), Expiry: jwt.NewNumericDate(now.Add(ttl)),
	}).Claims(own).Serialize()
}

// Token signs an access token with the development issuer of the deployment in dir.
func Token(dir string, who Identity, audience Audience, ttl time.Duration) (string, error) {
	issuer, err := LoadIssuer(ConfigPath(dir, "issuer"))
	if errors.Is(err, fs.ErrNotExist) {
		return "", fmt.Errorf("%s has no development issuer; make a deployment with `dataprism init`", dir)
	} else if err != nil {
		return "", err
	}
	return issuer.AccessToken(who, audience, "dataprism-cli", ttl)
}

// signingKey is a signer as go-jose takes it, with the id that tokens name it by.
type signingKey struct {
	jose.OpaqueSigner
	public jose.JSONWebKey
}

func newSigningKey(signer crypto.Signer) (signingKey, error) {
	public := jose.JSONWebKey{Key: signer.Public(), Algorithm: string(jose.ES256), Use: "sig"}
	thumbprint, err := public.Thumbprint(crypto.SHA256)
	if err != nil {
		return signingKey{}, err
	}
	public.KeyID = oauth.DevelopmentKeyPrefix + hex.EncodeToString(thumbprint[:8])
	return signingKey{cryptosigner.Opaque(signer), public}, nil
}

// Public is where go-jose finds the id for a token's header.
func (k signingKey) Public() *jose.JSONWebKey { return &k.public }
