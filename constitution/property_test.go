package constitution

import (
	"fmt"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"
	"pgregory.net/rapid"

	"github.com/vion-runtime/vion/constitution/effect"
	"github.com/vion-runtime/vion/internal/rules"
)

func ruleText(id int, verdict Status, when string) string {
	return fmt.Sprintf("### Rule: r%d\n- verdict: %s\n- when: `%s`\n", id, verdict, when)
}

func TestRulesOnlyRestrictInAnyOrderAsANaiveMatcherSays(t *testing.T) {
	term := rapid.SampledFrom([]string{`intent contains "ab b"`, "intent ends_with baba", "tool == a", "tool != b", "delete", "args.x contains abab", "args.x > 1",
		"tool == shell", `args.x contains "ab ab"`, "args.x.y starts_with abab", "args.x == abab"})
	rapid.Check(t, func(t *rapid.T) {
		var list []string
		for i := range rapid.IntRange(1, 5).Draw(t, "rules") {
			when := term.Draw(t, "a") + rapid.SampledFrom([]string{" and ", " or ", " and not "}).Draw(t, "joint") + term.Draw(t, "b")
			list = append(list, ruleText(i, Status(rapid.IntRange(0, 1).Draw(t, "verdict")), when))
		}
		r := &Request{Effects: []effect.Effect{{Verb: rapid.SampledFrom([]effect.Verb{effect.Read, effect.Delete}).Draw(t, "verb")}}, Action: &effect.Action{
			Intent: rapid.StringMatching("(ab|BA| | b){0,5}").Draw(t, "intent"), Tool: rapid.StringMatching("[abA]|Bash|mcp__s__a|mcp_s_a").Draw(t, "tool"),
			Args: []byte(rapid.SampledFrom([]string{`{}`, `{"x":2}`, `{"x":"ABab"}`, `{"x":["abab"]}`,
				`{"X":"abab"}`, `{"x":["ab","ab"]}`, `{"x":1,"X":"abab"}`, `{"x":[{"Y":"ababa"}]}`}).Draw(t, "args")),
		}}
		with := func(list []string) *Law {
			l, err := build("Level: basic\n"+strings.Join(list, ""), agents, "")
			require.NoError(t, err)
			return l
		}
		naive := Allow
		for _, rule := range with(list).rules {
			if match, _ := rule.condition.Judge(&rules.Input{Action: r.Action}, r.Effects); match != effect.No {
				naive = min(naive, rule.finding(match, nil, "").Status)
			}
		}
		require.Equal(t, naive, with(list).Decide(r).Status)
		require.Equal(t, naive, with(rapid.Permutation(list).Draw(t, "order")).Decide(r).Status)
		require.LessOrEqual(t, naive, with(list[1:]).Decide(r).Status)
	})
}

func FuzzCompile(f *testing.F) {
	law, _, _ := Default("")
	f.Add(law)
	f.Add("### Rule: a\n- verdict: PAUSE\n- when: (args.a in [1, \"b\"] or not write/delete file)\n- stops: `ls`\n### Role: r\n- canDo:\n  - read files\n### Tool: t\n- effect: spend")
	f.Fuzz(func(t *testing.T, text string) {
		if l, err := build(text, agents, ""); err == nil {
			_, _ = l.Review()
			require.Empty(t, Diff(l, l))
		}
	})
}

func BenchmarkCompileCodingPreset(b *testing.B) {
	law, registry, _ := Default("coding")
	documents := must(b, law, registry).Documents()
	for b.Loop() {
		_, _ = Compile(documents)
	}
}

func BenchmarkPhraseRules(b *testing.B) {
	for _, n := range []int{100, 1000, 10_000} {
		var text strings.Builder
		for i := range n {
			text.WriteString(ruleText(i, Block, fmt.Sprintf(`tool == t%d and intent contains "purge shard %d now"`, i%10, i)))
		}
		l := must(b, text.String(), agents)
		r := &Request{Action: &effect.Action{Tool: "t1", Intent: "list the open orders of last week"}, Effects: []effect.Effect{{Verb: effect.Read}}}
		b.Run(fmt.Sprint(n), func(b *testing.B) {
			for b.Loop() {
				l.Decide(r)
			}
		})
	}
}
