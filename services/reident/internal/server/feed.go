package server

import (
	"crypto/ecdh"
	"crypto/ed25519"
	"errors"
	"time"

	"github.com/prometheus/client_golang/prometheus"

	reverseindexv1 "github.com/dataprism-go/dataprism/gen/dataprism/reverseindex/v1"
	"github.com/dataprism-go/dataprism/internal/auditlog"
	"github.com/dataprism-go/dataprism/internal/reverseindex"
	"github.com/dataprism-go/dataprism/services/reident/internal/store"
)

// feed fills the index from the bus.
type feed struct {
	own     []*ecdh.PrivateKey
	signers []ed25519.PublicKey
	store   *store.Store
	audit   *auditlog.Writer
	counts  *prometheus.CounterVec
}

// add leaves a genuine batch that it cannot read on the bus until its key is
// configured: an entry that is dropped can never be made again. For the same
// reason a message that fails its signature is kept, in case the key is what is wrong.
func (f *feed) add(messages [][]byte) error {
	var entries []*reverseindexv1.Entry
	for _, message := range messages {
		batch, err := reverseindex.Open(message, f.own, f.signers)
		if errors.Is(err, reverseindex.ErrForged) {
			err = f.store.SetAside(message)
			f.counts.WithLabelValues("forged").Inc()
			f.audit.Deny(auditlog.Event{Kind: auditlog.Incident}, auditlog.JunkMessage)
		}
		if err != nil {
			return err
		}
		entries = append(entries, batch...)
	}
	collisions, err := f.store.Add(entries, time.Now())
	if err == nil {
		f.counts.WithLabelValues("entry").Add(float64(len(entries)))
		f.counts.WithLabelValues("shared_tag").Add(float64(collisions))
	}
	return err
}

// retry indexes the messages set aside that the keys now configured vouch for.
func (f *feed) retry() error {
	return f.store.Reconsider(func(message []byte) []*reverseindexv1.Entry {
		entries, _ := reverseindex.Open(message, f.own, f.signers) // none: it stays aside
		return entries
	}, time.Now())
}
