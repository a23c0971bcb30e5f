package deployment

import (
	"errors"
	"fmt"
	"io/fs"
	"maps"
	"os"
	"strings"
	"sync"

	"github.com/joho/godotenv"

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

// ReadEnv reads .env. A missing one is empty. With an error it still returns the lines before the bad one.
func (d *Deployment) ReadEnv() (Env, error) {
	text, err := d.envText()
	if err != nil {
		return nil, err
	}
	lines := strings.SplitAfter(text, "\n")
	env, err := godotenv.Unmarshal(text)
	// The library's message quotes the rest of the file, secrets and all, so the line is found here.
	for n := min(len(lines), maxEnvLines) - 1; err != nil; n-- {
		if env, err := godotenv.Unmarshal(strings.Join(lines[:n], "")); err == nil {
			return env, fmt.Errorf("%s:%d: expected NAME=value, with only letters, digits and _ in the name, and every quote closed", d.EnvPath(), n+1)
		}
	}
	for n, line := range lines {
		if _, value, _ := strings.Cut(line, "="); strings.Contains(value, "$") && setsToken(line) && !strings.Contains(env[TokenVar], "$") {
			delete(env, TokenVar)
			return env, fmt.Errorf("%s:%d: the $ in the token would be read as a variable; put the token in single quotes", d.EnvPath(), n+1)
		}
	}
	return env, nil
}

// maxEnvLines bounds the search for a bad line.
const maxEnvLines = 2000

func setsToken(line string) bool {
	vars, _ := godotenv.Unmarshal(line) // a line that does not parse sets nothing
	_, sets := vars[TokenVar]
	return sets
}

func (d *Deployment) envText() (string, error) {
	info, err := os.Stat(d.EnvPath())
	if errors.Is(err, fs.ErrNotExist) || err == nil && info.IsDir() { // a Python environment often has that name
		return "", nil
	}
	data, err := os.ReadFile(d.EnvPath())
	if err != nil {
		return "", err
	}
	return markdown.Decode(d.EnvPath(), string(data))
}

// An EnvFile is .env as it is now, for a process that outlives changes to it.
type EnvFile struct {
	deployment *Deployment
	path       string

	mu      sync.Mutex
	read    *EnvState
	matched stamp
}

// An EnvState is one reading of .env. The same pointer is returned until the file changes.
type EnvState struct {
	Env
	Err error
}

// EnvFile follows .env, or nothing where that is the application's.
func (d *Deployment) EnvFile() *EnvFile {
	return &EnvFile{deployment: d, path: d.EnvPath(), read: new(EnvState)}
}

// Now returns the file's variables.
func (f *EnvFile) Now() *EnvState {
	f.mu.Lock()
	defer f.mu.Unlock()
	if !f.deployment.Copy.ReadsEnv {
		return f.read
	}
	now, changed := stampOf(f.path)
	if now != (stamp{}) && now == f.matched {
		return f.read
	}
	if f.matched = (stamp{}); settled(changed) {
		f.matched = now
	}
	if env, err := f.deployment.ReadEnv(); !maps.Equal(env, f.read.Env) || fmt.Sprint(err) != fmt.Sprint(f.read.Err) {
		f.read = &EnvState{env, err}
	}
	return f.read
}
