package boltfile

import (
	"bytes"
	"encoding/binary"
	"errors"
	"hash/fnv"
	"testing"
)

func TestAPageCountThatOverflowsIsDamage(t *testing.T) {
	const pageSize = 1 << 12
	encoded, err := binary.Append(nil, order, header{Magic: magic, Version: formatVersion, PageSize: pageSize, Pages: 1<<52 + 2})
	if err != nil {
		t.Fatal(err)
	}
	sum := fnv.New64a()
	sum.Write(encoded[:len(encoded)-8])
	order.PutUint64(encoded[len(encoded)-8:], sum.Sum64())
	file := make([]byte, 2*pageSize)
	copy(file[pageHeaderSize:], encoded)
	if err := Check(bytes.NewReader(file)); !errors.Is(err, ErrDamaged) {
		t.Errorf("got %v", err)
	}
}
