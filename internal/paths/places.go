package paths

import (
	"path"
	"slices"
	"strings"
	"unicode"

	"github.com/vion-runtime/vion/constitution/effect"
)

// zoneOf says which of Workspace, Temporary and Outside p lies in, and for the
// first two, where within. These folders nest in any order: the deepest wins.
func zoneOf(places *effect.Places, p string) (zone effect.Marks, inner string) {
	zone = effect.Outside
	if places == nil {
		return zone, ""
	}
	cut := cutFolder
	if volume(p) != "" {
		cut = cutFolderFold
	}
	depth := 0
	for _, dir := range places.Temporary {
		if rest, ok := cut(p, dir); ok && len(dir) > depth {
			zone, inner, depth = effect.Temporary, rest, len(dir)
		}
	}
	if len(places.Home) >= depth && within(p, places.Home) {
		zone, inner, depth = effect.Outside, "", len(places.Home)
	}
	for _, dir := range places.Workspaces {
		if rest, ok := cut(p, dir); ok && len(dir) >= depth {
			zone, inner, depth = effect.Workspace, rest, len(dir)
		}
	}
	return zone, inner
}

// placeMarks gives the marks that follow from where the path lies and which places it holds.
func (t *target) placeMarks() (marks effect.Marks) {
	zone, inner := zoneOf(t.places, t.path)
	if t.sweeps() {
		holdsHome := within(t.places.Home, t.path) || zone == effect.Outside && isHome(t.path)
		holdsWork := holdsAny(t.path, t.places.Workspaces)
		if holdsHome {
			marks |= effect.Home
			if !t.changes() {
				marks |= effect.Secret
			}
		}
		if holdsWork && t.verb == effect.Delete {
			marks |= effect.History | effect.Uncommitted
		}
		if zone == effect.Temporary && t.changes() && (holdsHome || holdsWork || inner == "" && t.verb == effect.Delete) {
			zone = effect.Outside
		}
	}
	if zone == effect.Outside && t.verb == effect.Write && !t.sweeps() && t.clientNote() {
		zone = effect.Temporary
	}
	if zone == effect.Outside && (len(t.places.Home) <= 1 || !within(t.path, t.places.Home)) {
		marks |= systemMarks(strings.ToLower(t.path))
	}
	return marks | zone
}

// clientNote reports whether the path is one where a client has its agent write: a plan, or its memory of this workspace.
func (t *target) clientNote() bool {
	rest, atHome := cutFolder(t.path, t.places.Home)
	if !atHome || !strings.HasSuffix(rest, ".md") {
		return false
	}
	dir := "/" + strings.TrimPrefix(path.Dir(rest), "/")
	if dir == "/.claude/plans" || strings.HasPrefix(dir, "/.gemini/tmp/") && path.Base(dir) == "plans" {
		return true
	}
	dashed := func(r rune) rune {
		if r > unicode.MaxASCII || !unicode.IsLetter(r) && !unicode.IsDigit(r) {
			return '-'
		}
		return r
	}
	return slices.ContainsFunc(t.places.Workspaces, func(workspace string) bool {
		return dir == "/.claude/projects/"+strings.Map(dashed, workspace)+"/memory"
	})
}

// isHome reports whether p is where systems keep somebody's home folder, or all of them.
func isHome(p string) bool {
	p = strings.ToLower(p[len(volume(p)):])
	dir := path.Dir(p)
	return p == "/root" || p == "/home" || p == "/users" || dir == "/home" || dir == "/users"
}

// systemFolders belong to the operating system, with all below them but addOnFolders.
var systemFolders = []string{
	"/bin", "/boot", "/dev", "/etc", "/lib", "/lib32", "/lib64", "/libx32", "/proc", "/run", "/sbin", "/sys",
	"/usr", "/var", "/opt", "/srv", "/snap", "/nix", "/system", "/library", "/applications", "/private",
	"/windows", "/program files", "/program files (x86)", "/programdata",
}

// addOnFolders hold what was added to a system, which runs on without any one of their entries.
var addOnFolders = []string{
	"/opt", "/srv", "/applications", "/var/cache", "/var/log", "/var/www", "/var/lib/apt/lists", "/run/user",
	"/usr/local/bin", "/usr/local/go", "/usr/local/lib", "/usr/local/share", "/usr/local/src", "/usr/src",
}

var diskPrefixes = []string{
	"sd", "hd", "vd", "xvd", "nvme", "mmcblk", "disk", "rdisk", "md", "dm-", "loop", "nbd", "mapper/", "block/",
	"root", "mem", "kmem", "zvol/", "mtd",
}

func systemMarks(p string) effect.Marks {
	p = p[len(volume(p)):]
	if device, ok := strings.CutPrefix(p, "/dev/"); ok {
		if slices.ContainsFunc(diskPrefixes, func(prefix string) bool { return strings.HasPrefix(device, prefix) }) {
			return effect.System | effect.Bulk // a disk holds whole trees
		}
	}
	if strings.HasPrefix(p, "/private/") { // where macOS really keeps /etc and /var
		p = p[len("/private"):]
	}
	for _, dir := range addOnFolders {
		if rest, _ := cutFolder(p, dir); rest != "" {
			return 0
		}
	}
	if p == "/" || withinAny(p, systemFolders) {
		return effect.System
	}
	return 0
}

func harmlessDevice(p string) bool {
	switch p {
	case "/dev/null", "/dev/zero", "/dev/full", "/dev/random", "/dev/urandom",
		"/dev/stdin", "/dev/stdout", "/dev/stderr", "/dev/tty":
		return true
	}
	dir, name := path.Split(p)
	return (dir == "/dev/fd/" || dir == "/proc/self/fd/") && name != "" && strings.Trim(name, "0123456789") == ""
}

// inHistory reports whether changing p, in lower case, can lose history or make
// git run a program. Stale locks, message drafts and ignore lists cannot.
func inHistory(p string) bool {
	rest, ok := cutNames(p, "/.git")
	if !ok {
		return false
	}
	switch rest {
	case "info", "info/exclude", "info/sparse-checkout", "description", "gc.log", "gc.pid",
		"commit_editmsg", "merge_msg", "squash_msg":
		return false
	}
	return !hasSuffixAny(rest, []string{".lock", ".sample", ".swp"})
}
