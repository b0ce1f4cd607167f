package boltfile

import (
	"encoding/binary"
	"errors"
	"hash/fnv"
	"io"
	"math"
	"slices"
)

// This file reads version 2 of bbolt's format, which is in the machine's byte order.
// It uses plain reads and checks every length, so no content can make it fault.

var order = binary.NativeEndian

const (
	magic         = 0xED0CDAED
	formatVersion = 2

	// A page starts with its number (8 bytes), kind (2), count (2) and count of overflow pages (4).
	pageHeaderSize = 16
	elementSize    = 16
	// A bucket starts with its root page (8 bytes) and sequence (8). With root 0, its only page follows.
	bucketHeaderSize = 16

	branchPage   = 0x01
	leafPage     = 0x02
	freelistPage = 0x10
	// longFreelist in place of a count means that the count is the list's first number.
	longFreelist = 0xFFFF

	minPageSize = 1 << 10
	maxPageSize = 1 << 16
)

var (
	errCut       = Damaged("it is cut short")
	errMalformed = Damaged("a page is malformed")
)

// header is what bbolt calls a meta page. Pages 0 and 1 take turns to hold the latest.
type header struct {
	Magic, Version, PageSize, Flags uint32
	Root, Sequence                  uint64
	Freelist, Pages                 uint64
	Transaction, Checksum           uint64
}

func readAt(file io.ReaderAt, offset, size uint64) ([]byte, error) {
	data := make([]byte, size)
	_, err := file.ReadAt(data, int64(offset)) //nolint:gosec // an offset that overflows is negative, which ReadAt refuses
	if errors.Is(err, io.EOF) {
		return nil, errCut
	}
	return data, err
}

// headerAt returns the zero header if the page at offset is not a valid one.
func headerAt(file io.ReaderAt, offset uint64) (header, error) {
	var h header
	data, err := readAt(file, offset+pageHeaderSize, uint64(binary.Size(h))) //nolint:gosec // a fixed size
	if err != nil {
		return header{}, err
	}
	if _, err := binary.Decode(data, order, &h); err != nil {
		return header{}, err
	}
	sum := fnv.New64a()
	sum.Write(data[:len(data)-8])
	if h.Magic != magic || h.Version != formatVersion || h.Checksum != sum.Sum64() {
		return header{}, nil
	}
	return h, nil
}

// readHeader returns the header that bbolt would use, if the file has all the pages that it counts.
func readHeader(file io.ReaderAt) (header, error) {
	latest, err := headerAt(file, 0)
	if err != nil {
		return header{}, err
	}
	second, err := secondHeader(file, uint64(latest.PageSize))
	if err != nil {
		return header{}, err
	}
	if second.Transaction > latest.Transaction {
		latest = second
	}
	if latest.PageSize < minPageSize || latest.PageSize > maxPageSize {
		return header{}, Damaged("it has no valid header")
	}
	if latest.Pages > math.MaxInt64/maxPageSize {
		return header{}, errCut // the size in bytes would overflow
	}
	_, err = readAt(file, latest.Pages*uint64(latest.PageSize)-1, 1)
	return latest, err
}

// secondHeader tries each page size if the first header gave none.
func secondHeader(file io.ReaderAt, pageSize uint64) (header, error) {
	if pageSize != 0 {
		return headerAt(file, pageSize)
	}
	for size := uint64(minPageSize); size <= maxPageSize; size *= 2 {
		h, err := headerAt(file, size)
		if errors.Is(err, errCut) {
			break
		}
		if err != nil || uint64(h.PageSize) == size {
			return h, err
		}
	}
	return header{}, nil
}

// page has at least its header.
type page []byte

func (p page) number() uint64   { return order.Uint64(p) }
func (p page) kind() uint16     { return order.Uint16(p[8:]) }
func (p page) count() uint64    { return uint64(order.Uint16(p[10:])) }
func (p page) overflow() uint64 { return uint64(order.Uint32(p[12:])) }

// element has a child if its page is a branch, and otherwise a value.
type element struct {
	key, value []byte
	child      uint64
	isBucket   bool
}

// elements reads a branch or a leaf. Their keys and values follow the table of elements without a gap.
func (p page) elements() ([]element, error) {
	size := uint64(len(p))
	next := pageHeaderSize + p.count()*elementSize
	if next > size {
		return nil, errMalformed
	}
	if p.kind() != leafPage && p.kind() != branchPage {
		return nil, errMalformed
	}
	// bbolt leaves the rest of a page zero, so an empty one with content has lost its count.
	if p.count() == 0 && slices.ContainsFunc(p[next:], func(b byte) bool { return b != 0 }) {
		return nil, errMalformed
	}
	all := make([]element, p.count())
	for i := range all {
		at := pageHeaderSize + uint64(i)*elementSize
		field := func(n uint64) uint64 { return uint64(order.Uint32(p[at+4*n:])) }
		var offset, keySize, valueSize uint64
		if p.kind() == branchPage {
			offset = field(0)
			keySize = field(1)
			all[i].child = order.Uint64(p[at+8:])
		} else {
			all[i].isBucket = field(0) != 0
			if field(0) > 1 {
				return nil, errMalformed
			}
			offset = field(1)
			keySize = field(2)
			valueSize = field(3)
		}
		end := next + keySize + valueSize
		if at+offset != next || keySize == 0 || end > size {
			return nil, errMalformed
		}
		all[i].key = p[next : next+keySize]
		all[i].value = p[next+keySize : end]
		next = end
	}
	return all, nil
}

// freePages reads a freelist.
func (p page) freePages() ([]uint64, error) {
	count := p.count()
	list := p[pageHeaderSize:]
	if count == longFreelist {
		count = order.Uint64(list)
		list = list[8:]
	}
	if p.kind() != freelistPage || count > uint64(len(list))/8 {
		return nil, errMalformed
	}
	free := make([]uint64, count)
	_, err := binary.Decode(list, order, free)
	return free, err
}
