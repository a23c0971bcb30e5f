package report

import (
	"context"
	"fmt"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/vion-runtime/vion/constitution"
	"github.com/vion-runtime/vion/internal/entry"
	"github.com/vion-runtime/vion/ledger"
)

func collect(into *[]uint64) func(*Event) error {
	return func(e *Event) error {
		*into = append(*into, e.Seq)
		return nil
	}
}

func TestLastIsTheTailOfWhatTheFilterChooses(t *testing.T) {
	j := story(t)
	for _, c := range []struct {
		filter Filter
		want   []uint64
	}{
		{Filter{}, []uint64{3, 4, 5, 6, 7, 9, 10}},
		{Filter{Decisions: []constitution.Status{constitution.Block}}, []uint64{4, 7, 9}},
		{Filter{Decisions: []constitution.Status{constitution.Block, constitution.Pause}, Agents: []string{"b"}}, []uint64{5}},
		{Filter{Since: epoch.Add(2 * time.Minute), Until: epoch.Add(5 * time.Minute)}, []uint64{4, 5, 6}},
		{Filter{Agents: []string{"nobody"}}, []uint64{}},
	} {
		got := []uint64{}
		require.NoError(t, (&Reader{Path: j.path, Filter: c.filter}).Read(t.Context(), collect(&got)))
		require.Equal(t, c.want, got)
		for n := range 9 {
			got = got[:0]
			require.NoError(t, (&Reader{Path: j.path, Filter: c.filter}).Last(t.Context(), n, collect(&got)))
			require.Equal(t, c.want[max(0, len(c.want)-n):], got, "the last %d", n)
		}
	}
}

func TestABrokenChainIsReported(t *testing.T) {
	j := story(t)
	j.edit(`"BLOCK"`, `"ALLOW"`)
	var all, tail, near []uint64
	var damage *ledger.DamageError
	require.ErrorAs(t, (&Reader{Path: j.path}).Read(t.Context(), collect(&all)), &damage)
	require.EqualValues(t, 4, damage.Seq)
	require.ErrorAs(t, (&Reader{Path: j.path}).Last(t.Context(), 20, collect(&tail)), &damage)
	require.EqualValues(t, 4, damage.Seq)
	require.Equal(t, []uint64{6, 7, 9, 10}, tail)

	require.NoError(t, (&Reader{Path: j.path}).Last(t.Context(), 2, collect(&near)), "it reads no further back than it must")
}

func TestAnUnknownKindIsNotPassedOver(t *testing.T) {
	j := story(t)
	j.write("verdict2", entry.Record{Status: "BLOCK"})
	require.ErrorIs(t, (&Reader{Path: j.path}).Read(t.Context(), collect(new([]uint64))), entry.ErrNewer)
}

func TestFollowMissesAndRepeatsNothing(t *testing.T) {
	for n, want := range map[int][]uint64{0: {11, 12}, 1: {10, 11, 12}} {
		j := story(t)
		ctx, cancel := context.WithCancel(t.Context())
		var got []uint64
		r := Reader{Path: j.path}
		require.NoError(t, r.Last(ctx, n, collect(&got)))
		require.ErrorIs(t, r.Follow(ctx, collect(&got), func() error {
			if len(got) == len(want) {
				cancel()
			} else {
				j.write(entry.KindDecision, decision("ALLOW", "A", "", "pwd"))
			}
			return nil
		}), context.Canceled)
		cancel()
		require.Equal(t, want, got)
	}
}

func TestParseMoment(t *testing.T) {
	now := time.Date(2027, 3, 10, 12, 0, 0, 0, time.FixedZone("", 2*3600))
	for text, want := range map[string]string{
		"90m": "03-10 10:30", "1d12h": "03-09 00:00", " 1W ": "03-03 12:00", "2h ago": "03-10 10:00", "now": "03-10 12:00", "08:15": "03-10 08:15",
		"2027-03-01 08:15:00": "03-01 08:15", "2027-03-01t08:15": "03-01 08:15", "2027-03-01T08:15:00.5Z": "03-01 10:15",
		"2027-03-01": "03-01 00:00 to 03-02 00:00", "Yesterday": "03-09 00:00 to 03-10 00:00", "today": "03-10 00:00 to 03-11 00:00",
	} {
		start, end, err := ParseMoment(text, now)
		require.NoError(t, err, text)
		got := start.In(now.Location()).Format("01-02 15:04")
		if !end.Equal(start) {
			got += end.Format(" to 01-02 15:04")
		}
		require.Equal(t, want, got, text)
	}
	for _, text := range []string{"", "7", "-1h", "d", "99999999d", "2027-02-30", "03/01/2027", "soon"} {
		_, _, err := ParseMoment(text, now)
		require.ErrorContains(t, err, "write it like", text)
	}
}

func FuzzParseMoment(f *testing.F) {
	for _, seed := range []string{"1w2d3h", "2027-03-01", "14:30", "8191w8191d2000000h"} {
		f.Add(seed)
	}
	f.Fuzz(func(t *testing.T, text string) {
		if start, end, err := ParseMoment(text, epoch); err == nil {
			require.False(t, end.Before(start))
		}
	})
}

func BenchmarkLast(b *testing.B) {
	for _, n := range []int{1000, 100_000} {
		path := crowd(b, n).path
		b.Run(fmt.Sprint(n), func(b *testing.B) {
			for b.Loop() {
				require.NoError(b, (&Reader{Path: path}).Last(b.Context(), 20, func(*Event) error { return nil }))
			}
		})
	}
}
