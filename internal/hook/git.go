package hook

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"os/exec"
	"path/filepath"
	"strings"

	"github.com/vion-runtime/vion/internal/deployment"
	"github.com/vion-runtime/vion/internal/durable"
)

const excludeNote = "# vion hook install: this file holds paths of this machine\n"

func git(dir string, args ...string) (string, error) {
	cmd := exec.Command("git", args...)
	cmd.Dir, cmd.Env = dir, deployment.ChildEnv()
	out, err := cmd.Output()
	var failed *exec.ExitError
	if errors.As(err, &failed) && len(failed.Stderr) > 0 {
		reason, _, _ := strings.Cut(string(failed.Stderr), "\n")
		err = errors.New(reason)
	}
	return strings.TrimRight(string(out), "\r\n"), err
}

// workTree is the top of the git work tree that holds a resolved path, if one does.
func workTree(path string) string {
	for dir := path; ; dir = filepath.Dir(dir) {
		if _, err := os.Lstat(filepath.Join(dir, ".git")); err == nil {
			return dir
		}
		if dir == filepath.Dir(dir) {
			return ""
		}
	}
}

// A GitState says what git makes of a file.
type GitState int

// Private is a file that git ignores, or that lies in no repository. Exposed is one that "git add" would take.
const (
	Private GitState = iota
	Exposed
	Tracked
)

// InGit asks git about a file, which need not exist.
func InGit(path string) (GitState, error) {
	path = resolve(path)
	top := workTree(path)
	if top == "" {
		return Private, nil
	}
	listed, err := git(top, "--literal-pathspecs", "ls-files", "--", path)
	switch {
	case err != nil && !isRepository(top):
		return Private, nil
	case err != nil:
		return Tracked, fmt.Errorf("git cannot say whether it tracks %s: %w", path, err)
	case listed != "":
		return Tracked, nil
	}
	if _, err := git(top, "check-ignore", "-q", "--", path); err != nil {
		return Exposed, nil
	}
	return Private, nil
}

// isRepository is false where .git is a folder that git did not make.
func isRepository(top string) bool {
	_, err := os.Stat(filepath.Join(top, ".git", "HEAD"))
	return !errors.Is(err, fs.ErrNotExist)
}

// exclusion gives the file of this clone's own ignore rules, its text, and the lines that name a resolved path there.
func exclusion(path string) (file, text, lines string, err error) {
	top := workTree(path)
	if file, err = git(top, "rev-parse", "--git-path", "info/exclude"); err != nil {
		return "", "", "", err
	}
	if !filepath.IsAbs(file) {
		file = filepath.Join(top, file)
	}
	data, err := os.ReadFile(file)
	if errors.Is(err, fs.ErrNotExist) {
		err = nil
	}
	pattern := strings.NewReplacer(`\`, `\\`, "*", `\*`, "?", `\?`, "[", `\[`).Replace(filepath.ToSlash(strings.TrimPrefix(path, top)))
	return resolve(file), string(data), excludeNote + pattern + "\n", err
}

// exclude keeps a file from being committed, with a rule that is not committed either.
func exclude(path string) error {
	file, text, lines, err := exclusion(path)
	if err != nil {
		return err
	}
	if !strings.Contains(text, lines) {
		if text != "" && !strings.HasSuffix(text, "\n") {
			text += "\n"
		}
		if err := errors.Join(durable.MkdirAll(filepath.Dir(file), 0o755), durable.WriteFile(file, []byte(text+lines), 0o644)); err != nil {
			return err
		}
	}
	if state, _ := InGit(path); state != Private {
		unexclude(path)
		return fmt.Errorf("a .gitignore has %s committed; take out its \"!\" rule, or install with --user", path)
	}
	return nil
}

// unexclude takes back what exclude did. A rule that stays does no harm.
func unexclude(path string) {
	// Worktrees share their rules, and another may still hold a hook.
	if top := workTree(path); top == "" {
		return
	} else if trees, _ := git(top, "worktree", "list"); strings.Contains(trees, "\n") {
		return
	}
	if file, text, lines, err := exclusion(path); err == nil && strings.Contains(text, lines) {
		_ = durable.WriteFile(file, []byte(strings.Replace(text, lines, "", 1)), 0o644)
	}
}

// Project is the folder whose settings the client reads for the deployment at root: that folder
// itself, or the worktree of its repository in which the user stands. With no root, it is the
// nearest folder below the user's own that has a hook.
func (c *Client) Project(root string) string {
	cwd, _ := os.Getwd()
	if root == "" {
		home, _ := os.UserHomeDir()
		for dir := cwd; dir != home && dir != filepath.Dir(dir); dir = filepath.Dir(dir) {
			if Mentioned(c.ProjectFile(dir)) {
				return dir
			}
		}
		return cwd
	}
	if top := workTree(resolve(cwd)); top != "" && top != root {
		if common, err := git(top, "rev-parse", "--path-format=absolute", "--git-common-dir"); err == nil && SameFile(common, filepath.Join(root, ".git")) {
			return top
		}
	}
	return root
}
