// Package offline holds the commands that read a deployment's catalogue and
// policy with no service running.
package offline

import (
	"errors"
	"fmt"
	"io"
	"io/fs"
	"path/filepath"

	"github.com/spf13/cobra"

	"github.com/dataprism-go/dataprism/internal/base/plain"
	"github.com/dataprism-go/dataprism/internal/base/yamlconf"
	"github.com/dataprism-go/dataprism/internal/command/catalog/exposure"
	"github.com/dataprism-go/dataprism/internal/model/catalog"
	"github.com/dataprism-go/dataprism/internal/model/policy"
	"github.com/dataprism-go/dataprism/internal/platform/cli"
	"github.com/dataprism-go/dataprism/internal/protect/detectors"
)

type report struct {
	OK       bool            `json:"ok"`
	Sources  int             `json:"sources"`
	Fields   int             `json:"fields"`
	Faults   yamlconf.Faults `json:"faults"`
	Warnings yamlconf.Faults `json:"warnings"`
}

// CheckCommand returns catalog check.
func CheckCommand() *cobra.Command {
	var asJSON, strict bool
	cmd := &cobra.Command{
		Use: "check DIR", Short: "Report every fault in the catalogue and the policy, with file, line and remedy", Args: cobra.ExactArgs(1),
		Example: "  dataprism catalog check ./deployment --strict",
		RunE: func(cmd *cobra.Command, args []string) error {
			r, err := check(args[0])
			if err != nil {
				return err
			}
			r.OK = len(r.Faults) == 0 && (!strict || len(r.Warnings) == 0)
			if asJSON {
				err = cli.PrintJSON(cmd.OutOrStdout(), r)
			} else {
				r.print(cmd.OutOrStdout())
			}
			if err == nil && !r.OK {
				return cli.ErrReported
			}
			return err
		},
	}
	cmd.Flags().BoolVar(&asJSON, "json", false, "print the result as JSON")
	cmd.Flags().BoolVar(&strict, "strict", false, "fail on warnings too")
	return cmd
}

func check(dir string) (*report, error) {
	r := &report{}
	cat, catalogErr := catalog.Load(filepath.Join(dir, "catalog"))
	pol, policyErr := policy.Load(filepath.Join(dir, "policy.yaml"))
	if errors.Is(policyErr, fs.ErrNotExist) { // a catalogue can be reviewed on its own
		policyErr = nil
	}
	if pol != nil {
		_, policyErr = detectors.BuiltIn(pol)
	}
	for _, err := range []error{catalogErr, policyErr} {
		faults, ok := errors.AsType[yamlconf.Faults](err)
		if err != nil && !ok {
			return nil, err
		}
		r.Faults = append(r.Faults, faults...)
	}
	if cat == nil {
		return r, nil
	}
	r.Sources = len(cat.Sources)
	r.Warnings = exposure.Warnings(cat, pol)
	for _, source := range cat.Sources {
		for _, entity := range source.Entities {
			r.Fields += len(entity.Value.Rules)
		}
	}
	return r, nil
}

func (r *report) print(out io.Writer) {
	for _, fault := range r.Faults {
		fmt.Fprintln(out, fault)
	}
	for _, warning := range r.Warnings {
		warning.Message = "warning: " + warning.Message
		fmt.Fprintln(out, warning)
	}
	if r.OK {
		fmt.Fprintf(out, "ok: %s, %s\n", plain.Count(r.Sources, "source"), plain.Count(r.Fields, "field"))
	} else {
		fmt.Fprintf(out, "failed: %s, %s\n", plain.Count(len(r.Faults), "fault"), plain.Count(len(r.Warnings), "warning"))
	}
}
