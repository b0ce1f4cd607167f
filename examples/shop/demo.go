package shop

import (
	"context"
	"io"

	"github.com/spf13/cobra"

	"github.com/dataprism-go/dataprism/internal/command/dev/demo"
	"github.com/dataprism-go/dataprism/internal/model/tool"
)

// DemoCommand returns demo, with the shop as its only example.
func DemoCommand() *cobra.Command { return demo.Command(Example()) }

// Example returns the shop as an example for demo.
func Example() demo.Example {
	return demo.Example{
		Files: Files(),
		Tour: func(ctx context.Context, d *demo.Deployment, out io.Writer) error {
			return guide{d}.tour(ctx, out)
		},
		Hint:         "This is the example: try entityType CUSTOMER with subjectId 1001, 1002 or 1003.",
		TryTool:      tool.CompareEntitySources,
		TryArguments: string(customer("1002")),
	}
}
