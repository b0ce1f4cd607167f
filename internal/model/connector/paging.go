package connector

import (
	"errors"
	"slices"

	"github.com/dataprism-go/dataprism/internal/base/yamlconf"
)

// Paging says how a source continues a list.
type Paging struct {
	yamlconf.Pos
	By PagingStyle `yaml:"by"`
	// Next leads to the cursor or the next URL within a reply.
	Next yamlconf.List[string] `yaml:"next"`
	// More leads to a true or false that says whether there is another page.
	More yamlconf.List[string] `yaml:"more"`
	// Param carries the cursor or the page number.
	Param    string `yaml:"param"`
	InBody   bool   `yaml:"in_body"`
	First    int    `yaml:"first"`
	MaxPages int    `yaml:"max_pages"`
	// Todo stands in a draft that could not tell how the source pages.
	Todo string `yaml:"todo"`
}

// PagingStyle is a way to find the next page.
type PagingStyle string

// The paging styles.
const (
	ByLink    PagingStyle = "link"
	ByNextURL PagingStyle = "next_url"
	ByFHIR    PagingStyle = "fhir"
	ByCursor  PagingStyle = "cursor"
	ByPage    PagingStyle = "page"
	// ByNone reads one page, as a list without paging does.
	ByNone PagingStyle = "none"
)

// PagingStyles lists the paging styles.
func PagingStyles() []PagingStyle {
	return []PagingStyle{ByLink, ByNextURL, ByFHIR, ByCursor, ByPage, ByNone}
}

// UnmarshalText accepts a paging style.
func (p *PagingStyle) UnmarshalText(text []byte) error {
	*p = PagingStyle(text)
	if !slices.Contains(PagingStyles(), *p) {
		return errors.New("must be link, next_url, fhir, cursor, page or none")
	}
	return nil
}
