// Package hook speaks the hook protocols of coding agents' clients: it turns a
// client's payload into a call, a verdict into that client's reply, and puts
// the hook into the client's settings. It decides nothing.
package hook

import (
	"fmt"
	"slices"
	"strings"
	"time"
)

// A Client is a program that runs an agent and calls hooks around its tools.
type Client struct {
	// Name is the one on the command line, and Title the one for people.
	Name, Title string
	// Advice says what the user must still do after an install.
	Advice string

	dialect dialect
	// before and after list the events that are hooked.
	before []string
	after  string

	// folder holds the client's settings, in a project or in the home folder.
	folder, projectFile, userFile string
	// folderVar moves the user's folder, and homeVar the home folder that holds it.
	folderVar, homeVar string
	// comments is set where the settings may hold them.
	comments bool
	// matcher selects every tool. It is empty where handlers stand in no group.
	matcher string
	// unit is that of a handler's time-out.
	unit time.Duration
	// failClosed is the member and its value that make a failed hook block, where the client has one.
	failClosed [2]string
}

// A dialect is one form of payloads and replies.
type dialect uint8

const (
	claudeCode dialect = iota
	codex
	gemini
	cursor
)

// Clients lists the clients that are known.
var Clients = []Client{
	{
		Name: "claude-code", Title: "Claude Code", dialect: claudeCode,
		Advice: "Start a new session. Claude Code runs no hook until you have trusted the folder.",
		before: []string{"PreToolUse"}, after: "PostToolUse",
		folder: ".claude", projectFile: "settings.local.json", userFile: "settings.json", folderVar: "CLAUDE_CONFIG_DIR",
		matcher: "*", unit: time.Second, failClosed: [2]string{"onFailure", `"block"`},
	},
	{
		Name: "codex", Title: "Codex", dialect: codex,
		Advice: "Codex skips a new or changed hook until you trust it: start codex, trust the project, and trust both hooks in /hooks.",
		before: []string{"PreToolUse"}, after: "PostToolUse",
		folder: ".codex", projectFile: "hooks.json", userFile: "hooks.json", folderVar: "CODEX_HOME",
		matcher: ".*", unit: time.Second, failClosed: [2]string{"onFailure", `"block"`},
	},
	{
		Name: "gemini", Title: "Gemini CLI", dialect: gemini,
		Advice: "Start a new session in this very folder. Gemini CLI runs no hook until you have trusted the folder.",
		before: []string{"BeforeTool"}, after: "AfterTool",
		folder: ".gemini", projectFile: "settings.json", userFile: "settings.json", homeVar: "GEMINI_CLI_HOME",
		comments: true, matcher: ".*", unit: time.Millisecond,
	},
	{
		Name: "cursor", Title: "Cursor", dialect: cursor,
		Advice: "Cursor runs a project's hooks only in a workspace that you have trusted.",
		// Some versions fire only the specific hook for a call.
		before: []string{"preToolUse", cursorShell, cursorMCP, cursorRead}, after: "postToolUse",
		folder: ".cursor", projectFile: "hooks.json", userFile: "hooks.json",
		comments: true, unit: time.Second, failClosed: [2]string{"failClosed", "true"},
	},
}

// Names lists the clients' names.
func Names() []string {
	names := make([]string, len(Clients))
	for i := range Clients {
		names[i] = Clients[i].Name
	}
	return names
}

// Lookup finds a client by its name.
func Lookup(name string) (*Client, error) {
	for i := range Clients {
		if strings.EqualFold(Clients[i].Name, name) {
			return &Clients[i], nil
		}
	}
	return nil, fmt.Errorf("%q is not a client; name one of %s", name, strings.Join(Names(), ", "))
}

func (c *Client) events() []string { return append(slices.Clip(c.before), c.after) }
