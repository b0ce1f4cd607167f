// Package slab hands out small slices from chunks that are used again. A tree of
// records is many times their size, and fresh memory for it costs more than the work on it.
package slab

import "sync"

// chunkLength is the number of values in a chunk.
const chunkLength = 256

// Pool holds the free chunks of one type, all zero. The zero Pool is ready.
type Pool[T any] struct{ free sync.Pool }

// Slab is one task's share of a pool.
type Slab[T any] struct {
	pool   *Pool[T]
	chunks []*[chunkLength]T
	// used is how much of the last chunk has been taken.
	used int
}

// Slab starts a task.
func (p *Pool[T]) Slab() Slab[T] { return Slab[T]{pool: p, used: chunkLength} }

// Take returns n zero values, which are valid until Release.
func (s *Slab[T]) Take(n int) []T {
	if n == 0 || n > chunkLength/2 {
		return make([]T, n)
	}
	if s.used+n > chunkLength {
		chunk, ok := s.pool.free.Get().(*[chunkLength]T)
		if !ok {
			chunk = new([chunkLength]T)
		}
		s.chunks, s.used = append(s.chunks, chunk), 0
	}
	s.used += n
	return s.chunks[len(s.chunks)-1][s.used-n : s.used : s.used]
}

// Release wipes all that was taken, and gives it back.
func (s *Slab[T]) Release() {
	for i, chunk := range s.chunks {
		if i < len(s.chunks)-1 {
			clear(chunk[:])
		} else {
			clear(chunk[:s.used])
		}
		s.pool.free.Put(chunk)
	}
	s.chunks, s.used = nil, chunkLength
}
