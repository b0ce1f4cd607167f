package admin

import (
	"bytes"
	"crypto/ecdsa"
	"crypto/ed25519"
	"crypto/elliptic"
	"crypto/rand"
	"crypto/x509"
	"crypto/x509/pkix"
	"embed"
	"encoding/pem"
	"errors"
	"fmt"
	"maps"
	"net/url"
	"os"
	"path/filepath"
	"slices"
	"text/template"

	"github.com/spf13/cobra"
	"github.com/spiffe/go-spiffe/v2/spiffeid"

	"github.com/dataprism-go/dataprism/internal/base/durable"
	"github.com/dataprism-go/dataprism/internal/base/identity"
	"github.com/dataprism-go/dataprism/internal/base/keys"
	"github.com/dataprism-go/dataprism/internal/format/checkpoint"
	"github.com/dataprism-go/dataprism/internal/platform/cli"
)

//go:embed templates
var templates embed.FS

const maxDomain = 200

// files maps a path within the team's folder to its content. Only what is under handover/ is public.
type files map[string][]byte

func initCommand() *cobra.Command {
	var domain string
	cmd := &cobra.Command{
		Use: "init DIR --trust-domain D", Short: "Make the security team's keys and production configs; never overwrites", Args: cobra.ExactArgs(1),
		Example: "  dataprism-reident init ./security --trust-domain dataprism.example.com",
		RunE: func(cmd *cobra.Command, args []string) error {
			parsed, err := spiffeid.TrustDomainFromString(domain)
			if err != nil || parsed.Name() != domain || len(domain) > maxDomain {
				return cli.Usage("--trust-domain must be the platform's: up to 200 lower-case letters, digits, dots, dashes and underscores")
			}
			all, err := generate(args[0], domain)
			if err == nil {
				err = all.write(args[0])
			}
			if err == nil {
				fmt.Fprintf(cmd.OutOrStdout(), "%s", all["NEXT.txt"])
			}
			return err
		},
	}
	cmd.Flags().StringVar(&domain, "trust-domain", "", "the SPIFFE trust domain of the deployment's certificates")
	cobra.CheckErr(cmd.MarkFlagRequired("trust-domain"))
	return cmd
}

func generate(dir, domain string) (files, error) {
	all := files{}
	for name, generate := range map[string]func() (pair, error){"store": newStoreKey, "index": newIndexKey, "audit": newAuditKey} {
		key, err := generate()
		if err != nil {
			return nil, err
		}
		if all["reident/"+name+".key"] = key.private; key.public != nil {
			all["handover/reident-"+name+".pub"] = key.public
		}
	}
	witness := domain + "/witness"
	if err := errors.Join(all.addRequest(identity.Reident, domain), all.addRequest(identity.Witness, domain), all.addCosigner(witness)); err != nil {
		return nil, err
	}
	set, err := template.ParseFS(templates, "templates/*")
	if err != nil {
		return nil, err
	}
	data := struct {
		Dir, Domain, Witness string
		Index, Audit, VKey   string
	}{dir, domain, witness, string(all["handover/reident-index.pub"]), string(all["handover/reident-audit.pub"]), string(all["handover/witness.vkey"])}
	for path, name := range map[string]string{"reident/config.yaml": "reident.yaml", "witness/config.yaml": "witness.yaml", "NEXT.txt": "next.txt"} {
		var out bytes.Buffer
		err = errors.Join(err, set.ExecuteTemplate(&out, name, data))
		all[path] = out.Bytes()
	}
	return all, err
}

// addRequest lets the platform's CA certify a key that it never sees.
func (all files) addRequest(name identity.Name, domain string) error {
	key, err := ecdsa.GenerateKey(elliptic.P256(), rand.Reader)
	if err != nil {
		return err
	}
	uri, err := url.Parse(name.URI(domain))
	if err != nil {
		return err
	}
	der, err := x509.CreateCertificateRequest(rand.Reader, &x509.CertificateRequest{Subject: pkix.Name{CommonName: string(name)}, URIs: []*url.URL{uri}}, key)
	if err != nil {
		return err
	}
	all["handover/"+string(name)+".csr"] = pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE REQUEST", Bytes: der})
	all[string(name)+"/tls.key"], err = keys.PrivatePEM(key)
	return err
}

func (all files) addCosigner(name string) error {
	_, private, err := ed25519.GenerateKey(nil)
	if err != nil {
		return err
	}
	_, public, err := checkpoint.Cosigner(checkpoint.Name(name), private)
	if err != nil {
		return err
	}
	all["handover/witness.vkey"], all["reident/witness.vkey"] = []byte(public.Text+"\n"), []byte(public.Text+"\n")
	all["witness/cosign.key"], err = keys.PrivatePEM(private)
	return err
}

// write writes nothing if any part exists.
func (all files) write(dir string) error {
	for _, top := range []string{"reident", "witness", "handover", "NEXT.txt"} {
		if _, err := os.Lstat(filepath.Join(dir, top)); err == nil {
			return fmt.Errorf("%s already exists, and init never overwrites; choose a new folder", filepath.Join(dir, top))
		}
	}
	for _, path := range slices.Sorted(maps.Keys(all)) {
		if err := durable.WriteNew(filepath.Join(dir, path), all[path]); err != nil {
			return err
		}
	}
	return nil
}
