package engine

import (
	"slices"
	"strings"

	"github.com/dataprism-go/dataprism/internal/format/auditlog"
	"github.com/dataprism-go/dataprism/internal/model/source"
)

// revealedFields is what an audit record lists a reveal's fields under.
const revealedFields = "reveal"

// revealAudit builds a RevealReport. It has one record for each source, however many subjects that was asked about.
type revealAudit struct {
	sources []auditlog.SourceRecord
	kinds   []string
}

func (a *revealAudit) recordOf(name string) *auditlog.SourceRecord {
	index := slices.IndexFunc(a.sources, func(record auditlog.SourceRecord) bool { return record.Name == name })
	if index < 0 {
		index = len(a.sources)
		a.sources = append(a.sources, auditlog.SourceRecord{Name: name, Outcome: source.Outcome{Status: source.NoData}})
	}
	return &a.sources[index]
}

// noteReply gives a source the outcome of its first reply that failed. If none did, it has answered if any reply had data.
func (a *revealAudit) noteReply(r *reply) {
	record := a.recordOf(r.fetched.Source)
	hasFailed := record.Status != source.Answered && record.Status != source.NoData
	if !hasFailed && r.outcome.Status != source.NoData {
		record.Outcome = r.outcome
		record.Field = r.refusedAt
	}
	for _, drift := range r.drifts {
		if len(record.Unclassified) < maxDrifts {
			record.Unclassified = appendNew(record.Unclassified, drift)
		}
	}
}

func (a *revealAudit) noteRevealed(v *realValue) {
	a.kinds = appendNew(a.kinds, v.kind)
	record := a.recordOf(v.source)
	if record.Fields == nil {
		record.Fields = map[string][]string{}
	}
	for _, path := range v.paths {
		record.Fields[revealedFields] = appendNew(record.Fields[revealedFields], path)
	}
}

func (a *revealAudit) report() RevealReport {
	slices.Sort(a.kinds)
	slices.SortFunc(a.sources, func(x, y auditlog.SourceRecord) int { return strings.Compare(x.Name, y.Name) })
	for _, record := range a.sources {
		slices.Sort(record.Fields[revealedFields])
	}
	return RevealReport{Sources: a.sources, Kinds: a.kinds}
}

func appendNew[T comparable](list []T, element T) []T {
	if slices.Contains(list, element) {
		return list
	}
	return append(list, element)
}
