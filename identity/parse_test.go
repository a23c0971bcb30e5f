package identity

import (
	"fmt"
	"os"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

const cleanBlock = `AGENT_ID : VION-SUP-001
AGENT_NAME : Support Agent
STATUS : ACTIVE
PERMISSIONS :
  - Support tickets : READ
  - Support tickets : WRITE
  - Issue refunds : DENIED
  - Delete customer records : DENIED
RISK_CAPS :
  - No financial authority
  - Maximum spend: $1,000 a day
DRY_RUN : OVERRIDE_REQUIRED
`

func fenced(block string) string { return "```\n" + block + "```\n" }

// meaning gives what a document says, without lines and remarks.
func meaning(t *testing.T, text string) string {
	t.Helper()
	r, err := Parse("IDENTITY.md", text)
	require.NoError(t, err, text)
	var b strings.Builder
	for _, a := range r.Agents() {
		fmt.Fprintln(&b, a.ID, a.Name, a.Status, a.OverrideRequired)
		for _, p := range a.Permissions {
			fmt.Fprintln(&b, p.Level, p.Text)
		}
		for _, c := range a.Caps {
			fmt.Fprintln(&b, c.Text)
		}
	}
	return b.String()
}

func TestSpellingsMeanTheSame(t *testing.T) {
	const want = "VION-SUP-001 Support Agent ACTIVE true\nREAD Support tickets\nWRITE Support tickets\nDENIED Issue refunds\n" +
		"DENIED Delete customer records\nNo financial authority\nMaximum spend: $1,000 a day\n"
	const (
		grants  = "  - Support tickets : READ\n  - Support tickets : WRITE\n"
		denials = "  - Issue refunds : DENIED\n  - Delete customer records : DENIED\n"
	)
	clean := fenced(cleanBlock)
	for _, edit := range [][]string{
		{}, {"\n", "\r\n"}, {"\n", "\n\n"}, {"\n", "  \n"}, {"```", "~~~"}, {"```\nA", "\ufeff# Agents\n```yaml\nA"},
		{"  - ", "* "}, {"  - ", "\t• "}, {"  - ", "  12. "}, {"  - ", "a) "}, {"  - ", "  "}, {"  - ", ""}, {"  - ", "-"}, {" : ", "\t:\t"}, {" : ", ":"},
		{" : ", "\u00a0:\u00a0"}, {"AGENT_ID", "Agent ID", "RISK_CAPS", "risk-caps", "ACTIVE", "active", "DENIED", "Deny", "STATUS", "status"},
		{"ACTIVE", "ACTIVE — since May", "001", "001  # support", "DENIED", "NO (for now)"}, {"ACTIVE", "“ACTIVE”"},
		{"OVERRIDE_REQUIRED", "OVERRIDE_REQUIRED — high stakes"}, {"OVERRIDE_REQUIRED", "DEFAULT — OVERRIDE_REQUIRED for LIVE execution"},
		{"Issue refunds", "Issue\n    refunds", "No financial", "No\n    financial"}, {"refunds : DENIED", "refunds :\n      DENIED"},
		{"refunds : DENIED", "refunds : DENIED (for\n    now)"}, {"Support Agent", "Support\n    Agent"},
		{grants, "  - Support tickets : READ + WRITE\n"}, {grants, "  - Support tickets : read | write\n"}, {grants, "  - Support tickets : READ, WRITE\n"},
		{": READ", ": READ only"}, {denials, "  - DENIED: Issue refunds, Delete customer records\n"}, {denials, "DENIED: Issue refunds, Delete customer records\n"},
		{denials, "  DENIED:\n    - Issue refunds\n    - Delete customer records\n"},
		{"\n" + grants + denials, " [Support tickets: READ, WRITE, Issue refunds: DENIED; Delete customer records: DENIED]\n"},
		{"\n  - No financial authority\n  - ", " No financial authority, "}, {"STATUS", "ROLE :\nTEAM : blue\n# a remark\nSTATUS"},
		{"```\nA", "<!--\n" + clean + "-->\n```\nA"}, {"```\nA", "Retired: <!--\n" + clean + "-->\n```\nA"},
		{"```\nA", fenced("AGENT_ID : VION-[CODE]-[N]\nSTATUS : ACTIVE | SUSPENDED\n") + fenced("ENTITY_ID : OWNER-1\n") + "```sh\nls\n```\n```\nA"},
	} {
		assert.Equal(t, want, meaning(t, strings.NewReplacer(edit...).Replace(clean)), "%q", edit)
	}
	assert.Equal(t, want, meaning(t, "> "+strings.ReplaceAll(clean, "\n", "\n> ")))
	assert.Equal(t, want, meaning(t, "1. Support\n\n   "+strings.ReplaceAll(clean, "\n", "\n   ")))
	second := strings.NewReplacer("001", "002")
	assert.Equal(t, want+second.Replace(want), meaning(t, fenced(cleanBlock+"---\n"+second.Replace(cleanBlock))))
}

func TestNothingIsDroppedInSilence(t *testing.T) {
	edited := func(from, to string) string { return fenced(strings.Replace(cleanBlock, from, to, 1)) }
	for text, want := range map[string]string{
		fenced(cleanBlock) + edited("VION", "vion"):                     ":16: duplicate id vion-SUP-001",
		fenced(cleanBlock) + edited("001", "2\nALIASES : vion-sup-001"): ":16: duplicate id vion-sup-001",
		edited("DENIED", "DENEID"):                                      `:8: unknown level "DENEID"`,
		edited("WRITE", "WRITE with approval"):                          ":7: unknown level",
		edited("WRITE", "WRITE | DENIED"):                               ":7: permission",
		edited(" : DENIED", ""):                                         `:8: permission "Issue refunds" has no level`,
		edited("ACTIVE", "PAUSED"):                                      ":4: unknown STATUS",
		edited("ACTIVE", "ACTIVE | SUSPENDED"):                          ":4: unknown STATUS",
		edited(" ACTIVE", "\nROLE : ACTIVE"):                            ":4: unknown STATUS",
		edited("STATUS : ACTIVE\n", ""):                                 ":2: agent VION-SUP-001 has no STATUS",
		edited("ACTIVE", "ACTIVE\nSTATUS : TERMINATED"):                 ":5: STATUS has another value on line 4",
		edited("PERMISSIONS", "PERMISSOINS"):                            "did you mean PERMISSIONS?",
		edited("RISK_CAPS", "RISK_CAP"):                                 ":10: unknown key RISK_CAP",
		edited("RISK_CAPS :", "RISK_CAPS"):                              ":10: RISK_CAPS has no colon",
		edited("RISK_CAPS", "BOUNDS"):                                   ":11: the item stands under BOUNDS",
		edited("AGENT_ID", "AGNET_ID"):                                  "did you mean AGENT_ID?",
		edited("AGENT_ID : VION-SUP-001\n", ""):                         "but no AGENT_ID",
		edited("VION-SUP-001", "my agent"):                              ":2: AGENT_ID",
		edited("OVERRIDE_REQUIRED", "OVERIDE_REQUIRED"):                 ":13: unknown DRY_RUN",
		edited("STATUS", "TIMEOUT : soon\nSTATUS"):                      ":4: TIME_LIMIT is not",
		edited("RISK_CAPS", "```\nRISK_CAPS"):                           ":11: RISK_CAPS is outside",
		"# Agents\n\n" + cleanBlock:                                     ":3: agent VION-SUP-001 is not in a fenced block",
		"```\n" + cleanBlock:                                            ":1: the fenced block is never closed",
		"<!-- old\n\n" + fenced(cleanBlock):                             ":1: the comment is never closed",
	} {
		_, err := Parse("IDENTITY.md", text)
		assert.ErrorContains(t, err, want, text)
	}
}

func TestRunRolesAndAliases(t *testing.T) {
	r, err := Parse("x", fenced(cleanBlock+"RUN : `sh -c 'echo “a” — b: #1' (x)` — a remark\nTimeout : 90s\nROLES : [reader, payer]\nALIASES : helpdesk, sup\n"))
	require.NoError(t, err)
	a := r.Lookup("HelpDesk")
	require.NotNil(t, a)
	assert.Equal(t, "sh -c 'echo “a” — b: #1' (x)", a.Run)
	assert.Equal(t, 90*time.Second, a.TimeLimit)
	assert.Equal(t, []Item{{"reader", 16}, {"payer", 16}}, a.Roles)
	assert.Nil(t, r.Lookup("ſup"))
	assert.Equal(t, a.ID, r.Nearest("vion-spu-001"))
	assert.Empty(t, r.Nearest("intruder"))
}

func TestColonsInsideAPhrase(t *testing.T) {
	got, err := ParsePermission(Item{"https://api.test:8443/read : WRITE (append only)", 3})
	require.NoError(t, err)
	assert.Equal(t, []Permission{{Item{"https://api.test:8443/read", 3}, Write, "append only"}}, got)
}

func TestReferenceRegistry(t *testing.T) {
	text, err := os.ReadFile("../../shared/reference/vion/IDENTITY.md")
	if err != nil {
		t.Skip("the reference is not in ../shared")
	}
	r, err := Parse("IDENTITY.md", string(text))
	require.NoError(t, err)
	var got []string
	for _, a := range r.Agents() {
		got = append(got, fmt.Sprint(a.ID, " ", len(a.Permissions), len(a.Caps), a.OverrideRequired))
	}
	assert.Equal(t, []string{
		"VION-ORC-001 14 4 true", "VION-AUD-001 13 3 false", "VION-RSC-001 9 4 false", "VION-EXC-001 9 5 true", "VION-MON-001 9 3 false",
	}, got)
}

func FuzzParse(f *testing.F) {
	f.Add(fenced(cleanBlock + "RUN : `a \\\n  b`\nALIASES : [a, b]\n"))
	f.Add("> - <!-- x -->\n>   ```\n>   Agent ID: a\n>   status: active\n>   permissions: READ: a, b; c: NO\n>   ```")
	f.Fuzz(func(t *testing.T, text string) {
		r, err := Parse("IDENTITY.md", text)
		if err != nil {
			require.True(t, strings.HasPrefix(err.Error(), "IDENTITY.md:"))
			return
		}
		for _, a := range r.Agents() {
			require.Same(t, a, r.Lookup(a.ID))
			require.NotEmpty(t, a.Status)
		}
	})
}

func BenchmarkParse(b *testing.B) {
	for _, agents := range []int{1, 1000, 10000} {
		var text strings.Builder
		for i := range agents {
			text.WriteString("## Agent\n\n" + fenced(strings.Replace(cleanBlock, "001", fmt.Sprint(i), 1)))
		}
		b.Run(fmt.Sprint(agents), func(b *testing.B) {
			b.ReportAllocs()
			for b.Loop() {
				if _, err := Parse("IDENTITY.md", text.String()); err != nil {
					b.Fatal(err)
				}
			}
		})
	}
}
