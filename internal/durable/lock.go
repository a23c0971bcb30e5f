package durable

import (
	"context"
	"errors"
	"fmt"
	"sync"
	"time"
)

// ErrBusy means that another process held a lock for the whole wait.
var ErrBusy = errors.New("another process holds the lock")

// Lock excludes other processes, and other Locks on the same path. The system
// releases it when its holder dies. One goroutine uses a Lock at a time.
//
// It is two files. Whoever is next in line holds the gate while it waits for
// the lock itself, so a busy holder cannot keep letting go and taking it again.
type Lock struct {
	path       string
	gate, held *fileLock
	passed     time.Time // when we last came through the gate

	mu      sync.Mutex
	waiting bool // a goroutine is blocked in the kernel on our behalf
	closed  bool
	result  chan error // where it reports; nil once the caller has given up
}

// turnLength is how long after passing the gate a holder may go round it, which
// halves the cost of a lock that is taken again and again.
const turnLength = 4 * time.Millisecond

// NewLock returns a lock on path and path+".gate", which are made on first use
// and must not be replaced.
func NewLock(path string) *Lock {
	return &Lock{path: path, gate: newFileLock(path + ".gate"), held: newFileLock(path)}
}

// Acquire takes the lock. It returns ErrBusy after wait, or the error of ctx.
func (l *Lock) Acquire(ctx context.Context, wait time.Duration) error {
	result, err := l.request()
	if result == nil {
		return err
	}
	timer := time.NewTimer(wait)
	defer timer.Stop()
	select {
	case err := <-result:
		return err
	case <-ctx.Done():
		err = ctx.Err()
	case <-timer.C:
		err = fmt.Errorf("%s: waited %s: %w", l.path, wait, ErrBusy)
	}
	l.mu.Lock()
	defer l.mu.Unlock()
	if !l.waiting { // it arrived just now
		return <-result
	}
	l.result = nil
	return err
}

// request takes a free lock at once, or else returns where the outcome will arrive.
func (l *Lock) request() (<-chan error, error) {
	l.mu.Lock()
	defer l.mu.Unlock()
	// A blocked flock cannot be interrupted, so a wait that was given up is taken over.
	if !l.waiting {
		if time.Since(l.passed) < turnLength {
			if free, err := l.held.TryLock(); free || err != nil {
				return nil, err
			}
		}
		free, err := l.gate.TryLock()
		if free {
			free, err = l.held.TryLock()
			if free || err != nil {
				return nil, l.leaveGate(err)
			}
		}
		if err != nil {
			return nil, err
		}
		l.waiting = true
		go l.await()
	}
	l.result = make(chan error, 1)
	return l.result, nil
}

func (l *Lock) await() {
	err := l.gate.Lock()
	if err == nil {
		err = l.leaveGate(l.held.Lock())
	}
	l.mu.Lock()
	defer l.mu.Unlock()
	l.waiting = false
	if l.result != nil {
		l.result <- err
		return
	}
	if l.Release(); l.closed {
		l.closeFiles()
	}
}

// Close frees the files of a lock that is not held. It can still be used afterwards.
func (l *Lock) Close() {
	l.mu.Lock()
	defer l.mu.Unlock()
	if l.closed = true; !l.waiting {
		l.closeFiles()
	}
}

func (l *Lock) closeFiles() { _, _ = l.gate.Close(), l.held.Close() }

func (l *Lock) leaveGate(err error) error {
	l.passed = time.Now()
	if err = errors.Join(err, l.gate.Unlock()); err != nil {
		l.Release()
	}
	return err
}

// Release gives up a lock that Acquire took.
func (l *Lock) Release() {
	_ = l.held.Unlock() // fails only on a bad descriptor, which holds no lock
}
