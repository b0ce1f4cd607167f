package sink

import (
	"runtime"
	"strings"
	"testing"

	"github.com/dataprism-go/dataprism/internal/format/auditlog"
	"github.com/dataprism-go/dataprism/internal/format/verify"
	"github.com/dataprism-go/dataprism/internal/model/tag"
)

// BenchmarkVerifyMillion verifies the worst case, in which every record is a
// signed batch. Its memory is all that the process ever took from the system,
// including to write the log.
func BenchmarkVerifyMillion(b *testing.B) {
	const records = 1_000_000
	r, digest := newRig(b, 64<<20), strings.Repeat("d", 64)
	body, err := auditlog.Encode(auditlog.Event{
		Kind: auditlog.Release, Decision: auditlog.Allow, CallID: auditlog.NewID(), Role: "investigator", Purpose: "fraud-review",
		Actor: auditlog.Actor{Issuer: "https://login.example.com", Principal: "ada", Client: "agent"}, Case: "CASE-1", Scope: digest,
		Tool: "get_entity_context", Subject: "7QF2K9XA3M", Tags: []tag.Tag{"7QF2K9XA3M", "0D4HW8ZC1N"},
		Fingerprint: digest, AnswerDigest: digest, PolicyDigest: digest, CatalogDigest: digest,
		Sources: []auditlog.SourceRecord{{Name: "people", Records: 1, Fields: map[string][]string{"synthesize": {"name"}, "tokenize": {"email", "phone"}}}},
	})
	r.must(err)
	for i := range records {
		if r.must(r.take(r.signed(&r.writer, body))); i%1000 == 999 {
			r.must(r.commit())
		}
	}
	b.SetBytes(records * int64(len(r.signed(&r.writer, body))))
	for b.Loop() {
		if report, err := verify.Log(b.Context(), r.Log, verify.Options{}); err != nil || !report.OK || report.Records <= records {
			b.Fatal(report, err)
		}
	}
	var memory runtime.MemStats
	runtime.ReadMemStats(&memory)
	b.ReportMetric(float64(memory.Sys)/1e6, "peak-MB")
}
