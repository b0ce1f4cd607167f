// Package reversefeed sends reident the subject behind every tag, before the
// tag is released. The index cannot be filled in afterwards.
package reversefeed

import (
	"context"
	"crypto"
	"crypto/ecdh"
	"slices"
	"time"

	lru "github.com/hashicorp/golang-lru/v2"
	"golang.org/x/sync/errgroup"
	"google.golang.org/protobuf/proto"

	reverseindexv1 "github.com/dataprism-go/dataprism/gen/dataprism/reverseindex/v1"
	"github.com/dataprism-go/dataprism/internal/base/coalesce"
	"github.com/dataprism-go/dataprism/internal/format/reverseindex"
	"github.com/dataprism-go/dataprism/internal/model/scope"
	"github.com/dataprism-go/dataprism/internal/platform/bus"
	"github.com/dataprism-go/dataprism/internal/protect/pseudonym"
)

const (
	maxBatch = 512 << 10
	// chunk entries with the longest ids that the engine accepts fit a batch.
	chunk      = 256
	remembered = 1 << 14
	writeTime  = 3 * time.Second
)

// Feed is safe for concurrent use.
type Feed struct {
	queue *coalesce.Queue[[]*reverseindexv1.Entry]
	sent  *lru.Cache[sentKey, struct{}]
}

// sentKey holds the subject and not its tag, so that two subjects who share a
// tag both reach the index, which then resolves neither.
type sentKey struct {
	scope   scope.ID
	subject pseudonym.Subject
}

// New starts a feed that seals to reident's key and signs with privacy's.
func New(conn *bus.Conn, to *ecdh.PublicKey, signer crypto.Signer) *Feed {
	sent, _ := lru.New[sentKey, struct{}](remembered) // only a size below one is an error
	next := make(chan *reverseindex.Envelope, 1)
	prepare := func() { next <- reverseindex.NewEnvelope(to) }
	prepare()
	return &Feed{sent: sent, queue: coalesce.New(maxBatch, func(ctx context.Context, chunks [][]*reverseindexv1.Entry) error {
		sealed, err := (<-next).Seal(slices.Concat(chunks...), signer)
		go prepare() // while this batch is synced
		if err != nil {
			return err
		}
		ctx, cancel := context.WithTimeout(ctx, writeTime)
		defer cancel()
		return conn.Enqueue(ctx, bus.ReverseSubject, sealed)
	})}
}

// Send returns nil once every subject's entry is durable.
func (f *Feed) Send(ctx context.Context, id scope.ID, subjects []pseudonym.Tagged) error {
	var entries []*reverseindexv1.Entry
	for _, s := range subjects {
		if _, sent := f.sent.Get(sentKey{id, s.Subject}); !sent {
			entries = append(entries, &reverseindexv1.Entry{ScopeId: id[:], Tag: string(s.Tag), EntityType: string(s.Type), Keyspace: s.Keyspace, SubjectId: s.ID})
		}
	}
	if len(entries) == 0 {
		return nil
	}
	ctx, cancel := context.WithTimeout(ctx, writeTime)
	defer cancel()
	var writes errgroup.Group
	for part := range slices.Chunk(entries, chunk) {
		size := 0
		for _, entry := range part {
			size += proto.Size(entry) + 4
		}
		writes.Go(func() error { return f.queue.Submit(ctx, part, size) })
	}
	if err := writes.Wait(); err != nil {
		return err
	}
	for _, s := range subjects {
		f.sent.Add(sentKey{id, s.Subject}, struct{}{})
	}
	return nil
}

// Close abandons what is unwritten; no answer has left on the strength of it.
func (f *Feed) Close() { f.queue.Close() }
