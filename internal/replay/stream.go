// Package replay judges recorded actions again: under the law then in force, to
// show that each verdict follows from it, or under a pending law, to show what it would change.
//
// It has no evaluator of its own. Actions go through [pipeline.Read] side by
// side, and then through [pipeline.Decide] in the ledger's order.
package replay

import (
	"cmp"
	"context"
	"runtime"
	"sync"

	"github.com/vion-runtime/vion/ledger"
)

const (
	// A batch is small, so that it is still in the cache when its turn comes.
	batchEntries = 128
	batchBytes   = 256 << 10
	// maxWorkers bounds the memory in flight. The ordered stage could not keep up with more.
	maxWorkers = 16
)

// A batch is a run of entries, each with the work that is done on it.
type batch[T any] struct {
	lines    []byte
	entries  []ledger.Entry
	items    []T
	prepared chan struct{}
}

// stages are the three steps that each entry takes. An item starts as the zero T.
type stages[T any] struct {
	// start runs in order, ahead of the rest. It may return ledger.ErrStop to end the stream before this entry.
	start func(ledger.Entry, *T) error
	// prepare runs side by side, each goroutine with a decoder of its own.
	prepare func(*decoder, ledger.Entry, *T)
	finish  func(ledger.Entry, *T) error
}

// run takes the entries after from through the stages.
func (s stages[T]) run(ctx context.Context, path string, from ledger.Position) error {
	workers := min(runtime.GOMAXPROCS(0), maxWorkers)
	depth := 2*workers + 2
	free, work, ordered := make(chan *batch[T], depth), make(chan *batch[T], depth), make(chan *batch[T], depth)
	for range depth {
		free <- &batch[T]{prepared: make(chan struct{}, 1)}
	}
	var wg sync.WaitGroup
	defer wg.Wait()
	ctx, cancel := context.WithCancel(ctx)
	defer cancel()
	var scanErr error
	wg.Go(func() {
		defer close(ordered)
		defer close(work)
		scanErr = s.scan(ctx, path, from, free, func(b *batch[T]) { work <- b; ordered <- b })
	})
	for range workers {
		wg.Go(func() {
			var d decoder
			for b := range work {
				for i, e := range b.entries {
					s.prepare(&d, e, &b.items[i])
				}
				b.prepared <- struct{}{}
			}
		})
	}
	for b := range ordered {
		<-b.prepared
		for i, e := range b.entries {
			if err := s.finish(e, &b.items[i]); err != nil {
				return err
			}
		}
		b.reset()
		free <- b
	}
	return cmp.Or(scanErr, ctx.Err())
}

func (s stages[T]) scan(ctx context.Context, path string, from ledger.Position, free <-chan *batch[T], send func(*batch[T])) error {
	var b *batch[T]
	_, err := ledger.Scan(path, from, func(e ledger.Entry) error {
		if b == nil {
			select {
			case b = <-free:
			case <-ctx.Done():
			}
			if ctx.Err() != nil {
				return ctx.Err()
			}
		}
		b.items = append(b.items, *new(T))
		if err := s.start(e, &b.items[len(b.entries)]); err != nil {
			return err
		}
		b.lines = append(b.lines, e.Line...)
		e.Line = b.lines[len(b.lines)-len(e.Line):]
		if b.entries = append(b.entries, e); len(b.entries) == batchEntries || len(b.lines) >= batchBytes {
			send(b)
			b = nil
		}
		return nil
	})
	if b != nil {
		send(b)
	}
	return err
}

func (b *batch[T]) reset() {
	clear(b.items)
	clear(b.entries)
	b.lines, b.entries, b.items = b.lines[:0], b.entries[:0], b.items[:0]
	if cap(b.lines) > 2*batchBytes {
		b.lines = nil // it grew for one long line
	}
}
