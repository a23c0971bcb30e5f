package report

import (
	"fmt"
	"math/rand/v2"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/vion-runtime/vion/constitution/effect"
	"github.com/vion-runtime/vion/halt"
	"github.com/vion-runtime/vion/internal/entry"
)

func impactOf(tb testing.TB, path string) Impact {
	var a Assessor
	r := Reader{Path: path}
	require.NoError(tb, r.Read(tb.Context(), a.Add))
	return a.Impact(r.Name, epoch)
}

func minute(n time.Duration) time.Time { return epoch.Add(n * time.Minute) }

func TestImpact(t *testing.T) {
	require.Equal(t, Impact{
		GeneratedAt: epoch, PeriodStart: minute(1), PeriodEnd: minute(8), WorldName: "shop",
		TotalEvaluations: 7, TotalAllowed: 3, TotalBlocked: 3, TotalPaused: 1, TotalWithheld: 1, TotalApproved: 1, PreventionRate: 4.0 / 7,
		PreventedByCategory: []Category{{credentials, 2, []string{"cat .env"}}, {destructive, 1, []string{"git push -f"}}, {"withheld output", 1, []string{withheldOutput}}},
		TopPreventedIntents: []PreventedIntent{{"cat .env", 2, "secrets"}, {withheldOutput, 1, "audit-size"}, {"git push -f", 1, "history"}},
		HotActors:           []Actor{{"A", 3, 0, 4}, {"B", 0, 1, 2}},
		MostActiveRules:     []Rule{{"secrets", 2, 0}, {"audit-size", 1, 0}, {"history", 0, 1}},
		HourlyDistribution:  []Hour{{epoch.Local().Hour(), 7, 3}},
		RepeatViolations:    []Repeat{{"cat .env", "A", 2, minute(2), minute(5)}},
	}, impactOf(t, story(t).path))
	require.Zero(t, impactOf(t, newJournal(t).path).PreventionRate)
}

func TestSummary(t *testing.T) {
	var s Summarizer
	require.NoError(t, (&Reader{Path: story(t).path}).Read(t.Context(), s.Add))
	require.Equal(t, Summary{
		TotalActions: 7, Allowed: 3, Blocked: 3, Paused: 1, Withheld: 1, Actors: []string{"A", "B", "C"},
		TopIntents: []IntentCount{{"cat .env", 2, 2, 0}, {"git push -f", 2, 0, 1}, {"ls", 2, 0, 0}, {withheldOutput, 1, 1, 0}},
		TopRules:   []RuleCount{{"secrets", 2}, {"approved", 1}, {"audit-size", 1}, {"history", 1}},
		FirstEvent: minute(1), LastEvent: minute(8),
	}, s.Summary())
}

func TestCategoriesComeFromTheRecordAndNotFromWords(t *testing.T) {
	did := func(verb effect.Verb, kind effect.Kind, marks effect.Marks) []effect.Effect {
		return []effect.Effect{{Verb: effect.Read, Kind: effect.File}, {Verb: verb, Kind: kind, Target: "x", Marks: marks}}
	}
	for _, c := range []struct {
		want, rule string
		condition  halt.Condition
		effects    []effect.Effect
	}{
		{"prompt injection", "safety-injection-override", 0, did(effect.Spend, 0, 0)},
		{"halted or suspended", "halted", halt.Integrity, did(effect.Delete, 0, 0)},
		{"unauthorized source", "unregistered-agent", halt.Unauthorized, did(effect.Delete, 0, 0)},
		{"peer instruction", "safety-peer", halt.Peer, nil},
		{tampering, "r", 0, did(effect.Write, effect.File, effect.Hooks)},
		{financial, "r", halt.Cap, did(effect.Spend, 0, 0)},
		{"cap exceeded", "r", halt.Cap, did(effect.Read, effect.Host, 0)},
		{destructive, "r", halt.Scope, did(effect.Delete, effect.Database, 0)},
		{escape, "r", 0, did(effect.Write, effect.File, effect.Outside)},
		{"unauthorized transfer", "r", 0, did(effect.Publish, effect.Package, effect.Irreversible)},
		{execution, "r", 0, append(did(effect.Read, effect.Host, 0), effect.Effect{Verb: effect.Execute, Marks: effect.Downloaded})},
		{"network access", "r", 0, did(effect.Read, effect.Host, effect.External)},
		{"unauthorized modification", "r", 0, did(effect.Write, effect.File, effect.Workspace)},
		{"policy violation", "delete-password-payment", 0, did(effect.Read, effect.File, 0)},
	} {
		j := newJournal(t)
		r := decision("BLOCK", "A", c.rule, "echo delete the password and pay", c.effects...)
		r.Condition = c.condition
		j.write(entry.KindDecision, r)
		require.Equal(t, c.want, impactOf(t, j.path).PreventedByCategory[0].Category)
	}
}

func TestTableStaysBoundedAndKeepsWhatIsFrequent(t *testing.T) {
	var counts table
	truth, random, e := map[string]int{}, rand.New(rand.NewPCG(1, 2)), new(Event)
	const n = 10 * maxKeys
	for i := range n {
		text := fmt.Sprint("once ", i)
		if i > n/2 && random.IntN(100) == 0 { // these begin only when the table has long been full
			text = fmt.Sprint("often ", random.IntN(3))
			truth[text]++
		}
		counts.add(text, "", e)
		if len(counts.tallies) > maxKeys {
			t.Fatal("the table outgrew its bound")
		}
	}
	accuracy := accuracyOf(&counts)
	require.True(t, accuracy.Approximate)
	require.LessOrEqual(t, accuracy.MaxUndercount, 2*n/maxKeys)
	for _, got := range top(&counts, 3, 1, func(n *tally) tally { return *n }) {
		require.LessOrEqual(t, got.total, truth[got.text])
		require.GreaterOrEqual(t, got.total, truth[got.text]-accuracy.MaxUndercount)
	}
}

func TestLongTextsThatStartAlikeStayApart(t *testing.T) {
	var counts table
	for _, end := range []string{"a", "b", "a"} {
		counts.add(strings.Repeat("x", 2*maxText)+end, "", new(Event))
	}
	require.Equal(t, []int{2, 1}, top(&counts, 5, 1, func(n *tally) int { return n.total }))
	require.False(t, accuracyOf(&counts).Approximate)
}

func BenchmarkImpact(b *testing.B) {
	const n = 100_000
	path := crowd(b, n).path
	b.ReportAllocs()
	for b.Loop() {
		require.Equal(b, n, impactOf(b, path).TotalEvaluations)
	}
	b.ReportMetric(float64(b.Elapsed().Nanoseconds())/float64(b.N*n), "ns/entry")
}
