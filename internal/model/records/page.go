package records

import (
	"slices"

	"github.com/dataprism-go/dataprism/internal/base/jsontree"
	"github.com/dataprism-go/dataprism/internal/model/catalog"
	"github.com/dataprism-go/dataprism/internal/model/envelope"
	"github.com/dataprism-go/dataprism/internal/model/source"
)

// Layout says where a reply has its records and its error.
type Layout struct {
	entity  *catalog.Entity
	records []string
	// errorPath leads to the error member that the catalogue names, if it names one.
	errorPath []string
	// namesError with no errorPath says that the source reports no errors in its replies.
	namesError bool
}

// LayoutOf returns the layout of the replies to an entity's get.
func LayoutOf(e *catalog.Entity) Layout {
	return Layout{entity: e, records: e.Records, errorPath: e.Error, namesError: e.Has("error")}
}

// SearchLayoutOf returns the layout of the replies to an entity's search.
func SearchLayoutOf(e *catalog.Entity) Layout {
	l := LayoutOf(e)
	l.records = e.Search.Records
	if e.Search.Has("error") {
		l.errorPath = e.Search.Error
		l.namesError = true
	}
	return l
}

// Page is one reply that reports no error.
type Page struct {
	// Records are those that the entity's where keeps, and Sent all of them.
	Records, Sent []*jsontree.Node
	Envelope      *envelope.Envelope
}

// Read finds the records of one reply. A reply that reports an error is
// source.PartialResult if it has records too, and otherwise source.Rejected. It
// is not source.UpstreamError, which opens the breaker, since an id can cause it.
func (l Layout) Read(documents []jsontree.Node) (Page, error) {
	if l.isBareError(documents) {
		return Page{}, source.Rejected
	}
	sent, err := find(documents, l.records, l.entity.Optional)
	page := Page{Sent: sent, Envelope: envelope.Read(documents, l.records)}
	for _, record := range sent {
		if l.entity.Keeps(record) {
			page.Records = append(page.Records, record)
		}
	}

	failed := l.hasNamedError(documents) || (l.heedsUsualErrors() && page.Envelope.ShowsError())
	switch {
	case failed && len(page.Records) > 0:
		return Page{}, source.PartialResult
	case failed:
		return Page{}, source.Rejected
	}
	return page, err
}

func (l Layout) heedsUsualErrors() bool { return !l.namesError || len(l.errorPath) > 0 }

func (l Layout) hasNamedError(documents []jsontree.Node) bool {
	if len(l.errorPath) == 0 {
		return false
	}
	for i := range documents {
		for value := range documents[i].At(l.errorPath) {
			if envelope.IsError(value) {
				return true
			}
		}
	}
	return false
}

// isBareError finds an error that a source without an envelope sends in place of
// a record. An object with any of the entity's fields is a record.
func (l Layout) isBareError(documents []jsontree.Node) bool {
	if len(l.records) > 0 || !l.heedsUsualErrors() {
		return false
	}
	isField := func(member jsontree.Node) bool {
		_, listed := l.entity.Fields.Get(member.Key)
		return listed
	}
	for i := range documents {
		for object := range documents[i].At(nil) {
			if !slices.ContainsFunc(object.Children, isField) && envelope.OfObject(object).ShowsError() {
				return true
			}
		}
	}
	return false
}
