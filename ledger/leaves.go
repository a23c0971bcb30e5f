package ledger

import (
	"io"

	"github.com/vion-runtime/vion/ledger/internal/merkle"
)

// aheadFrom is the length from which a second core is worth waking.
const aheadFrom = 4 * readSize

// A leaf is a line and its hash.
type leaf struct {
	line []byte
	hash merkle.Hash
}

// A block is the leaves of one read, and why there are no more, if there are not.
type block struct {
	buf    []byte
	leaves []leaf
	err    error
}

// A leafReader reads and hashes lines a block at a time: for a long range on a
// goroutine of its own, ahead of the caller who checks them.
type leafReader struct {
	lines      lineReader
	hasher     merkle.Hasher
	current    *block
	free, full chan *block // nil for a short range
}

func newLeafReader(r io.ReaderAt, at, end int64) *leafReader {
	s := &leafReader{lines: lineReader{r: r, at: at, end: end}, current: new(block)}
	if end-at >= aheadFrom {
		const blocks = 8
		s.free, s.full = make(chan *block, blocks), make(chan *block, blocks)
		for range blocks - 1 {
			s.free <- new(block)
		}
		go func() {
			defer close(s.full)
			for b := range s.free {
				s.fill(b)
				last := b.err != nil
				if s.full <- b; last {
					return
				}
			}
		}()
	}
	return s
}

func (s *leafReader) fill(b *block) {
	if len(b.buf) > readSize { // it grew for one long line
		b.buf = nil
	}
	s.lines.buf, s.lines.rest, b.leaves = b.buf, nil, b.leaves[:0]
	line, err := s.lines.next()
	for ok := err == nil; ok; line, ok = s.lines.buffered() {
		b.leaves = append(b.leaves, leaf{line, s.hasher.Leaf(line)})
	}
	b.buf, b.err = s.lines.buf, err
}

// next returns some leaves, valid until the next call, or an error of lineReader,
// after which it must not be called again.
func (s *leafReader) next() ([]leaf, error) {
	if s.free == nil {
		s.fill(s.current)
	} else {
		s.free <- s.current
		s.current = <-s.full
	}
	return s.current.leaves, s.current.err
}

// close returns once nothing more will be read.
func (s *leafReader) close() {
	if s.free != nil {
		close(s.free)
		for range s.full {
		}
	}
}
