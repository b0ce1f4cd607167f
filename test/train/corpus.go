package main

import (
	"compress/gzip"
	"embed"
	"encoding/json"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
)

// corpus is the labelled texts of one source in one language.
type corpus struct {
	name     string
	language string
	examples []example
	// weight is how often each example is seen in an epoch, on average.
	weight float64
	// isIncomplete says that many of its names have no label.
	isIncomplete bool
	// canBeRecased says that it is in lower case, in a language that capitalises only names and first words.
	canBeRecased bool
	// isOwn says that it was written for this project.
	isOwn bool
}

// publicCorpora are the folders of labelled text. Those with less weight are large, or noisy.
var publicCorpora = []corpus{
	{name: "banking77", language: "en", weight: 0.5},
	{name: "btc", language: "en", weight: 1},
	{name: "crossner", language: "en", weight: 1},
	{name: "europeana", language: "fr", weight: 0.5, isIncomplete: true},
	{name: "europeana", language: "nl", weight: 0.3, isIncomplete: true},
	{name: "factrueval", language: "ru", weight: 1},
	{name: "germeval14", language: "de", weight: 1.5},
	{name: "hwu64", language: "en", weight: 0.5, isIncomplete: true},
	{name: "lener-br", language: "pt", weight: 0.6},
	{name: "meddocan", language: "es", weight: 0.4},
	{name: "mobie", language: "de", weight: 0.5},
	{name: "multiconer1", language: "de", weight: 0.5, isIncomplete: true},
	{name: "multiconer1", language: "en", weight: 0.5, isIncomplete: true, canBeRecased: true},
	{name: "multiconer1", language: "es", weight: 0.5, isIncomplete: true, canBeRecased: true},
	{name: "multiconer1", language: "nl", weight: 0.5, isIncomplete: true, canBeRecased: true},
	{name: "multiconer1", language: "tr", weight: 0.3, isIncomplete: true, canBeRecased: true},
	{name: "restaurant8k", language: "en", weight: 0.5},
	{name: "sec-filings", language: "en", weight: 1},
	{name: "swedish-ner", language: "sv", weight: 1},
	{name: "usaddress", language: "en", weight: 1},
	{name: "wikigold", language: "en", weight: 1},
	{name: "wnut17", language: "en", weight: 1},
}

// ownWeight is the weight of the texts written for this project, which are few and close to real use.
const ownWeight = 4

//go:embed texts/*.txt heldout/*.txt
var ownTexts embed.FS

// readOwnCorpora reads the files in a folder of ownTexts. A file's name starts with its language.
func readOwnCorpora(folder string) ([]corpus, error) {
	files, err := fs.Glob(ownTexts, folder+"/*.txt")
	if err != nil {
		return nil, err
	}
	var corpora []corpus
	for _, file := range files {
		content, err := ownTexts.ReadFile(file)
		if err != nil {
			return nil, err
		}
		examples, err := parseTexts(string(content))
		if err != nil {
			return nil, fmt.Errorf("%s: %w", file, err)
		}
		language, _, _ := strings.Cut(path.Base(file), ".")
		name := strings.TrimSuffix(file, ".txt")
		corpora = append(corpora, corpus{name: name, language: language, examples: examples, weight: ownWeight, isOwn: true})
	}
	return corpora, nil
}

// readPublicCorpora reads both the train and the dev part of each, since whole corpora are what is left out.
func readPublicCorpora(data string) ([]corpus, error) {
	corpora := slices.Clone(publicCorpora)
	for i := range corpora {
		c := &corpora[i]
		for _, part := range []string{"train", "dev"} {
			file := filepath.Join(data, c.name, c.language+"."+part+".jsonl.gz")
			lines, err := readLines(file)
			if err != nil {
				return nil, err
			}
			for n, line := range lines {
				e, err := parseRow(line)
				if err != nil {
					return nil, fmt.Errorf("%s: line %d: %w", file, n+1, err)
				}
				c.examples = append(c.examples, e)
			}
		}
	}
	return corpora, nil
}

// readLines returns the lines of a gzipped file.
func readLines(file string) ([]string, error) {
	f, err := os.Open(file)
	if err != nil {
		return nil, err
	}
	defer f.Close()
	unzipped, err := gzip.NewReader(f)
	if err != nil {
		return nil, fmt.Errorf("%s: %w", file, err)
	}
	content, err := io.ReadAll(unzipped)
	if err != nil {
		return nil, fmt.Errorf("%s: %w", file, err)
	}
	return strings.Split(strings.TrimSuffix(string(content), "\n"), "\n"), nil
}

// row is one line of a public corpus. Its offsets count code points.
type row struct {
	Text  string `json:"text"`
	Spans []struct {
		Type  string `json:"type"`
		Start int    `json:"start"`
		End   int    `json:"end"`
	} `json:"spans"`
}

var rowLabels = map[string]labelSet{
	"PERSON":       person,
	"ADDRESS":      address,
	"LOCATION":     place,
	"POSTCODE":     place,
	"ORGANISATION": other,
	"OTHER":        other | ordinary, // which includes dates, laws and common nouns
	"HANDLE":       unknown,
}

var houseNumber = regexp.MustCompile(`^,? \d{1,3}\b`)

var endings = regexp.MustCompile(`(?i: ?['’]s|,? [js]r\.?)$`)

var titles = regexp.MustCompile(`^(?i:(?:mr|mrs|ms|miss|dr|dra|prof|sir|sr|sra|mme|mlle|monsieur|madame|herr|frau)\.? )+`)

func parseRow(line string) (example, error) {
	var r row
	err := json.Unmarshal([]byte(line), &r)
	if err != nil {
		return nil, err
	}
	text := []rune(r.Text)
	var e example
	done := 0
	isInAddress := false
	for i, span := range r.Spans {
		labels, ok := rowLabels[span.Type]
		if !ok || span.Start < done || span.End < span.Start || span.End > len(text) {
			return nil, fmt.Errorf("span %d is of an unknown type, or out of order", i+1)
		}
		gap := string(text[done:span.Start])
		// A town or a postcode directly after a street is part of the address.
		if isInAddress && labels == place && strings.Trim(gap, " ,.-") == "" {
			labels = address
		}
		isInAddress = labels == address
		value := string(text[span.Start:span.End])
		// Most corpora count a street as a place, even with the number of a house.
		isNumbered := strings.ContainsAny(value, "0123456789") || houseNumber.MatchString(string(text[span.End:min(span.End+6, len(text))]))
		if labels == place && isNumbered {
			labels = place | address
		}
		ending := ""
		if labels == person { // some corpora count a title or an ending as part of the name
			title := titles.FindString(value)
			gap += title
			ending = endings.FindString(value[len(title):])
			value = value[len(title) : len(value)-len(ending)]
		}
		e = append(e, piece{text: gap, labels: ordinary}, piece{text: value, labels: labels}, piece{text: ending, labels: ordinary})
		done = span.End
	}
	return append(e, piece{text: string(text[done:]), labels: ordinary}), nil
}
