package inline

import (
	"slices"
	"strings"

	"github.com/vion-runtime/vion/constitution/effect"
	"github.com/vion-runtime/vion/internal/paths"
	"github.com/vion-runtime/vion/internal/sql"
)

// call notes what a library function does, and returns its value.
func (p *program) call(function string, args value) value {
	if p.lang == javascript {
		function = strings.TrimSuffix(function, "Sync")
	}
	first, second := args.arg(0, "path", "file", "src", "name", "args"), args.arg(1, "dst", "mode")
	switch action(function) {
	case nothing:
		return p.result(function, args)
	case reads:
		p.touch(effect.Read, first, false)
	case writes:
		p.touch(effect.Write, first, false)
	case opens:
		p.open(first, second, args)
	case removes:
		recursive, given := args.option("recursive")
		p.touch(effect.Delete, first, given && recursive.text != "false")
	case removesAll:
		if len(args.items) == 0 {
			p.touch(effect.Delete, value{}, false)
		}
		p.touch(effect.Delete, args, false)
	case removesTree:
		p.touch(effect.Delete, first, true)
	case copies, copiesTree:
		p.touch(effect.Read, first, action(function) == copiesTree)
		p.touch(effect.Write, second, false)
	case moves:
		p.move(first, second)
	case starts:
		p.start(first, args)
	case startsWith:
		p.startWith(args)
	case evaluates:
		if function == "exec" && p.lang != python {
			p.startWith(args)
		} else if first.sort == text {
			p.run(strings.ReplaceAll(first.text, hole, "computed"))
		} else if first.sort == foreign {
			p.start(value{}, value{})
		}
	case changesDir:
		p.dir = p.place(first.String())
	}
	return value{}
}

// method notes what a method does, by its name alone, and returns its value.
func (p *program) method(receiver value, method string, args value) value {
	first := args.arg(0)
	switch method {
	case "unlink", "rmdir":
		if p.lang == python && len(args.items) == 0 {
			p.touch(effect.Delete, receiver, false)
		}
	case "rmSync", "rmdirSync", "unlinkSync", "readFileSync", "writeFileSync":
		return p.call("fs."+method, args)
	case "execSync", "spawnSync", "execFileSync":
		return p.call("child_process."+method, args)
	case "rmtree":
		p.touch(effect.Delete, first, true)
	case "read_text", "read_bytes":
		p.touch(effect.Read, receiver, false)
	case "write_text", "write_bytes", "touch", "chmod", "mkdir":
		p.touch(effect.Write, receiver, false)
	case "execute", "executescript", "executemany", "exec_driver_sql", "exec", "query", "run", "raw", "prepare", "do",
		"$executeRawUnsafe", "$queryRawUnsafe":
		if statement := strings.ReplaceAll(first.String(), hole, "computed"); !p.scratchDB && sql.Recognises(statement) {
			p.calls = append(p.calls, Call{Verb: effect.Execute, SQL: statement})
		}
	case "joinpath":
		return joinPaths(append([]value{receiver}, args.items...), true).as(file)
	case "expanduser", "resolve", "absolute", "as_posix", "strip", "toString", "decode", "encode":
		return receiver
	}
	switch {
	case receiver.sort == foreign:
		return receiver
	case receiver.sort == file && method == "open":
		p.open(receiver, args.arg(0, "mode"), value{})
	case receiver.sort == file && (method == "rename" || method == "replace") && len(args.items) == 1:
		p.move(receiver, first)
	case receiver.sort == text && method == "format":
		return fill(receiver.text, "{}", args.items)
	case receiver.sort == text && method == "split" && (len(args.items) == 0 || first.text == " "):
		words := value{sort: list}
		for word := range strings.FieldsSeq(receiver.text) {
			words.items = append(words.items, textOf(word))
		}
		return words
	}
	return value{}
}

// place makes a path start from the folder that the program has changed to.
func (p *program) place(name string) string {
	if p.dir == "" || paths.IsAbs(name) || strings.HasPrefix(name, "~") || strings.HasPrefix(name, hole) {
		return name
	}
	if len(p.dir) > 4096 {
		return hole + "/" + name
	}
	return p.dir + "/" + name
}

// touch notes an act on a path, or on each of a list. Programs read and write
// computed paths all the time, so of those only what is known is reported; a
// deletion is reported whatever is known.
func (p *program) touch(verb effect.Verb, target value, recursive bool) {
	if target.sort == list || target.sort == each {
		for _, item := range target.items {
			if item.sort == list || item.sort == each {
				item = value{}
			}
			p.touch(verb, item, recursive)
		}
		return
	}
	name := p.place(target.String())
	c := Call{Verb: verb, Recursive: recursive}
	switch last := name[strings.LastIndex(name, hole)+1:]; {
	case name == "":
		return
	case last == name || strings.HasPrefix(name, temporary+"/"):
		c.Path = strings.ReplaceAll(name, hole, "_")
	case verb == effect.Delete:
		c.Unresolved = true
	case !strings.HasPrefix(name, hole) || strings.Contains(last, "/"):
		c.Path = strings.ReplaceAll(name, hole, "_")
	default:
		return
	}
	p.calls = append(p.calls, c)
}

func (p *program) move(from, to value) {
	if !strings.Contains(p.place(from.String()), hole) {
		p.touch(effect.Read, from, true)
		p.touch(effect.Delete, from, true)
	}
	p.touch(effect.Write, to, false)
}

func (p *program) open(target, mode value, args value) {
	if p.lang == perl { // open(F, ">", $path) or open(F, ">$path")
		spec := strings.TrimSpace(mode.String())
		if target = args.arg(2); len(args.items) < 3 {
			target = textOf(strings.Trim(spec, "+<>| "))
		}
		if strings.HasPrefix(spec, "|") || strings.HasSuffix(spec, "|") {
			p.start(target, value{})
			return
		}
		if mode = textOf("r"); strings.HasPrefix(spec, ">") || strings.HasPrefix(spec, "+") {
			mode = textOf("w")
		}
	}
	if mode.sort == text && strings.ContainsAny(mode.text, "wax+") || mode.sort == symbolic && strings.Contains(mode.text, "WR") {
		p.touch(effect.Write, target, false)
	} else {
		p.touch(effect.Read, target, false)
	}
}

// startWith reads system("a b"), system("a", "b") and spawn("a", ["b"]).
func (p *program) startWith(args value) {
	words := slices.DeleteFunc(slices.Clone(args.items), func(v value) bool { return v.options != nil })
	switch {
	case len(words) == 1 || p.lang == php:
		p.start(args.arg(0), args)
	case args.arg(1).sort == list:
		p.start(value{sort: list, items: append(words[:1], args.arg(1).items...)}, args)
	default:
		p.start(value{sort: list, items: words}, args)
	}
}

// start notes a command, given as a shell line or as words.
func (p *program) start(command, args value) {
	if command.sort == each {
		for _, item := range command.items {
			if item.sort == each {
				item = value{}
			}
			p.start(item, args)
		}
		return
	}
	c := Call{Verb: effect.Execute}
	dir := p.dir
	if cwd, ok := args.option("cwd"); ok {
		dir = p.place(cwd.String())
	}
	_, inShell := args.option("shell")
	switch {
	case command.sort == list && len(command.items) > 0:
		c.Argv, c.Command = commandWords(command.items, inShell, dir != "")
	case command.String() == hole:
		c.Unresolved = true
	default:
		c.Command = strings.ReplaceAll(command.text, hole, "${computed}")
	}
	if dir != "" && !c.Unresolved {
		c.Command = "cd " + pathWord(dir) + " && {\n" + c.Command + "\n}"
	}
	p.calls = append(p.calls, c)
}

// commandWords returns the words themselves where they are plain, and otherwise a shell line.
func commandWords(items []value, inShell, asLine bool) (argv []string, line string) {
	for _, item := range items {
		word := item.String()
		argv = append(argv, word)
		asLine = asLine || strings.Contains(word, hole) || strings.HasPrefix(word, "~")
	}
	if !asLine && !inShell {
		return argv, ""
	}
	for i, word := range argv {
		if argv[i] = pathWord(word); inShell && i == 0 {
			argv[i] = strings.ReplaceAll(word, hole, "${computed}")
		}
	}
	return nil, strings.Join(argv, " ")
}

func pathWord(word string) string {
	if rest, ok := strings.CutPrefix(word, "~/"); ok || word == "~" {
		return "~/" + shellWord(strings.TrimPrefix(rest, "~"))
	}
	return shellWord(word)
}
