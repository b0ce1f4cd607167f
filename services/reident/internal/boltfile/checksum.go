package boltfile

import (
	"crypto/sha256"
	"crypto/subtle"
	"encoding/binary"

	bolt "go.etcd.io/bbolt"

	"github.com/dataprism-go/dataprism/internal/base/lenprefix"
)

// checksumKey is the one key of checksumBucket, and names the version of its value.
var (
	checksumBucket = []byte("checksum")
	checksumKey    = []byte("1")
)

// digest is the XOR of the SHA-256 of each item, so that a write can renew it without
// reading the other items. It shows accidents. It is no defence against a forger.
type digest [sha256.Size]byte

// toggle adds an item, or removes one that was added.
func (d *digest) toggle(bucket, key, value []byte) {
	sum := sha256.Sum256(lenprefix.Join(string(bucket), string(key), string(value)))
	subtle.XORBytes(d[:], d[:], sum[:])
}

// toggleBucket counts a bucket and its sequence as an item with the empty key, which bbolt allows no other.
func (d *digest) toggleBucket(bucket []byte, sequence uint64) {
	d.toggle(bucket, nil, binary.BigEndian.AppendUint64(nil, sequence))
}

// checksum is the digest of a file after one transaction. An earlier release writes
// without renewing it, so it holds only if that transaction is still the last.
type checksum struct {
	transaction uint64
	digest      digest
}

func (c checksum) encode() []byte {
	return append(binary.BigEndian.AppendUint64(nil, c.transaction), c.digest[:]...)
}

// decodeChecksum returns the zero checksum, which is no transaction's, if there is none.
func decodeChecksum(value []byte) checksum {
	if len(value) != 8+sha256.Size {
		return checksum{}
	}
	return checksum{transaction: binary.BigEndian.Uint64(value), digest: digest(value[8:])}
}

func (f *File) withChecksum(tx *bolt.Tx, write func(*Tx) error) error {
	bucket, err := tx.CreateBucketIfNotExists(checksumBucket)
	if err != nil {
		return err
	}
	id := uint64(tx.ID()) //nolint:gosec // never negative
	before := f.opened
	if before.transaction != id-1 {
		before = decodeChecksum(bucket.Get(checksumKey))
	}
	if before.transaction != id-1 {
		return Damaged("its checksum is not that of its last write")
	}
	counted := &Tx{tx: tx, digest: before.digest}
	if err := write(counted); err != nil {
		return err
	}
	return bucket.Put(checksumKey, checksum{transaction: id, digest: counted.digest}.encode())
}

// Tx is a transaction whose writes keep the checksum.
type Tx struct {
	tx     *bolt.Tx
	digest digest
}

// Bucket returns nil if there is none of that name.
func (t *Tx) Bucket(name []byte) *Bucket {
	bucket := t.tx.Bucket(name)
	if bucket == nil {
		return nil
	}
	return &Bucket{bucket: bucket, name: name, digest: &t.digest}
}

// CreateBuckets fails if one exists.
func (t *Tx) CreateBuckets(names ...[]byte) error {
	for _, name := range names {
		if _, err := t.tx.CreateBucket(name); err != nil {
			return err
		}
		t.digest.toggleBucket(name, 0)
	}
	return nil
}

// RequireBuckets reports damage if one is missing.
func (t *Tx) RequireBuckets(names ...[]byte) error {
	for _, name := range names {
		if t.tx.Bucket(name) == nil {
			return Damaged("it lacks the bucket " + string(name))
		}
	}
	return nil
}

// Bucket has the methods of bbolt's that reident needs, with the same meanings.
type Bucket struct {
	bucket *bolt.Bucket
	name   []byte
	digest *digest
}

// Cursor is bbolt's without Delete, which would bypass the checksum.
type Cursor interface {
	First() (key, value []byte)
	Next() (key, value []byte)
	Seek(from []byte) (key, value []byte)
}

// Cursor returns a cursor over the bucket.
func (b *Bucket) Cursor() Cursor { return b.bucket.Cursor() }

// Get returns nil if the key is absent.
func (b *Bucket) Get(key []byte) []byte { return b.bucket.Get(key) }

// ForEach visits the items in order.
func (b *Bucket) ForEach(visit func(key, value []byte) error) error { return b.bucket.ForEach(visit) }

// FillPages suits a transaction that only adds keys at the end.
func (b *Bucket) FillPages() { b.bucket.FillPercent = 1 }

// Put sets a key. The value must not be nil.
func (b *Bucket) Put(key, value []byte) error {
	b.uncount(key)
	b.digest.toggle(b.name, key, value)
	return b.bucket.Put(key, value)
}

// Delete removes a key, if it is there.
func (b *Bucket) Delete(key []byte) error {
	b.uncount(key)
	return b.bucket.Delete(key)
}

func (b *Bucket) uncount(key []byte) {
	if old := b.bucket.Get(key); old != nil {
		b.digest.toggle(b.name, key, old)
	}
}

// Sequence returns the bucket's counter.
func (b *Bucket) Sequence() uint64 { return b.bucket.Sequence() }

// SetSequence sets the bucket's counter.
func (b *Bucket) SetSequence(n uint64) error {
	b.digest.toggleBucket(b.name, b.bucket.Sequence())
	b.digest.toggleBucket(b.name, n)
	return b.bucket.SetSequence(n)
}
