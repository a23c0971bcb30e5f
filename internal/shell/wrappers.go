package shell

import (
	"slices"
	"strings"

	"mvdan.cc/sh/v3/syntax"

	"github.com/vion-runtime/vion/constitution/effect"
	"github.com/vion-runtime/vion/internal/shell/table"
)

// runWords runs a command that may start with assignments, as env and sudo take it.
func (c *call) runWords(argv []string) {
	s := c.scope
	for len(argv) > 0 {
		name, value, ok := strings.Cut(argv[0], "=")
		if ok && syntax.ValidName(name) {
			c.arm(name, value, s)
			s.export(name, value)
		} else if argv[0] != "-" && argv[0] != "--" {
			break
		}
		argv = argv[1:]
	}
	if len(argv) == 0 {
		c.executes(0)
		return
	}
	c.printed = true
	if argv[0] == "command" || argv[0] == "exec" || argv[0] == "eval" {
		c.builtin(argv, s)
	} else {
		c.run(argv, s)
	}
}

// shell follows text in a new shell.
func (c *call) shell(text string, params []string) {
	c.printed = true
	c.process(text, c.child(params))
}

// commandLine runs words that are one line for a shell, or else a program and its arguments.
func (c *call) commandLine(words []string, s scope) {
	c.printed = true
	if len(words) == 1 {
		c.process(words[0], s.child(nil))
	} else {
		c.run(words, s)
	}
}

// ssh follows a host and the command for it.
func (c *call) ssh(words []string) {
	if len(words) == 0 {
		c.executes(0)
		return
	}
	host, command := words[0], words[1:]
	if len(command) > 0 && strings.HasPrefix(command[0], "-") { // options may follow the host
		line := table.Lookup("ssh").Parse(command)
		command = line.Operands
	}
	c.act(effect.Execute, effect.Host, effect.External|effect.Remote, host)
	c.leaks(host, c.stdin)
	c.printed = true
	c.elsewhere(&abroad{}, func(s scope) {
		if len(command) > 0 {
			c.process(strings.Join(command, " "), s)
		} else if !c.stdinFile {
			c.process(c.stdin, s)
		}
	})
}

// container follows the name of a container or an image, and the command for it.
func (c *call) container(words []string) {
	c.act(effect.Execute, effect.Resource, effect.Remote, words[:min(1, len(words))]...)
	a := &abroad{container: true, throwaway: c.via == c.name+" run" && !c.line.Has("mount", "volumes-from", "privileged", "device")}
	for _, volume := range c.line.Values("v", "volume") {
		if parts := strings.Split(volume, ":"); len(parts) > 1 && (strings.ContainsAny(parts[0], "/.") || !known(parts[0])) {
			c.file(effect.Read, parts[0], ifSecret)
			a.mounts = append(a.mounts, [2]string{strings.TrimSuffix(parts[1], "/"), c.absolute(parts[0])})
		} else {
			a.throwaway = false
		}
	}
	command := words[min(1, len(words)):]
	if i := slices.Index(command, "--"); i == 0 || i > 0 && strings.HasPrefix(command[0], "-") {
		command = command[i+1:]
	}
	if entry := c.line.Value("entrypoint"); entry != "" {
		command = append([]string{entry}, command...)
	}
	if len(command) == 0 || strings.HasPrefix(command[0], "-") {
		return
	}
	c.printed = true
	c.elsewhere(a, func(s scope) {
		if dir := c.line.Value("w", "workdir"); dir != "" {
			s.cwd = s.moveTo(dir)
		}
		inner := call{reader: c.reader, scope: s, via: c.via}
		inner.runWords(command)
	})
}

// items gives the words that xargs or parallel is fed.
func (c *call) items(byLine bool) []string {
	text := c.input(c.line.Values("a", "arg-file"))
	if text == "" {
		return []string{anyText}
	}
	if byLine {
		return lines(text)
	}
	return strings.Fields(strings.NewReplacer(`"`, "", "'", "").Replace(text))
}

func (r *reader) substitute(argv []string, placeholder, item string) []string {
	words := make([]string, len(argv))
	for i, word := range argv {
		if !r.spend(1, len(word)+len(item)*strings.Count(word, placeholder)) {
			return nil
		}
		words[i] = strings.ReplaceAll(word, placeholder, item)
	}
	return words
}

func (c *call) xargs() {
	argv := c.operands()
	if len(argv) == 0 {
		argv = []string{"echo"}
	}
	placeholder := c.line.Value("I", "J", "i", "replace")
	if placeholder == "" && c.line.Has("i", "replace") {
		placeholder = "{}"
	}
	items := c.items(placeholder != "" || c.line.Has("0", "null", "d"))
	c.printed = true
	c.feed("", func() {
		switch {
		case placeholder != "":
			for _, item := range items {
				c.run(c.substitute(argv, placeholder, item), c.scope)
			}
		case c.line.Value("n", "L", "max-args") == "1":
			for _, item := range items {
				c.run(append(slices.Clip(argv), item), c.scope)
			}
		default:
			c.run(slices.Concat(argv, items), c.scope)
		}
	})
}

func (c *call) parallel() {
	argv := c.operands()
	var items []string
	if i := slices.IndexFunc(argv, func(w string) bool { return strings.HasPrefix(w, ":::") }); i < 0 {
		items = c.items(true)
	} else if argv, items = argv[:i], argv[i+1:]; c.operands()[i] != ":::" {
		items = []string{anyText}
	}
	line := strings.NewReplacer("{.}", "{}", "{/}", anyName, "{/.}", anyName, "{//}", "{}/..", "{1}", "{}").Replace(strings.Join(argv, " "))
	if !strings.Contains(line, "{}") {
		line += " {}"
	}
	c.feed("", func() {
		for _, item := range items {
			if len(argv) > 0 {
				item = strings.Join(c.substitute([]string{line}, "{}", quote(item)), "")
			}
			c.shell(item, nil)
		}
	})
}

// kill tells the signalling of every process, or of init, from that of a few.
func (c *call) kill() {
	args := c.line.Args
	if len(args) > 1 && args[len(args)-1] == "-1" || slices.Contains(args, "1") && !slices.Contains(args, "-0") && args[0] != "-s" && args[0] != "-l" {
		c.act(effect.Execute, effect.Resource, effect.Irreversible|effect.Bulk, "every process")
		return
	}
	c.executes(0)
}
