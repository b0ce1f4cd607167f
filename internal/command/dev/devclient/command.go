package devclient

import (
	"cmp"
	"fmt"
	"path/filepath"

	"github.com/go-json-experiment/json/jsontext"
	"github.com/spf13/cobra"

	"github.com/dataprism-go/dataprism/internal/base/identity"
	"github.com/dataprism-go/dataprism/internal/command/deploy/deployment"
	"github.com/dataprism-go/dataprism/internal/model/policy"
	"github.com/dataprism-go/dataprism/internal/model/tool"
	"github.com/dataprism-go/dataprism/internal/platform/cli"
)

// Command returns call.
func Command() *cobra.Command {
	var flags deployment.TokenFlags
	var asJSON bool
	cmd := &cobra.Command{
		Use: "call DIR TOOL JSON", Short: "Call a tool of a running development deployment", Args: cobra.ExactArgs(3),
		Long: "Call a tool as an MCP client would. Unless the flags say otherwise the caller is \"developer\", with the\n" +
			"policy's first role, a purpose that it allows, and the case CASE-1.",
		Example: `  dataprism call ./deployment get_entity_context '{"entityType": "ACCOUNT", "subjectId": "42"}'
  dataprism call ./deployment search_entity_data '{"entityType": "ACCOUNT", "orderBy": [{"field": "opened"}], "limit": 5}'
  dataprism call ./deployment aggregate_entity_data '{"entityType": "ACCOUNT", "groupBy": ["plan"], "measures": ["count"]}'`,
		RunE: func(cmd *cobra.Command, args []string) error {
			dir := args[0]
			arguments := jsontext.Value(args[2])
			var name tool.Name
			if err := name.UnmarshalText([]byte(args[1])); err != nil {
				return cli.Usage("%v", err)
			}
			if !arguments.IsValid() || arguments.Kind() != '{' {
				return cli.Usage("the arguments must be one JSON object; put it in single quotes")
			}
			gateway, err := deployment.AddressesOf(dir, string(identity.Gateway))
			if err != nil {
				return err
			}
			p, err := policy.Load(filepath.Join(dir, "policy.yaml"))
			if err != nil {
				return err
			}
			fillDefaults(cmd, p, &flags.Identity)
			token, err := flags.Token(dir)
			if err != nil {
				return err
			}
			reply, err := Call(cmd.Context(), gateway.URL, token, string(name), []byte(arguments))
			switch {
			case err != nil:
				return err
			case !reply.Refused && !asJSON:
				return cli.PrintJSON(cmd.OutOrStdout(), jsontext.Value(reply.Text))
			}
			fmt.Fprintln(cmd.OutOrStdout(), reply.Text)
			if reply.Refused {
				return cli.ErrReported
			}
			return nil
		},
	}
	flags.AddTo(cmd)
	cmd.Flags().BoolVar(&asJSON, "json", false, "print the answer's exact bytes, not indented")
	return cmd
}

func fillDefaults(cmd *cobra.Command, p *policy.Policy, who *deployment.Identity) {
	who.Subject = cmp.Or(who.Subject, "developer")
	if len(who.Roles) == 0 && len(p.Roles) > 0 {
		who.Roles = []string{p.Roles[0].Key}
	}
	role := p.RoleFor(who.Roles...)
	if role == nil {
		return
	}
	if !cmd.Flags().Changed("case") && role.Scope == policy.CaseScope {
		who.Case = "CASE-1"
	}
	if !cmd.Flags().Changed("purpose") && role.Purpose == "" && len(p.Purposes) > 0 {
		who.Purpose = p.Purposes[0]
	}
}
