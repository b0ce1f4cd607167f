package fanout

import (
	"sync"

	grantv1 "github.com/dataprism-go/dataprism/gen/dataprism/grant/v1"
	"github.com/dataprism-go/dataprism/internal/base/jsontree"
	"github.com/dataprism-go/dataprism/internal/model/source"
)

// scanBudget counts what all of a call's scans have fetched. It is safe for concurrent use.
type scanBudget struct {
	limits *grantv1.ScanLimits

	mu                          sync.Mutex
	records, bytes, textRecords int64
	// owners are the subjects whose identity is to be fetched.
	owners map[subject]bool
}

// newScanBudget returns nil for a plan without the limits of a scan.
func newScanBudget(limits *grantv1.ScanLimits) *scanBudget {
	if limits == nil {
		return nil
	}
	return &scanBudget{limits: limits, owners: map[subject]bool{}}
}

// takeRecord counts one record of a scan.
func (b *scanBudget) takeRecord(record *jsontree.Node) error {
	b.mu.Lock()
	defer b.mu.Unlock()
	b.records++
	b.bytes += sizeOf(record)
	if b.records > b.limits.GetMaxRecords() || b.bytes > b.limits.GetMaxBytes() {
		return source.ScanTooLarge
	}
	return nil
}

// takeTextRecord counts one record whose free text is needed.
func (b *scanBudget) takeTextRecord() error {
	b.mu.Lock()
	defer b.mu.Unlock()
	b.textRecords++
	if b.textRecords > b.limits.GetMaxTextRecords() {
		return source.TextScanTooLarge
	}
	return nil
}

// takeOwner counts a subject once. One record can name many, so the limit on records of text limits them too.
func (b *scanBudget) takeOwner(owner subject) error {
	b.mu.Lock()
	defer b.mu.Unlock()
	if b.owners[owner] {
		return nil
	}
	if int64(len(b.owners)) >= b.limits.GetMaxTextRecords() {
		return source.TextScanTooLarge
	}
	b.owners[owner] = true
	return nil
}

// spendOnIdentity counts the bytes of the records that give a subject's identity or key.
func (b *scanBudget) spendOnIdentity(records []*jsontree.Node) source.Outcome {
	b.mu.Lock()
	defer b.mu.Unlock()
	b.bytes += size(records)
	if b.bytes > b.limits.GetMaxBytes() {
		return source.OutcomeOf(source.ScanTooLarge)
	}
	return source.Outcome{Status: source.Answered}
}
