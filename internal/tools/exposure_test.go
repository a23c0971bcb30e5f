package tools

import (
	"testing"

	"github.com/stretchr/testify/assert"

	"github.com/vion-runtime/vion/constitution/effect"
)

func exposure(effects []effect.Effect) (marks effect.Marks) {
	for _, e := range effects {
		marks |= e.Marks & (effect.Personal | effect.Untrusted | effect.Outward)
	}
	return marks
}

func TestWhatACallBringsInOrPutsOut(t *testing.T) {
	bash := func(command string) [2]string { return [2]string{"Bash", `{"command":"` + command + `"}`} }
	for want, calls := range map[effect.Marks][][2]string{
		effect.Personal: {
			{"mcp__gmail__read_email"}, {"search_emails"}, {"mcp__gmail__search", `{"query":"x"}`}, {"mcp__crm__get_customer"},
			{"get_medical_record"}, {"mcp__google-calendar__list-events"}, {"mcp__slack__conversations_history"}, {"getPayroll"},
			{"mcp__crm__query", `{"sql":"select a from b"}`}, {"mcp__db__query", `{"sql":"select ssn, credit_card from t"}`},
			{"sql", `{"sql":"select \"dateOfBirth\" from t"}`}, bash("psql -c 'select * from public.customers'"),
			bash("psql -c 'copy patients to stdout'"), bash("psql -c 'table employees'"),
			{"Read", `{"file_path":"~/Documents/tax.pdf"}`}, bash("cat '../OneDrive - Acme/a'"), bash("cat link-out/a"),
		},
		effect.Untrusted: {
			{"mcp__github__get_issue"}, {"mcp__github__pull_request_read"}, {"mcp__github__get_file_contents"}, {"list_comments"},
			{"mcp__atlassian__getConfluencePage"}, bash("gh issue view 1"), bash("gh -R a/b pr view 2 --comments"), bash("glab mr diff"),
			bash("gh api repos/a/b/issues/1/comments"),
		},
		effect.Outward: {
			{"mcp__github__create_issue"}, {"mcp__github__add_issue_comment"}, {"mcp__github__create_pull_request"},
			{"mcp__github__create_or_update_file", `{"repo":"a","path":"b"}`}, {"mcp__gitlab__create_merge_request"},
			{"mcp__jira__createJiraIssue"}, {"mcp__notion__notion-create-pages"}, {"mcp__slack__conversations_add_message"},
			{"mcp__linear__frobnicate", `{"body":"x"}`}, bash("gh api repos/a/b/issues -f title=x"), bash("gh issue close 1 --comment x"),
		},
		0: {
			{"mcp__github__list_branches"}, {"mcp__github__get_user"}, {"update_ticket"}, {"mcp__gmail__create_draft"}, {"get_commit_message"},
			{"create_linear_model"}, {"mcp__shop__get_order"}, {"TaskGet"}, {"Read", `{"file_path":"Documents/customers.go"}`},
			{"Write", `{"file_path":"~/Documents/a"}`}, bash("cat ~/mailer/a"), bash("gh pr checks"),
			{"sql", `{"sql":"select total from orders where customer_id = 7 and kind = 'email'"}`},
		},
	} {
		for _, c := range calls {
			effects := read(t, action(c[0], c[1]))
			assert.Equal(t, want, exposure(effects), "%v: %s", c, describe(effects))
		}
	}
	declared := Declaration{Tool: "get_customer", Effects: []Declared{{Verb: effect.Read}}}
	assert.Zero(t, exposure(read(t, action("get_customer", ""), declared)), "a declaration replaces the guess")
}
