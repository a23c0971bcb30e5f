package durable

import (
	"context"
	"io"
	"os"
	"path/filepath"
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
