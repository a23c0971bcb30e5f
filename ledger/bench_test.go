package ledger

import (
	"crypto/sha256"
	"fmt"
	"io"
	"os"
	"strconv"
	"sync"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/vion-runtime/vion/internal/durable"
)

var padding = fmt.Appendf(nil, `"pad":"%0236d"`, 0)

func BenchmarkBareSync(b *testing.B) {
	f, err := os.Create(b.TempDir() + "/bare")
	require.NoError(b, err)
	defer f.Close()
	for line := make([]byte, 450); b.Loop(); {
		_, _ = f.Write(line)
		require.NoError(b, durable.SyncData(f))
	}
}

func BenchmarkDo(b *testing.B) {
	for _, callers := range []int{1, 64} {
		b.Run(fmt.Sprint(callers), func(b *testing.B) {
			_, h := create(b, 0)
			add := func(batch *Batch) error {
				id := strconv.FormatUint(batch.Next(), 10)
				_, _, err := batch.Seen(id)
				batch.Remember(id, Memo{})
				_, _ = batch.Append("note", padding) // Do reports it
				return err
			}
			b.ResetTimer()
			var wg sync.WaitGroup
			for range callers {
				wg.Go(func() {
					for range b.N/callers + 1 {
						if err := h.Do(ctx, add); err != nil {
							b.Error(err)
						}
					}
				})
			}
			wg.Wait()
		})
	}
}

func BenchmarkLargeBatches(b *testing.B) {
	b.Run("ids", func(b *testing.B) {
		_, h := create(b, 0)
		b.ResetTimer()
		h.fill(b, b.N)
	})
	b.Run("plain", func(b *testing.B) {
		_, h := create(b, 0)
		b.ResetTimer()
		for left := b.N; left > 0; left -= 4096 {
			require.NoError(b, h.Do(ctx, func(batch *Batch) error {
				for range min(left, 4096) {
					_, _ = batch.Append("note", padding) // Do reports it
				}
				return nil
			}))
		}
	})
	b.Run("bare", func(b *testing.B) {
		f, err := os.Create(b.TempDir() + "/bare")
		require.NoError(b, err)
		defer f.Close()
		lines := make([]byte, 4096*450)
		for left := b.N; left > 0; left -= 4096 {
			_, _ = f.Write(lines[:450*min(left, 4096)])
			require.NoError(b, durable.SyncData(f))
		}
	})
}

func BenchmarkBySize(b *testing.B) {
	for _, entries := range []int{10, 1_000_000} {
		o, h := create(b, 0)
		h.fill(b, entries)
		require.NoError(b, h.Close())
		b.Run(fmt.Sprint("start/", entries), func(b *testing.B) {
			for b.Loop() {
				h := open(b, o)
				h.seenID(b, "new")
				h.Close()
			}
		})
		b.Run(fmt.Sprint("verify/", entries), func(b *testing.B) {
			for b.Loop() {
				verified(b, o)
			}
		})
		b.Run(fmt.Sprint("sha256/", entries), func(b *testing.B) {
			for b.Loop() {
				f, _ := os.Open(o.Path)
				_, err := io.Copy(sha256.New(), f)
				require.NoError(b, err)
				f.Close()
			}
		})
	}
}
