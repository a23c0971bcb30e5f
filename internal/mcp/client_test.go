package mcp

import (
	"os"
	"runtime"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

func TestTheSessionIsTheClients(t *testing.T) {
	processes := map[int]ancestor{}
	for pid, p := range map[int]struct {
		parent  int
		command string
	}{
		10: {1, "node /usr/bin/client /home/dev/vion"},
		11: {10, "npm exec vion mcp -- server"},
		12: {11, "sh -c vion mcp -- server"},
		13: {12, "node /x/.bin/vion --dir /app mcp -- server"},
		14: {10, "/bin/bash /home/dev/start-mail"},
		20: {1, "client"},
		30: {1, "sh"},
	} {
		processes[pid] = ancestor{p.parent, "7", strings.Fields(p.command)}
	}
	for pid, want := range map[int]string{10: "mcp-10-7", 13: "mcp-10-7", 14: "mcp-10-7", 20: "mcp-20-7", 30: agentSession, 99: agentSession} {
		assert.Equal(t, want, clientSession(pid, func(pid int) (ancestor, bool) {
			a, found := processes[pid]
			return a, found
		}), pid)
	}
}

func TestAProcessIsRead(t *testing.T) {
	if runtime.GOOS != "linux" && runtime.GOOS != "darwin" {
		t.Skip("clients are not told apart on this system")
	}
	self, found := ancestorOf(os.Getpid())
	require.True(t, found)
	assert.Equal(t, os.Getppid(), self.parent)
	assert.Subset(t, self.args, os.Args)
	assert.Regexp(t, `^[1-9]\d*$`, self.started)
}
