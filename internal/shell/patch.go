package shell

import (
	"path"
	"strconv"
	"strings"

	"github.com/vion-runtime/vion/constitution/effect"
	"github.com/vion-runtime/vion/internal/patch"
)

// patch follows a program that applies the diffs in files that the command wrote, or on standard input.
func (c *call) patch(files []string) {
	text, isGit := c.input(files), strings.HasPrefix(c.via, "git ")
	if !c.spend(1, len(text)) {
		return
	}
	strip, err := strconv.Atoi(c.line.Value("p", "strip"))
	switch {
	case err == nil:
	case isGit:
		strip = 1
	default:
		strip = patch.Prefixes
	}
	for _, change := range patch.Changes(text, strip) {
		var m manner
		if change.Verb == effect.Delete {
			m = link
		}
		if change.Doubtful {
			m |= perhaps
		}
		name := change.Name
		if dir := c.line.Value("directory"); isGit && dir != "" {
			name = path.Join(dir, name)
		}
		c.file(change.Verb, name, m)
		// The names in git's own diffs start at the top of the repository.
		if root := c.workspace(c.cwd); isGit && root != "" && root != c.cwd {
			c.file(change.Verb, path.Join(root, name), m|perhaps)
		}
	}
}
