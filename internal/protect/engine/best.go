package engine

import (
	"bytes"
	"cmp"
	"container/heap"
	"crypto/sha256"
	"slices"
	"strings"

	"github.com/dataprism-go/dataprism/internal/model/refusal"
	"github.com/dataprism-go/dataprism/internal/model/source"
	"github.com/dataprism-go/dataprism/internal/model/tag"
	"github.com/dataprism-go/dataprism/internal/protect/query"
)

const (
	// maxBestBytes limits the hits that a scan keeps, which are those of a page and of all the pages before it.
	maxBestBytes = 32 << 20
	// hitCost and rankCost are the bytes that a hit and each key of its rank take, besides the record.
	hitCost  = 112
	rankCost = 128
)

// hit is a record of a scan that meets the filters.
type hit struct {
	rank query.Rank
	// digest is of the record as it is shown. With owner it breaks ties, so no order depends on a raw value.
	digest [sha256.Size]byte
	owner  tag.Tag
	// raw is the record as the source sent it. It is protected again if the page shows it.
	raw string
}

func (h *hit) size() int { return len(h.raw) + hitCost + len(h.rank)*rankCost }

// bestHits keeps the first hits in a query's order, whatever order they are offered in.
type bestHits struct {
	query  *query.Query
	wanted int
	// kept is a heap with the last hit on top.
	kept  []*hit
	bytes int
	// firstDropped is the best hit that had to go. No hit after it is kept, so those that are have no gap.
	firstDropped *hit
}

func newBestHits(q *query.Query, wanted int) *bestHits { return &bestHits{query: q, wanted: wanted} }

func (b *bestHits) compare(x, y *hit) int {
	return cmp.Or(b.query.Compare(x.rank, y.rank), bytes.Compare(x.digest[:], y.digest[:]), cmp.Compare(x.owner, y.owner))
}

// isBeyondReach reports whether a hit's rank alone rules it out.
func (b *bestHits) isBeyondReach(rank query.Rank) bool {
	return b.firstDropped != nil && b.query.Compare(rank, b.firstDropped.rank) > 0
}

func (b *bestHits) offer(candidate hit) {
	if b.firstDropped != nil && b.compare(&candidate, b.firstDropped) >= 0 {
		return
	}
	candidate.raw = strings.Clone(candidate.raw) // or it would keep its whole batch in memory
	heap.Push(b, &candidate)
	b.bytes += candidate.size()
	for len(b.kept) > b.wanted || b.bytes > maxBestBytes {
		b.firstDropped = b.kept[0]
		b.bytes -= b.firstDropped.size()
		heap.Pop(b)
	}
}

// Len implements heap.Interface, like the four methods below.
func (b *bestHits) Len() int           { return len(b.kept) }
func (b *bestHits) Less(i, j int) bool { return b.compare(b.kept[i], b.kept[j]) > 0 }
func (b *bestHits) Swap(i, j int)      { b.kept[i], b.kept[j] = b.kept[j], b.kept[i] }
func (b *bestHits) Push(added any)     { b.kept = append(b.kept, added.(*hit)) } //nolint:forcetypeassert // only offer pushes

func (b *bestHits) Pop() any {
	last := len(b.kept) - 1
	dropped := b.kept[last]
	b.kept = slices.Delete(b.kept, last, last+1)
	return dropped
}

// takePageOfHits makes a scanned search's reply look as if the source had sent its hits in
// order. Only those that the page can show are records. Of the earlier ones a cursor needs only the digests.
func takePageOfHits(call *Call, r *reply) {
	best := r.asked.scan.best
	hits := slices.SortedFunc(slices.Values(best.kept), best.compare)
	digests := make([]*record, len(hits))
	for i, h := range hits {
		digests[i] = &record{index: i, knownDigest: &h.digest}
	}
	first := placeOf(call.Cursor, digests).records
	end := min(first+call.Hits, len(hits))

	wasCutByBytes := len(hits) < min(best.wanted, r.asked.total)
	if wasCutByBytes && first == end {
		r.refuse(source.ResponseTooLarge, "")
		r.advice = refusal.PageTooDeep.In("")
		return
	}
	raw := make([]string, 0, end-first)
	for _, h := range hits[first:end] {
		raw = append(raw, h.raw)
	}
	r.earlier = digests[:first]
	r.fetched.Records = []byte("[" + strings.Join(raw, ",") + "]")
	r.fetched.Truncated = r.asked.total > end
}
