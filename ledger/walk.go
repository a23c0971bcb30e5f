package ledger

import (
	"bytes"
	"encoding/hex"
	"errors"
	"io"
	"time"

	"github.com/vion-runtime/vion/ledger/internal/merkle"
)

// Position is the place just after an entry. The zero Position is the start.
type Position struct {
	Seq    uint64
	Time   time.Time
	Offset int64       // where the next line starts
	Hash   merkle.Hash // the entry's leaf hash, a tlog.Hash
}

const (
	causeEdited  = "it was edited: its hash is not the one that the next entry recorded"
	causeLink    = "it was edited: its link to the entry before is wrong"
	causeDeleted = "the ledger file was deleted"
)

// walk reads the whole lines from p up to end. It checks that each continues the
// chain, moves p past it and calls fn. An edit shows only in the next line's
// link, so fn may have been given the entry that the error then names.
func walk(r io.ReaderAt, p *Position, end int64, fn func(Entry) error) error {
	if p.Offset >= end {
		return nil
	}
	reader := newLeafReader(r, p.Offset, end)
	defer reader.close()
	var parser parser
	for {
		leaves, err := reader.next()
		switch {
		case errors.Is(err, io.EOF):
			return nil
		case errors.Is(err, errTooLong):
			return damaged(p.Seq+1, "%v", err)
		case err != nil:
			return err
		}
		for i := range leaves {
			line := leaves[i].line
			after := p.Offset + int64(len(line)+1)
			e, err := parser.parse(line)
			switch {
			case err != nil:
				return damaged(p.Seq+1, "%v", err)
			case e.Seq != p.Seq+1:
				return misplaced(p, e)
			case agreement(line, &p.Hash) != hashWidth:
				return brokenLink(p, line, &lineReader{r: r, at: after, end: end})
			case e.Time.Before(p.Time):
				return damaged(e.Seq, "it was edited: its time is before that of the entry before")
			}
			*p = Position{Seq: e.Seq, Time: e.Time, Offset: after, Hash: leaves[i].hash}
			if err := fn(e); err != nil {
				return err
			}
		}
	}
}

func misplaced(p *Position, e Entry) error {
	switch {
	case agreement(e.Line, &p.Hash) == hashWidth:
		return damaged(p.Seq+1, "it was edited: its number is now %d", e.Seq)
	case e.Seq <= p.Seq:
		return damaged(p.Seq+1, "entry %d stands in its place: a line was repeated or inserted", e.Seq)
	}
	return damaged(p.Seq+1, "it was deleted or moved: entry %d stands in its place", e.Seq)
}

// brokenLink works out which end of a link was changed: the entry at p, or the
// prev of the line after it.
func brokenLink(p *Position, line []byte, lines *lineReader) error {
	// The hashes of different lines agree in about one digit of sixteen.
	if p.Seq == 0 || agreement(line, &p.Hash) > hashWidth/2 {
		return damaged(p.Seq+1, causeLink)
	}
	mended := bytes.Clone(line)
	hex.Encode(mended[prevAt:], p.Hash[:])
	hash := new(merkle.Hasher).Leaf(mended)
	if next, err := lines.next(); err == nil && len(next) > kindAt && agreement(next, &hash) == hashWidth {
		return damaged(p.Seq+1, causeLink)
	}
	return damaged(p.Seq, causeEdited)
}

// endsAt reports whether the line that ends at p is the one that p was made from.
func endsAt(r io.ReaderAt, p Position) (bool, error) {
	back := backReader{r: r, end: p.Offset}
	after, err := back.previous()
	if err == nil && len(after) == 0 {
		var line []byte
		if line, err = back.previous(); err == nil {
			return new(merkle.Hasher).Leaf(line) == p.Hash, nil
		}
	}
	if errors.Is(err, io.EOF) || errors.Is(err, io.ErrUnexpectedEOF) || errors.Is(err, errTooLong) {
		err = nil
	}
	return false, err
}
