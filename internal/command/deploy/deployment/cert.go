package deployment

import (
	"fmt"
	"os"
	"path/filepath"
	"regexp"

	"github.com/spf13/cobra"

	"github.com/dataprism-go/dataprism/internal/base/durable"
	"github.com/dataprism-go/dataprism/internal/base/identity"
	"github.com/dataprism-go/dataprism/internal/platform/cli"
)

var certName = regexp.MustCompile(`^(plugin|operator|admin)/[A-Za-z0-9][A-Za-z0-9_.-]{0,63}$`)

// CertCommand returns cert.
func CertCommand() *cobra.Command {
	return &cobra.Command{
		Use: "cert DIR NAME OUTDIR", Short: "Issue a plugin's, operator's or administrator's certificate from the development CA", Args: cobra.ExactArgs(3),
		Example: "  dataprism cert ./deployment plugin/presidio ./presidio-plugin",
		RunE: func(_ *cobra.Command, args []string) error {
			dir, name, out := args[0], args[1], args[2]
			if !certName.MatchString(name) {
				return cli.Usage("NAME must be plugin/NAME, operator/NAME or admin/NAME, of letters, digits, dots, dashes and underscores")
			}
			authority, err := identity.LoadAuthority(trustDomain, filepath.Join(dir, "ca", "ca.crt"), filepath.Join(dir, "ca", "ca.key"))
			if err != nil {
				return fmt.Errorf("%s has no development CA: %w", dir, err)
			}
			pair, err := authority.Issue(identity.Name(name))
			if err != nil {
				return err
			}
			all := files{"ca.crt": authority.PEM.Cert, "tls.crt": pair.Cert, "tls.key": pair.Key}
			for base := range all {
				if _, err := os.Lstat(filepath.Join(out, base)); err == nil {
					return fmt.Errorf("%s already exists, and cert never overwrites", filepath.Join(out, base))
				}
			}
			for base, content := range all {
				if err := durable.WriteNew(filepath.Join(out, base), content); err != nil {
					return err
				}
			}
			return nil
		},
	}
}
