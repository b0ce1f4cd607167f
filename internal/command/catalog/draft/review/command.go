// Package review settles the todos of catalogue files in the terminal. It edits
// the text in place, so that comments, order and layout stay as they were.
package review

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"github.com/dataprism-go/dataprism/internal/base/yamlconf"
	"github.com/dataprism-go/dataprism/internal/model/catalog"
	"github.com/dataprism-go/dataprism/internal/model/connector/restconf"
	"github.com/dataprism-go/dataprism/internal/platform/cli"
)

type options struct {
	rules                         []string
	protective, owners, proposals bool
}

// Command returns catalog review.
func Command() *cobra.Command {
	var o options
	cmd := &cobra.Command{
		Use: "review FILE|DIR", Short: "Accept or change the suggestion of each todo", Args: cobra.ExactArgs(1),
		Long: "Ask about each todo of a catalogue file, or of a deployment's catalogue, and save each answer at once.\n" +
			"Nothing becomes safe without a typed reason. The answers, one a line:\n\n" + help +
			"\nThen it asks about a draft's proposals, such as a scan. If the answers end after the last field, those are declined.\n\n" + proposalHelp,
		Example: "  dataprism catalog review ./deployment\n" +
			"  dataprism catalog review crm.yaml --accept-protective --rule 'status=safe closed set' < /dev/null",
		RunE: func(cmd *cobra.Command, args []string) error { return o.run(cmd, args[0]) },
	}
	cmd.Flags().StringArrayVar(&o.rules, "rule", nil, "FIELD=ANSWER: settle one todo without being asked; may be repeated")
	cmd.Flags().BoolVar(&o.protective, "accept-protective", false, "accept every suggestion that passes nothing unchanged")
	cmd.Flags().BoolVar(&o.owners, "accept-owner-rules", false, "accept the rules that an API's owners wrote in x-dataprism, with their reasons")
	cmd.Flags().BoolVar(&o.proposals, "accept-proposals", false, "accept every proposed search, filter, scan, pivot, token, one_of and about that fits the reviewed fields")
	return cmd
}

func (o *options) run(cmd *cobra.Command, path string) error {
	files, err := openAll(path)
	if err != nil {
		return err
	}
	before := countTodos(files)
	err = o.review(cmd.Context(), newTerminal(cmd.InOrStdin(), cmd.ErrOrStderr()), files)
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
		for _, f := range files {
			if hasTodos(f) && hasProposals(f) {
				cmd.PrintErrf("%s: its proposals wait until its other todos are settled.\n", f.path)
			}
		}
		return nil
	}
	return conclude(cmd, files)
}

// review settles the fields of all files before any proposal, since proposals build on the fields' rules.
func (o *options) review(ctx context.Context, t *terminal, files []*file) error {
	hadTodos := slices.ContainsFunc(files, hasTodos)
	verdicts, err := o.settleByFlags(files)
	if err != nil {
		return err
	}
	askTodos := func(s *session) error { return s.run(ctx) }
	if err := inEach(t, files, hasTodos, askTodos); err != nil {
		return err
	}
	settledLastField := hadTodos && !slices.ContainsFunc(files, hasTodos)

	ready := slices.DeleteFunc(slices.Clone(files), hasTodos)
	if o.proposals || len(verdicts) > 0 {
		byFlags := func(s *session) error {
			return s.decide(func(p *proposal) (verdict, error) { return o.verdictOn(s.file, p, verdicts), nil })
		}
		if err := inEach(t, ready, hasProposals, byFlags); err != nil {
			return err
		}
	}
	err = inEach(t, ready, hasProposals, func(s *session) error { return s.askProposals(ctx) })
	// A script that answers only for fields gets a catalogue that can be served, and that shows nothing more.
	if errors.Is(err, errNoAnswers) && settledLastField {
		return declineUnanswered(t, files)
	}
	if err != nil {
		return err
	}
	return inEach(t, ready, hasTodos, askTodos) // an accepted search can bring a todo for its paging
}

// inEach runs a session for each file that needs one.
func inEach(t *terminal, files []*file, needs func(*file) bool, run func(*session) error) error {
	for _, f := range files {
		if !needs(f) {
			continue
		}
		if err := run(&session{terminal: t, file: f}); err != nil {
			return fmt.Errorf("%s: %w", f.path, err)
		}
	}
	return nil
}

func hasTodos(f *file) bool     { return len(f.todos) > 0 }
func hasProposals(f *file) bool { return len(f.proposals) > 0 }

func countTodos(files []*file) (n int) {
	for _, f := range files {
		n += len(f.todos)
		for _, p := range f.proposals {
			n += p.todos()
		}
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
