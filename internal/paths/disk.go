package paths

import (
	"bytes"
	"slices"
	"strings"
)

// These links differ from one process to the next. Resolve stops at selfCwd and
// leaves the rest as written, for the reader to fill in the action's folder. It
// answers selfProgram with the running vion binary.
const (
	selfCwd     = "/proc/self/cwd"
	selfProgram = "/proc/self/exe"
)

const (
	maxLinks   = 64     // no system follows more, so a path with more leads nowhere
	maxMatches = 1024   // of one glob
	maxScanned = 20_000 // names looked at for one glob
)

// A disk is a tree of files: the real one, or one in memory.
type disk interface {
	// stat looks at p without following it. link is empty unless p is one.
	stat(p string) (link string, isDir, exists bool)
	// list returns at most limit names in dir.
	list(dir string, limit int) []string
}

// walk resolves p as the kernel does, one name at a time. With no disk it
// knows of no links. It takes the folder known, if given, as resolved.
func walk(d disk, known, p string) (resolved string, isDir bool) {
	if rest, ok := cutFolder(p, known); ok && volume(p) == "" && known != "/" {
		return walkFrom(d, "", known, rest)
	}
	drive := volume(p)
	return walkFrom(d, drive, "", p[len(drive):])
}

func walkFrom(d disk, drive, start, rest string) (resolved string, isDir bool) {
	at := append(make([]byte, 0, 256), start...)
	isDir = d != nil
	missing, links := 0, 0 // names at the end of at that do not exist; links followed
	for rest != "" {
		var name string
		name, rest, _ = strings.Cut(rest, "/")
		if name == "" || name == "." {
			continue
		}
		if name == ".." {
			at = at[:max(0, bytes.LastIndexByte(at, '/'))]
			missing = max(0, missing-1)
			isDir = d != nil && missing == 0
			continue
		}
		parent := len(at)
		at = append(append(at, '/'), name...)
		switch string(at) {
		case "/proc/self", "/proc/thread-self":
			at, missing, isDir = append(at[:0], "/proc/self"...), 1, false
			continue
		case "/proc/self/root":
			at, missing, isDir = at[:0], 0, d != nil
			continue
		case selfCwd:
			return strings.TrimSuffix(selfCwd+"/"+rest, "/"), false
		}
		if missing > 0 || d == nil {
			missing++
			continue
		}
		var link string
		var exists bool
		link, isDir, exists = d.stat(drive + string(at))
		if !exists || link != "" && links == maxLinks {
			missing = 1
		} else if link != "" {
			links++
			at, isDir = at[:parent], true
			if to := volume(link); to != "" {
				drive, link = to, link[len(to):]
			}
			if strings.HasPrefix(link, "/") {
				at = at[:0]
			}
			rest = link + "/" + rest
		}
	}
	if len(at) == 0 {
		return drive + "/", isDir
	}
	return drive + string(at), isDir
}

// expand lists what pattern matches, in order, and gives up on a huge tree.
func expand(d disk, pattern string) (matches []string, ok bool) {
	dir, rest := splitPattern(pattern)
	if rest == "" {
		if _, _, exists := d.stat(dir); !exists {
			return nil, true
		}
		return []string{dir}, true
	}
	matches = []string{dir}
	budget := maxScanned
	for part := range strings.SplitSeq(rest, "/") {
		if part == "" {
			continue
		}
		var next []string
		wanted := newMatcher(part)
		for _, dir := range matches {
			if budget--; !hasWildcard(part) {
				resolved, _ := walk(d, "", dir)
				if _, _, exists := d.stat(Clean(join(resolved, unescape(part)))); exists {
					next = append(next, join(dir, unescape(part)))
				}
			} else {
				names := d.list(dir, max(1, budget+1))
				budget -= len(names)
				for _, name := range names {
					if wanted.match(name) {
						next = append(next, join(dir, name))
					}
				}
			}
			if budget < 0 || len(next) > maxMatches {
				return nil, false
			}
		}
		matches = next
	}
	slices.Sort(matches)
	return matches, true
}
