package hook

import (
	"bytes"
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"time"

	"github.com/tidwall/gjson"

	"github.com/vion-runtime/vion/internal/deployment"
)

// An Installation is what a settings file holds of ours.
type Installation struct {
	// Hooks lists each command once.
	Hooks []Installed
	// Gaps say where a call would pass unjudged. Installing again closes them.
	Gaps []string
}

// An Installed is a command as it stands in the settings.
type Installed struct {
	Command
	argv []string
}

// Inspect reads a settings file. A missing one holds nothing.
func Inspect(c *Client, file string) (Installation, error) {
	var found Installation
	d, err := load(c, file)
	if err != nil {
		return found, err
	}
	settings := gjson.ParseBytes(d.standard())
	for _, event := range c.events() {
		covered := false
		for _, entry := range settings.Get("hooks." + event).Array() {
			for _, handler := range append(entry.Get("hooks").Array(), entry) {
				covered = found.note(c, handler) && slices.Contains([]string{"", "*", ".*"}, entry.Get("matcher").String()) || covered
			}
		}
		if !covered {
			found.gap(event + " is not hooked for every tool")
		}
	}
	return found, nil
}

// SettingsFiles lists the files, of a project and of the user, that can turn the client's hooks off.
func (c *Client) SettingsFiles(project string) []string {
	files := []string{c.ProjectFile(project), filepath.Join(project, c.folder, c.userFile)}
	if user, err := c.UserFile(); err == nil {
		files = append(files, user)
	}
	files = slices.Compact(files)
	if c.dialect == codex {
		for _, file := range files {
			files = append(files, filepath.Join(filepath.Dir(file), "config.toml"))
		}
	}
	return files
}

// Proxied names a file in which the client starts "vion mcp" before a server, if there is one.
func (c *Client) Proxied(project string) string {
	files := c.SettingsFiles(project)
	for _, file := range files {
		files = append(files, filepath.Join(filepath.Dir(file), "mcp.json"))
	}
	if c.dialect == claudeCode {
		home, _ := os.UserHomeDir()
		files = append(files, filepath.Join(project, ".mcp.json"), filepath.Join(cmp.Or(os.Getenv(c.folderVar), home), ".claude.json"))
	}
	proxy := regexp.MustCompile(`vion(\.exe)?"[^\]}]*"mcp"\s*,[^\]]*"--(url|")`)
	for _, file := range files {
		if data, _ := os.ReadFile(file); proxy.Match(data) {
			return file
		}
	}
	return ""
}

// Switches lists the settings, of a project or of the user, that turn the client's hooks off. Each is a sentence.
func (c *Client) Switches(project string) (found []string) {
	isVion := func(name gjson.Result) bool { return name.Str == "vion" }
	for _, file := range c.SettingsFiles(project) {
		d, err := load(c, file)
		if err != nil {
			continue
		}
		name := ""
		switch settings := gjson.ParseBytes(d.standard()); {
		case settings.Get("disableAllHooks").Bool():
			name = "disableAllHooks"
		case settings.Get("hooksConfig.enabled").Type == gjson.False:
			name = "hooksConfig.enabled"
		case slices.ContainsFunc(settings.Get("hooksConfig.disabled").Array(), isVion):
			name = "hooksConfig.disabled"
		default:
			continue
		}
		found = append(found, name+" in "+file+" switches the hook off.")
	}
	return found
}

// Mentioned reports whether a file, even one that cannot be parsed, seems to hold a hook of ours.
func Mentioned(file string) bool {
	data, _ := os.ReadFile(file)
	return slices.ContainsFunc(Clients, func(c Client) bool { return bytes.Contains(data, []byte(" hook "+c.Name)) })
}

func (in *Installation) gap(text string) {
	if !slices.Contains(in.Gaps, text) {
		in.Gaps = append(in.Gaps, text)
	}
}

// note reports whether a handler is ours, and lists it.
func (in *Installation) note(c *Client, handler gjson.Result) bool {
	argv := words(handler)
	cmd, ours, err := recognise(argv)
	switch {
	case !ours:
		return false
	case err != nil:
		in.gap("its command is wrong: " + err.Error())
	case cmd.Client != c:
		in.gap("its command names another client")
	}
	if key, value := c.failClosed[0], c.failClosed[1]; key != "" && handler.Get(key).Raw != value {
		in.gap("a hook that fails would not block, as " + key + " is not " + value)
	}
	if timeout := handler.Get("timeout"); timeout.Exists() && timeout.Float()*float64(c.unit) <= float64(cmd.deadline()) {
		in.gap("its time-out is shorter than the hook may wait")
	}
	if handler.Get("async").Bool() {
		in.gap("it runs in the background, where it stops nothing")
	}
	if !handler.Get("args").IsArray() {
		name, args := c.shellCommand(handler.Get("command").Str)
		argv = append([]string{name}, args...)
	}
	if !slices.ContainsFunc(in.Hooks, func(other Installed) bool { return slices.Equal(other.argv, argv) }) {
		in.Hooks = append(in.Hooks, Installed{Command: cmd, argv: argv})
	}
	return true
}

// A Probe tells where a hook's calls arrive.
type Probe struct {
	// Dir is the deployment, and Agent the registered id.
	Dir, Agent string
	// Refusal says why every call would be refused, whatever it is.
	Refusal string
}

// Probe runs the command as its client would in dir, on a payload that is judged and not recorded.
func (h *Installed) Probe(ctx context.Context, dir string) (Probe, error) {
	ctx, cancel := context.WithTimeout(ctx, patience+2*grace)
	defer cancel()
	var stderr bytes.Buffer
	cmd := exec.CommandContext(ctx, h.argv[0], h.argv[1:]...)
	cmd.Dir, cmd.Env, cmd.WaitDelay = dir, deployment.ChildEnv(), time.Second
	cmd.Stdin, cmd.Stderr = strings.NewReader(object{}.text("hook_event_name", probeEvent).String()), &stderr
	out, err := cmd.Output()
	if err != nil {
		said, _, _ := strings.Cut(strings.TrimPrefix(stderr.String(), failurePrefix), failureSuffix)
		return Probe{}, errors.New(cmp.Or(strings.TrimSpace(said), err.Error()))
	}
	reply := gjson.ParseBytes(out)
	if reply.Get("dir").Str == "" {
		return Probe{}, fmt.Errorf("%s did not answer as vion does", h.Binary)
	}
	return Probe{Dir: reply.Get("dir").Str, Agent: reply.Get("agent").Str, Refusal: reply.Get("refusal").Str}, nil
}
