package shell

import (
	"slices"
	"strconv"
	"strings"

	"mvdan.cc/sh/v3/syntax"

	"github.com/vion-runtime/vion/constitution/effect"
)

// invoke follows a command as the shell finds it: alias, function, builtin, program.
func (r *reader) invoke(argv []string, s scope) []scope {
	if !r.named {
		return r.builtin(argv, s)
	}
	// A script expands no aliases unless it asks to, so both readings are judged.
	if name := aliasPrefix + argv[0]; !slices.Contains(r.running, name) {
		if alias := r.find(&s, name); alias != nil {
			words := []string{alias.values[0]}
			for _, arg := range argv[1:] {
				words = append(words, quote(arg))
			}
			text := strings.Join(words, " ")
			r.running = append(r.running, name)
			after := r.script(text, s)
			after = append(after, r.invoke(argv, s)...)
			r.running = r.running[:len(r.running)-1]
			return r.merge(after)
		}
	}
	if function := r.find(&s, functionPrefix+argv[0]); function != nil {
		if function.body != nil {
			return r.function(function.body, argv, s)
		}
		if len(function.values) > 0 { // defined on some ways only
			r.run([]string{anyText}, s)
		}
	}
	return r.builtin(argv, s)
}

// builtin follows the commands that change the shell itself, and passes on the rest.
func (r *reader) builtin(argv []string, s scope) []scope {
	args := argv[1:]
	switch argv[0] {
	case "cd", "pushd", "popd":
		return r.changeFolder(argv[0], skipOptions(args), s)
	case "command", "builtin", "exec":
		rest := skipOptions(args)
		if argv[0] == "exec" && len(args) > 1 && args[0] == "-a" {
			rest = args[2:]
		}
		if len(rest) > 0 && (args[0] == "-v" || args[0] == "-V") {
			r.run(append([]string{"which"}, rest...), s)
		} else if len(rest) > 0 && r.enter() {
			defer r.leave()
			return r.builtin(rest, s)
		}
	case "exit":
		return nil
	case "return", "break", "continue":
		r.jumped = append(r.jumped, s)
		return nil
	case "eval":
		return r.script(strings.Join(skipOptions(args), " "), s)
	case "source", ".":
		return r.sourceFile(args, s)
	case "trap":
		if args = skipOptions(args); len(args) > 1 {
			r.traps = append(r.traps, trap{args[0], s})
		}
	case "alias":
		for _, arg := range args {
			if name, value, ok := strings.Cut(arg, "="); ok {
				r.named = true
				s.set(aliasPrefix+name, value)
			}
		}
	case "unset":
		for _, name := range skipOptions(args) {
			s.set(functionPrefix + name)
			s.set(name, "")
		}
	case "set":
		r.setOptions(args, &s)
	case "shopt":
		if slices.Contains(args, "dotglob") {
			r.dotglob = true
		}
	case "shift":
		n := 1
		if len(args) > 0 {
			n, _ = strconv.Atoi(args[0])
		}
		if params := r.variable(&s, parameters); n > 0 && n <= len(params) && !startsUnknown(params[n-1]) {
			s.set(parameters, params[n:]...)
		}
	case "read", "mapfile", "readarray":
		r.readInput(argv, &s)
	case "getopts":
		s.set("OPTARG", anyText)
	case "printf":
		if len(args) < 2 || args[0] != "-v" {
			return []scope{s.with(r.run(argv, s))}
		}
		s.set(args[1], r.printf(args[2:]))
	case ":", "true", "false", "[", "test", "wait", "umask", "ulimit", "hash", "unalias", "jobs", "disown", "dirs":
	default:
		s.status = r.run(argv, s)
	}
	return []scope{s}
}

func skipOptions(args []string) []string {
	for len(args) > 0 && len(args[0]) > 1 && args[0][0] == '-' {
		if args[0] == "--" {
			return args[1:]
		}
		args = args[1:]
	}
	return args
}

// changeFolder gives the scope in the new folder, and also the old one unless the new is sure to exist.
func (r *reader) changeFolder(verb string, args []string, s scope) []scope {
	moved := s.with(succeeded)
	dirs := r.variable(&s, "HOME")
	switch stack := r.variable(&s, folderStack); {
	case verb == "popd" || verb == "pushd" && len(args) == 0:
		dirs = element(stack, len(stack)-1)
		if len(stack) > 1 {
			moved.set(folderStack, stack[:len(stack)-1]...)
		}
	case len(args) > 0 && args[0] == "-":
		dirs = r.variable(&s, "OLDPWD")
	case len(args) > 0:
		dirs = args
		if verb == "pushd" && r.spend(0, 16*len(stack)) {
			moved.set(folderStack, append(slices.Clip(stack), orUnknown(s.cwd))...)
		}
	}
	dir := element(dirs, 0)[0]
	c := call{reader: r, scope: s}
	if target, ok := c.through(dir, true); ok {
		dir = target
	}
	moved.cwd = s.moveTo(dir)
	moved.set("OLDPWD", orUnknown(s.cwd))
	r.spend(0, len(moved.cwd))
	if moved.cwd == "" || moved.cwd == s.cwd || c.isFolder(dir) {
		return []scope{moved}
	}
	return []scope{moved, s.with(failed)}
}

func (r *reader) sourceFile(args []string, s scope) []scope {
	if len(args) == 0 {
		return []scope{s}
	}
	c := call{reader: r, scope: s, via: "source"}
	c.file(effect.Read, args[0], ifSecret)
	text, written := c.content(args[0])
	if !written {
		c.runFile("sh", args[0], nil)
		return []scope{s}
	}
	if len(args) > 1 {
		s.set(parameters, args[1:]...)
	}
	jumped := len(r.jumped)
	after := append(r.script(text, s), r.jumped[jumped:]...)
	r.jumped = r.jumped[:jumped]
	return r.merge(after)
}

func (r *reader) setOptions(args []string, s *scope) {
	if len(args) == 0 {
		r.print(environ + "\n")
	}
	for i := 0; i < len(args); i++ {
		arg := args[i]
		if arg == "--" {
			s.set(parameters, args[i+1:]...)
			return
		}
		if arg == "" || arg[0] != '-' && arg[0] != '+' {
			s.set(parameters, args[i:]...)
			return
		}
		errexit := strings.Contains(arg, "e")
		if strings.HasSuffix(arg, "o") && i+1 < len(args) {
			i++
			errexit = errexit || args[i] == "errexit"
		}
		if errexit && arg[0] == '-' {
			s.set(exitOnError)
		} else if errexit {
			s.set(exitOnError, "off")
		}
	}
}

func (r *reader) readInput(argv []string, s *scope) {
	var names []string
	array := argv[0] != "read"
	for i := 1; i < len(argv); i++ {
		arg := argv[i]
		switch {
		case syntax.ValidName(arg):
			names = append(names, arg)
		case strings.HasSuffix(arg, "a"):
			array = true
		case len(arg) > 1 && !array && strings.Contains("dnNptui", arg[len(arg)-1:]):
			i++
		}
	}
	if len(names) == 0 {
		names = []string{"REPLY", "MAPFILE"}
	}
	input := lines(r.stdin)
	r.spend(0, len(r.stdin))
	for _, name := range names {
		switch {
		case array && len(input) > 0:
			s.set(name, strings.Fields(r.stdin)...)
		case len(input) == 1 && (len(names) == 1 || name == "REPLY"):
			s.set(name, strings.TrimSpace(input[0]))
		default:
			s.set(name, opaque(r.stdin))
		}
	}
}

// A trap is a command that is kept for later.
type trap struct {
	text string
	set  scope
}

// process follows the script of one shell process, and then its traps, which see the variables as they are by then.
func (r *reader) process(text string, s scope) {
	traps, jumped := len(r.traps), len(r.jumped)
	ends := r.script(text, s)
	for i := traps; i < len(r.traps) && r.err == nil; i++ {
		t, judged := r.traps[i], false
		for _, end := range ends {
			if r.descends(end, t.set) {
				judged = true
				r.script(t.text, end)
			}
		}
		if !judged {
			r.script(t.text, t.set)
		}
	}
	r.traps, r.jumped = r.traps[:traps], r.jumped[:jumped]
}

// descends reports whether s has every binding of earlier.
func (r *reader) descends(s, earlier scope) bool {
	b := s.vars
	for b != nil && b != earlier.vars && r.spend(0, 1) {
		b = b.older
	}
	return b == earlier.vars
}
