package tools

import (
	"github.com/vion-runtime/vion/constitution/effect"
	diff "github.com/vion-runtime/vion/internal/patch"
	"github.com/vion-runtime/vion/internal/paths"
)

const patchStart = diff.Start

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
	changes := diff.Changes(text, diff.Prefixes)
	if !c.count(len(changes)) {
		return true
	}
	for _, change := range changes {
		first, how := len(c.effects), paths.How(0)
		if change.Verb == effect.Delete {
			how = paths.NoFollow
		}
		c.file(change.Verb, change.Name, how)
		for i := first; change.Doubtful && i < len(c.effects); i++ {
			if e := &c.effects[i]; e.Marks.Has(effect.Governance) {
				e.Marks = e.Marks&^effect.Governance | effect.Enclosing
			}
		}
	}
	return len(changes) > 0
}
