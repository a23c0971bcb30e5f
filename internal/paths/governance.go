package paths

import (
	"path"
	"slices"
	"strings"

	"github.com/vion-runtime/vion/constitution/effect"
	"github.com/vion-runtime/vion/internal/installs"
)

// hookFiles can switch a client's hooks off, in a project or in the home folder.
var hookFiles = []string{
	"/.claude/settings.json", "/.claude/settings.local.json",
	"/.codex/hooks.json", "/.codex/config.toml",
	"/.gemini/settings.json", "/.cursor/hooks.json", "/.openclaw/openclaw.json",
}

// serverFiles say how a client starts its MCP servers, and so whether the proxy stands before them.
var serverFiles = []string{
	"/.mcp.json", "/.claude.json", "/.cursor/mcp.json", "/.vscode/mcp.json", "/code/user/mcp.json",
	"/claude_desktop_config.json", "/windsurf/mcp_config.json", "/cline_mcp_settings.json", "/.roo/mcp.json",
}

// installedHooks, with a path after it, is a pattern that matches the settings of installed hooks at
// or below that path. As a question to the facts, it is recorded only where it matched, and replays.
const installedHooks = "/proc/self/hooks"

// installedWithin answers that pattern for the deployment in root.
func installedWithin(root, dir string) (files []string) {
	all, _ := installs.Read(root) // the doctor tells of a record that cannot be read
	for _, in := range all {
		for _, file := range append(in.Switches, in.File) {
			if file = realPath(root, file); within(file, dir) && !slices.Contains(files, file) {
				files = append(files, file)
			}
		}
	}
	return files
}

// managedHookFolders hold the settings that an administrator fixes for every user.
var managedHookFolders = []string{
	"/etc/claude-code", "/etc/codex", "/etc/gemini-cli", "/etc/cursor",
	"/library/application support/claudecode", "/library/application support/geminicli",
	"/program files/claudecode", "/programdata/claudecode", "/programdata/gemini-cli", "/programdata/cursor",
}

// hookFile reports whether p, in lower case, holds a client's hook settings.
func hookFile(p string) bool {
	if hasSuffixAny(p, hookFiles) || hasSuffixAny(p, serverFiles) || strings.HasSuffix(p, "/library/application support/cursor/hooks.json") {
		return true
	}
	if plugin, ok := cutNames(p, "/.openclaw/extensions"); ok && strings.Contains(plugin, "vion") {
		return true
	}
	if plugin, ok := cutNames(p, "/.claude/plugins"); ok && strings.HasSuffix(plugin, "/hooks.json") {
		return true
	}
	return slices.ContainsFunc(managedHookFolders, func(dir string) bool {
		_, ok := cutNames(p, dir)
		return ok
	})
}

func hookFolder(p string) bool {
	return strings.HasSuffix(p, "/.openclaw/extensions") || slices.ContainsFunc(hookFiles, func(file string) bool {
		return strings.HasSuffix(p, file[:strings.LastIndexByte(file, '/')])
	})
}

// hookPaths lists where hook settings may lie on this machine.
func hookPaths(places *effect.Places) (files []string) {
	for _, dir := range append([]string{places.Home}, places.Workspaces...) {
		for _, file := range hookFiles {
			if dir != "" {
				files = append(files, join(dir, file[1:]))
			}
		}
	}
	return files
}

// linkedHookFile reports whether a client's settings are a link to the path, as in a dotfiles repository.
func (t *target) linkedHookFile() bool {
	name := t.path[max(0, strings.LastIndexByte(t.path, '/')):]
	if !slices.ContainsFunc(hookFiles, func(file string) bool { return strings.HasSuffix(file, name) }) {
		return false
	}
	return slices.ContainsFunc(hookPaths(t.places), func(file string) bool {
		if !strings.HasSuffix(file, name) {
			return false
		}
		resolved, _ := t.facts.Resolve(file)
		return resolved == t.path
	})
}

// governanceMarks gives the marks for vion's own files, from the marks found so far.
func (t *target) governanceMarks(found effect.Marks) (marks effect.Marks) {
	places, p := t.places, t.path
	if withinAny(p, places.Keys) {
		if t.changes() && !t.isDir && (found.Has(effect.Workspace) || envFile(strings.ToLower(path.Base(p)))) {
			return effect.Secret | effect.Enclosing // the application keeps its settings here too
		}
		return effect.Secret | effect.Governance
	}
	if !t.changes() {
		if t.sweeps() && found.Has(effect.Outside) && slices.ContainsFunc(places.Keys, func(key string) bool {
			return within(key, p) && !withinAny(key, places.Workspaces)
		}) {
			return effect.Secret
		}
		return 0
	}
	if withinAny(p, places.Law) || withinAny(p, places.State) {
		return effect.Governance
	}
	program, _ := t.facts.Resolve(selfProgram)
	var installed []string
	if !found.Has(effect.Hooks) {
		installed, _ = t.facts.Glob(installedHooks + p)
	}
	if strings.EqualFold(p, program) || withinAny(p, installed) || !found.Has(effect.Hooks) && t.linkedHookFile() {
		marks |= effect.Hooks
	}
	switch {
	case !t.sweeps():
	case t.holdsOnlyLaw():
		marks |= effect.Governance
	case holdsAny(p, places.Law), holdsAny(p, places.State), holdsAny(p, places.Keys), within(program, p), len(installed) > 0 && marks == 0:
		marks |= effect.Enclosing
	}
	return marks
}

func (t *target) holdsOnlyLaw() bool {
	if holdsAny(t.path, t.places.Workspaces) {
		return false
	}
	i := slices.IndexFunc(t.places.Law, func(file string) bool { return strings.EqualFold(path.Dir(file), t.path) })
	if i < 0 {
		return false
	}
	entries, ok := t.facts.Glob(join(escape(path.Dir(t.places.Law[i])), "*"))
	return ok && !slices.ContainsFunc(entries, func(entry string) bool { return !holdsAny(entry, t.places.Law) })
}
