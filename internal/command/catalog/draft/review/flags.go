package review

import (
	"fmt"
	"slices"
	"strings"

	"github.com/dataprism-go/dataprism/internal/command/catalog/draft/ruletext"
	"github.com/dataprism-go/dataprism/internal/platform/cli"
)

// named is a proposal that a --rule names.
type named struct {
	file *file
	path string
}

// verdictOn returns what the flags say about a proposal.
func (o *options) verdictOn(f *file, p *proposal, verdicts map[named]verdict) verdict {
	if v, isNamed := verdicts[named{f, p.path()}]; isNamed {
		return v
	}
	if o.proposals {
		return accept
	}
	return postpone
}

// settleByFlags checks every --rule before it saves anything. It returns
// the verdicts on proposals, which have to wait until the fields are settled.
func (o *options) settleByFlags(files []*file) (map[named]verdict, error) {
	verdicts := map[named]verdict{}
	decided := map[*file]map[*todo]*ruletext.Rule{}
	for _, f := range files {
		decided[f] = accepted(f.todos, func(t *todo) bool { return o.protective && protects(t) || o.owners && byOwners(t) })
	}
	for _, flag := range o.rules {
		f, t, answer, err := find(files, flag)
		if err != nil {
			return nil, err
		}
		if !slices.Contains(f.todos, t) {
			v := verdictOf(answer)
			if v != accept && v != decline {
				return nil, cli.Usage("--rule for %s: a proposal takes yes or no", ruletext.Printable(t.paths[0]))
			}
			verdicts[named{f, t.paths[0]}] = v
			continue
		}
		if decided[f][t], err = t.parse(answer); err == nil {
			err = f.objection(t, decided[f][t])
		}
		if err != nil {
			return nil, cli.Usage("--rule for %s: %v", ruletext.Printable(t.paths[0]), err)
		}
	}
	for _, f := range files {
		if err := f.settle(decided[f]); err != nil {
			return nil, fmt.Errorf("%s: %w", f.path, err)
		}
	}
	return verdicts, nil
}

// find returns the one todo that FIELD=ANSWER names, with or without its entity.
func find(files []*file, flag string) (in *file, found *todo, answer string, err error) {
	for _, f := range files {
		todos := slices.Clone(f.todos)
		for _, p := range f.proposals {
			todos = append(todos, p.todo)
		}
		for _, t := range todos {
			for _, path := range t.paths {
				_, short, _ := strings.Cut(path, ".")
				rest, ok := strings.CutPrefix(flag, path+"=")
				if !ok {
					rest, ok = strings.CutPrefix(flag, short+"=")
				}
				if ok && found != nil && found != t {
					return nil, nil, "", cli.Usage("--rule for %s fits several todos; write ENTITY.FIELD, or review one file", ruletext.Printable(short))
				} else if ok {
					in, found, answer = f, t, strings.TrimSpace(rest)
				}
			}
		}
	}
	if found == nil {
		field, _, _ := strings.Cut(flag, "=")
		return nil, nil, "", cli.Usage("--rule takes FIELD=ANSWER, and no todo is at %q; join the keys of a nested field with dots", field)
	}
	return in, found, answer, nil
}
