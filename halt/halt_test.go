package halt_test

import (
	"testing"
	"time"

	"github.com/stretchr/testify/require"
	"pgregory.net/rapid"

	"github.com/vion-runtime/vion/halt"
	_ "github.com/vion-runtime/vion/internal/seeded"
)

var noon = time.Date(2030, 1, 1, 12, 0, 0, 0, time.UTC)

func violate(s *halt.State, p halt.Policy, v halt.Violation, at time.Time) halt.Response {
	r := s.Respond(&p, v, at)
	s.Apply(r, "test", at)
	return r
}

func TestDefaultThresholds(t *testing.T) {
	for condition, want := range map[halt.Condition]int{halt.Unauthorized: 3, halt.Scope: 2, halt.Peer: 2, halt.Output: 3, halt.Integrity: 1} {
		var s halt.State
		for n := 1; n <= want; n++ {
			r := violate(&s, halt.DefaultPolicy(), halt.Violation{Condition: condition, Agent: "A"}, noon)
			require.Equal(t, n == want, r.Halt, "%v, violation %d", condition, n)
			require.Equal(t, condition != halt.Unauthorized, r.Suspend)
		}
		require.Equal(t, condition, s.Halted.Condition)
		s.Restart()
		require.Nil(t, s.Halted)
		require.Zero(t, s.Count(condition, noon))
	}
}

func TestCapsHaltAtTwiceTheNumberOrOnARepeatedProhibition(t *testing.T) {
	var s halt.State
	p := halt.DefaultPolicy()
	for range 5 {
		require.False(t, violate(&s, p, halt.Violation{Condition: halt.Cap, Agent: "A", Multiple: 1}, noon).Halt)
	}
	require.False(t, violate(&s, p, halt.Violation{Condition: halt.Cap, Agent: "A", Prohibition: "no bulk"}, noon).Halt)
	require.False(t, violate(&s, p, halt.Violation{Condition: halt.Cap, Agent: "A", Prohibition: "no money"}, noon).Halt)
	require.True(t, s.Respond(&p, halt.Violation{Condition: halt.Cap, Agent: "A", Multiple: 2}, noon).Halt)
	require.True(t, s.Respond(&p, halt.Violation{Condition: halt.Cap, Agent: "A", Prohibition: "no bulk"}, noon).Halt)
}

func TestPerAgentAndWindow(t *testing.T) {
	p := halt.DefaultPolicy()
	p[halt.Scope] = halt.Threshold{At: 2, PerAgent: true, Window: time.Hour}
	p[halt.Unauthorized] = halt.Threshold{At: 2, PerAgent: true}
	var s halt.State
	require.False(t, violate(&s, p, halt.Violation{Condition: halt.Scope, Agent: "A"}, noon).Halt)
	require.False(t, violate(&s, p, halt.Violation{Condition: halt.Scope, Agent: "B"}, noon).Halt)
	require.False(t, violate(&s, p, halt.Violation{Condition: halt.Scope, Agent: "A"}, noon.Add(time.Hour)).Halt)
	require.True(t, violate(&s, p, halt.Violation{Condition: halt.Scope, Agent: "A"}, noon.Add(90*time.Minute)).Halt)

	s.Restart()
	violate(&s, p, halt.Violation{Condition: halt.Unauthorized, Agent: "X"}, noon)
	require.True(t, violate(&s, p, halt.Violation{Condition: halt.Unauthorized, Agent: "Y"}, noon).Halt, "a new name buys no new count")
}

func TestOnlyRestartEndsAHaltAndIntegrityAlwaysHalts(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		var p halt.Policy
		for _, c := range halt.Conditions {
			p[c] = halt.Threshold{At: rapid.IntRange(1, 5).Draw(t, "at"), PerAgent: rapid.Bool().Draw(t, "perAgent"),
				Window: time.Duration(rapid.IntRange(0, 3).Draw(t, "window")) * time.Minute}
		}
		var s halt.State
		now, halted := noon, false
		for range rapid.IntRange(1, 30).Draw(t, "violations") {
			now = now.Add(time.Duration(rapid.IntRange(0, 90).Draw(t, "gap")) * time.Second)
			v := halt.Violation{Condition: rapid.SampledFrom(halt.Conditions[:]).Draw(t, "condition"), Agent: rapid.SampledFrom([]string{"A", "B"}).Draw(t, "agent")}
			r := violate(&s, p, v, now)
			require.True(t, r.Halt || v.Condition != halt.Integrity)
			halted = halted || r.Halt
			require.Equal(t, halted, s.Halted != nil)
		}
	})
}
