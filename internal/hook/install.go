package hook

import (
	"bytes"
	"fmt"
	"os"
	"path/filepath"
	"runtime"
	"strconv"
	"syscall"
	"time"

	"github.com/tailscale/hujson"
	"github.com/tidwall/gjson"

	"github.com/vion-runtime/vion/internal/durable"
)

// margin is how much longer than a hook's own deadline its client is told to wait.
const margin = 21 * time.Second

// ProjectFile is where the client reads the hooks of one project.
func (c *Client) ProjectFile(project string) string {
	return filepath.Join(project, c.folder, c.projectFile)
}

// UserFile is where it reads those of all the user's projects.
func (c *Client) UserFile() (string, error) {
	if dir := os.Getenv(c.folderVar); dir != "" {
		return filepath.Abs(filepath.Join(dir, c.userFile))
	}
	home, err := os.UserHomeDir()
	if moved := os.Getenv(c.homeVar); moved != "" {
		home, err = filepath.Abs(moved)
	}
	return filepath.Join(home, c.folder, c.userFile), err
}

// Install puts the command into a settings file in the place of any hook of ours, and reports whether that changed it.
func Install(file string, cmd Command) (changed bool, err error) {
	c := cmd.Client
	line, err := cmd.line(runtime.GOOS)
	if err != nil {
		return false, err
	}
	d, err := load(c, file)
	if err != nil {
		return false, err
	}
	if err := d.add(c, c.handler(line, cmd.deadline()+margin)); err != nil {
		return false, fmt.Errorf("%s: %w", file, err)
	}
	switch state, err := InGit(d.path); {
	case err != nil:
		return false, err
	case state == Tracked:
		return false, fmt.Errorf("git tracks %s, and a hook holds paths of this machine alone. Stop tracking it (git rm --cached %s), "+
			"or put all your projects under this law with: vion hook install %s --user", d.path, Quote(d.path), c.Name)
	case state == Exposed:
		if err := exclude(d.path); err != nil {
			return false, err
		}
	}
	if bytes.Equal(d.bytes(), d.original) {
		return false, nil
	}
	return true, d.save()
}

func (c *Client) handler(line string, timeout time.Duration) string {
	var o object
	if c.dialect != cursor {
		o = o.text("type", "command")
	}
	if c.dialect == gemini {
		o = o.text("name", "vion")
	}
	o = o.text("command", line).raw("timeout", strconv.FormatInt(int64(timeout/c.unit), 10))
	if c.failClosed[0] != "" {
		o = o.raw(c.failClosed[0], c.failClosed[1])
	}
	return o.String()
}

// add gives each event the handler, and takes out every other of ours.
func (d *document) add(c *Client, handler string) error {
	entry := handler
	if c.matcher != "" {
		entry = object{}.text("matcher", c.matcher).raw("hooks", "["+handler+"]").String()
	}
	root := d.tree.Value.(*hujson.Object)
	if c.dialect == cursor {
		d.member(root, "version", "1", 1)
	}
	value := d.member(root, "hooks", "{}", 1)
	hooks, ok := value.Value.(*hujson.Object)
	if !ok {
		return fmt.Errorf(`line %d: "hooks" must be an object`, lineAt(d.original, value.StartOffset))
	}
	for _, event := range c.events() {
		value := d.member(hooks, event, "[]", 2)
		list, ok := value.Value.(*hujson.Array)
		if !ok {
			return fmt.Errorf("line %d: %q must be an array", lineAt(d.original, value.StartOffset), event)
		}
		// One that is right stays where it is: Codex trusts a hook by its place.
		kept := false
		dropElements(value, func(e *hujson.Value) bool {
			if !kept && plain(e).Raw == entry {
				kept = true
				return false
			}
			return onlyOurs(e)
		})
		if !kept {
			d.push(list, entry, 3)
		}
	}
	return nil
}

// plain is a value as compact JSON.
func plain(value *hujson.Value) gjson.Result {
	copied := value.Clone()
	copied.Minimize()
	return gjson.ParseBytes(copied.Pack())
}

// words gives the command of a handler, from its shell line or from its list of arguments.
func words(handler gjson.Result) []string {
	command, args := handler.Get("command").Str, handler.Get("args")
	if !args.IsArray() {
		return splitLine(command)
	}
	all := []string{command}
	for _, arg := range args.Array() {
		all = append(all, arg.Str)
	}
	return all
}

func isOurs(handler *hujson.Value) bool {
	_, ours, _ := recognise(words(plain(handler)))
	return ours
}

// onlyOurs takes our handlers out of an event's entry, and reports whether it holds nothing else.
func onlyOurs(entry *hujson.Value) bool {
	return isOurs(entry) || dropElements(find(entry.Value, "hooks"), isOurs)
}

// remove takes out our handlers, along with whatever held nothing else.
func (d *document) remove() {
	emptied := dropMembers(&d.tree, func(name string, hooks *hujson.Value) bool {
		return name == "hooks" && dropMembers(hooks, func(_ string, list *hujson.Value) bool { return dropElements(list, onlyOurs) })
	})
	if emptied {
		d.tree.Value.(*hujson.Object).AfterExtra = nil
	}
}

// Uninstall takes our hooks out of a settings file, and reports whether there were any. A file that held nothing else is deleted.
func Uninstall(c *Client, file string) (changed bool, err error) {
	d, err := load(c, file)
	if err != nil {
		return false, err
	}
	before := d.bytes()
	if d.remove(); bytes.Equal(d.bytes(), before) {
		return false, nil
	}
	rest := plain(&d.tree).Raw
	blank := d.tree.IsStandard() && (rest == "{}" || c.dialect == cursor && rest == `{"version":1}`)
	_, notLink := os.Readlink(file)
	if state, _ := InGit(d.path); blank && notLink != nil && state != Tracked {
		if err = durable.Remove(d.path); err == nil {
			_ = syscall.Rmdir(filepath.Dir(file)) // only if it is empty
		}
	} else {
		err = d.save()
	}
	if err == nil && filepath.Base(file) != "settings.local.json" { // which is one person's whatever it holds
		unexclude(d.path)
	}
	return err == nil, err
}
