package tools

import (
	"slices"
	"strings"

	"github.com/vion-runtime/vion/constitution/effect"
	"github.com/vion-runtime/vion/internal/paths"
	"github.com/vion-runtime/vion/internal/web"
)

var (
	pathKeys = []string{
		"filepath", "path", "paths", "filepaths", "file", "filename", "absolutepath", "relativepath", "targetfile",
		"notebookpath", "targetnotebook", "dirpath", "directory", "dir", "targetdirectory",
	}
	sourceKeys      = []string{"source", "src", "from", "sourcepath", "oldpath"}
	destinationKeys = []string{"destination", "dest", "dst", "to", "destinationpath", "newpath", "target"}
)

// path reads the spellings that tools accept and the system does not.
func (c *call) path(name string) string {
	if file, ok := web.FilePath(name); ok {
		return file
	}
	return paths.ExpandHome(c.facts, name)
}

// file adds an act on a path. Some clients trim a path or drop an @ before it,
// and others do not, so both readings are judged.
func (c *call) file(verb effect.Verb, name string, how paths.How) {
	c.add(paths.Effect(c.facts, verb, c.cwd, c.path(name), how))
	if trimmed := strings.TrimPrefix(strings.TrimSpace(name), "@"); trimmed != name && trimmed != "" {
		c.add(paths.Effect(c.facts, verb, c.cwd, c.path(trimmed), how))
	}
	// They also apply ".." to the text, where the system applies it after following links.
	if strings.Contains(name, "..") {
		e := paths.Effect(c.facts, verb, c.cwd, paths.Clean(c.path(name)), how)
		if !slices.ContainsFunc(c.effects, func(o effect.Effect) bool { return o.Verb == verb && o.Target == e.Target }) {
			c.add(e)
		}
	}
}

func (c *call) eachFile(verb effect.Verb, how paths.How, keys ...string) (found bool) {
	for _, name := range c.texts(keys...) {
		c.file(verb, name, how)
		found = true
	}
	return found
}

// files reads a file tool, and reports true where it needs no target.
func (c *call) files(s sort) bool {
	if s == anyFileAct {
		for _, act := range c.args.plain("operation", "op", "action", "command", "mode") {
			if s = fileAct(fold(act)); s == unknownTool {
				c.garbled = true
			} else {
				c.files(s)
			}
		}
		return false
	}
	switch s {
	case readFile:
		c.eachFile(effect.Read, 0, pathKeys...)
	case readFiles:
		c.readMany()
	case writeFile:
		c.args = c.args.with("edits")
		c.eachFile(effect.Write, 0, pathKeys...)
	case deleteFile:
		c.eachFile(effect.Delete, paths.Recursive|paths.NoFollow, pathKeys...)
	case moveFile, copyFile:
		for _, source := range c.texts(slices.Concat(sourceKeys, []string{"path"})...) {
			c.file(effect.Read, source, paths.Recursive)
			if s == moveFile {
				c.file(effect.Delete, source, paths.Recursive|paths.NoFollow)
			}
		}
		for _, destination := range c.texts(destinationKeys...) {
			c.file(effect.Write, destination, 0)
			if replaced := paths.Effect(c.facts, effect.Write, c.cwd, c.path(destination), paths.NoFollow); replaced.Marks.Has(effect.Hooks) {
				c.add(replaced)
			}
		}
		c.garbled = c.garbled || len(c.args) > 0 && !c.args.has(destinationKeys...)
	case listFiles:
		first := len(c.effects)
		for _, dir := range c.folders() {
			c.file(effect.Read, dir, 0)
		}
		for i := range c.effects[first:] { // a name is no secret
			c.effects[first+i].Marks &^= effect.Secret | effect.Governance
		}
		return len(c.args) > 0 || c.action.Intent == "" && c.action.Scope == ""
	case searchFiles:
		c.search()
		return c.args.has("pattern", "query", "regex")
	}
	return false
}

func fileAct(act string) sort {
	switch act {
	case "create", "insert", "append", "undoedit":
		return writeFile
	case "remove", "unlink":
		return deleteFile
	case "move", "rename":
		return moveFile
	case "copy":
		return copyFile
	case "list", "stat":
		return listFiles
	}
	if s := sortOf(act); s >= readFile && s <= searchFiles {
		return s
	}
	return unknownTool
}

// folders returns where a listing or a search starts.
func (c *call) folders() []string {
	dirs := slices.DeleteFunc(c.texts(pathKeys...), func(dir string) bool { return dir == "" })
	if len(dirs) == 0 {
		return []string{"."}
	}
	return dirs
}
