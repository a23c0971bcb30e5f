// Package patch finds the files that a patch changes. It reads unified, context
// and git diffs, and the envelope of the apply_patch tool.
package patch

import (
	"strconv"
	"strings"

	"github.com/vion-runtime/vion/constitution/effect"
)

// Start opens the text of the apply_patch tool.
const Start = "*** Begin Patch"

// Prefixes, as the number of folders to strip, takes off a/ and b/ and nothing else.
const Prefixes = -1

// A Change is one act on one file.
type Change struct {
	Verb effect.Verb
	Name string
	// Doubtful is set where the header stands within a hunk, and so is most likely a line of some file.
	Doubtful bool
}

// Changes lists what a patch does, where strip leading folders are taken off the names of a diff.
func Changes(text string, strip int) []Change {
	r := reader{strip: strip}
	for line := range strings.Lines(text) {
		line = strings.TrimRight(line, "\r\n")
		bare := strings.TrimLeft(line, " \t")
		inHunk := r.old > 0 || r.new > 0
		r.doubtful = inHunk || r.updating && bare != line
		if !r.envelope(bare) {
			if r.doubtful = inHunk || r.updating; !r.doubtful {
				line = bare // patch takes a diff that is indented as a whole
			}
			r.diff(line)
		}
		r.count(line)
		r.previous = line
	}
	return r.changes
}

type reader struct {
	strip    int
	changes  []Change
	previous string
	doubtful bool

	updating bool   // within the hunks of an "Update File"
	updated  string // its name
	old, new int    // the lines that a unified hunk still has, on each side
}

func (r *reader) add(verb effect.Verb, name string) {
	if name = strings.TrimSpace(name); name != "/dev/null" {
		r.changes = append(r.changes, Change{verb, name, r.doubtful})
	}
}

func (r *reader) move(from, to string) {
	r.add(effect.Read, from)
	r.add(effect.Delete, from)
	r.add(effect.Write, to)
}

// envelope reads a header of apply_patch, and reports whether the line is one.
func (r *reader) envelope(line string) bool {
	header, name, _ := strings.Cut(strings.TrimSpace(line), ":")
	switch header {
	case "*** Add File", "*** Update File":
		r.updated = name
		r.add(effect.Write, name)
	case "*** Delete File":
		r.add(effect.Delete, name)
	case "*** Move to":
		r.move(r.updated, name)
		return true
	case "*** End Patch":
	default:
		return false
	}
	if !r.doubtful {
		r.updating = header == "*** Update File"
	}
	return true
}

func (r *reader) diff(line string) {
	follows := func(first, second string) bool {
		return strings.HasPrefix(line, second) && strings.HasPrefix(r.previous, first)
	}
	switch {
	case follows("--- ", "+++ "), follows("*** ", "--- ") && !r.updating && !strings.HasSuffix(line, " ----"):
		from, to := r.name(r.previous[4:]), r.name(line[4:])
		if to == "/dev/null" {
			r.add(effect.Delete, from)
		} else if r.add(effect.Write, to); from != to {
			r.add(effect.Write, from) // patch takes whichever exists
		}
	case follows("rename from ", "rename to "):
		r.move(r.unprefixed(r.previous[len("rename from "):]), r.unprefixed(line[len("rename to "):]))
	case strings.HasPrefix(line, "copy from "):
		r.add(effect.Read, r.unprefixed(line[len("copy from "):]))
	case strings.HasPrefix(line, "Index: "):
		r.add(effect.Write, r.name(line[len("Index: "):]))
	case strings.HasPrefix(line, "diff --git "): // all that a change of mode or of a binary file has
		at := max(strings.LastIndex(line, " b/"), strings.LastIndex(line, ` "b/`))
		if at < 0 {
			at = strings.LastIndexByte(line, ' ')
		}
		r.add(effect.Write, r.name(line[at+1:]))
	}
}

// count follows the extent of a hunk that opens with "@@ -1,5 +1,6 @@".
func (r *reader) count(line string) {
	switch {
	case strings.HasPrefix(line, "@@ -") && !r.updating:
		before, after, _ := strings.Cut(line, " +")
		after, _, _ = strings.Cut(after, " ")
		r.old, r.new = extent(before), extent(after)
	case strings.HasPrefix(line, "-"):
		r.old--
	case strings.HasPrefix(line, "+"):
		r.new--
	case line == "" || line[0] == ' ':
		r.old, r.new = r.old-1, r.new-1
	case line[0] != '\\':
		r.old, r.new = 0, 0
	}
}

func extent(lines string) int {
	_, size, given := strings.Cut(lines, ",")
	if !given {
		return 1
	}
	n, _ := strconv.Atoi(size) // without a size, what follows is taken for headers
	return n
}

// name gives the file of a header, which a date may follow.
func (r *reader) name(header string) string {
	name, _, dated := strings.Cut(header, "\t")
	if first, rest, _ := strings.Cut(name, " "); !dated && strings.Count(rest, ":") >= 2 {
		name = first
	}
	name = unquote(strings.TrimSpace(name))
	if r.strip == Prefixes && (strings.HasPrefix(name, "a/") || strings.HasPrefix(name, "b/")) {
		return name[2:]
	}
	return stripped(name, r.strip)
}

// unprefixed gives a file that git names without its a/ or b/.
func (r *reader) unprefixed(name string) string { return stripped(unquote(name), r.strip-1) }

func stripped(name string, folders int) string {
	for ; folders > 0 && name != "/dev/null"; folders-- {
		_, rest, ok := strings.Cut(name, "/")
		if !ok {
			break
		}
		name = strings.TrimLeft(rest, "/")
	}
	return name
}

func unquote(name string) string {
	if plain, err := strconv.Unquote(name); err == nil && name[0] == '"' {
		return plain
	}
	return name
}
