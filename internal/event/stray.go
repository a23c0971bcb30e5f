package event

import (
	"fmt"
	"strings"

	"github.com/vion-runtime/vion/internal/rules"
)

// stray refuses a member that is not known, where to ignore it would judge another action than was meant.
func stray(key string) error {
	name := strings.ToLower(key)
	if strings.ContainsAny(name, "_- ") {
		name = strings.NewReplacer("_", "", "-", "", " ", "").Replace(name)
	}
	switch name {
	case "command", "commands", "cmd", "commandline", "argv", "script", "code", "path", "paths", "file", "filepath", "filename",
		"url", "sql", "query", "patch", "amount":
		return fmt.Errorf(`%q is no member of an event; put it in "args": {"tool":"...","args":{%[1]q:...}}`, key)
	case "input", "toolinput", "toolargs", "toolarguments", "params", "parameters":
		return fmt.Errorf(`%q is no member of an event; a tool's arguments go in "args"`, key)
	case "toolname":
		return fmt.Errorf(`%q is no member of an event; did you mean "tool"?`, key)
	case "", "score", "took":
		return nil
	}
	for _, member := range [...]string{"intent", "tool", "scope", "roleId", "direction", "agent", "cwd", "session", "time", "irreversible", "args", "arguments", "payload"} {
		// Two slips make another word of a short one.
		const long = 9
		if oneSlip(name, member) || len(member) >= long && name[0] == member[0] && name != "directory" && rules.Nearest(name, []string{member}) != "" {
			return fmt.Errorf("%q is no member of an event; did you mean %q?", key, member)
		}
	}
	return nil
}

// oneSlip reports whether a lower-case word is b but for one letter, or for two that changed places.
func oneSlip(a, b string) bool {
	for a != "" && b != "" && a[0] == b[0]|0x20 {
		a, b = a[1:], b[1:]
	}
	for a != "" && b != "" && a[len(a)-1] == b[len(b)-1]|0x20 {
		a, b = a[:len(a)-1], b[:len(b)-1]
	}
	return len(a) <= 1 && len(b) <= 1 || len(a) == 2 && len(b) == 2 && a[0] == b[1]|0x20 && a[1] == b[0]|0x20
}
