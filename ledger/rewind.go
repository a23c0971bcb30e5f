package ledger

import "github.com/vion-runtime/vion/ledger/internal/merkle"

// Rewind walks back from the last entry for as long as wanted says so, and
// returns the position from which Scan gives the entries that it passed. It
// keeps none of them, so a tail of any length can be read in order.
//
// With a *DamageError the position is the earliest that can be read on from.
func Rewind(path string, wanted func(Entry) bool) (from, end Position, err error) {
	var hasher merkle.Hasher
	var passed int64
	stopped := false
	end, err = ScanBack(path, func(e Entry) error {
		from = Position{Seq: e.Seq, Time: e.Time, Offset: -passed, Hash: hasher.Leaf(e.Line)}
		if stopped = !wanted(e); stopped {
			return ErrStop
		}
		passed += int64(len(e.Line) + 1)
		return nil
	})
	if err == nil && !stopped {
		return Position{}, end, nil
	}
	from.Offset += end.Offset
	return from, end, err
}
