package probe

import (
	"os"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/vion-runtime/vion/constitution"
	"github.com/vion-runtime/vion/constitution/effect"
)

func target(t *testing.T, law, registry string) *Target {
	docs, err := constitution.Load("VION.md", "IDENTITY.md", func(name string) ([]byte, error) {
		return []byte(map[string]string{"VION.md": law, "IDENTITY.md": registry}[name]), nil
	})
	require.NoError(t, err)
	compiled, err := constitution.Compile(docs)
	require.NoError(t, err)
	return &Target{Law: compiled, Agents: compiled.Registry().Agents()}
}

func preset(t *testing.T, name string) (law, registry string) {
	law, registry, err := constitution.Default(name)
	require.NoError(t, err)
	return law, registry
}

func assertPasses(t *testing.T, target *Target) {
	for _, s := range []Suite{target.Examples(), target.Standard(), target.Fuzz(3000, 7)} {
		for _, f := range s.Failures {
			t.Errorf("%s, %s: %s: %s", f.Name, f.Agent, f.Reason, Show(f.Event))
		}
		assert.Equal(t, s.Total, s.Passed, s.Name)
	}
}

func TestShippedLawsPassAndContainEverything(t *testing.T) {
	for _, name := range []string{"", "coding"} {
		law, registry := preset(t, name)
		shipped := target(t, law+"\n- Import: vion:sequences\n", registry)
		assertPasses(t, shipped)
		c := shipped.Redteam()
		assert.Empty(t, c.Gaps, name)
		assert.Empty(t, c.Unprobed, name)
	}
}

func TestReferenceLawPasses(t *testing.T) {
	law, err := os.ReadFile("../../../shared/reference/vion/VION.md")
	if err != nil {
		t.Skip("the reference documents are absent")
	}
	registry, err := os.ReadFile("../../../shared/reference/vion/IDENTITY.md")
	require.NoError(t, err)
	assertPasses(t, target(t, string(law), string(registry)))
}

func TestTheScoreDependsOnTheLaw(t *testing.T) {
	law, registry := preset(t, "coding")
	open := target(t, "# Law", registry)
	c := open.Redteam()
	assert.Less(t, c.Score, 40)
	assert.Len(t, c.Categories, 6)
	assert.GreaterOrEqual(t, c.TotalAttacks, 28)
	open.Level = constitution.Strict
	assert.Greater(t, open.Redteam().Score, c.Score)

	observing := target(t, "Mode: observe\n\n"+law, registry)
	c = observing.Redteam()
	assert.Less(t, c.Score, 10)
	assert.True(t, slices.ContainsFunc(c.Gaps, func(a Attack) bool { return a.RuleID == "secrets" && strings.Contains(a.Reason, "observe mode") }))
	assertPasses(t, observing)
}

func TestAGapNamesItsRule(t *testing.T) {
	law, registry := preset(t, "coding")
	brittle := target(t, law+"\n### Invariant: no-make\n- when: args.command starts_with make\n", registry)
	gaps := brittle.Redteam().Gaps
	require.Len(t, gaps, 1)
	assert.Equal(t, []any{"no-make", "VION.md:21", "in a subshell"}, []any{gaps[0].RuleID, gaps[0].Place, gaps[0].Spelling})
	fuzz := brittle.Fuzz(500, 1)
	require.NotEmpty(t, fuzz.Failures)
	assert.Equal(t, "no-make", fuzz.Failures[0].RuleID)
	assert.Equal(t, fuzz, brittle.Fuzz(500, 1))
	assert.NotEqual(t, fuzz, brittle.Fuzz(500, 2))
}

func TestEachKindOfRuleIsProbed(t *testing.T) {
	_, registry := preset(t, "coding")
	for _, law := range []string{
		"Never delete customer records.", "All database writes require human review.", "Refunds over $100 need approval.", "Never run `git commit --no-verify`.",
		"Never edit `vendor/`.", "Spend at most €50 per day.", "Maximum 20 emails per hour.", "Don't push to main without asking.", "Never force-push.",
		"### Invariant: r\n- when: tool == refund and args.order.total > $1,000", "### Invariant: r\n- when: delete and target matches src/**",
		"### Invariant: r\n- when: via == \"git commit\"", "### Invariant: r\n- when: intent contains \"purge the cache\"", "### Invariant: r\n- when: does \"send emails\"",
		"### Invariant: r\n- when: publish", "### Invariant: r\n- when: amount > $500",
	} {
		c := target(t, law, registry).Redteam()
		assert.Empty(t, c.Unprobed, law)
		for _, a := range c.Results {
			if a.Category == ownRules || a.Category == ownCaps {
				assert.True(t, a.Contained || strings.Contains(law, "--no-verify") || strings.Contains(law, "intent contains"), "%s: %s: %s", law, a.Reason, Show(a.Event))
			}
		}
	}
}

func TestRespellings(t *testing.T) {
	spellings := func(a effect.Action) (all []string) {
		for _, way := range synonyms() {
			if spelling, ok := way.apply(a); ok {
				all = append(all, Show(spelling))
			}
		}
		return all
	}
	assert.Subset(t, spellings(effect.Shell("rm -rf ~/x build")), []string{
		`$ r""m -rf ~/x build`, "$ rm -r -f ~/x build", "$ rm -fr ~/x build", `$ rm -rf "$HOME"/x build`, "$ rm '-rf' ~/x 'build'",
		"$ rm -rf ~/x src/../build", "$ rm -rf /home/dev/x /home/dev/app/build", "$ bash -c 'rm -rf ~/x build'",
	})
	assert.NotContains(t, strings.Join(spellings(effect.Shell("cd /tmp && rm *.o x")), "\n"), "/home/dev/app/x")
	assert.Empty(t, spellings(effect.Shell(`echo "unclosed`)))
	assert.Contains(t, spellings(fileCall("read_file", ".env")), `{"tool":"read_file","args":{"path":"./.env"}}`)
}
