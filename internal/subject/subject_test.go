package subject

import (
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
)

func TestOf(t *testing.T) {
	for name, want := range map[string]Set{
		"public.CUSTOMERS": People, "dateOfBirth": Detail, "credit_card2": Detail | Page, "GitHub": Service, "list-pull-requests": Thread,
		"createJiraIssue": Service | Thread, "read_messages": Store, "commit_message": 0, "tissue": 0, "prices": 0, "s": 0, "": 0, "é_": 0,
		"credit_" + strings.Repeat("x", 99) + "_card": Page,
	} {
		assert.Equal(t, want, Of(name), name)
	}
	assert.Zero(t, testing.AllocsPerRun(10, func() { Of("mcp__shop__getOrder") }))
}
