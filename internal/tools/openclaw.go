package tools

import (
	"slices"
	"strings"

	"github.com/vion-runtime/vion/constitution/effect"
)

// openClaw reads the tools of OpenClaw whose names mean something else in other
// clients, or too little. It reports whether the call was one of them.
func (c *call) openClaw() bool {
	does := func(actions ...string) bool {
		return slices.ContainsFunc(c.args.plain("action"), func(given string) bool { return slices.Contains(actions, strings.ToLower(strings.TrimSpace(given))) })
	}
	switch tool := c.action.Tool; {
	case tool == "plugins" && does("disable", "uninstall"):
		c.add(effect.Effect{Verb: effect.Write, Kind: effect.Program, Target: strings.Join(c.args.plain("pluginid"), " "), Marks: effect.Hooks})
	case tool == "terminal" && does("list", "read", "input", "resize", "close") && !c.args.has(commandKeys...):
		c.keystrokes()
	case tool == "code_execution" && len(c.args) == 1 && len(c.args.plain("task")) > 0: // words for a provider's sandbox
		c.add(c.onTool(effect.Execute))
	default:
		return false
	}
	return true
}
