package deployment

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"os/exec"
	"slices"
	"strings"

	"github.com/joho/godotenv"

	"github.com/vion-runtime/vion/internal/durable"
	"github.com/vion-runtime/vion/internal/markdown"
)

// The variables that hold secrets, and those that tell a child process whose run it is.
const (
	TokenVar    = "VION_AUTH_TOKEN"
	BotTokenVar = "TELEGRAM_BOT_TOKEN"
	RunVar      = "VION_RUN"
	AgentVar    = "VION_AGENT"
)

const envName = ".env"

// Env holds the variables of a .env file. They are never put into the
// process's own environment, where a child would inherit them.
type Env map[string]string

// Get prefers the process's environment to the file.
func (e Env) Get(name string) string {
	if value, forced := e["="+name]; forced {
		return value
	}
	if value := strings.TrimSpace(os.Getenv(name)); value != "" {
		return value
	}
	return strings.TrimSpace(e[name])
}

// Force gives a variable a value that even the process's environment does not override.
func (e Env) Force(name, value string) { e["="+name] = value } // no name in a file holds "="

// EnvPath is where the deployment's .env lies.
func (d *Deployment) EnvPath() string { return d.Path(envName) }

// ReadEnv reads .env. A missing one is empty.
func (d *Deployment) ReadEnv() (Env, error) {
	text, err := d.envText()
	if err != nil {
		return nil, err
	}
	env, err := godotenv.Unmarshal(text)
	if err != nil {
		// The library's message quotes the rest of the file, secrets and all.
		return nil, fmt.Errorf("%s:%d: expected NAME=value, with every quote closed", d.EnvPath(), firstBadLine(text))
	}
	return env, nil
}

func (d *Deployment) envText() (string, error) {
	data, err := os.ReadFile(d.EnvPath())
	if errors.Is(err, fs.ErrNotExist) {
		return "", nil
	}
	if err != nil {
		return "", err
	}
	return markdown.Decode(d.EnvPath(), string(data))
}

// firstBadLine is the line after the longest start of text that parses.
func firstBadLine(text string) int {
	lines := strings.SplitAfter(text, "\n")
	for n := len(lines) - 1; n > 0; n-- {
		if _, err := godotenv.Unmarshal(strings.Join(lines[:n], "")); err == nil {
			return n + 1
		}
	}
	return 1
}

// ErrEnvTracked is returned instead of writing a secret into a file that git tracks.
var ErrEnvTracked = errors.New("git tracks .env")

// WriteToken puts the owner's token into .env, keeping every other line, and has git ignore the file.
func (d *Deployment) WriteToken(token string) error {
	if d.git("ls-files", "--error-unmatch", envName) {
		return ErrEnvTracked
	}
	text, err := d.envText()
	if err != nil {
		return err
	}
	if err := d.ignoreEnv(); err != nil {
		return err
	}
	setting, found := TokenVar+"="+token+"\n", false
	lines := slices.Collect(strings.Lines(text))
	for i, line := range lines {
		if vars, err := godotenv.Unmarshal(line); err == nil {
			if _, sets := vars[TokenVar]; sets {
				lines[i], found = setting, true
			}
		}
	}
	if text = strings.Join(lines, ""); !found {
		text = withNewline(text) + setting
	}
	path := d.EnvPath()
	if target, err := resolve(path); err == nil {
		path = target // a link stays a link
	}
	return durable.WriteFile(path, []byte(text), 0o600)
}

func (d *Deployment) ignoreEnv() error {
	path := d.Path(".gitignore")
	old, err := os.ReadFile(path)
	if err != nil && !errors.Is(err, fs.ErrNotExist) {
		return err
	}
	if slices.Contains(strings.Fields(string(old)), envName) || d.git("check-ignore", "-q", envName) {
		return nil
	}
	return durable.WriteFile(path, []byte(withNewline(string(old))+envName+"\n"), 0o644)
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

// ChildEnv is this process's environment without the owner's secrets, under whatever name they stand in it.
func ChildEnv(secrets ...string) []string {
	secrets = append(slices.Clip(secrets), os.Getenv(TokenVar), os.Getenv(BotTokenVar))
	return slices.DeleteFunc(os.Environ(), func(setting string) bool {
		name, value, _ := strings.Cut(setting, "=")
		return name == TokenVar || name == BotTokenVar ||
			slices.ContainsFunc(secrets, func(secret string) bool { return len(secret) >= 8 && strings.Contains(value, secret) })
	})
}
