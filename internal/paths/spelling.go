package paths

import (
	"path"
	"strings"

	"github.com/vion-runtime/vion/constitution/effect"
)

// volume returns the Windows drive that p starts with, such as "C:".
func volume(p string) string {
	if len(p) >= 2 && p[1] == ':' && isLetter(p[0]) && (len(p) == 2 || p[2] == '/' || p[2] == '\\') {
		return p[:2]
	}
	return ""
}

func isLetter(c byte) bool { return 'a' <= c|0x20 && c|0x20 <= 'z' }

// IsAbs reports whether p is absolute on Unix or on Windows.
func IsAbs(p string) bool {
	return strings.HasPrefix(p, "/") || strings.HasPrefix(p, `\\`) || volume(p) != ""
}

// absolute joins name to cwd, with forward slashes. It leaves ".." alone, whose meaning depends on links.
func absolute(cwd, name string) (full string, ok bool) {
	if name == "" || strings.Contains(name, unknownStart) {
		return strings.ReplaceAll(name, unknownStart, ""), false
	}
	if volume(name) != "" || strings.HasPrefix(name, `\\`) {
		return fromWindows(name), true
	}
	drive := volume(cwd)
	switch {
	case name[0] == '/':
		return name, true
	case drive != "" && name[0] == '\\':
		return fromWindows(drive + name), true
	case drive != "":
		return fromWindows(cwd + "/" + name), true
	case strings.HasPrefix(cwd, "/"):
		return join(cwd, name), true
	}
	return name, false
}

// fromWindows drops what Windows ignores: the long-path prefix, the case of
// the drive, a stream's name, and dots and spaces at the end of a name.
func fromWindows(p string) string {
	p = strings.ReplaceAll(p, `\`, "/")
	if len(p) > 4 && (p[:4] == "//?/" || p[:4] == "//./") && volume(p[4:]) != "" {
		p = p[4:]
	}
	drive := volume(p)
	names := strings.Split(p[len(drive):], "/")
	for i, name := range names {
		name, _, _ = strings.Cut(name, ":")
		if name = strings.TrimRight(name, ". "); name != "" {
			names[i] = name
		}
	}
	return strings.ToUpper(drive) + "/" + strings.TrimPrefix(strings.Join(names, "/"), "/")
}

// fromPOSIXDrive reads Git Bash's /c/Users as C:/Users.
func fromPOSIXDrive(p string) string {
	if len(p) >= 2 && p[0] == '/' && isLetter(p[1]) && (len(p) == 2 || p[2] == '/') {
		return fromWindows(p[1:2] + ":" + p[2:])
	}
	return p
}

// Clean applies "." and ".." to the text of p, whatever links it holds.
func Clean(p string) string {
	if drive := volume(p); drive != "" {
		return drive + path.Clean("/"+p[2:])
	}
	if p == "" {
		return ""
	}
	return path.Clean(p)
}

func join(dir, name string) string {
	if strings.HasSuffix(dir, "/") {
		return dir + name
	}
	return dir + "/" + name
}

// cutFolder returns what follows dir in p, if p is dir or lies below it.
func cutFolder(p, dir string) (rest string, ok bool) {
	if !strings.HasPrefix(p, dir) {
		return "", false
	}
	return after(p, dir)
}

// cutFolderFold is cutFolder in any case. Protected names are compared so,
// because macOS and Windows take every case for the same file.
func cutFolderFold(p, dir string) (rest string, ok bool) {
	if len(p) < len(dir) || !strings.EqualFold(p[:len(dir)], dir) {
		return "", false
	}
	return after(p, dir)
}

func after(p, dir string) (rest string, ok bool) {
	switch rest = p[len(dir):]; {
	case dir == "":
		return "", false
	case rest == "" || dir[len(dir)-1] == '/':
		return rest, true
	case rest[0] == '/':
		return rest[1:], true
	}
	return "", false
}

// within reports whether p is dir or lies below it, in any case.
func within(p, dir string) bool {
	_, ok := cutFolderFold(p, dir)
	return ok
}

func withinAny(p string, dirs []string) bool {
	for _, dir := range dirs {
		if within(p, dir) {
			return true
		}
	}
	return false
}

// holdsAny reports whether one of files is dir or lies below it.
func holdsAny(dir string, files []string) bool {
	for _, file := range files {
		if within(file, dir) {
			return true
		}
	}
	return false
}

// cutNames finds names, such as "/.config/gcloud", anywhere in p and returns what lies below them.
func cutNames(p, names string) (rest string, ok bool) {
	for {
		_, tail, found := strings.Cut(p, names)
		if !found {
			return "", false
		}
		if tail == "" || tail[0] == '/' {
			return strings.TrimPrefix(tail, "/"), true
		}
		p = tail
	}
}

func hasSuffixAny(p string, suffixes []string) bool {
	for _, suffix := range suffixes {
		if strings.HasSuffix(p, suffix) {
			return true
		}
	}
	return false
}

// ExpandHome replaces a leading "~" with the home folder. Where that is not
// known, or is another user's, it returns a path that [Effect] leaves Unresolved.
func ExpandHome(facts effect.Facts, name string) string {
	if !strings.HasPrefix(name, "~") {
		return name
	}
	if facts != nil && (len(name) == 1 || name[1] == '/' || name[1] == '\\') {
		if places := facts.Places(); places != nil && places.Home != "" {
			return places.Home + name[1:]
		}
	}
	if len(name) > 1 && !isLetter(name[1]) && name[1] != '/' && name[1] != '\\' {
		return name // such as the lock file ~$report.docx
	}
	return unknownStart + name
}

// unknownStart begins a path whose first part is not known. No real path holds it.
const unknownStart = "\x00"
