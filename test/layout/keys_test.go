package layout

import (
	"regexp"
	"slices"
	"strings"
	"testing"
)

// A key can be kept elsewhere only if nothing but package keys opens its file
// or needs its bytes to sign.
func TestOnlyPackageKeysLoadsKeysAndSignsWithThem(t *testing.T) {
	rules := map[string]*regexp.Regexp{
		"load the key with package keys": regexp.MustCompile(`tls\.(Load)?X509KeyPair|x509\.Parse\w*PrivateKey|x509svid\.Load|nats\.(ClientCert|UserCredentials|NkeyOptionFromSeed)\(|credentials\.New\w+FromFile`),
		"sign through a crypto.Signer":   regexp.MustCompile(`(ed25519|ecdsa|rsa)\.Sign(ASN1|PSS|PKCS1v15)?\(|\.NewSigner(ForCosignatureV1)?\([^j]|\w \*?(ed25519|ecdsa|rsa)\.PrivateKey[,)]`),
	}
	for name, content := range filesEnding(t, ".go") {
		top, _, _ := strings.Cut(name, "/")
		isProduct := slices.Contains([]string{"cmd", "internal", "services"}, top) && !strings.HasSuffix(name, "_test.go")
		if !isProduct || strings.HasPrefix(name, "internal/base/keys/") {
			continue
		}
		for remedy, forbidden := range rules {
			if found := forbidden.FindString(content); found != "" {
				t.Errorf("%s has %q; %s", name, found, remedy)
			}
		}
	}
}
