package replay_test

import (
	"context"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/vion-runtime/vion/constitution/effect"
	"github.com/vion-runtime/vion/internal/replay"
	"github.com/vion-runtime/vion/orchestrator"
)

func (s *site) compare(path, text string, last int) replay.Comparison {
	law, err := s.Law(context.Background())
	require.NoError(s.t, err)
	c, err := replay.Compare(context.Background(), s.LedgerPath(), law, s.propose(path, text).Law, last)
	require.NoError(s.t, err)
	require.Equal(s.t, c.Actions, c.Block.Count+c.Pause.Count+c.Allow.Count+c.Unchanged+c.Unrepeatable.Total)
	return c
}

func shifts(c replay.Comparison) [3]int { return [3]int{c.Block.Count, c.Pause.Count, c.Allow.Count} }

func TestCompareCountsEachShift(t *testing.T) {
	s := newSite(t)
	s.expect(block, shell("cat src/id_rsa"))
	removed := s.expect(allow, shell("rm build/out"))
	s.expect(allow, shell("rm build/out"))
	s.expect(allow, shell("curl https://example.com"))
	s.expect(allow, shell("ls"))
	pending := swap("- `vion:secrets`\n", "")(lawText) +
		"### Rule: keep\n\n- verdict: BLOCK\n- when: `delete file`\n\n### Rule: web\n\n- verdict: PAUSE\n- when: `read host`\n"

	c := s.compare(lawPath, pending, 100)
	require.Equal(t, [3]int{2, 1, 1}, shifts(c))
	require.Len(t, c.Block.Examples, 1)
	x := c.Block.Examples[0]
	require.Equal(t, replay.Example{
		Seq: removed.Seq, Time: x.Time, Agent: dev, Action: "rm build/out",
		Before: replay.Verdict{Status: "ALLOW"}, After: replay.Verdict{Status: "BLOCK", RuleID: "keep"},
	}, x)

	c = s.compare(lawPath, pending+"\n", 3)
	require.Equal(t, 3, c.Actions)
	require.Equal(t, [3]int{1, 1, 0}, shifts(c))
}

func TestHaltsAndApprovalsDoNotBlur(t *testing.T) {
	s, ctx := newSite(t), t.Context()
	asked := s.expect(pause, shell("git push --force"))
	require.NoError(t, s.owner.Answer(ctx, asked.ApprovalID, orchestrator.Always))
	s.expect(allow, shell("git push --force"))
	s.expect(block, task(payer, "delete customer records"))
	s.expect(block, task(payer, "read the invoices")) // it is suspended
	require.NoError(t, s.Halt(ctx, "a test"))
	s.expect(block, shell("rm build/out"))

	require.Equal(t, 5, s.compare(lawPath, lawText+"> A remark.\n", 100).Unchanged)
	c := s.compare(lawPath, lawText+"### Rule: keep\n\n- verdict: BLOCK\n- when: `delete file`\n", 100)
	require.Equal(t, [3]int{1, 0, 0}, shifts(c))
}

func TestEachLawFoldsItsOwnBudget(t *testing.T) {
	s := newSite(t)
	asked := s.expect(pause, task(payer, "issue a refund of $400"))
	require.NoError(t, s.owner.Answer(t.Context(), asked.ApprovalID, orchestrator.Yes))
	s.expect(allow, task(payer, "issue a refund of $400"))
	second := s.expect(allow, task(payer, "pay invoice 1 for $400"))
	s.expect(allow, task(payer, "pay invoice 2 for $50"))
	s.expect(block, task(payer, "pay invoice 3 for $400"))

	// The approved refund counts, and the payment that the lower cap refuses does not, so the $50 still fit.
	c := s.compare(identityPath, swap("$1,000", "$500")(identityText), 100)
	require.Equal(t, [3]int{1, 0, 0}, shifts(c))
	require.Equal(t, second.Seq, c.Block.Examples[0].Seq)
	require.Equal(t, [3]int{0, 0, 1}, shifts(s.compare(identityPath, swap("$1,000", "$2,000")(identityText), 100)))
}

func TestEachLawFoldsItsOwnSessions(t *testing.T) {
	s := newSite(t)
	for _, step := range [][2]string{{"a", "git push"}, {"a", "curl https://example.com"}, {"b", "git push"}, {"a", "git push origin main"}} {
		call := shell(step[1])
		call.Session = step[0]
		s.expect(allow, call)
	}
	c := s.compare(lawPath, swap("## Rules", "- `vion:sequences`\n\n## Rules")(lawText), 100)
	require.Equal(t, [3]int{0, 1, 0}, shifts(c))
	require.Equal(t, "git push origin main", c.Pause.Examples[0].Action)
}

func TestReactivationRenewsASessionCap(t *testing.T) {
	s := newSite(t)
	for range 3 {
		s.expect(allow, shell("ls"))
	}
	require.NoError(t, s.owner.Suspend(t.Context(), dev))
	require.NoError(t, s.owner.Reactivate(t.Context(), dev))
	s.expect(allow, shell("ls"))
	capped := swap("Anything : EXECUTE\n", "Anything : EXECUTE\nRISK_CAPS :\n  - Maximum 2 actions per session\n")(identityText)
	require.Equal(t, [3]int{1, 0, 0}, shifts(s.compare(identityPath, capped, 100)))
}

func TestCompareDoesNotGuessAtFacts(t *testing.T) {
	s := newSite(t)
	_, err := s.Guard(t.Context(), orchestrator.Call{Action: effect.Action{Agent: dev, Tool: "zork", Args: []byte(`{"zz":"touch a"}`)}})
	require.NoError(t, err)
	c := s.compare(lawPath, lawText+"## Tools\n\n### Tool: zork\n\n- shell: args.zz\n", 100)
	require.Equal(t, 1, c.Unrepeatable.Unrecorded)
}
