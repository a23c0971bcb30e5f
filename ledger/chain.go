package ledger

import (
	"cmp"
	"errors"
	"io"
	"math"
	"slices"
	"time"

	"github.com/go-json-experiment/json"

	"github.com/vion-runtime/vion/ledger/internal/merkle"
)

// formatVersion is raised when an older reader would misread a line.
const formatVersion = 1

// A header is the fields of entry 1.
type header struct {
	Format   int    `json:"format"`
	Origin   string `json:"origin"`
	Verifier string `json:"verifier"`
	// Only in a ledger that Salvage began:
	Follows  string `json:"follows,omitempty"`  // the origin of the damaged one
	Evidence string `json:"evidence,omitempty"` // where that lies, relative to Dir

	begun time.Time // set by readHeader
}

func parseHeader(e Entry) (h header, err error) {
	var version struct {
		Format int `json:"format"`
	}
	if e.Kind == KindLedger && json.Unmarshal(e.Line, &version) == nil && version.Format > formatVersion {
		return h, ErrNewer
	}
	if e.Kind != KindLedger || json.Unmarshal(e.Line, &h) != nil || h.Format != formatVersion || h.Origin == "" {
		return header{}, damaged(1, "it is not the header of a ledger")
	}
	return h, nil
}

// readHeader returns the zero header where there is no valid one.
func readHeader(r io.ReaderAt, size int64) (h header) {
	_ = walk(r, new(Position), min(size, readSize), func(e Entry) error {
		h, _ = parseHeader(e)
		h.begun = e.Time
		return ErrStop
	})
	return h
}

type keyFields struct {
	Verifier string `json:"verifier"`
}

// A chain is all that the ledger itself needs to know of the entries so far.
type chain struct {
	Position
	header // with the Verifier now in force
	tree   merkle.Tree
}

// accept takes in the entry that Position has just moved past.
func (c *chain) accept(e Entry) (err error) {
	c.tree.Add(c.Hash)
	switch {
	case e.Seq == 1:
		c.header, err = parseHeader(e)
	case e.Kind == KindKey:
		var key keyFields
		if json.Unmarshal(e.Line, &key) != nil || key.Verifier == "" {
			return damaged(e.Seq, "it does not name a signing key")
		}
		c.Verifier = key.Verifier
	}
	return err
}

func (c *chain) mark() mark { return mark{c.Origin, c.Position} }

// An anchor is something known of the ledger from outside it. Every prefix of a
// chain is a chain, so only an anchor shows a cut or a rewritten end.
type anchor struct {
	source string // for messages: "the checkpoint"
	origin string
	seq    uint64
	hash   merkle.Hash
	isRoot bool   // hash is the root of entries 1 to seq, not the leaf of seq
	signed []byte // a note whose signature is to be checked
	remote bool   // it was kept elsewhere, so is no leftover of a recovery
}

func (a *anchor) checkOrigin(c *chain) error {
	switch a.origin {
	case c.Origin:
		return nil
	case c.Follows:
		return damaged(1, "%s is of the ledger from before a recovery, which is kept in %q", a.source, c.Evidence)
	}
	return damaged(1, "the ledger was replaced: it is %q, but %s is of %q", c.Origin, a.source, a.origin)
}

// check compares the anchor with a chain that stands at its entry. Entries up to
// vouched have matched other anchors.
func (a *anchor) check(c *chain, vouched uint64) error {
	switch {
	case !a.isRoot && a.hash != c.Hash:
		return damaged(a.seq, "it was edited, or the entries up to it were rewritten: it differs from %s", a.source)
	case a.isRoot && a.hash != c.tree.Root():
		from := min(vouched+1, a.seq)
		return damaged(from, "one or more of entries %d to %d were rewritten: they differ from %s", from, a.seq, a.source)
	case a.signed != nil && !signedBy(a.signed, c.Verifier):
		return damaged(a.seq, "%s at this entry does not bear a valid signature of the ledger's key", a.source)
	}
	return nil
}

// An audit holds a chain to its anchors as it grows.
type audit struct {
	*chain
	pending []anchor // in order
	vouched uint64
}

// checkOrigins runs once the header is known. A crash during Salvage can leave
// the side files of the ledger before; those are passed over.
func (a *audit) checkOrigins() error {
	a.pending = slices.DeleteFunc(a.pending, func(k anchor) bool { return k.origin == a.Follows && !k.remote })
	for i := range a.pending {
		if err := a.pending[i].checkOrigin(a.chain); err != nil {
			return err
		}
	}
	return nil
}

func (a *audit) checkReached() error {
	for ; len(a.pending) > 0 && a.pending[0].seq <= a.Seq; a.pending = a.pending[1:] {
		if next := &a.pending[0]; next.seq == a.Seq {
			if err := next.check(a.chain, a.vouched); err != nil {
				return err
			}
			if next.isRoot {
				a.vouched = a.Seq
			}
		}
	}
	return nil
}

// extend moves the chain to the last whole line before end, checking the links
// and the anchors that it reaches, and calls fn, if any, for each entry.
func (c *chain) extend(r io.ReaderAt, end int64, anchors []anchor, fn func(Entry) error) error {
	a := audit{chain: c, pending: slices.Clone(anchors), vouched: c.Seq}
	// A leaf names the entry more exactly than a root, so it goes first.
	slices.SortStableFunc(a.pending, func(x, y anchor) int { return cmp.Compare(x.rank(), y.rank()) })
	if c.Seq > 0 {
		if err := cmp.Or(a.checkOrigins(), a.checkReached()); err != nil {
			return err
		}
	}
	var fault error
	err := walk(r, &c.Position, end, func(e Entry) error {
		if fault = c.accept(e); fault == nil && e.Seq == 1 {
			fault = a.checkOrigins()
		}
		if fault == nil {
			fault = a.checkReached()
		}
		if fault != nil || fn == nil {
			return fault
		}
		return fn(e)
	})
	if fault != nil {
		// If the next line disowns this one, the fault is a plain edit of it.
		next := c.Position
		if d := damageIn(walk(r, &next, end, func(Entry) error { return ErrStop })); d != nil && d.Cause == causeEdited {
			return d
		}
	}
	switch {
	case err != nil:
		return err
	case len(a.pending) > 0:
		last := a.pending[len(a.pending)-1]
		return damaged(c.Seq+1, "the ledger was cut short: it has %d whole entries, but %s has %d", c.Seq, last.source, last.seq)
	case c.Seq == 0:
		return damaged(1, "the ledger has no entries, not even its header")
	}
	return nil
}

func (a *anchor) rank() uint64 {
	if a.isRoot {
		return 2*a.seq + 1
	}
	return 2 * a.seq
}

// trusted returns the last entry that may be folded after extend returned err.
func trusted(err error) (last uint64, ok bool) {
	if d := damageIn(err); d != nil {
		return d.Seq - 1, true
	}
	return math.MaxUint64, err == nil
}

// unlessStopped drops ErrStop.
func unlessStopped(err error) error {
	if errors.Is(err, ErrStop) {
		return nil
	}
	return err
}
