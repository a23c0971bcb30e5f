package ledger

import (
	"bufio"
	"fmt"
	"math/rand/v2"
	"os"
	"os/exec"
	"path/filepath"
	"strconv"
	"strings"
	"sync"
	"syscall"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

// faultyStore fails the writing calls whose bits are set in failing.
type faultyStore struct {
	store
	failing uint
	stored  float64 // how much of a failed append reaches the file
	syncs   int
}

func (s *faultyStore) fails() bool {
	fails := s.failing&1 == 1
	s.failing >>= 1
	return fails
}

func (s *faultyStore) Append(b []byte) error {
	if s.fails() {
		_ = s.store.Append(b[:int(s.stored*float64(len(b)))])
		return syscall.ENOSPC
	}
	return s.store.Append(b)
}

func (s *faultyStore) Sync() error {
	if s.syncs++; s.fails() {
		return syscall.EIO
	}
	return s.store.Sync()
}

func (s *faultyStore) Truncate(size int64) error {
	if s.fails() {
		return syscall.EIO
	}
	return s.store.Truncate(size)
}

func TestOnlyAcknowledgedEntriesSurviveFaults(t *testing.T) {
	for _, stored := range []float64{0, 0.5, 1} {
		o, bystander := create(t, 0)
		acknowledged := 0
		for failing := range uint(64) {
			h := open(t, o)
			h.store = &faultyStore{store: h.store, failing: failing, stored: stored}
			for attempt := range 2 {
				err := h.add(1)
				if err == nil {
					acknowledged++
				}
				require.Nil(t, damageIn(err))
				require.False(t, attempt == 0 && failing&3 != 0 && err == nil)
				bystander.requireSum(t, acknowledged)
			}
			require.NoError(t, bystander.add(1))
			acknowledged++
			h.requireSum(t, acknowledged)
			require.NoError(t, h.Close())
		}
		assert.Equal(t, acknowledged, strings.Count(string(read(t, o.Path)), `"kind":"add"`))
		verified(t, o)
	}
}

func TestCallersShareASyncAndReadersNeedNone(t *testing.T) {
	_, h := create(t, 0)
	counted := &faultyStore{store: h.store}
	h.store = counted
	h.seenID(t, "x")
	assert.Zero(t, counted.syncs)
	var wg sync.WaitGroup
	for range 64 {
		wg.Go(func() {
			for range 20 {
				assert.NoError(t, h.add(1))
			}
		})
	}
	wg.Wait()
	require.NoError(t, h.Close())
	assert.Less(t, counted.syncs, 64*20/8)
}

func TestATornTailIsSetAside(t *testing.T) {
	o, _ := create(t, 1)
	write(t, o.Path, append(read(t, o.Path), `{"seq":  `...))
	assert.EqualValues(t, 9, verified(t, o).TornBytes)
	require.NoError(t, open(t, o).add(1))
	assert.Contains(t, string(linesOf(t, o.Path)[2]), `"kind":"torn","bytes":9`)
	saved, _ := filepath.Glob(filepath.Join(o.Dir, tornFolder, "3-*"))
	require.Len(t, saved, 1)
	assert.Equal(t, `{"seq":  `, string(read(t, saved[0])))
	assert.Zero(t, verified(t, o).TornBytes)
}

// TestWriterProcess is the child of TestKilledWriters. It appends the running
// total under an id of that total, and prints each total that is acknowledged.
func TestWriterProcess(t *testing.T) {
	dir := os.Getenv("LEDGER_TEST_DIR")
	if dir == "" {
		t.Skip("runs only as a child process")
	}
	key, err := ParseKey(string(read(t, filepath.Join(dir, "key"))))
	require.NoError(t, err)
	h := open(t, Options{Path: filepath.Join(dir, "ledger.jsonl"), Dir: dir, Key: key})
	for start := time.Now(); time.Since(start) < time.Minute; {
		var total int
		require.NoError(t, h.Do(ctx, func(b *Batch) error {
			if _, found, err := b.Seen(strconv.Itoa(h.tally.sum/2 + 1)); !found && h.tally.sum > 0 {
				return fmt.Errorf("an id was forgotten: %w", err)
			}
			h.tally.sum++
			total = h.tally.sum
			b.Remember(strconv.Itoa(total), Memo{})
			_, err := b.Append("add", fmt.Appendf(nil, `"n":1,"total":%d,"pad":"%0*d"`, total, rand.N(20000), 0))
			return err
		}))
		fmt.Println(total)
	}
}

// Set LEDGER_TEST_KILLS=1000 for the long run.
func TestKilledWriters(t *testing.T) {
	kills, _ := strconv.Atoi(os.Getenv("LEDGER_TEST_KILLS"))
	o, h := create(t, 0)
	write(t, filepath.Join(o.Dir, "key"), []byte(o.Key.Text()))
	var acknowledged sync.Map
	var wg sync.WaitGroup
	for range 16 {
		wg.Go(func() {
			for range max(2, (kills+15)/16) {
				child := exec.Command(os.Args[0], "-test.run=^TestWriterProcess$")
				child.Env = append(os.Environ(), "LEDGER_TEST_DIR="+o.Dir)
				out, _ := child.StdoutPipe()
				if !assert.NoError(t, child.Start()) {
					return
				}
				kill := sync.OnceFunc(func() { time.AfterFunc(rand.N(20*time.Millisecond), func() { _ = child.Process.Kill() }) })
				for lines := bufio.NewScanner(out); lines.Scan(); kill() {
					total, err := strconv.Atoi(lines.Text())
					_, twice := acknowledged.LoadOrStore(total, true)
					assert.False(t, err != nil || twice, lines.Text())
				}
				_ = child.Wait()
			}
		})
	}
	wg.Wait()
	total := 0
	_, err := Scan(o.Path, Position{}, func(e Entry) error {
		if e.Kind == "add" {
			total++
			require.Contains(t, string(e.Fields()), fmt.Sprintf(`"total":%d,`, total))
			acknowledged.Delete(total)
		}
		return nil
	})
	require.NoError(t, err)
	for lost := range acknowledged.Range {
		t.Errorf("total %d was acknowledged and lost", lost)
	}
	h.requireSum(t, total)
	t.Logf("%d entries", verified(t, o).Entries)
}
