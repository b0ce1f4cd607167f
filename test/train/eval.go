package main

import (
	"fmt"
	"io"
	"slices"
	"strings"

	"golang.org/x/sync/errgroup"

	"github.com/dataprism-go/dataprism/internal/model/policy"
	"github.com/dataprism-go/dataprism/internal/protect/detectors"
	"github.com/dataprism-go/dataprism/internal/protect/text/detect"
	"github.com/dataprism-go/dataprism/internal/protect/text/tagger"
)

// folds name the public corpora that are scored. A model is trained without each fold, and scored on it.
var folds = [][]string{
	{"wikigold", "wnut17", "restaurant8k", "germeval14", "lener-br", "usaddress"},
	{"btc", "crossner", "banking77", "europeana", "meddocan", "swedish-ner", "factrueval"},
}

// trial is a corpus, and a model that was not trained on it.
type trial struct {
	corpus
	model *tagger.Model
}

// evaluate prints the scores as Markdown tables.
func evaluate(w io.Writer, l *lists, corpora []corpus) error {
	public, err := crossValidate(l, corpora)
	if err != nil {
		return err
	}
	own, err := heldOutTrials()
	if err != nil {
		return err
	}
	fmt.Fprint(w, "Public corpora, each scored by a model that was trained without it:\n\n")
	err = printCases(w, public)
	if err != nil {
		return err
	}
	fmt.Fprint(w, "\nModel-written texts that are never trained on, scored by the weights that are shipped:\n\n")
	err = printCases(w, own)
	if err != nil {
		return err
	}
	fmt.Fprint(w, "\nAll of those together, as written, at each threshold:\n\n")
	return printThresholds(w, slices.Concat(public, own))
}

func crossValidate(l *lists, corpora []corpus) ([]trial, error) {
	trials := make([][]trial, len(folds))
	var group errgroup.Group
	for i, fold := range folds {
		group.Go(func() error {
			isLeftOut := func(c corpus) bool { return slices.Contains(fold, c.name) }
			weights, err := train(l, slices.DeleteFunc(slices.Clone(corpora), isLeftOut))
			if err != nil {
				return err
			}
			model, err := tagger.Load(weights)
			if err != nil {
				return err
			}
			for _, c := range corpora {
				if isLeftOut(c) {
					trials[i] = append(trials[i], trial{corpus: c, model: model})
				}
			}
			return nil
		})
	}
	err := group.Wait()
	all := slices.Concat(trials...)
	slices.SortStableFunc(all, func(a, b trial) int { return strings.Compare(a.language, b.language) })
	return all, err
}

func heldOutTrials() ([]trial, error) {
	corpora, err := readOwnCorpora("heldout")
	if err != nil {
		return nil, err
	}
	model, err := tagger.Trained()
	if err != nil {
		return nil, err
	}
	var trials []trial
	for _, c := range corpora {
		trials = append(trials, trial{corpus: c, model: model})
	}
	return trials, nil
}

// cases write a text as it is, in lower case, and in capitals.
var cases = []func(string) string{strings.Clone, strings.ToLower, strings.ToUpper}

// run adds to s what all the built-in detectors remove from the trial's texts, in one of the cases.
func (t trial) run(s *score, threshold detect.Threshold, inCase func(string) string) error {
	detector, err := detect.New(detect.Options{Model: t.model, Threshold: threshold})
	if err != nil {
		return err
	}
	for _, original := range t.examples {
		e := original.mapText(inCase)
		text := e.text()
		removedBy := make([]detect.Type, len(text))
		for _, span := range detector.Find(text) {
			for i := span.Start; i < span.End; i++ {
				removedBy[i] = span.Type
			}
		}
		s.add(e, removedBy)
	}
	return nil
}

func printCases(w io.Writer, trials []trial) error {
	fmt.Fprintln(w, "| Language | Set | People | As written | Lower case | Capitals | Addresses | Found |")
	fmt.Fprintln(w, "|---|---|---|---|---|---|---|---|")
	for _, t := range trials {
		scores := make([]score, len(cases))
		for i, inCase := range cases {
			err := t.run(&scores[i], detect.Balanced, inCase)
			if err != nil {
				return err
			}
		}
		fmt.Fprintf(w, "| %s | %s | %d |", t.language, t.name, scores[0].people.whole)
		for _, s := range scores {
			fmt.Fprintf(w, " %s, %s |", s.people.decimal(), s.ordinary.percent())
		}
		fmt.Fprintf(w, " %d | %s |\n", scores[0].addresses.whole, scores[0].addresses.decimal())
	}
	return nil
}

func printThresholds(w io.Writer, trials []trial) error {
	fmt.Fprintln(w, "| Threshold | People found | Addresses found | Ordinary words lost | Words of other names lost |")
	fmt.Fprintln(w, "|---|---|---|---|---|")
	for _, threshold := range policy.Thresholds() {
		var s score
		for _, t := range trials {
			err := t.run(&s, detectors.Threshold(threshold), strings.Clone)
			if err != nil {
				return err
			}
		}
		fmt.Fprintf(w, "| `%s` | %s | %s | %s | %s |\n",
			threshold, s.people.decimal(), s.addresses.decimal(), s.ordinary.percent(), s.others.percent())
	}
	return nil
}
