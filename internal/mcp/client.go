package mcp

import (
	"fmt"
	"os"
	"path"
	"slices"
	"strings"

	"github.com/vion-runtime/vion/internal/wordlist"
)

const (
	// agentSession serves every client of an agent where they cannot be told apart, which is only stricter.
	agentSession = "mcp"
	// shells run a script that starts the proxy, without naming the proxy in their own arguments.
	shells = "sh bash dash ash zsh ksh fish"
)

// An ancestor is a process above this one.
type ancestor struct {
	parent int
	// started tells it from a later process with the same number.
	started string
	args    []string
}

// ClientSession names the run of the client that started this process. Each of its proxies finds the same name.
func ClientSession() string { return clientSession(os.Getppid(), ancestorOf) }

func clientSession(pid int, find func(pid int) (ancestor, bool)) string {
	for pid > 1 {
		a, found := find(pid)
		if !found {
			break
		}
		if !a.launches() {
			return fmt.Sprintf("mcp-%d-%s", pid, a.started)
		}
		pid = a.parent
	}
	return agentSession
}

// launches reports whether a process is only there to start the proxy: a shell, or one such as npx that was told to.
func (a *ancestor) launches() bool {
	words := strings.Fields(strings.Join(a.args, " "))
	named := slices.IndexFunc(words, func(word string) bool { return strings.Contains(word, "vion") })
	return len(words) > 0 && wordlist.Has(shells, path.Base(words[0])) || named >= 0 && slices.Contains(words[named:], "mcp")
}
