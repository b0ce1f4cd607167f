package main

import (
	"fmt"
	"regexp"
	"slices"
	"strings"
)

// units come before the number of a flat or a box.
var units = []string{"Apt.", "Apt", "Apartment", "Suite", "Ste", "Unit", "Flat", "Floor", "Room", "Box", "#"}

// streetLine matches an address up to the first comma after both a word and a number.
var streetLine = regexp.MustCompile(`^(?:\D+\d|\d[^\pL]*\pL)?[^,\n]*`)

func ownAddresses(corpora []corpus) map[string][]string {
	addresses := map[string][]string{}
	for _, c := range corpora {
		for _, p := range slices.Concat(c.examples...) {
			if c.isOwn && p.labels == address {
				addresses[c.language] = append(addresses[c.language], p.text)
			}
		}
	}
	return addresses
}

// address makes up a street address, as much of one as people write, on one line or several.
// Half of the time it is from a country that speaks the language.
func (a *augmenter) address(language string) string {
	if written := a.addresses[language]; len(written) > 0 && a.chance(0.3) {
		address := pick(a.random, written)
		if a.chance(0.5) {
			return streetLine.FindString(address)
		}
		return address
	}
	made := pick(a.random, a.lists.addresses)
	if a.chance(0.5) {
		for tries := 0; tries < 100 && !strings.HasPrefix(made.locale, language); tries++ {
			made = pick(a.random, a.lists.addresses)
		}
	}

	lines := []string{made.street}
	if a.chance(0.1) { // the number of a building or a unit
		lines[0] = fmt.Sprintf("%d %s", 1+a.random.IntN(9999), made.street)
	}
	if language == "en" && a.chance(0.25) {
		lines = append(lines, fmt.Sprintf("%s %d", pick(a.random, units), 1+a.random.IntN(999)))
	}
	if a.chance(0.55) {
		lines = append(lines, a.townLines(made)...)
	}
	return strings.Join(lines, pick(a.random, []string{", ", ", ", "\n", "\n", " "}))
}

// townLines returns the town, with or without a region or country and the postcode.
func (a *augmenter) townLines(made postalAddress) []string {
	town := made.town
	if a.chance(0.4) {
		town = pick(a.random, a.lists.places)
	}
	if a.chance(0.1) {
		town = strings.ToUpper(town)
	}
	state := fmt.Sprintf("%c%c", 'A'+a.random.IntN(26), 'A'+a.random.IntN(26))
	region := pick(a.random, a.lists.places)
	return pick(a.random, [][]string{
		{town},
		{made.postcode + " " + town},
		{made.postcode + " " + town},
		{made.postcode + " " + town, region},
		{town, made.postcode},
		{town + ", " + state + " " + made.postcode},
		{town, region + " " + made.postcode},
	})
}
