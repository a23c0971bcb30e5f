package ledger

import (
	"bytes"
	"errors"
	"io"
)

const readSize = 256 << 10

var errTooLong = errors.New("the line is longer than 64 MB")

// A lineReader reads the whole lines between two offsets.
type lineReader struct {
	r       io.ReaderAt
	at, end int64 // at is the start of the next line
	buf     []byte
	rest    []byte
}

// buffered returns the next line if it has been read already.
func (s *lineReader) buffered() ([]byte, bool) {
	i := bytes.IndexByte(s.rest, '\n')
	if i < 0 {
		return nil, false
	}
	line := s.rest[:i:i]
	s.rest, s.at = s.rest[i+1:], s.at+int64(i+1)
	return line, true
}

// next returns a line without its newline, valid until the next call, or io.EOF
// where no whole line is left.
func (s *lineReader) next() ([]byte, error) {
	for {
		if line, ok := s.buffered(); ok {
			return line, nil
		}
		if len(s.rest) > MaxLine {
			return nil, errTooLong
		}
		left := s.end - s.at
		if left <= int64(len(s.rest)) {
			return nil, io.EOF
		}
		if len(s.rest) == len(s.buf) {
			s.buf = make([]byte, min(left, int64(max(readSize, 2*len(s.buf))), MaxLine+1))
		}
		// The unfinished line is read again rather than kept: a writer may have
		// cut it meanwhile, and a line must never be pieced from two states.
		n, err := s.r.ReadAt(s.buf[:min(left, int64(len(s.buf)))], s.at)
		if errors.Is(err, io.EOF) {
			s.end = s.at + int64(n)
		} else if err != nil {
			return nil, err
		}
		s.rest = s.buf[:n]
	}
}

// A backReader reads lines from an offset toward the start.
type backReader struct {
	r    io.ReaderAt
	end  int64  // of what is still unread
	rest []byte // the bytes just before end
	buf  []byte
	done bool
}

// previous returns the bytes after the last newline still unread, and consumes
// them with that newline. So the first call gives what follows the last line.
func (s *backReader) previous() ([]byte, error) {
	for !s.done {
		i := bytes.LastIndexByte(s.rest, '\n')
		if s.done = i < 0 && int64(len(s.rest)) == s.end; s.done {
			return s.rest, nil
		}
		if i >= 0 {
			line := s.rest[i+1:]
			s.rest, s.end = s.rest[:i], s.end-int64(len(line)+1)
			return line, nil
		}
		if len(s.rest) > MaxLine {
			return nil, errTooLong
		}
		// Start small, for callers who want one line.
		if len(s.buf) < readSize || len(s.rest) == len(s.buf) {
			s.buf = make([]byte, min(max(2<<10, 4*len(s.buf)), MaxLine+1))
		}
		s.rest = s.buf[:min(s.end, int64(len(s.buf)))]
		if _, err := s.r.ReadAt(s.rest, s.end-int64(len(s.rest))); errors.Is(err, io.EOF) {
			return nil, io.ErrUnexpectedEOF
		} else if err != nil {
			return nil, err
		}
	}
	return nil, io.EOF
}
