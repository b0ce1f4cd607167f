package boltfile

import (
	"bytes"
	"errors"
	"fmt"
	"math/rand/v2"
	"os"
	"path/filepath"
	"strings"
	"testing"

	bolt "go.etcd.io/bbolt"
)

var (
	testName = Name{Label: "the file", Remedy: "the remedy"}
	buckets  = [][]byte{[]byte("empty"), []byte("few"), []byte("many")}
)

func ok(t testing.TB, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func newFile(t testing.TB) (*File, string) {
	path := filepath.Join(t.TempDir(), "db")
	f, err := Open(path, testName)
	ok(t, err)
	f.db.NoSync = true
	ok(t, f.Update(func(tx *Tx) error { return tx.CreateBuckets(buckets...) }))
	return f, path
}

// churn writes and deletes runs of keys, so that pages split, merge, overflow and are freed.
func churn(tx *Tx, random *rand.Rand, keys int) error {
	many := tx.Bucket(buckets[2])
	first := random.IntN(keys)
	deleting := random.IntN(5) < 2
	for n := range random.IntN(keys / 2) {
		key := fmt.Appendf(nil, "key-%060d", (first+n)%keys)
		var err error
		switch {
		case deleting:
			err = many.Delete(key)
		case random.IntN(100) == 0:
			err = many.Put(key, bytes.Repeat([]byte{'x'}, 9000))
		default:
			err = many.Put(key, bytes.Repeat([]byte{'v'}, random.IntN(3)*40))
		}
		if err != nil {
			return err
		}
	}
	return errors.Join(many.SetSequence(random.Uint64()), tx.Bucket(buckets[1]).Put([]byte{byte(random.IntN(3))}, []byte("small"))) //nolint:gosec // below 3
}

func TestWhateverBboltWritesPassesTheCheck(t *testing.T) {
	f, path := newFile(t)
	defer f.Close()
	random := rand.New(rand.NewPCG(1, 1))
	abandoned := errors.New("abandoned")
	for round := range 100 {
		err := f.Update(func(tx *Tx) error {
			ok(t, churn(tx, random, 1500))
			if round%7 == 0 {
				return abandoned
			}
			return nil
		})
		if err != nil && !errors.Is(err, abandoned) {
			t.Fatal(err)
		}
		data, err := os.ReadFile(path)
		ok(t, err)
		if err := Check(bytes.NewReader(data)); err != nil {
			t.Fatalf("round %d: %v", round, err)
		}
	}
}

// Every flip is either refused, or lies where it changes nothing. Page headers and tables of elements get most of the flips.
func TestAFlippedBitIsRefusedOrHarmless(t *testing.T) {
	f, path := newFile(t)
	random := rand.New(rand.NewPCG(2, 2))
	for range 12 {
		ok(t, f.Update(func(tx *Tx) error { return churn(tx, random, 200) }))
	}
	ok(t, f.Update(func(*Tx) error { return nil })) // so that the earlier header leads to the same content
	ok(t, f.Close())
	data, err := os.ReadFile(path)
	ok(t, err)
	h, err := readHeader(bytes.NewReader(data))
	ok(t, err)
	whole, err := check(bytes.NewReader(data))
	ok(t, err)
	refused := 0
	for range 1500 {
		within := []uint64{pageHeaderSize, 256, uint64(h.PageSize)}[random.IntN(3)]
		at := random.Uint64N(h.Pages)*uint64(h.PageSize) + random.Uint64N(within)
		bit := byte(1) << random.IntN(8)
		data[at] ^= bit
		found, err := check(bytes.NewReader(data))
		if errors.Is(err, ErrDamaged) {
			refused++
		} else if err != nil || found.digest != whole.digest {
			// Without its name, the checksum's bucket counts as content, and all else is unchanged.
			around := data[at-min(at, 8) : at+8]
			inName := bytes.Contains(around, checksumBucket[:4]) || bytes.Contains(around, checksumBucket[4:])
			if err != nil || !inName {
				t.Errorf("bit %#x of byte %d changed the content: %v", bit, at, err)
			}
		}
		data[at] ^= bit
	}
	if refused < 150 {
		t.Errorf("only %d flips met anything in use", refused)
	}
}

func TestAFileThatAnEarlierReleaseWroteToGetsANewChecksum(t *testing.T) {
	f, path := newFile(t)
	ok(t, f.Close())
	db, err := bolt.Open(path, 0o600, nil)
	ok(t, err)
	ok(t, db.Update(func(tx *bolt.Tx) error { return tx.Bucket(buckets[1]).Put([]byte("key"), []byte("unchecked")) }))
	ok(t, db.Close())

	f, err = Open(path, testName)
	ok(t, err)
	ok(t, f.Update(func(*Tx) error { return nil }))
	ok(t, f.Close())
	data, err := os.ReadFile(path)
	ok(t, err)
	ok(t, Check(bytes.NewReader(data)))
	altered := bytes.ReplaceAll(data, []byte("unchecked"), []byte("Unchecked"))
	if err := Check(bytes.NewReader(altered)); !errors.Is(err, ErrDamaged) {
		t.Errorf("the earlier release's write is not covered: %v", err)
	}
}

func TestDamageToAnOpenFileIsAnErrorFromThenOn(t *testing.T) {
	for name, damage := range map[string]func(path string, earlier []byte) error{
		"cut":      func(path string, _ []byte) error { return os.Truncate(path, 9000) },
		"emptied":  func(path string, _ []byte) error { return os.Truncate(path, 0) },
		"deleted":  func(path string, _ []byte) error { return os.Remove(path) },
		"put back": func(path string, earlier []byte) error { return os.WriteFile(path, earlier, 0o600) },
		"zeroed":   func(path string, earlier []byte) error { return os.WriteFile(path, make([]byte, 1<<20), 0o600) },
		"replaced": func(path string, earlier []byte) error {
			return errors.Join(os.Remove(path), os.WriteFile(path, earlier, 0o600))
		},
	} {
		f, path := newFile(t)
		earlier, err := os.ReadFile(path)
		ok(t, err)
		ok(t, f.Update(func(tx *Tx) error { return tx.Bucket(buckets[1]).SetSequence(1) }))
		ok(t, damage(path, earlier))
		for _, err := range []error{f.View(func(*Tx) error { return nil }), f.Update(func(*Tx) error { return nil }), f.Intact()} {
			if !errors.Is(err, ErrDamaged) || !strings.HasPrefix(err.Error(), "the file") || !strings.HasSuffix(err.Error(), "the remedy") {
				t.Errorf("%s: %v", name, err)
			}
		}
		ok(t, f.Close())
	}
}

func TestAFileCutDuringATransactionDoesNotEndTheProcess(t *testing.T) {
	for _, writes := range []bool{false, true} {
		f, path := newFile(t)
		ok(t, f.Update(func(tx *Tx) error { return tx.Bucket(buckets[2]).Put([]byte("key"), make([]byte, 9000)) }))
		run := f.View
		if writes {
			run = f.Update
		}
		err := run(func(tx *Tx) error {
			ok(t, os.Truncate(path, 0))
			tx.Bucket(buckets[2]).Get([]byte("key"))
			return nil
		})
		if !errors.Is(err, ErrDamaged) {
			t.Errorf("want damage, got %v", err)
		}
		ok(t, f.Close())
	}
}

func BenchmarkCheck(b *testing.B) {
	f, path := newFile(b)
	ok(b, f.Update(func(tx *Tx) error {
		for n := range 100_000 {
			ok(b, tx.Bucket(buckets[2]).Put(fmt.Appendf(nil, "%032d", n), make([]byte, 300)))
		}
		return nil
	}))
	ok(b, f.Close())
	file, err := os.Open(path)
	ok(b, err)
	defer file.Close()
	h, err := readHeader(file)
	ok(b, err)
	b.SetBytes(int64(h.Pages) * int64(h.PageSize)) //nolint:gosec // a small file
	for b.Loop() {
		ok(b, Check(file))
	}
}
