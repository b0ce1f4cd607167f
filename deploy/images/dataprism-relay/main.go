// Command dataprism-relay is /dataprism in the image of that name.
package main

import (
	"os"

	"github.com/dataprism-go/dataprism/internal/command/deploy/tcprelay"
	"github.com/dataprism-go/dataprism/internal/platform/cli"
	"github.com/dataprism-go/dataprism/internal/platform/service"
)

func main() {
	compose := cli.Group("compose", "Run a part of a deployment in containers", tcprelay.Command())
	root := cli.Group("dataprism", "Run a relay", compose, service.HealthCommand())
	os.Exit(cli.Main(root))
}
