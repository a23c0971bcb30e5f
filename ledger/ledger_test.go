package ledger

import (
	"context"
	"encoding/json"
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"strconv"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

func TestLinesAreJSONAndTimeNeverDecreases(t *testing.T) {
	o, _ := create(t, 1)
	o.Now = func() time.Time { return time.Unix(0, 0) }
	open(t, o).fill(t, 1)
	var last time.Time
	for i, line := range linesOf(t, o.Path) {
		var e struct {
			Seq  int
			Time time.Time
		}
		require.NoError(t, json.Unmarshal(line, &e))
		assert.Equal(t, i+1, e.Seq)
		assert.False(t, e.Time.Before(last))
		last = e.Time
	}
}

func TestCreateNeverStartsOver(t *testing.T) {
	o, h := create(t, 1)
	require.NoError(t, h.Close())
	require.ErrorIs(t, h.add(1), ErrClosed)
	_, err := Create(o, new(tally), nil)
	require.ErrorIs(t, err, fs.ErrExist)
	require.NoError(t, os.Remove(o.Path))
	_, err = Create(o, new(tally), nil)
	require.ErrorIs(t, err, fs.ErrExist)
	_, err = Open(o, new(tally))
	require.ErrorIs(t, err, ErrMissing)
}

func TestAFailingFuncSpoilsOnlyItself(t *testing.T) {
	o, h := create(t, 0)
	other := open(t, o)
	var wg sync.WaitGroup
	for i := range 80 {
		h := []handle{h, other}[i/4%2]
		wg.Go(func() {
			err := h.Do(ctx, func(b *Batch) error {
				_ = h.adding(1)(b)
				switch i % 4 {
				case 1:
					return errors.New("changed my mind")
				case 2:
					panic("bug")
				case 3:
					_, _ = b.Append("add", []byte("\"a\":\n1"))
				}
				return nil
			})
			assert.Equal(t, i%4 == 0, err == nil, err)
		})
	}
	wg.Wait()
	h.requireSum(t, 20)
	other.requireSum(t, 20)
	assert.False(t, other.Changed())
	require.NoError(t, h.add(1))
	assert.True(t, other.Changed())
	assert.EqualValues(t, 22, verified(t, o).Entries)
}

func TestWaitsAreBounded(t *testing.T) {
	o, h := create(t, 0)
	o.LockWait = 20 * time.Millisecond
	other := open(t, o)
	require.NoError(t, h.Do(ctx, func(*Batch) error {
		assert.ErrorIs(t, other.add(1), ErrBusy)
		brief, cancel := context.WithTimeout(ctx, time.Millisecond)
		defer cancel()
		assert.ErrorIs(t, h.Do(brief, h.adding(1)), context.DeadlineExceeded)
		return nil
	}))
	h.requireSum(t, 0)
}

func TestLinesUpToTheLimitAreReadBack(t *testing.T) {
	o, h := create(t, 0)
	fields := []byte(`"text":"` + strings.Repeat("x", MaxLine) + `"`)
	law := func(b *Batch) error {
		_, err := b.Append("law", fields)
		return err
	}
	require.ErrorIs(t, h.Do(ctx, law), errTooLong)
	fields = append(fields[:MaxLine-300], '"')
	require.NoError(t, h.Do(ctx, law))
	require.NoError(t, open(t, o).add(1))
	assert.EqualValues(t, 3, verified(t, o).Entries)
}

func TestRefusalsAreNotDamage(t *testing.T) {
	o, h := create(t, 0)
	require.NoError(t, h.Do(ctx, func(b *Batch) error {
		_, err := b.Append("add", []byte(`"n":"one"`))
		return err
	}))
	_, err := open(t, o).sum()
	require.ErrorIs(t, err, strconv.ErrSyntax)

	write(t, o.Path, []byte(strings.Replace(string(linesOf(t, o.Path)[0]), `"format":1`, `"format":2`, 1)))
	o.Dir = t.TempDir()
	require.ErrorIs(t, open(t, o).add(1), ErrNewer)
}

func TestSideFilesOnlySaveTime(t *testing.T) {
	o, h := create(t, 0)
	h.fill(t, 3000)
	require.NoError(t, h.Snapshot(ctx))
	h.fill(t, 100)
	require.NoError(t, h.Close())
	for _, pattern := range []string{"none", "ids-*", snapshotFile, headFile, "lock*"} {
		for _, garble := range []bool{true, false} {
			files, _ := filepath.Glob(filepath.Join(o.Dir, pattern))
			assert.Equal(t, pattern == "none", len(files) == 0)
			for _, file := range files {
				if garble {
					write(t, file, make([]byte, len(read(t, file))))
				} else {
					require.NoError(t, os.Remove(file))
				}
			}
			h := open(t, o)
			h.requireSum(t, 3100)
			for seq := range uint64(3103) {
				if seq%31 < 3 {
					m, found := h.seenID(t, strconv.FormatUint(seq, 10))
					require.Equal(t, seq >= 2 && seq <= 3101, found, seq)
					require.True(t, !found || m == Memo{seq, [8]byte{7}, 3})
				}
			}
			require.NoError(t, h.Close())
		}
	}
}

func TestIDsAreSharedAndExpire(t *testing.T) {
	o, h := create(t, 0)
	other := open(t, o)
	for round := range 8 {
		writer := []handle{h, other}[round%2]
		writer.fill(t, 100)
		require.NoError(t, writer.Snapshot(ctx))
		for _, id := range []string{"2", strconv.Itoa(100*round + 101)} {
			_, found := []handle{other, h}[round%2].seenID(t, id)
			require.True(t, found)
		}
	}
	o.Now = func() time.Time { return time.Now().Add(24 * time.Hour) }
	_, found := open(t, o).seenID(t, "801")
	assert.False(t, found)
	require.Error(t, h.Do(ctx, func(b *Batch) error {
		b.Remember("never carried", Memo{})
		return nil
	}))
}

func TestScansAndFindAgree(t *testing.T) {
	o, h := create(t, 30)
	require.NoError(t, h.Do(ctx, func(b *Batch) error {
		_, err := b.Append("law", []byte(`"text":"`+strings.Repeat("x", 1<<20)+`"`))
		return err
	}))
	h.fill(t, 30)
	lines := linesOf(t, o.Path)
	next := 0
	check := func(e Entry) error {
		require.Equal(t, string(lines[next]), string(e.Line)+"\n")
		found, err := Find(o.Path, e.Seq)
		require.Equal(t, e, found)
		if next++; next == 10 {
			return ErrStop
		}
		return err
	}
	at, err := Scan(o.Path, Position{}, check)
	require.NoError(t, err)
	at, err = Scan(o.Path, at, check)
	require.NoError(t, err)
	require.Equal(t, len(lines), next)
	end, err := ScanBack(o.Path, func(e Entry) error {
		next--
		require.Equal(t, string(lines[next]), string(e.Line)+"\n")
		return nil
	})
	require.NoError(t, err)
	assert.Zero(t, next)
	assert.Equal(t, at, end)
	_, err = Find(o.Path, end.Seq+1)
	require.ErrorContains(t, err, "no entry")

	edit(t, o.Path, 7)
	ignore := func(Entry) error { return nil }
	_, err = Scan(o.Path, Position{}, ignore)
	requireDamage(t, err, 7, "edited")
	_, err = ScanBack(o.Path, ignore)
	requireDamage(t, err, 7, "edited")
	_, err = Find(o.Path, 7)
	requireDamage(t, err, 7, "edited")
}
