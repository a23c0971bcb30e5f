package shell

import (
	"path"
	"strconv"
	"strings"

	"mvdan.cc/sh/v3/syntax"

	"github.com/vion-runtime/vion/constitution/effect"
)

// A disk is what the command has done to the file system so far, which Facts cannot know.
type disk struct {
	files    map[string][]string // the pieces that were written to each file
	folders  map[string]bool
	links    map[string]string
	sinks    map[string]func() // the commands behind >(...)
	searches []search
	fetched  []string // folders that a download was unpacked into
	count    int      // of the pipes and temporary files named so far
}

// A search stands for the files that find, or a program like it, prints.
type search struct {
	names []string // globs, of which a file's name matches one; none for any name
	// few holds the verbs for which the files are picked by their content, and are not a sweep of the folder.
	few effect.Verb
}

func put[V any](m *map[string]V, key string, value V) {
	if *m == nil {
		*m = map[string]V{}
	}
	(*m)[key] = value
}

func (d *disk) next() string {
	d.count++
	return strconv.Itoa(d.count + 62)
}

// pipe gives the name of a file that holds text, as <(...) does.
func (d *disk) pipe(text string) string {
	name := "/dev/fd/" + d.next()
	put(&d.files, name, []string{text})
	return name
}

// sink gives the name of a file that feeds the statements, as >(...) does.
func (d *disk) sink(stmts []*syntax.Stmt, s scope, r *reader) string {
	run := func() { r.subshell(stmts, s) }
	r.feed("", run)
	name := "/dev/fd/" + d.next()
	put(&d.sinks, name, run)
	return name
}

// found gives the path of some file below dir.
func (d *disk) found(dir string, s search) string {
	d.searches = append(d.searches, s)
	if dir == "" {
		dir = "."
	}
	return strings.TrimSuffix(dir, "/") + "/" + foundMark + strconv.Itoa(len(d.searches)-1) + foundMark
}

// search undoes found.
func (d *disk) search(name string) (dir string, s search, ok bool) {
	dir, rest, _ := strings.Cut(name, foundMark)
	number, ok := strings.CutSuffix(rest, foundMark)
	i, err := strconv.Atoi(number)
	if !ok || err != nil || i < 0 || i >= len(d.searches) {
		return "", s, false
	}
	return dir, d.searches[i], true
}

func isAbsolute(name string) bool {
	return strings.HasPrefix(name, "/") || len(name) > 2 && name[1] == ':' && (name[2] == '/' || name[2] == '\\')
}

// absolute gives the key under which the disk knows a file.
func (s *scope) absolute(name string) string {
	if isAbsolute(name) || startsUnknown(name) {
		return path.Clean(name)
	}
	return path.Join(orUnknown(s.cwd), name)
}

// store notes what is written to a file.
func (c *call) store(name, text string, appends bool) {
	if name == "/dev/null" {
		return
	}
	if run := c.disk.sinks[name]; run != nil {
		c.feed(text, run)
		return
	}
	key := c.absolute(name)
	// A write that may not happen leaves what was there.
	if appends || c.unsure > 0 {
		put(&c.disk.files, key, append(c.disk.files[key], text))
	} else {
		put(&c.disk.files, key, []string{text})
	}
}

// content gives the text of a file, and whether this command put it there.
func (c *call) content(name string) (text string, written bool) {
	if name == "-" || name == "/dev/stdin" || name == "/dev/fd/0" {
		return c.stdin, !c.stdinFile
	}
	if name == "/dev/null" {
		return "", true
	}
	if c.disk.files == nil && c.disk.fetched == nil {
		return anyText + "\n", false
	}
	key := c.absolute(name)
	if target, ok := c.disk.links[key]; ok {
		key = target
	}
	if pieces, ok := c.disk.files[key]; ok {
		text = strings.Join(pieces, "")
		c.spend(0, len(text))
		return text, true
	}
	c.spend(len(c.disk.fetched), 0)
	for _, dir := range c.disk.fetched {
		if !strings.HasPrefix(key, dir+"/") || c.facts == nil {
			continue
		}
		if there, _ := c.facts.Glob(globPattern(key)); len(there) == 0 {
			return fetched + "\n", true
		}
	}
	return anyText + "\n", false
}

// through gives the path that name leads to by a link that this command made.
func (c *call) through(name string, followLast bool) (string, bool) {
	if c.disk.links == nil || !c.spend(0, len(name)*strings.Count(name, "/")) {
		return "", false
	}
	for end := range len(name) + 1 {
		if end == 0 || end < len(name) && name[end] != '/' || end == len(name) && !followLast {
			continue
		}
		if target, ok := c.disk.links[c.absolute(name[:end])]; ok {
			return target + name[end:], true
		}
	}
	return "", false
}

// isFolder reports whether name is a folder, now or by the time the command gets here.
func (c *call) isFolder(name string) bool {
	key := c.absolute(name)
	if c.disk.folders[key] {
		return true
	}
	if c.facts == nil || !known(key) {
		return false
	}
	_, isDir := c.facts.Resolve(key)
	return isDir
}

func (c *call) makeFolder(name string) {
	for key := c.absolute(name); len(key) > 1 && !c.disk.folders[key] && c.spend(1, len(key)); key = path.Dir(key) {
		put(&c.disk.folders, key, true)
	}
}
