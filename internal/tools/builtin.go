package tools

import (
	"slices"
	"strings"

	"github.com/tidwall/gjson"

	"github.com/vion-runtime/vion/constitution/effect"
	"github.com/vion-runtime/vion/internal/shell"
	"github.com/vion-runtime/vion/internal/sql"
	"github.com/vion-runtime/vion/internal/web"
)

// The folded keys under which tools take the same thing.
var (
	commandKeys = []string{"command", "cmd", "commandline", "script", "argv", "commands"}
	folderKeys  = []string{"cwd", "workdir", "workingdirectory", "workingdir"}
	urlKeys     = []string{"url", "urls", "uri", "endpoint", "targeturl"}
	sqlKeys     = []string{"sql", "query", "statement", "statements", "queries"}
)

// builtIn reads a known tool, and reports whether it had the argument that says what it does.
func (c *call) builtIn(s sort) bool {
	before := c.targets
	// Most calls of all hold a command and nothing else to look for.
	if s == shellCommand && len(c.args) == 1 && c.args[0].key == "command" && c.args[0].value.Type == gjson.String && c.count(1) {
		c.line(c.args[0].value.Str)
		return true
	}
	found := false
	keys := folderKeys
	if s.runs() {
		keys = append(slices.Clip(keys), "dirpath", "directory", "dir")
	}
	c.inEachFolder(func() {
		before = c.targets
		found = c.readSort(s) || c.targets > before
	}, keys...)
	return found
}

// readSort reports true where the tool needs no target.
func (c *call) readSort(s sort) bool {
	switch s {
	case bookkeeping:
		c.add(c.onTool(effect.Read))
		return true
	case webSearch:
		c.add(effect.Effect{Verb: effect.Read, Kind: effect.Host, Marks: effect.External})
		return true
	case webRequest:
		c.request()
	case database:
		for _, text := range c.texts(sqlKeys...) {
			c.add(sql.Read(text, c.cwd, c.facts)...)
		}
	case shellCommand:
		first := len(c.effects)
		c.commands(commandKeys...)
		c.code("javascript", "code") // OpenClaw's exec in code mode
		c.request()                  // Claude Code's Monitor may watch a socket instead
		if c.args.set("elevated", "sudo") {
			c.mark(first, effect.Privileged)
		}
	case powerShell:
		for _, script := range c.texts(commandKeys...) {
			c.powerShell(script)
		}
	case keystrokes:
		c.keystrokes()
		return c.args.has("action", "sessionid")
	case code:
		c.code(c.language(), "code", "script", "source", "input", "command", "query")
	case patch:
		c.patches()
	default:
		return c.files(s)
	}
	return false
}

func (c *call) commands(keys ...string) {
	for _, given := range c.args {
		if !slices.Contains(keys, given.key) {
			continue
		}
		words, ok := textsOf(given.value)
		c.garbled = c.garbled || !ok
		switch {
		case len(words) == 0 || !c.count(1):
		case given.value.Type == gjson.String && c.args.has("args", "arguments"):
			c.line(words[0])
			c.argv(append(strings.Fields(words[0]), c.texts("args", "arguments")...))
		case given.value.Type == gjson.String || given.key == "commands" || len(words) == 1:
			c.line(strings.Join(words, "\n"))
		default:
			c.argv(words)
		}
	}
}

// environment returns the variables that a call gives its command, each as NAME=value.
func (c *call) environment() (env []string) {
	for _, given := range c.args.values("env", "environment") {
		if !given.IsObject() {
			settings, ok := textsOf(given)
			env, c.garbled = append(env, settings...), c.garbled || !ok
			continue
		}
		given.ForEach(func(name, value gjson.Result) bool {
			env, c.garbled = append(env, name.Str+"="+value.String()), c.garbled || value.Type == gjson.JSON
			return true
		})
	}
	return env
}

// run adds the effects of a command. A tool may drop or ignore the variables
// that it is given, so the command is read both without them and with them.
func (c *call) run(read func(env ...string) ([]effect.Effect, error)) {
	bare, err := read()
	c.take(bare, err)
	if len(c.args) < 2 {
		return
	}
	env := c.environment()
	if len(env) == 0 || !c.count(len(env)) {
		return
	}
	seen := make(map[string]bool, len(bare))
	for _, e := range bare {
		seen[e.String()+e.Via] = true
	}
	effects, err := read(env...)
	c.take(slices.DeleteFunc(effects, func(e effect.Effect) bool { return seen[e.String()+e.Via] }), err)
}

func (c *call) line(command string) {
	c.run(func(env ...string) ([]effect.Effect, error) { return shell.Read(command, c.cwd, c.facts, env...) })
	// Codex takes a patch through its shell tool too.
	if head, _, found := strings.Cut(command, patchStart); found {
		if first, _, _ := strings.Cut(head, "\n"); strings.Contains(first, "apply_patch") {
			outer := c.cwd
			if words := strings.Fields(first); words[0] == "cd" && len(words) > 2 {
				c.changeFolder(strings.Trim(words[1], `'"`))
			}
			c.patch(command[len(head):])
			c.cwd = outer
		}
	}
}

func (c *call) argv(words []string) {
	switch {
	case len(words) == 2 && words[0] == "apply_patch":
		c.patch(words[1])
	case len(words) == 3 && strings.HasSuffix(words[1], "c") && strings.Contains(words[2], patchStart):
		c.line(words[2])
		fallthrough
	default:
		c.run(func(env ...string) ([]effect.Effect, error) { return shell.ReadArgv(words, c.cwd, c.facts, env...) })
	}
}

func (c *call) language() string {
	name := strings.ToLower(strings.Join(append(c.args.plain("language", "lang"), c.action.Tool), " "))
	for _, known := range [][2]string{
		{"python", "python"}, {"javascript", "javascript"}, {"typescript", "javascript"}, {"node", "javascript"}, {"js", "javascript"},
		{"perl", "perl"}, {"ruby", "ruby"}, {"php", "php"}, {"sh", "shell"},
	} {
		if strings.Contains(name, known[0]) {
			return known[1]
		}
	}
	return "python"
}

func (c *call) code(language string, keys ...string) {
	for _, text := range c.texts(keys...) {
		if language == "shell" {
			c.line(text)
			continue
		}
		c.add(effect.Effect{Verb: effect.Execute, Kind: effect.Program, Target: language})
		c.take(shell.ReadCode(language, text, c.cwd, c.facts))
		if language != "python" {
			continue
		}
		if script := escapes(text); script != "" {
			c.line(script)
		}
	}
}

// keystrokes reads what is typed into a running process. That may be a shell,
// whose folder is not known, or anything else, so text that is no command passes.
func (c *call) keystrokes() {
	c.add(c.onTool(effect.Execute))
	for _, typed := range c.texts("data", "text", "chars", "literal", "input") {
		effects, err := shell.Read(typed, "", c.facts)
		c.take(slices.DeleteFunc(effects, func(e effect.Effect) bool {
			return e.Verb == effect.Unknown || e.Verb == effect.Execute && e.Marks == 0
		}), err)
		if sql.Recognises(typed) {
			c.add(sql.Effects(typed)...)
		}
	}
}

func (c *call) request() {
	addresses := c.texts(urlKeys...)
	for _, prompt := range c.args.plain("prompt") { // Gemini CLI has them only there
		if found := web.URLs(prompt); len(addresses) == 0 && c.count(len(found)) {
			addresses = found
		}
	}
	for _, socket := range c.args.values("ws") {
		if c.count(1) {
			addresses = append(addresses, socket.Get("url").Str)
		}
	}
	if len(addresses) == 0 {
		return
	}
	methods := c.texts("method", "httpmethod")
	if len(methods) == 0 {
		methods = []string{""}
	}
	hasBody := c.args.set("body", "data", "json", "form", "payload", "files")
	if c.count(len(addresses) * (len(methods) - 1)) {
		for _, address := range addresses {
			for _, method := range methods {
				c.address(method, address, hasBody)
			}
		}
	}
}

func (c *call) address(method, address string, hasBody bool) {
	effects := web.Effects(method, address, hasBody)
	if effects[0].Kind == effect.File {
		c.file(effects[0].Verb, address, 0)
	} else {
		c.add(effects...)
	}
}
