package main

import (
	"fmt"
	"path/filepath"
	"strings"
)

// nameList is a list of given names or of surnames.
type nameList struct {
	names []string
	// people is about how many of the names are in common use. It is 0 if the
	// list is ranked, with the most common name first.
	people int
}

// postalAddress is a made-up address.
type postalAddress struct{ locale, street, postcode, town string }

// lists are the unlabelled word lists.
type lists struct {
	given, surnames []nameList
	places          []string
	// dictionary has English words in their own case.
	dictionary []string
	// ranks has each language's words, the most frequent first. Names are among them.
	ranks     map[string][]string
	addresses []postalAddress
}

var rankedLanguages = []string{"cs", "da", "de", "en", "es", "fi", "fr", "it", "nl", "pl", "pt", "ro", "ru", "tr"}

// listReader keeps the first error, so that many lists can be read before it is checked.
type listReader struct {
	data string
	err  error
}

// table returns the rows of a list, each with exactly that many columns.
func (r *listReader) table(file string, columns int) [][]string {
	if r.err != nil {
		return nil
	}
	lines, err := readLines(filepath.Join(r.data, file))
	if err != nil {
		r.err = err
		return nil
	}
	rows := make([][]string, len(lines))
	for i, line := range lines {
		rows[i] = strings.Split(line, "\t")
		if len(rows[i]) != columns {
			r.err = fmt.Errorf("%s: line %d does not have %d columns", file, i+1, columns)
			return nil
		}
	}
	return rows
}

func (r *listReader) column(file string, column, columns int) []string {
	var values []string
	for _, row := range r.table(file, columns) {
		values = append(values, row[column])
	}
	return values
}

func (r *listReader) words(file string) []string { return r.column(file, 0, 1) }

// byLocale returns a list for each run of rows with the same locale.
func (r *listReader) byLocale(file string) []nameList {
	var all []nameList
	locale := ""
	for _, row := range r.table(file, 2) {
		if row[0] != locale {
			all = append(all, nameList{})
			locale = row[0]
		}
		list := &all[len(all)-1]
		list.names = append(list.names, row[1])
		list.people = 4000 + 2*len(list.names)
	}
	return all
}

func readLists(data string) (*lists, error) {
	r := listReader{data: data}
	l := &lists{
		given: []nameList{
			{names: r.column("lists-us-ssa/given.txt.gz", 0, 2)},
			{names: r.words("lists-popular-names/given.txt.gz"), people: 500},
			{names: r.words("lists-eu-names/es.given.txt.gz")},
			{names: r.words("lists-eu-names/fi.given.txt.gz")},
			{names: r.words("lists-eu-names/nl.given.txt.gz")},
			{names: r.words("lists-eu-names/pl.given.txt.gz")},
			{names: r.words("lists-eu-names/pt.given.txt.gz")},
			// The two French lists have each other's file names, and are in alphabetical order.
			{names: r.words("lists-eu-names/fr.surnames.txt.gz"), people: 1500},
		},
		surnames: []nameList{
			{names: r.words("lists-us-census/surnames.txt.gz")},
			{names: r.words("lists-popular-names/surnames.txt.gz"), people: 500},
			{names: r.words("lists-eu-names/es.surnames.txt.gz")},
			{names: r.words("lists-eu-names/fi.surnames.txt.gz")},
			{names: r.words("lists-eu-names/nl.surnames.txt.gz")},
			{names: r.words("lists-eu-names/pl.surnames.txt.gz")},
			{names: r.words("lists-eu-names/fr.given.txt.gz"), people: 5000},
		},
		places:     r.words("lists-geonames/places.txt.gz"),
		dictionary: r.words("lists-scowl/en.txt.gz"),
		ranks:      map[string][]string{},
	}
	l.given = append(l.given, r.byLocale("lists-faker/given.txt.gz")...)
	l.surnames = append(l.surnames, r.byLocale("lists-faker/surnames.txt.gz")...)
	for _, language := range rankedLanguages {
		l.ranks[language] = r.words("lists-word-ranks/" + language + ".txt.gz")
	}
	for _, row := range r.table("lists-faker/addresses.tsv.gz", 4) {
		l.addresses = append(l.addresses, postalAddress{locale: row[0], street: row[1], postcode: row[2], town: row[3]})
	}
	return l, r.err
}
