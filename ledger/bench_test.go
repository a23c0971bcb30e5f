package ledger

import (
	"crypto/sha256"
	"fmt"
	"io"
	"os"
	"sync"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/vion-runtime/vion/internal/durable"
)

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
			b.ResetTimer()
			var wg sync.WaitGroup
			for range callers {
				wg.Go(func() {
					for range b.N/callers + 1 {
						h.fill(b, 1)
					}
				})
			}
			wg.Wait()
		})
	}
}

func BenchmarkLargeBatches(b *testing.B) {
	_, h := create(b, 0)
	b.ResetTimer()
	h.fill(b, b.N)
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
