// Package doctor checks a deployment from where it is run, and says what to mend.
// It looks at the service folders that are there, so in a segmented network it
// is run in each segment.
package doctor

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strings"

	"github.com/spf13/cobra"

	"github.com/dataprism-go/dataprism/internal/base/identity"
	"github.com/dataprism-go/dataprism/internal/base/yamlconf"
	"github.com/dataprism-go/dataprism/internal/command/deploy/deployment"
	"github.com/dataprism-go/dataprism/internal/model/catalog"
	"github.com/dataprism-go/dataprism/internal/model/policy"
	"github.com/dataprism-go/dataprism/internal/platform/cli"
	"github.com/dataprism-go/dataprism/internal/platform/oauth"
	"github.com/dataprism-go/dataprism/internal/platform/service"
)

type verdict string

const (
	good    verdict = "ok"
	warning verdict = "warn"
	bad     verdict = "FAIL"
)

type finding struct {
	Verdict verdict `json:"verdict"`
	Check   string  `json:"check"`
	Advice  string  `json:"advice,omitempty"`
}

// soft is a problem that stops nothing yet.
type soft struct{ error }

type report struct {
	OK       bool      `json:"ok"`
	Findings []finding `json:"findings"`
}

func (r *report) add(check string, err error) {
	f := finding{Verdict: good, Check: check}
	if _, isSoft := errors.AsType[soft](err); isSoft {
		f.Verdict, f.Advice = warning, err.Error()
	} else if err != nil {
		f.Verdict, f.Advice, r.OK = bad, err.Error(), false
	}
	r.Findings = append(r.Findings, f)
}

// config is what the doctor reads of any service's config.yaml.
type config struct {
	service.Config
	service.Recording
	Auth             oauth.Config                                         `yaml:"auth"`
	Deployment       string                                               `yaml:"deployment"`
	MCPIssuer        string                                               `yaml:"mcp_issuer"`
	Orchestrator     service.Peers                                        `yaml:"orchestrator"`
	Policy           yamlconf.Path                                        `yaml:"policy_file"`
	Catalog          yamlconf.Path                                        `yaml:"catalog_dir"`
	GrantKey         yamlconf.Path                                        `yaml:"grant_key_file"`
	LogDir           yamlconf.Path                                        `yaml:"log_dir"`
	CallKey          yamlconf.Path                                        `yaml:"call_key_file"`
	PseudonymKeys    yamlconf.List[yamlconf.Path]                         `yaml:"pseudonym_key_files"`
	IndexKeys        yamlconf.List[yamlconf.Path]                         `yaml:"index_key_files"`
	PrivacyKeys      yamlconf.List[yamlconf.Path]                         `yaml:"privacy_key_files"`
	WriterKeys       yamlconf.Map[yamlconf.List[yamlconf.Path]]           `yaml:"writer_keys"`
	Reidentification yamlconf.Either[yamlconf.Map[yamlconf.Path], string] `yaml:"reidentification"`
}

// SourceProbe tries each source of an orchestrator's config, and tells what is wrong with it or nil.
type SourceProbe func(ctx context.Context, configPath string, tell func(source string, problem error)) error

// Command returns doctor.
func Command(probe SourceProbe) *cobra.Command {
	var asJSON bool
	cmd := &cobra.Command{
		Use: "doctor DIR", Short: "Check certificates, keys, clocks, the issuer, NATS and each source", Args: cobra.ExactArgs(1),
		RunE: func(cmd *cobra.Command, args []string) error {
			r, err := examine(cmd.Context(), args[0], probe)
			if err != nil {
				return err
			}
			if asJSON {
				err = cli.PrintJSON(cmd.OutOrStdout(), r)
			} else {
				for _, f := range r.Findings {
					advice := strings.ReplaceAll("\n"+f.Advice, "\n", "\n        ")
					fmt.Fprintln(cmd.OutOrStdout(), strings.TrimSpace(fmt.Sprintf("%-5s %s%s", f.Verdict, f.Check, advice)))
				}
			}
			if err == nil && !r.OK {
				return cli.ErrReported
			}
			return err
		},
	}
	cmd.Flags().BoolVar(&asJSON, "json", false, "print the result as JSON")
	return cmd
}

func examine(ctx context.Context, dir string, probe SourceProbe) (*report, error) {
	r, configs := &report{OK: true}, map[identity.Name]*config{}
	for _, name := range []identity.Name{identity.Bus, identity.Audit, identity.Privacy, identity.Orchestrator, identity.Gateway, identity.Reident, identity.Proofs} {
		path := deployment.ConfigPath(dir, string(name))
		data, err := yamlconf.Read(path)
		if errors.Is(err, os.ErrNotExist) {
			continue
		}
		// Most faults are about keys that only the service knows; it reports the real ones when it starts.
		cfg := &config{}
		if faults := yamlconf.Decode(path, data, cfg); err != nil || cfg.Line == 0 {
			r.add(string(name)+": config", errors.Join(err, faults.Err()))
			continue
		}
		configs[name] = cfg
		r.service(ctx, name, cfg, probe)
	}
	if len(r.Findings) == 0 {
		return nil, fmt.Errorf("%s holds no service's folder, such as %s", dir, filepath.Join("gateway", "config.yaml"))
	}
	r.agreement(configs)
	r.index(ctx, configs[identity.Reident])
	r.auditLog(ctx, configs[identity.Audit])
	r.losses(configs[identity.Audit])
	r.sharedState(ctx, configs[identity.Privacy])
	r.desk(ctx, configs[identity.Privacy], configs[identity.Reident])
	return r, nil
}

func (r *report) service(ctx context.Context, name identity.Name, cfg *config, probe SourceProbe) {
	add := func(check string, err error) { r.add(string(name)+": "+check, err) }
	id, err := identity.Load(name, cfg.Identity)
	if err == nil {
		err = checkCertificate(id.Certificate())
	}
	add("certificate", err)
	add("keys", cfg.checkKeys())
	if name == identity.Proofs { // no process, so there is nothing to probe
		add("obligations and namespace", checkProofs(filepath.Dir(filepath.Dir(cfg.File))))
		return
	}
	if cfg.Policy != "" {
		_, policyErr := policy.Load(string(cfg.Policy))
		_, catalogErr := catalog.Load(string(cfg.Catalog))
		add("policy and catalogue", errors.Join(policyErr, catalogErr))
	}
	if cfg.Has("auth") {
		add("issuer and its clock", checkIssuer(ctx, cfg))
	}
	if err = service.Probe(ctx, cfg.File); err != nil && !errors.Is(err, service.ErrNotReady) {
		err = soft{errors.New("it is not running on this machine")}
	}
	add("readiness", err)
	if id != nil && name != identity.Bus {
		add("NATS and its clock", checkBus(ctx, id, cfg))
	}
	if name == identity.Orchestrator {
		if err := probe(ctx, cfg.File, func(source string, problem error) { add("source "+source, problem) }); err != nil {
			add("sources", err)
		}
	}
}
