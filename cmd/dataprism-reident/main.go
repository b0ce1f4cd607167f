// Command dataprism-reident is the security team's side of Data Prism.
package main

import (
	"os"

	"github.com/dataprism-go/dataprism/internal/cli"
	"github.com/dataprism-go/dataprism/internal/service"
	"github.com/dataprism-go/dataprism/services/reident"
)

func main() {
	os.Exit(cli.Main(cli.Group("dataprism-reident", "Reverse a pseudonym, with four eyes", append(reident.Commands(), service.HealthCommand())...)))
}
