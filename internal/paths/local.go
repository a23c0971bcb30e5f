package paths

import (
	"errors"
	"io"
	"io/fs"
	"os"
	"path"
	"path/filepath"
	"runtime"
	"slices"
	"strings"
	"sync"

	"github.com/vion-runtime/vion/constitution/effect"
)

// Local returns the facts of this machine for the workspace at root. The caller
// gives Law, State and Keys, absolute or relative to root; Home and Temporary
// are found unless given. Nothing is looked up before it is asked for, and
// links, listings and worktrees are looked up anew each time, so one value can
// serve many goroutines for the life of a process.
func Local(root string, places effect.Places) effect.Facts {
	return &local{fixed: sync.OnceValue(func() *effect.Places { return findPlaces(root, places) })}
}

type local struct {
	fixed func() *effect.Places
}

var program = sync.OnceValue(func() string {
	name, err := os.Executable()
	if err != nil {
		return selfProgram
	}
	return realPath("", name)
})

func (l *local) Places() *effect.Places {
	places := l.fixed()
	trees := worktrees(places.Workspaces[0], places.Home)
	if len(trees) == 0 {
		return places
	}
	wider := *places
	wider.Workspaces = slices.Concat(places.Workspaces, trees)
	return &wider
}

func (l *local) Resolve(p string) (string, bool) {
	if p == selfProgram {
		return program(), false
	}
	return walk(osDisk{}, l.fixed().Workspaces[0], p)
}

func (l *local) Glob(pattern string) ([]string, bool) {
	if dir, ok := strings.CutPrefix(pattern, installedHooks); ok {
		return installedWithin(l.fixed().Workspaces[0], dir), true
	}
	return expand(osDisk{}, pattern)
}

// realPath resolves a native path that starts from dir, or from the current folder.
func realPath(dir, name string) string {
	if dir == "" && !filepath.IsAbs(name) {
		dir, _ = os.Getwd() // without it the name stays relative, and matches no path
	}
	full, ok := absolute(dir, name)
	if ok {
		full, _ = walk(osDisk{}, "", full)
	}
	return full
}

func findPlaces(root string, given effect.Places) *effect.Places {
	root = realPath("", filepath.Clean(root))
	places := &effect.Places{Home: given.Home, Workspaces: []string{root}}
	if places.Home == "" {
		places.Home, _ = os.UserHomeDir() // with no home, "~" is unresolved
	}
	if places.Home != "" {
		places.Home = realPath(root, places.Home)
	}
	if given.Temporary == nil {
		given.Temporary = []string{os.TempDir()}
		if runtime.GOOS != "windows" {
			given.Temporary = append(given.Temporary, "/tmp", "/var/tmp", "/dev/shm")
		}
	}
	// A file that is a link is protected under its own name as well as its target's.
	add := func(list *[]string, names []string, how How) {
		for _, name := range names {
			full, ok := absolute(root, name)
			if !ok {
				continue
			}
			p, _ := resolve(rooted(root), full, how)
			if p != "/" && !slices.Contains(*list, p) {
				*list = append(*list, p)
			}
		}
	}
	add(&places.Workspaces, given.Workspaces, 0)
	add(&places.Temporary, given.Temporary, 0)
	for _, how := range []How{0, NoFollow} {
		add(&places.Law, given.Law, how)
		add(&places.State, given.State, how)
		add(&places.Keys, given.Keys, how)
	}
	return places
}

func rooted(root string) effect.Facts {
	return &local{fixed: func() *effect.Places { return &effect.Places{Workspaces: []string{root}} }}
}

// worktrees lists the other working trees of the repository at root.
func worktrees(root, home string) (trees []string) {
	common := join(root, ".git")
	// Most repositories have none, which takes one look: where .git is a file, the error is another.
	if _, err := os.Lstat(common + "/worktrees"); runtime.GOOS != "windows" && os.IsNotExist(err) {
		return nil
	}
	_, isDir, exists := osDisk{}.stat(common)
	if !exists {
		return nil
	}
	if !isDir {
		own := pointer(common, "gitdir:")
		if common = pointer(join(own, "commondir"), ""); own == "" || common == "" {
			return nil
		}
		if path.Base(common) == ".git" {
			trees = append(trees, path.Dir(common))
		}
	}
	admin := join(common, "worktrees")
	for _, name := range (osDisk{}).list(admin, maxMatches) {
		// Only a tree that points back is one: a file in .git cannot claim any folder that it likes.
		marker := pointer(join(admin, name)+"/gitdir", "")
		if marker != "" && pointer(marker, "gitdir:") == join(admin, name) {
			trees = append(trees, path.Dir(marker))
		}
	}
	slices.Sort(trees)
	return slices.DeleteFunc(trees, func(tree string) bool { return tree == root || within(home, tree) })
}

// pointer reads one of git's files that hold a path.
func pointer(file, prefix string) string {
	if info, err := os.Stat(file); err != nil || !info.Mode().IsRegular() || info.Size() > maxPath {
		return ""
	}
	text, err := os.ReadFile(file)
	name, ok := strings.CutPrefix(string(text), prefix)
	if err != nil || !ok {
		return ""
	}
	return realPath(path.Dir(file), strings.TrimSpace(name))
}

type osDisk struct{}

func (osDisk) stat(p string) (link string, isDir, exists bool) {
	if volume(p) != "" && runtime.GOOS != "windows" {
		return "", false, false
	}
	info, err := os.Lstat(p)
	if err != nil {
		return "", false, false
	}
	if info.Mode()&(fs.ModeSymlink|fs.ModeIrregular) != 0 { // a junction on Windows is irregular
		link, _ = os.Readlink(p) // what cannot be read as a link is taken as it stands
	}
	return filepath.ToSlash(link), info.IsDir(), true
}

func (osDisk) list(dir string, limit int) []string {
	f, err := os.Open(join(dir, ".")) // the dot refuses a pipe, whose opening would wait
	if err != nil {
		return nil
	}
	defer f.Close()
	names, err := f.Readdirnames(limit)
	if err != nil && !errors.Is(err, io.EOF) {
		return nil
	}
	return names
}
