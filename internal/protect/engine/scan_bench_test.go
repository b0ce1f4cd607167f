package engine

import (
	"bytes"
	"fmt"
	"runtime"
	"slices"
	"testing"

	"github.com/dataprism-go/dataprism/internal/platform/service"
)

// BenchmarkScan reports the time for each record, and the memory that is still in use after the last batch.
func BenchmarkScan(b *testing.B) {
	const count, perBatch = 200_000, 2500
	s := scanOf("id: {id: PAYMENT}, payer: {ref: PERSON, owner: true}, " + device + amount + safe)
	for name, asked := range map[string]scenario{
		"aggregate": s.aggregate(`"groupBy": ["device"], "measures": ["count", "count_distinct(payer)", "sum(amount)"]`),
		"safe key":  s.aggregate(`"groupBy": ["s"], "measures": ["sum(amount)"]`),
		"ordered":   s.search(`"orderBy": [{"field": "amount", "descending": true}]`),
		"unordered": s.search(""),
	} {
		b.Run(name, func(b *testing.B) {
			service.TuneRuntime()
			var batches []Reply
			for chunk := range slices.Chunk(rows(count, paymentRow(name == "safe key")), perBatch) {
				batches = append(batches, batch(chunk...))
			}
			input := liveBytes()
			var kept int64
			for b.Loop() {
				e, call, _ := asked.prepare(b)
				intake := e.Begin(call)
				for _, reply := range batches {
					intake.Add(b.Context(), reply)
				}
				b.StopTimer()
				kept = liveBytes() - input
				b.StartTimer()
				intake.Add(b.Context(), answered)
				result := intake.Finish(b.Context())
				if !bytes.Contains(result.Answer, []byte(`"total":200000,`)) {
					b.Fatalf("a wrong answer: %v %.2000s", result.Err(), result.Answer)
				}
			}
			runtime.KeepAlive(batches)
			b.ReportMetric(float64(b.Elapsed().Nanoseconds())/float64(b.N*count), "ns/record")
			b.ReportMetric(float64(kept)/(1<<20), "MiB-kept")
		})
	}
}

func paymentRow(hasStatus bool) func(int) string {
	status := ""
	if hasStatus {
		status = `,"s":"settled"`
	}
	return func(i int) string {
		payer := i * 7919 % 20_000
		return fmt.Sprintf(`{"id":%d,"payer":%d,"device":"dev-%06d","amount":%d.%02d%s}`, 5_000_000+i, 1_000_000+payer, payer/2, i*31%3000, i%100, status)
	}
}
