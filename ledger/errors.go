package ledger

import (
	"errors"
	"fmt"

	"github.com/vion-runtime/vion/internal/durable"
)

var (
	// ErrMissing means that there is no ledger file to open.
	ErrMissing = errors.New("the ledger is missing")
	// ErrNewer means that a later version of vion wrote the ledger.
	ErrNewer = errors.New("the ledger is in a newer format: upgrade vion")
	// ErrNoKey means that the ledger's current signing key is not at hand.
	ErrNoKey = errors.New("the ledger's signing key is not at hand")
	// ErrBusy means that another process held the lock for the whole wait.
	ErrBusy = durable.ErrBusy
	// ErrClosed is returned after Close.
	ErrClosed = errors.New("the ledger is closed")
	// ErrStop ends a scan without an error, when its func returns it.
	ErrStop = errors.New("stop the scan")
)

// DamageError says that the ledger is not what was written. It is returned as a
// *DamageError; errors.As also accepts a DamageError value as its target.
type DamageError struct {
	Seq   uint64 // the first entry that cannot be trusted
	Cause string
}

func (e DamageError) Error() string {
	return fmt.Sprintf("the ledger is damaged at entry %d: %s", e.Seq, e.Cause)
}

// As serves errors.As.
func (e *DamageError) As(target any) bool {
	value, ok := target.(*DamageError)
	if ok {
		*value = *e
	}
	return ok
}

func damaged(seq uint64, format string, args ...any) error {
	return &DamageError{Seq: seq, Cause: fmt.Sprintf(format, args...)}
}

// damageIn returns the damage that err reports, or nil.
func damageIn(err error) *DamageError {
	damage, _ := errors.AsType[*DamageError](err)
	return damage
}
