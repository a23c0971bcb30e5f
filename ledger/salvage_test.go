package ledger

import (
	"bytes"
	"os"
	"path/filepath"
	"runtime"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

func TestDamageIsNoticedAndSalvaged(t *testing.T) {
	if runtime.GOOS == "windows" {
		t.Skip("Windows does not replace a file that is open")
	}
	// The ledger has 9 entries, and a snapshot at 5.
	cut := func(keep int) func(*testing.T, string) {
		return func(t *testing.T, path string) { write(t, path, bytes.Join(linesOf(t, path)[:keep], nil)) }
	}
	editing := func(seq int) func(*testing.T, string) {
		return func(t *testing.T, path string) { edit(t, path, seq) }
	}
	for name, c := range map[string]struct {
		harm                func(*testing.T, string)
		cause               string
		seq, trusted, later int
	}{
		"old entry edited":  {editing(3), "edited", 3, 9, 0},
		"new entry edited":  {editing(7), "edited", 7, 6, 3},
		"last entry edited": {editing(9), "edited", 9, 8, 1},
		"last entry cut":    {cut(8), "cut short", 9, 8, 0},
		"cut past snapshot": {cut(2), "cut short", 3, 5, 0},
		"emptied":           {cut(0), "cut short", 1, 5, 0},
		"deleted":           {func(t *testing.T, path string) { require.NoError(t, os.Remove(path)) }, "deleted", 1, 5, 0},
		"replaced": {func(t *testing.T, path string) {
			o, _ := create(t, 0)
			require.NoError(t, os.Rename(o.Path, path))
		}, "replaced", 1, 5, 0},
	} {
		t.Run(name, func(t *testing.T) {
			o, running := create(t, 4)
			require.NoError(t, running.Snapshot(ctx))
			running.fill(t, 4)
			checkpoint(t, running)
			starting := open(t, o)
			c.harm(t, o.Path)
			harmed, _ := os.ReadFile(o.Path)
			requireDamage(t, starting.add(1), c.seq, c.cause)
			_, err := running.Verify(ctx, nil)
			requireDamage(t, err, c.seq, c.cause)
			require.NotNil(t, damageIn(running.add(1)))
			sum, _ := starting.sum()
			assert.Less(t, sum, 9, "the edit must not be folded")

			var found Salvaged
			h := handle{tally: new(tally)}
			h.Ledger, err = Salvage(ctx, o, h.tally, Recovery{First: func(b *Batch, s Salvaged) error {
				found = s
				return h.adding(h.tally.sum)(b)
			}})
			require.NoError(t, err)
			defer h.Close()
			requireDamage(t, found.Damage, c.seq, c.cause)
			assert.Equal(t, [2]int{c.trusted, c.later}, [2]int{int(found.Trusted.Seq), found.Later})
			kept, _ := os.ReadFile(filepath.Join(o.Dir, found.Evidence, "ledger.jsonl"))
			assert.Equal(t, harmed, kept)

			// As if a crash had come just after the rename.
			for _, name := range []string{headFile, snapshotFile, checkpointFile} {
				write(t, filepath.Join(o.Dir, name), read(t, filepath.Join(o.Dir, found.Evidence, name)))
			}
			for i, h := range []handle{open(t, o), h, running, starting} {
				h.requireSum(t, c.trusted-1+i)
				require.NoError(t, h.Do(ctx, func(b *Batch) error {
					assert.False(t, b.Forgotten().Before(found.Trusted.Time))
					return h.adding(1)(b)
				}))
			}
			checkpoint(t, running)
			assert.Equal(t, found.Evidence, verified(t, o).Evidence)
		})
	}
}

func TestSalvageWithoutTheKey(t *testing.T) {
	o, h := create(t, 5)
	checkpoint(t, h)
	require.NoError(t, h.Close())
	edit(t, o.Path, 4)
	o.Key = nil
	key, _ := NewKey("new")
	var later []uint64
	s := new(tally)
	l, err := Salvage(ctx, o, s, Recovery{
		Key:   key,
		Later: func(e Entry) error { later = append(later, e.Seq); return nil },
		First: func(b *Batch, _ Salvaged) error { return handle{tally: s}.adding(s.sum)(b) },
	})
	require.NoError(t, err)
	defer l.Close()
	assert.Equal(t, []uint64{4, 5, 6}, later)
	handle{l, s}.requireSum(t, 2)
	checkpoint(t, handle{l, s})
	assert.Equal(t, key.Verifier(), verified(t, o).Verifier)
}

func TestARestoredFileIsTakenUpAgain(t *testing.T) {
	o, h := create(t, 3)
	good := read(t, o.Path)
	write(t, o.Path, good[:len(good)-1])
	requireDamage(t, h.add(1), 4, "cut short")
	assert.False(t, h.Changed())
	write(t, o.Path, good)
	require.NoError(t, h.add(1))
	h.requireSum(t, 4)
}
