package deployment

import (
	"errors"
	"io/fs"
	"os"
	"os/exec"
	"slices"
	"strings"

	"github.com/vion-runtime/vion/internal/durable"
)

// ErrTracked is returned for a file that should be private and that git tracks.
var ErrTracked = errors.New("git tracks it")

// WriteToken puts the owner's token into .env, keeping every other line.
func (d *Deployment) WriteToken(token string) error {
	text, err := d.envText()
	if err != nil {
		return err
	}
	if err := d.Hide(envName); err != nil {
		return err
	}
	setting, found := TokenVar+"="+token+"\n", false
	lines := slices.Collect(strings.Lines(text))
	for i, line := range lines {
		if setsToken(line) {
			lines[i], found = setting, true
		}
	}
	if text = strings.Join(lines, ""); !found {
		text = withNewline(text) + setting
	}
	return durable.WriteFile(throughLinks(d.EnvPath()), []byte(text), 0o600)
}

// Hide keeps a file from other users and out of git.
func (d *Deployment) Hide(stored string) error {
	if err := os.Chmod(d.Path(stored), 0o600); err != nil && !errors.Is(err, fs.ErrNotExist) {
		return err
	}
	if d.git("ls-files", "--error-unmatch", "--", stored) {
		return ErrTracked
	}
	path := throughLinks(d.Path(".gitignore"))
	old, err := os.ReadFile(path)
	if err != nil && !errors.Is(err, fs.ErrNotExist) {
		return err
	}
	if slices.Contains(strings.Fields(string(old)), stored) || d.git("check-ignore", "-q", "--", stored) {
		return nil
	}
	return WriteDocument(path, withNewline(string(old))+stored+"\n")
}

// git reports whether a git command succeeds in the deployment's folder.
func (d *Deployment) git(args ...string) bool {
	cmd := exec.Command("git", args...)
	cmd.Dir, cmd.Env = d.Root, ChildEnv()
	return cmd.Run() == nil
}

func withNewline(text string) string {
	if text == "" || strings.HasSuffix(text, "\n") {
		return text
	}
	return text + "\n"
}

// throughLinks is the file to replace so that a link stays a link.
func throughLinks(path string) string {
	if target, err := resolve(path); err == nil {
		return target
	}
	return path
}
