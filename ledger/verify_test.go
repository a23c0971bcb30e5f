package ledger

import (
	"bytes"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

func checkpoint(t testing.TB, h handle) []byte {
	signed, err := h.Checkpoint(ctx)
	require.NoError(t, err)
	return signed
}

func checkBytes(text []byte, anchors []anchor) error {
	return new(chain).extend(bytes.NewReader(text), int64(len(text)), anchors, nil)
}

func TestEveryChangeUnderACheckpointIsCaught(t *testing.T) {
	o, h := create(t, 4)
	signed := findCheckpoints(checkpoint(t, h))
	text, lines := read(t, o.Path), linesOf(t, o.Path)
	require.NoError(t, checkBytes(text, signed))
	for i := range text {
		seq := 1 + bytes.Count(text[:i], []byte("\n"))
		requireDamage(t, checkBytes(text[:i], signed), seq, "cut short")
		for bit := range 8 {
			text[i] ^= 1 << bit
			require.NotNil(t, damageIn(checkBytes(text, signed)), "byte %d bit %d", i, bit)
			if text[i]^1<<bit != '\n' { // with the head record, the very entry is named
				requireDamage(t, checkBytes(text, h.floor.anchors(nil, "the head record")), seq, "")
			}
			text[i] ^= 1 << bit
		}
	}
	for i := range lines {
		requireDamage(t, checkBytes(bytes.Join(slices.Concat(lines[:i], lines[i+1:]), nil), signed), i+1, "")
		requireDamage(t, checkBytes(bytes.Join(slices.Concat(lines[:i+1], lines[i:]), nil), signed), i+2, "repeated")
		for j := range i {
			swapped := slices.Clone(lines)
			swapped[i], swapped[j] = lines[j], lines[i]
			requireDamage(t, checkBytes(bytes.Join(swapped, nil), signed), j+1, "moved")
		}
	}
}

func TestVerifyWhileOthersAppend(t *testing.T) {
	o, h := create(t, 0)
	h.fill(t, 10000)
	var writer sync.WaitGroup
	writer.Go(func() {
		for range 200 {
			assert.NoError(t, h.add(1))
		}
	})
	for range 5 {
		assert.GreaterOrEqual(t, verified(t, o).Entries, uint64(10001))
	}
	writer.Wait()
	edit(t, o.Path, 7777)
	var done, total int64
	report, err := Verify(ctx, VerifyOptions{Path: o.Path, Progress: func(d, t int64) { done, total = d, t }})
	requireDamage(t, err, 7777, "edited")
	assert.EqualValues(t, 7776, report.Entries)
	assert.True(t, 0 < done && done < total)
}

func TestForksAndWrongKeys(t *testing.T) {
	o, h := create(t, 3)
	signed := checkpoint(t, h)
	require.NoError(t, h.add(1))
	chat := "Sam, [02.01.27]\nHALT\n```" + strings.TrimSpace(string(signed))
	with := VerifyOptions{Path: o.Path, Verifier: o.Key.Verifier(), Checkpoints: [][]byte{[]byte(strings.ReplaceAll(chat, "\n", "\r\n"))}}
	report, err := Verify(ctx, with)
	require.NoError(t, err)
	assert.Equal(t, [2]uint64{4, 1}, [2]uint64{report.Checkpoint, report.Unsigned})

	// Cut and continued by someone who has the key.
	require.NoError(t, h.Close())
	write(t, o.Path, bytes.Join(linesOf(t, o.Path)[:2], nil))
	forged := Options{Path: o.Path, Dir: t.TempDir(), Key: o.Key}
	fork := open(t, forged)
	fork.fill(t, 40)
	_, err = Verify(ctx, with)
	requireDamage(t, err, 1, "entries 1 to 4 were rewritten")
	require.NotNil(t, damageIn(open(t, o).add(1)))
	write(t, filepath.Join(forged.Dir, checkpointFile), signed)
	_, err = fork.Checkpoint(ctx)
	requireDamage(t, err, 1, "rewritten")

	stranger, _ := NewKey("test fleet")
	_, err = Verify(ctx, VerifyOptions{Path: o.Path, Verifier: stranger.Verifier()})
	requireDamage(t, err, 1, "no entry names it")
	signed, _ = stranger.sign(&fork.chain)
	_, err = Verify(ctx, VerifyOptions{Path: o.Path, Checkpoints: [][]byte{signed}})
	requireDamage(t, err, 42, "signature")
}

func TestRekey(t *testing.T) {
	o, h := create(t, 0)
	h.fill(t, 200)
	old, oldKey := checkpoint(t, h), o.Key
	o.Key = nil
	keyless := open(t, o)
	require.NoError(t, keyless.add(1))
	_, err := keyless.Checkpoint(ctx)
	require.ErrorIs(t, err, ErrNoKey)
	o.Key, _ = NewKey("second")
	require.NoError(t, keyless.Do(ctx, func(b *Batch) error { return b.Rekey(o.Key) }))
	report, err := Verify(ctx, VerifyOptions{Path: o.Path, Verifier: oldKey.Verifier(), Checkpoints: [][]byte{old, checkpoint(t, keyless)}})
	require.NoError(t, err)
	assert.Equal(t, []uint64{203}, report.Rekeyed)
	_, err = h.Checkpoint(ctx)
	require.ErrorIs(t, err, ErrNoKey)
	for _, h := range []handle{h, open(t, o)} {
		_, found := h.seenID(t, "9")
		assert.True(t, found)
	}
}

func TestPythonLog(t *testing.T) {
	text, err := os.ReadFile("../../shared/reference/vion/reference-activity.log")
	if err != nil {
		t.Skip("../shared is absent, and with it the log that the Python original wrote")
	}
	o := VerifyOptions{Path: filepath.Join(t.TempDir(), "activity.log")}
	write(t, o.Path, bytes.ReplaceAll(text, []byte("\n"), []byte("\r\n")))
	report, err := Verify(ctx, o)
	require.NoError(t, err)
	assert.Equal(t, Report{Format: FormatPython, Entries: 31, Unsigned: 31, Head: "853a175bb16414fb7dc89e55eb9cc243df3513f855f4f3b9ac0f71869b036f2d"}, report)
	for cause, to := range map[string]string{"edited": `"message": "X`, "twice": `"message": "", "message": "N`} {
		write(t, o.Path, bytes.Replace(text, []byte(`"message": "N`), []byte(to), 1))
		_, err = Verify(ctx, o)
		requireDamage(t, err, 2, cause)
	}
}

func FuzzReaders(f *testing.F) {
	o, h := create(f, 0)
	h.fill(f, 2)
	signed := checkpoint(f, h)
	original := read(f, o.Path)
	for _, seed := range [][]byte{original, signed, []byte(o.Key.Text()), []byte(`{"event_type": ["a", {"b": 1}]}`)} {
		f.Add(seed)
	}
	f.Fuzz(func(t *testing.T, text []byte) {
		if checkBytes(text, findCheckpoints(signed)) == nil {
			require.True(t, bytes.HasPrefix(text, original))
		}
		if len(findCheckpoints(text)) > 0 && checkBytes(original, findCheckpoints(text)) == nil {
			require.Contains(t, string(text), h.chain.Origin)
		}
		if key, err := ParseKey(string(text)); err == nil {
			require.Contains(t, string(text), key.Verifier())
		}
		_, err := verifyPython(bytes.NewReader(text), func(int64) error { return nil })
		require.True(t, err == nil || damageIn(err) != nil, err)
	})
}
