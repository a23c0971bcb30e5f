package event

import (
	"fmt"
	"testing"

	"github.com/stretchr/testify/assert"

	"github.com/vion-runtime/vion/orchestrator"
)

func parseWith(member string) error {
	return Parse(fmt.Appendf(nil, `{"tool":"shell","intent":"list files",%q:"x"}`, member), new(orchestrator.Call))
}

func TestStrayMembersAreRefusedWithAHint(t *testing.T) {
	for member, hint := range map[string]string{
		"command": `put it in "args"`, "file_path": `put it in "args"`, "tool_input": `go in "args"`, "arg": `mean "args"`,
		"irreversable": `mean "irreversible"`, "ireversable": `mean "irreversible"`, "scpoe": `mean "scope"`, "role-id": `mean "roleId"`,
	} {
		assert.ErrorContains(t, parseWith(member), hint, member)
	}
}

func TestOtherToolsMembersAreIgnored(t *testing.T) {
	for _, member := range []string{
		"riskLevel", "actionCategory", "environment", "contentFields", "type", "title", "score", "event", "version", "timestamp", "uid", "",
	} {
		assert.NoError(t, parseWith(member), member)
	}
}
