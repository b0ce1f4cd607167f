package compose

import (
	"bytes"
	"flag"
	"net/netip"
	"os"
	"path/filepath"
	"testing"

	"github.com/dataprism-go/dataprism/examples/shop"
	"github.com/dataprism-go/dataprism/internal/command/deploy/deployment"
	"github.com/dataprism-go/dataprism/internal/testing/testenv"
)

var renew = flag.Bool("renew", false, "write the Compose files in deploy/compose")

const committedHeader = `# Written by ` + "`make compose-files`" + `; do not edit.
#
# This is a copy, for reading, of what ` + "`make up`" + ` runs by default. The file that
# runs is written beside the folders that it mounts, which hold keys. It differs
# only in the user, and in a suffix to "dataprism" in the deployment's name.
#
# The network A--B joins the caller A to B, and has no other member. Only the
# networks named A--host and A--outside have a route to the host.
`

// The deployment has new keys and a new folder on each run. So this test also
// fails if a key or a path gets into a Compose file.
func TestTheCommittedFilesAreCurrent(t *testing.T) {
	f := folder{t, t.TempDir()}
	f.check(deployment.Init(f.dir, deployment.Options{Example: shop.Files()}))
	p, err := newPlan(f.dir, false)
	f.check(err)
	all, err := p.projects(options{name: "dataprism", tag: defaultTag, subnet: netip.MustParsePrefix(defaultSubnet), uid: nobody, gid: nobody})
	f.check(err)

	for name, file := range map[string]project{mainFile: all.main, securityFile: all.security} {
		want, err := file.encode(committedHeader)
		f.check(err)
		path := filepath.Join(testenv.Root(), "deploy", "compose", name)
		if *renew {
			f.check(os.WriteFile(path, want, 0o600))
		}
		got, err := os.ReadFile(path)
		f.check(err)
		if !bytes.Equal(got, want) {
			t.Errorf("deploy/compose/%s is out of date; run make compose-files, and review the change", name)
		}
	}
}
