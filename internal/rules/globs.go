package rules

import (
	"errors"
	"path"
	"strings"

	"github.com/bmatcuk/doublestar/v4"
)

// cutHome takes the home folder off the start of a path.
func cutHome(p string) (string, bool) {
	for _, home := range [...]string{"~/", "$HOME/", "${HOME}/"} {
		if rest, ok := strings.CutPrefix(p, home); ok {
			return rest, true
		}
	}
	return p, false
}

// addPath adds the globs for a value of "target matches" or "target starts_with".
func (t *test) addPath(written string) error {
	glob, inHome := cutHome(strings.TrimPrefix(written, "./"))
	switch {
	case inHome && t.exempts:
		return errors.New("the home folder differs from host to host: give an exception an absolute path")
	case inHome && glob == "":
		return errors.New(`the home folder differs from host to host: name a folder in it, or use the mark "outside"`)
	case t.operator == startsWith:
		glob = strings.NewReplacer(`\`, `\\`, "*", `\*`, "?", `\?`, "[", `\[`, "{", `\{`).Replace(glob)
		if !strings.HasSuffix(glob, "/") {
			glob += "*/"
		}
	}
	if strings.HasSuffix(glob, "/") {
		glob += "**"
	}
	if !strings.Contains(glob, ":/") {
		glob = path.Clean(glob)
	}
	if inHome {
		glob = "/**/" + glob
	}
	t.globs.Targets = append(t.globs.Targets, glob)
	if !t.exempts && !strings.ContainsAny(path.Base(glob), "*.") && (!t.equality || strings.Contains(glob, "/")) {
		t.globs.Targets = append(t.globs.Targets, glob+"/**") // it may be a folder
	}
	if t.operator == matchesGlob && !strings.HasPrefix(glob, "/") && !strings.HasPrefix(glob, "**") && !strings.Contains(glob, ":/") {
		t.globs.Targets, t.relative = append(t.globs.Targets, "**/"+glob), true
	}
	return nil
}

// fits matches text that may be a command, an address or a path. To catch, each reading is tried.
// To exempt, a star stops at a slash: "*.example.com" must not let off "evil.test/a.example.com".
func fits(glob, text string, exempts bool) bool {
	if matched := doublestar.MatchUnvalidated(glob, text); matched || exempts {
		return matched
	}
	const slash = "\x00"
	if doublestar.MatchUnvalidated(strings.ReplaceAll(glob, "/", slash), strings.ReplaceAll(text, "/", slash)) {
		return true
	}
	if !strings.Contains(glob, "/") {
		return false
	}
	if glob, _ = cutHome(strings.TrimPrefix(glob, "./")); !strings.HasPrefix(glob, "/") {
		glob = "**/" + glob
	}
	return doublestar.MatchUnvalidated(glob, path.Clean(strings.ReplaceAll(text, `\`, "/")))
}

// climbs reports whether text, in lower case, steps up out of a folder, so that how it starts says nothing of where it leads.
func climbs(text string) bool {
	if !strings.Contains(text, "..") && !strings.Contains(text, "%2e") {
		return false
	}
	text = "/" + strings.NewReplacer("%2e", ".", "%2f", "/", "%5c", "/", `\`, "/", " ", "/").Replace(text) + "/"
	return strings.Contains(text, "/../")
}
