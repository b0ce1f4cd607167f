// Command train fits the tagger's weights, or measures how well the tagger does. The same data
// gives the same weights. docs/tagger.md describes both the method and the results.
package main

import (
	"flag"
	"fmt"
	"math/rand/v2"
	"os"
	"slices"

	"github.com/dataprism-go/dataprism/internal/protect/text/tagger"
)

func main() {
	data := flag.String("data", "", "the `FOLDER` of labelled texts and word lists")
	out := flag.String("out", "", "train, and write the weights to `FILE`")
	eval := flag.Bool("eval", false, "print the scores on texts that were left out of training")
	flag.Parse()
	hasOneTask := (*out != "") != *eval
	if *data == "" || !hasOneTask || flag.NArg() > 0 {
		fmt.Fprintln(os.Stderr, "usage: train -data FOLDER (-out FILE | -eval)")
		os.Exit(2)
	}
	err := run(*data, *out)
	if err != nil {
		fmt.Fprintln(os.Stderr, "train:", err)
		os.Exit(1)
	}
}

// run trains into the file out, or evaluates if there is none.
func run(data, out string) error {
	l, err := readLists(data)
	if err != nil {
		return err
	}
	public, err := readPublicCorpora(data)
	if err != nil {
		return err
	}
	own, err := readOwnCorpora("texts")
	if err != nil {
		return err
	}
	corpora := slices.Concat(public, own)
	if out == "" {
		return evaluate(os.Stdout, l, corpora)
	}
	weights, err := train(l, corpora)
	if err != nil {
		return err
	}
	return os.WriteFile(out, []byte(weights), 0o644) //nolint:gosec // A source file.
}

// train returns the stored weights of both stages.
func train(l *lists, corpora []corpus) (string, error) {
	random := rand.New(rand.NewPCG(1, 2))
	v := newVocabulary(l, corpora)
	spelling := string(trainSpelling(v, random))

	// The second stage reads words through the first, exactly as it will be stored.
	untrained := string(make([]byte, tagger.Size-len(spelling)))
	reader, err := tagger.Load(tagger.Header + spelling + untrained)
	if err != nil {
		return "", err
	}
	context := string(trainContext(reader, corpora, newAugmenter(l, v, corpora, random), random))
	return tagger.Header + spelling + context, nil
}
