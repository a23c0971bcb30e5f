package durable

import (
	"context"
	"io"
	"os"
	"path/filepath"
	"sync"
	"sync/atomic"
	"testing"
	"testing/iotest"
	"time"

	"github.com/stretchr/testify/require"
)

func TestAFailedWriteLeavesTheOldFileAlone(t *testing.T) {
	dir := filepath.Join(t.TempDir(), "a", "b")
	path := filepath.Join(dir, "file")
	require.NoError(t, MkdirAll(dir, 0o700))
	require.NoError(t, WriteFile(path, []byte("old"), 0o600))
	require.ErrorIs(t, WriteFrom(path, iotest.ErrReader(io.ErrNoProgress), 0o600), io.ErrNoProgress)
	text, _ := os.ReadFile(path)
	require.Equal(t, "old", string(text))
	require.NoError(t, Remove(path))
	require.NoError(t, Remove(path))
	left, _ := os.ReadDir(dir)
	require.Empty(t, left)
}

func TestAWaitThatWasGivenUpHoldsNothing(t *testing.T) {
	ctx, path := context.Background(), filepath.Join(t.TempDir(), "lock")
	holder, waiter := NewLock(path), NewLock(path)
	require.NoError(t, holder.Acquire(ctx, time.Minute))
	for range 2 {
		require.ErrorIs(t, waiter.Acquire(ctx, time.Millisecond), ErrBusy)
	}
	holder.Release()
	for _, l := range []*Lock{holder, waiter} {
		require.NoError(t, l.Acquire(ctx, time.Minute))
		l.Release()
	}
}

func TestABusyHolderStarvesNobody(t *testing.T) {
	ctx, stop := context.WithCancel(context.Background())
	path := filepath.Join(t.TempDir(), "lock")
	busy, waiter := NewLock(path), NewLock(path)
	var holders atomic.Int32
	var wg sync.WaitGroup
	defer wg.Wait()
	defer stop()
	wg.Go(func() {
		for ctx.Err() == nil && busy.Acquire(context.Background(), time.Minute) == nil {
			holders.Add(1)
			time.Sleep(100 * time.Microsecond)
			holders.Add(-1)
			busy.Release()
		}
	})
	for range 20 {
		time.Sleep(time.Millisecond)
		require.NoError(t, waiter.Acquire(ctx, 5*time.Second))
		require.Zero(t, holders.Load())
		waiter.Release()
	}
}
