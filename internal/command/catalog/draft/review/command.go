// Package review settles the todos of catalogue files in the terminal. It edits
// the text in place, so that comments, order and layout stay as they were.
package review

import (
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"github.com/dataprism-go/dataprism/internal/base/yamlconf"
	"github.com/dataprism-go/dataprism/internal/command/catalog/draft/ruletext"
	"github.com/dataprism-go/dataprism/internal/model/catalog"
	"github.com/dataprism-go/dataprism/internal/model/connector/restconf"
	"github.com/dataprism-go/dataprism/internal/platform/cli"
)

type options struct {
	rules              []string
	protective, owners bool
}

// Command returns catalog review.
func Command() *cobra.Command {
	var o options
	cmd := &cobra.Command{
		Use: "review FILE|DIR", Short: "Accept or change the suggestion of each todo", Args: cobra.ExactArgs(1),
		Long: "Ask about each todo of a catalogue file, or of a deployment's catalogue, and save each answer at once.\n" +
			"Nothing becomes safe without a typed reason. The answers, one a line:\n\n" + help,
		Example: "  dataprism catalog review ./deployment\n" +
			"  dataprism catalog review crm.yaml --accept-protective --rule 'status=safe closed set' < /dev/null",
		RunE: func(cmd *cobra.Command, args []string) error { return o.run(cmd, args[0]) },
	}
	cmd.Flags().StringArrayVar(&o.rules, "rule", nil, "FIELD=ANSWER: settle one todo without being asked; may be repeated")
	cmd.Flags().BoolVar(&o.protective, "accept-protective", false, "accept every suggestion that passes nothing unchanged")
	cmd.Flags().BoolVar(&o.owners, "accept-owner-rules", false, "accept the rules that an API's owners wrote in x-dataprism, with their reasons")
	return cmd
}

func (o *options) run(cmd *cobra.Command, path string) error {
	files, err := openAll(path)
	if err != nil {
		return err
	}
	before := countTodos(files)
	if err = o.settleByFlags(files); err == nil {
		t := newTerminal(cmd.InOrStdin(), cmd.ErrOrStderr())
		for _, f := range files {
			if err == nil && len(f.todos) > 0 {
				if err = (&session{terminal: t, file: f}).run(cmd.Context()); err != nil {
					err = fmt.Errorf("%s: %w", f.path, err)
				}
			}
		}
	}
	left := countTodos(files)
	if err == nil || errors.Is(err, errQuit) || errors.Is(err, errInterrupted) || left < before {
		fmt.Fprintf(cmd.OutOrStdout(), "%d reviewed, %d left\n", before-left, left)
	}
	switch {
	case errors.Is(err, errInterrupted):
		return cli.ErrReported
	case err != nil && !errors.Is(err, errQuit):
		return err
	case left > 0:
		return nil
	}
	return conclude(cmd, files)
}

func countTodos(files []*file) (n int) {
	for _, f := range files {
		n += len(f.todos)
	}
	return n
}

// openAll opens a file, or those of a deployment's catalogue, or those of a folder.
func openAll(path string) (files []*file, err error) {
	paths := []string{path}
	if info, err := os.Stat(path); err != nil {
		return nil, err
	} else if info.IsDir() {
		if _, err := os.Stat(filepath.Join(path, "catalog")); err == nil {
			path = filepath.Join(path, "catalog")
		}
		if paths, err = catalogFiles(path); err != nil {
			return nil, err
		} else if len(paths) == 0 {
			return nil, fmt.Errorf("%s has no catalogue file; save a draft there, under a name that ends in .yaml", path)
		}
	}
	for _, path := range paths {
		f, err := open(path)
		if err != nil {
			return nil, err
		}
		files = append(files, f)
	}
	return files, nil
}

func catalogFiles(dir string) (paths []string, err error) {
	entries, err := os.ReadDir(dir)
	for _, entry := range entries {
		if name := strings.ToLower(entry.Name()); name[0] != '.' && slices.Contains([]string{".yaml", ".yml"}, filepath.Ext(name)) {
			paths = append(paths, filepath.Join(dir, entry.Name()))
		}
	}
	return paths, err
}

// settleByFlags checks every --rule before it saves anything.
func (o *options) settleByFlags(files []*file) error {
	decided := map[*file]map[*todo]*ruletext.Rule{}
	for _, f := range files {
		decided[f] = accepted(f.todos, func(t *todo) bool { return o.protective && protects(t) || o.owners && byOwners(t) })
	}
	for _, flag := range o.rules {
		f, t, answer, err := find(files, flag)
		if err != nil {
			return err
		}
		if decided[f][t], err = t.parse(answer); err == nil {
			err = f.objection(t, decided[f][t])
		}
		if err != nil {
			return cli.Usage("--rule for %s: %v", ruletext.Printable(t.paths[0]), err)
		}
	}
	for _, f := range files {
		if err := f.settle(decided[f]); err != nil {
			return fmt.Errorf("%s: %w", f.path, err)
		}
	}
	return nil
}

// find returns the one todo that FIELD=ANSWER names, with or without its entity.
func find(files []*file, flag string) (in *file, found *todo, answer string, err error) {
	for _, f := range files {
		for _, t := range f.todos {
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

// conclude says what still stands between reviewed files and a running source.
func conclude(cmd *cobra.Command, files []*file) error {
	var reviewed []catalog.File
	isReviewed := map[string]bool{}
	for _, f := range files {
		reviewed, isReviewed[filepath.Clean(f.path)] = append(reviewed, catalog.File{Path: f.path, Data: f.onDisk}), true
		for i, line := range strings.Split(f.text, "\n") {
			if strings.Contains(line, restconf.Blank) && !strings.HasPrefix(strings.TrimSpace(line), "#") {
				cmd.PrintErrf("%s:%d: replace %s before the source is used\n", f.path, i+1, restconf.Blank)
			}
		}
	}
	// A file's key can come from its neighbours.
	neighbours, _ := catalogFiles(filepath.Dir(files[0].path))
	for _, path := range neighbours {
		if data, err := yamlconf.Read(path); err == nil && !isReviewed[path] {
			reviewed = append(reviewed, catalog.File{Path: path, Data: data})
		}
	}
	_, err := catalog.Parse(reviewed...)
	all, _ := errors.AsType[yamlconf.Faults](err)
	all = slices.DeleteFunc(all, func(fault yamlconf.Fault) bool { return !isReviewed[filepath.Clean(fault.File)] })
	if len(all) == 0 {
		return nil
	}
	fmt.Fprintln(cmd.OutOrStdout(), all.Error())
	return cli.ErrReported
}
