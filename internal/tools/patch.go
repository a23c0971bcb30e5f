package tools

import (
	"strconv"
	"strings"

	"github.com/vion-runtime/vion/constitution/effect"
	"github.com/vion-runtime/vion/internal/paths"
)

const patchStart = "*** Begin Patch"

func (c *call) patches() {
	named := c.eachFile(effect.Write, 0, pathKeys...)
	for _, text := range c.texts("command", "input", "patch", "diff", "patchtext") {
		if text != "apply_patch" && !c.patch(text) && !named {
			c.garbled = true
		}
	}
}

// patch reads an apply_patch text or a unified diff, and reports whether it named a file.
func (c *call) patch(text string) bool {
	first := len(c.effects)
	change := func(verb effect.Verb, name string) {
		how := paths.How(0)
		if verb == effect.Delete {
			how = paths.NoFollow
		}
		if name = strings.TrimSpace(name); name != "/dev/null" && c.count(1) {
			c.file(verb, name, how)
		}
	}
	move := func(from, to string) {
		change(effect.Read, from)
		change(effect.Delete, from)
		change(effect.Write, to)
	}
	unified := !strings.Contains(text, patchStart) || strings.Contains(text, "\n+++ ")
	var updated, previous string
	for line := range strings.Lines(text) {
		line = strings.TrimRight(line, "\r\n")
		header, name, _ := strings.Cut(strings.TrimSpace(line), ":")
		switch {
		case header == "*** Add File" || header == "*** Update File":
			updated = name
			change(effect.Write, name)
		case header == "*** Delete File":
			change(effect.Delete, name)
		case header == "*** Move to":
			move(updated, name)
		case !unified:
		case strings.HasPrefix(line, "+++ ") && strings.HasPrefix(previous, "--- "):
			from, to := diffName(previous[4:]), diffName(line[4:])
			if to == "/dev/null" {
				change(effect.Delete, from)
			} else if change(effect.Write, to); from != to {
				change(effect.Write, from) // patch takes whichever exists
			}
		case strings.HasPrefix(line, "rename to ") && strings.HasPrefix(previous, "rename from "):
			move(unquote(previous[len("rename from "):]), unquote(line[len("rename to "):]))
		case strings.HasPrefix(line, "copy from "):
			change(effect.Read, unquote(line[len("copy from "):]))
		case strings.HasPrefix(line, "diff --git "): // all that a change of mode or of a binary file has
			if at := max(strings.LastIndex(line, " b/"), strings.LastIndex(line, ` "b/`)); at >= 0 {
				change(effect.Write, diffName(line[at+1:]))
			}
		}
		previous = line
	}
	return len(c.effects) > first
}

func diffName(header string) string {
	name, _, _ := strings.Cut(header, "\t")
	if name = unquote(strings.TrimSpace(name)); strings.HasPrefix(name, "a/") || strings.HasPrefix(name, "b/") {
		return name[2:]
	}
	return name
}

func unquote(name string) string {
	if plain, err := strconv.Unquote(name); err == nil && name[0] == '"' {
		return plain
	}
	return name
}
