package constitution

import (
	"slices"
	"strings"
	"testing"

	"github.com/quagmt/udecimal"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"pgregory.net/rapid"

	_ "github.com/vion-runtime/vion/internal/seeded"
)

// A slot is one part of a made-up law, and the texts that it may have.
type slot struct {
	format  string
	choices []string
}

var (
	conditions = []string{
		"delete", "delete file", "write/delete", "delete bulk", "delete not workspace", "send external", "spend", "amount > $50", "amount > $500", "amount >= $50",
		"args.n > 1", "args.n < 9", "args.n > 1 and tool == get_x", "tool == get_x or tool == shell", "tool != get_x", "role == clerk", "not role == clerk",
		"intent contains delete", `intent contains "delete the"`, "target matches build/**", "target matches build/*.o", "via == rm", "read private", "agent == A-1",
	}
	lawSentences = []string{
		"", "Never delete customer records.", "Deleting customer records requires approval.", "Never delete anything.", "Spend at most $100 per day.",
		"Spend at most $50 per day.", "Spend at most $100 per week.", "Spend at most $100 per day per agent.", "No spending above $100.", "Refunds over $50 need approval.",
		"No spending.", "Maximum 5 actions per hour.", "Maximum 50 actions per hour.", "A-1 must never send emails.", "Never send emails.", "Never run `rm -rf`.",
		"Maximum output size: 1 KB.", "Maximum output size: 1 MB.",
	}
	phrases = []string{"Anything", "Support tickets", "Read support tickets", "Update support tickets", "Send email", "Issue refunds", "Customer records", "Delete customer records", "Edit `src/**`"}

	lawSlots = []slot{
		{"%\n\n", []string{"Level: basic", "Level: standard", "Level: strict"}},
		{"%\n\n", []string{"Mode: enforce", "Mode: enforce", "Mode: enforce", "Mode: observe"}},
		{"%\n\n", []string{"", "Import: vion:secrets", "Import: vion:sequences"}},
		{"%\n\n", lawSentences}, {"%\n\n", lawSentences},
		{"### Rule: r\n- verdict: %\n", []string{"BLOCK", "PAUSE"}},
		{"- when: %\n", conditions},
		{"%\n", optional("- when: ", conditions)}, {"%\n", optional("- unless: ", conditions)}, {"%\n", optional("- after: ", conditions[:6])},
		{"### Role: clerk\n%\n", optional("- canDo: ", phrases)}, {"%\n", optional("- cannotDo: ", phrases)}, {"%\n", optional("- requiresApproval: ", phrases)},
		{"### Role: payer\n%\n", optional("- canDo: ", phrases)},
		{"%\n", []string{"", "### Tool: get_x\n- effect: read", "### Tool: get_x\n- effect: delete"}},
	}
	agentSlots = []slot{
		{"```\nAGENT_ID: A-1\nSTATUS: ACTIVE\nROLES: %\n", []string{"", "", "clerk", "payer", "clerk, payer"}},
		{"PERMISSIONS:\n%\n", optional("  - ", permissions())}, {"%\n", optional("  - ", permissions())}, {"%\n", optional("  - ", permissions())},
		{"RISK_CAPS:\n%\n```\n", optional("  - ", lawSentences[1:])},
	}

	sampled = []string{
		"read the support tickets", "update the support ticket", "close the ticket", "delete the support tickets", "send an email to Bob", "read the email", "draft an email",
		"issue a refund of $60", "pay $600 to Bob", "pay $20 to Bob", "list the refunds", "delete the customer records", "read the customer records", "update the customer records",
		"search the web for news", "restart the server", "$rm -rf build", "$rm build/main.o src/main.go", "$rm ~/x", "$cat .env", "$cat src/main.go", "$touch src/x", "$git push", "$make",
		`{"tool":"get_x","args":{"n":5}}`, `{"tool":"get_x","args":{"n":"many"}}`, `{"intent":"delete the customer records","roleId":"clerk"}`,
		`{"intent":"send an email","roleId":"payer"}`, `{"intent":"read the tickets","irreversible":true}`,
	}
)

// optional is empty half of the time.
func optional(prefix string, choices []string) []string {
	all := make([]string, len(choices))
	for _, choice := range choices {
		all = append(all, prefix+choice)
	}
	return all
}

func permissions() (all []string) {
	for _, phrase := range phrases {
		for _, level := range []string{"READ", "WRITE", "EXECUTE", "ASK", "DENIED"} {
			all = append(all, phrase+" : "+level)
		}
	}
	return all
}

func fill(t *rapid.T, s slot) string {
	return strings.Replace(s.format, "%", rapid.SampledFrom(s.choices).Draw(t, "choice"), 1)
}

func drawParts(t *rapid.T) (parts []string) {
	for _, s := range slices.Concat(lawSlots, agentSlots) {
		parts = append(parts, fill(t, s))
	}
	return parts
}

func lawOf(t *rapid.T, parts []string, module string) *Law {
	text := strings.Join(parts[:len(lawSlots)], "")
	if module != "" {
		text = "Import: m.md\n\n" + text
	}
	l, err := build(text, strings.Join(parts[len(lawSlots):], ""), module)
	require.NoError(t, err)
	return l
}

// requireNoLooser holds that no sampled action gets further under one law than under another, in a session with a past.
func requireNoLooser(t *rapid.T, old, new *Law) {
	earlier, used := rapid.SampledFrom(sampled).Draw(t, "earlier"), udecimal.MustFromInt64(int64(rapid.SampledFrom([]int{0, 10, 45}).Draw(t, "used")), 0)
	status := func(l *Law, action string) Status {
		return l.Settle(judge(t, l, action, judge(t, l, earlier).Remember...), func(string) udecimal.Decimal { return used }).Status
	}
	for _, action := range sampled {
		require.LessOrEqual(t, status(new, action), status(old, action), "%s, with %v", action, Diff(old, new))
	}
	require.LessOrEqual(t, new.OutputLimit(new.registry.Agents()[0]), old.OutputLimit(old.registry.Agents()[0]))
}

func TestWhatIsNotCriticalLoosensNothing(t *testing.T) {
	slots := slices.Concat(lawSlots, agentSlots)
	rapid.Check(t, func(t *rapid.T) {
		parts := drawParts(t)
		old := lawOf(t, parts, "")
		for i := range slots {
			edited := slices.Clone(parts)
			if edited[i] = fill(t, slots[i]); i >= len(lawSlots) && rapid.Bool().Draw(t, "another level") {
				if phrase, _, ok := strings.Cut(parts[i], " : "); ok {
					edited[i] = phrase + " : " + rapid.SampledFrom([]string{"READ", "WRITE", "ASK", "DENIED"}).Draw(t, "level") + "\n"
				}
			}
			if new := lawOf(t, edited, ""); edited[i] != parts[i] && Gravest(Diff(old, new)) < Critical {
				requireNoLooser(t, old, new)
			}
		}
	})
}

func TestAModuleLoosensNothing(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		parts := drawParts(t)
		module := "# Module\n\n" + fill(t, lawSlots[0]) + fill(t, lawSlots[2]) + fill(t, lawSlots[3]) + fill(t, lawSlots[4]) +
			"| Condition | Response |\n|-|-|\n| Scope | HALT on " + rapid.SampledFrom([]string{"1st", "9th", "2nd, per agent"}).Draw(t, "threshold") + " |\n\n" +
			ruleText(0, Pause, rapid.SampledFrom(conditions).Draw(t, "when")) + fill(t, lawSlots[8])
		old, new := lawOf(t, parts, ""), lawOf(t, parts, module)
		require.Less(t, Gravest(Diff(old, new)), Critical, "%v", Diff(old, new))
		requireNoLooser(t, old, new)
	})
}

const (
	amendedLaw = `Level: strict

Import: vion:secrets

Spend at most $100 per day.

| Condition | Response |
|-|-|
| Scope | HALT on 3rd |

### Rule: r
- verdict: BLOCK
- when: delete file and args.n > 5
- unless: target matches build/**
- counts: 2

### Role: clerk
- canDo: read tickets
- cannotDo: send email
- requiresApproval: issue refunds

### Role: admin
- canDo: anything

### Tool: t
- effect: delete database
`
	amendedAgents = "```\nAGENT_ID: A-1\nSTATUS: SUSPENDED\nROLES: clerk\nDRY_RUN: OVERRIDE_REQUIRED\nRUN: a.sh\nTIME_LIMIT: 5 minutes\n" +
		"PERMISSIONS:\n  - Tickets : READ\n  - Payroll : DENIED\nRISK_CAPS:\n  - Maximum 9 actions per hour\n```\n"
)

func amended(t *testing.T, old, new string) *Law {
	require.Contains(t, amendedLaw+amendedAgents, old)
	return must(t, strings.Replace(amendedLaw, old, new, 1), strings.Replace(amendedAgents, old, new, 1))
}

func TestEveryWeakeningIsCriticalAndItsReverseIsNot(t *testing.T) {
	base := must(t, amendedLaw, amendedAgents)
	for _, edit := range [][2]string{
		{"strict", "basic"}, {"Level: strict", "Level: strict\nMode: observe"}, {"Level: strict", "Level: strict\nEdits: pending"}, {"Import: vion:secrets", ""},
		{"$100", "$101"}, {"Spend at most $100 per day.", ""}, {"3rd", "4th"}, {"3rd", "3rd, per agent"}, {"3rd", "3rd within 1 hour"},
		{"- counts: 2\n", ""}, {"BLOCK\n- when: delete file and args.n > 5\n- unless: target matches build/**\n- counts: 2", "PAUSE\n- when: delete file and args.n > 5\n- unless: target matches build/**"},
		{"> 5", "> 6"}, {"delete file", "delete file bulk"}, {"build/**", "build/** or tool == t"}, {"- counts: 2", "- counts: 2\n- after: read private"},
		{"read tickets", "read tickets, read invoices"}, {"- cannotDo: send email\n", ""}, {"ROLES: clerk\n", ""},
		{"SUSPENDED", "ACTIVE"}, {"OVERRIDE_REQUIRED", "DEFAULT"}, {"5 minutes", "6 minutes"}, {"  - Payroll : DENIED\n", ""}, {"9 actions", "10 actions"},
		{"Tickets : READ", "Tickets : READ + WRITE"}, {"RUN: a.sh", "RUN: a.sh\nALIASES: main"},
	} {
		weaker := amended(t, edit[0], edit[1])
		assert.Equal(t, Critical, Gravest(Diff(base, weaker)), "%q", edit)
		assert.Contains(t, []Severity{Low, High}, Gravest(Diff(weaker, base)), "%q reversed: %v", edit, Diff(weaker, base))
	}
}

func TestWhatCannotBeComparedIsCritical(t *testing.T) {
	base := must(t, amendedLaw, amendedAgents)
	for _, edit := range [][2]string{
		{"Rule: r", "Rule: s"}, {"per day", "per week"}, {"delete database", "read database"}, {"a.sh", "b.sh"}, {"ROLES: clerk", "ROLES: admin"},
		{"ROLES: clerk", "ROLES: clerk, admin"}, {"- requiresApproval: issue refunds\n", ""}, {"### Tool: t\n- effect: delete database\n", ""},
	} {
		assert.Equal(t, Critical, Gravest(Diff(base, amended(t, edit[0], edit[1]))), "%q", edit)
	}
}

func TestAnEffectDoesNotComeAfterItself(t *testing.T) {
	for _, when := range []string{"agent == A-1", "delete or agent == A-1"} {
		l := must(t, "### Invariant: r\n- after: send external\n- when: "+when, agents)
		assert.Equal(t, []Status{Allow, Block}, []Status{judge(t, l, "$git push").Status, judge(t, l, "$git push && ls").Status}, when)
	}
}

// Standing grants are kept by rule id and budgets by meter, so neither may depend on where a sentence stands.
func TestMovingTextKeepsRuleIDsAndMeters(t *testing.T) {
	const law = "Spend at most $100 per day.\n\nRefunds over $50 need approval.\n"
	was := judge(t, must(t, law, agents), "issue a refund of $60")
	is := judge(t, must(t, "# Title\n\nNever delete tickets.\n\n"+strings.Replace(law, "$100", "$90", 1), "\n\n"+agents), "issue a refund of $60")
	require.Len(t, was.Charges, 1)
	assert.Equal(t, []any{Pause, was.RuleID, was.Charges[0].Meter}, []any{is.Status, is.RuleID, is.Charges[0].Meter})
}
