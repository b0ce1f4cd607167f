package boltfile

import (
	"bytes"
	"io"
)

// Check reads a whole database, and returns ErrDamaged unless its pages form the trees that
// bbolt expects and its content has its checksum. If an earlier release wrote to it last, it
// has no checksum, and only its pages are checked.
func Check(file io.ReaderAt) error {
	_, err := check(file)
	return err
}

// checker stands in for bbolt's Tx.Check, which reads mapped memory on a goroutine of its own, where a fault ends the process.
type checker struct {
	file   io.ReaderAt
	header header
	// claimed has the pages whose use is known. A page has at most one, so no walk can loop.
	claimed []bool
	found   digest
	stored  checksum
}

func check(file io.ReaderAt) (checksum, error) {
	h, err := readHeader(file)
	if err != nil {
		return checksum{}, err
	}
	c := &checker{file: file, header: h, claimed: make([]bool, h.Pages)}
	if err := c.claim(0, 2); err != nil {
		return checksum{}, err
	}
	if err := c.claimFree(); err != nil {
		return checksum{}, err
	}
	root, err := c.read(h.Root)
	if err != nil {
		return checksum{}, err
	}
	if err := c.walk(root, nil, nil, c.bucket); err != nil {
		return checksum{}, err
	}
	if c.stored.transaction == h.Transaction && c.stored.digest != c.found {
		return checksum{}, Damaged("its content does not match its checksum")
	}
	return checksum{transaction: h.Transaction, digest: c.found}, nil
}

func (c *checker) claim(first, count uint64) error {
	if first >= c.header.Pages || count > c.header.Pages-first {
		return Damaged("a page lies beyond its end")
	}
	for number := first; number < first+count; number++ {
		if c.claimed[number] {
			return Damaged("a page has two uses")
		}
		c.claimed[number] = true
	}
	return nil
}

func (c *checker) claimFree() error {
	list, err := c.read(c.header.Freelist)
	if err != nil {
		return err
	}
	free, err := list.freePages()
	if err != nil {
		return err
	}
	for _, number := range free {
		if err := c.claim(number, 1); err != nil {
			return err
		}
	}
	return nil
}

// read claims a page and returns it, with the overflow pages that continue it.
func (c *checker) read(number uint64) (page, error) {
	if err := c.claim(number, 1); err != nil {
		return nil, err
	}
	size := uint64(c.header.PageSize)
	data, err := readAt(c.file, number*size, size)
	if err != nil {
		return nil, err
	}
	first := page(data)
	if first.number() != number {
		return nil, errMalformed
	}
	if first.overflow() == 0 {
		return first, nil
	}
	if err := c.claim(number+1, first.overflow()); err != nil {
		return nil, err
	}
	return readAt(c.file, number*size, (1+first.overflow())*size)
}

// walk visits the leaves' elements under a page. Their keys have to rise from low, and
// stay below high, or a search would miss some. A nil bound is none.
func (c *checker) walk(p page, low, high []byte, visit func(element) error) error {
	elements, err := p.elements()
	if err != nil {
		return err
	}
	// A branch knows each child by its first key, and bbolt finds it again by that key when it writes.
	if low != nil && !startsWith(elements, low) {
		return errMalformed
	}
	for i, e := range elements {
		limit := high
		if i+1 < len(elements) {
			limit = elements[i+1].key
		}
		if limit != nil && bytes.Compare(e.key, limit) >= 0 {
			return Damaged("its keys are out of order")
		}
		if p.kind() == leafPage {
			err = visit(e)
		} else {
			err = c.descend(e, limit, visit)
		}
		if err != nil {
			return err
		}
	}
	return nil
}

func startsWith(elements []element, key []byte) bool {
	return len(elements) > 0 && bytes.Equal(elements[0].key, key)
}

func (c *checker) descend(branch element, limit []byte, visit func(element) error) error {
	child, err := c.read(branch.child)
	if err != nil {
		return err
	}
	return c.walk(child, branch.key, limit, visit)
}

// bucket checks a bucket at the top. Reident nests none.
func (c *checker) bucket(b element) error {
	root, err := c.rootOf(b)
	if err != nil {
		return err
	}
	holdsChecksum := bytes.Equal(b.key, checksumBucket)
	if !holdsChecksum {
		c.found.toggleBucket(b.key, order.Uint64(b.value[8:]))
	}
	return c.walk(root, nil, nil, func(e element) error {
		if e.isBucket {
			return errMalformed
		}
		if !holdsChecksum {
			c.found.toggle(b.key, e.key, e.value)
		} else if bytes.Equal(e.key, checksumKey) {
			c.stored = decodeChecksum(e.value)
		}
		return nil
	})
}

func (c *checker) rootOf(b element) (page, error) {
	if !b.isBucket || len(b.value) < bucketHeaderSize {
		return nil, errMalformed
	}
	if root := order.Uint64(b.value); root != 0 {
		return c.read(root)
	}
	inline := page(b.value[bucketHeaderSize:])
	if len(inline) < pageHeaderSize || inline.kind() != leafPage || inline.number() != 0 {
		return nil, errMalformed
	}
	return inline, nil
}
