// Command dataprism-bus is /dataprism in the image of that name.
package main

import (
	"os"

	"github.com/dataprism-go/dataprism/internal/platform/cli"
	"github.com/dataprism-go/dataprism/internal/platform/service"
	"github.com/dataprism-go/dataprism/services/bus"
)

func main() {
	serve := cli.Group("serve", "Run one service", bus.ServeCommand())
	root := cli.Group("dataprism", "Run a node of the bus", serve, service.HealthCommand())
	os.Exit(cli.Main(root))
}
