package shell

import (
	"path"
	"slices"
	"strings"

	"github.com/vion-runtime/vion/constitution/effect"
)

// A filter is what the tests of a find expression have said so far about the files that reach an action.
type filter struct {
	names   []string // of the alternatives that are complete
	current []string // of the alternative being read
	loose   bool     // some alternative has no test of the name
	few     effect.Verb
}

func (f *filter) endAlternative() {
	f.loose = f.loose || len(f.current) == 0
	f.names, f.current = append(f.names, f.current...), nil
}

func (f *filter) search() search {
	if f.loose || len(f.current) == 0 {
		return search{few: f.few}
	}
	return search{names: slices.Concat(f.names, f.current), few: f.few}
}

// findFiles follows find.
func (c *call) findFiles() {
	args := c.line.Args
	for len(args) > 0 && slices.Contains([]string{"-H", "-L", "-P", "-E", "-x", "-s", "--"}, args[0]) {
		args = args[1:]
	}
	n := 0
	for n < len(args) && !strings.HasPrefix(args[n], "-") && args[n] != "(" && args[n] != "!" {
		n++
	}
	roots, args := args[:n], args[n:]
	if n == 0 {
		roots = []string{"."}
	}
	for _, root := range roots {
		c.file(effect.Read, root, metadata)
	}
	if slices.Contains(c.line.Args, "-L") || slices.Contains(args, "-follow") { // a link may lead anywhere
		roots = slices.Clone(roots)
		roots[0] = guess + roots[0]
	}
	var f filter
	var outer []filter
	var negations []bool
	negated, acted := false, false
	each := func(do func(file string)) {
		acted = true
		found := f.search()
		for _, group := range outer {
			if found.few |= group.few; found.names == nil {
				found.names = group.current
			}
		}
		for _, root := range roots {
			do(c.disk.found(root, found))
		}
	}
	prints := func(file string) { c.says(file + "\n") }
	for i := 0; i < len(args) && c.spend(1, 16*(len(f.names)+len(outer))); i++ {
		test, value := args[i], ""
		if i+1 < len(args) {
			value = args[i+1]
		}
		switch test {
		case "!", "-not":
			negated = !negated
			continue
		case "(":
			outer, negations, f = append(outer, f), append(negations, negated), filter{}
		case ")":
			if last := len(outer) - 1; last >= 0 {
				names := f.search().names
				if f = outer[last]; !negations[last] && names != nil {
					f.current = names
				}
				outer, negations = outer[:last], negations[:last]
			}
		case "-o", "-or", ",":
			// What was pruned, or has had its action, does not reach the next action.
			if before := args[max(i-1, 0)]; before == "-prune" || before == "-delete" || before == ";" || before == "+" {
				f = filter{}
			} else {
				f.endAlternative()
			}
		case "-name", "-iname", "-path", "-ipath", "-wholename":
			if name := strings.Trim(display(value), "/"); !negated && !hasHole(value) && len(f.current) == 0 {
				if name = strings.TrimSuffix(name, "/*"); path.Base(name) != "*" {
					f.current = []string{path.Base(name)}
				}
			}
			i++
		case "-regex", "-iregex":
			if _, extension, ok := strings.Cut(value, `.*\.`); ok && !negated && !strings.ContainsAny(extension, ".*") {
				for _, choice := range strings.FieldsFunc(extension, func(r rune) bool { return strings.ContainsRune(`\(|)$`, r) }) {
					f.current = append(f.current, "*."+choice)
				}
			}
			i++
		case "-empty", "-xtype":
			if !negated && !slices.Contains(args, "-o") {
				f.few = effect.Read | effect.Write | effect.Delete
			}
		case "-delete":
			each(func(file string) { c.file(effect.Delete, file, link) })
		case "-print", "-print0":
			each(prints)
		case "-printf", "-ls":
			acted = true
			c.says(anyText + "\n")
		case "-fprint", "-fprint0", "-fprintf", "-fls":
			c.file(effect.Write, value, 0)
		case "-exec", "-execdir", "-ok", "-okdir":
			end := i + 1
			for end < len(args) && args[end] != ";" && (args[end] != "+" || args[end-1] != "{}") {
				end++
			}
			c.printed = true
			each(func(file string) { c.run(c.substitute(args[i+1:end], "{}", file), c.scope) })
			i = end
		}
		negated = false
	}
	if !acted {
		each(prints)
	}
}

func (c *call) fd() {
	args := c.line.Args
	end := slices.IndexFunc(args, func(arg string) bool { return arg == "-x" || arg == "-X" || arg == "--exec" || arg == "--exec-batch" })
	var command []string
	if end >= 0 {
		c.line, command = c.line.Reparse(args[:end]), args[end+1:]
	}
	operands := c.operands()
	var found search
	for _, extension := range c.line.Values("e", "extension") {
		found.names = append(found.names, "*."+extension)
	}
	if len(operands) > 0 && found.names == nil {
		pattern := strings.NewReplacer(`\`, "", "^", "", "$", "", ".*", "*").Replace(display(operands[0]))
		if strings.Trim(pattern, ".*") != "" && !strings.ContainsAny(pattern, "(|+") {
			found.names = []string{pattern, "*" + pattern + "*"}
		}
	}
	if !c.line.Has("H", "hidden", "u") {
		found.few = effect.Read
	}
	roots := []string{"."}
	if len(operands) > 1 {
		roots = operands[1:]
	}
	for _, root := range roots {
		c.file(effect.Read, root, metadata)
		file := c.disk.found(root, found)
		switch {
		case len(command) == 0:
			c.says(file + "\n")
		case slices.ContainsFunc(command, func(word string) bool { return strings.Contains(word, "{") }):
			c.runWords(c.substitute(c.substitute(command, "{.}", "{}"), "{}", file))
		default:
			c.runWords(append(slices.Clip(command), file))
		}
	}
}

func (c *call) sed() {
	files := c.operands()
	inPlace := c.line.Has("i", "I", "in-place")
	if inPlace && len(files) > 1 && (files[0] == "" || files[0] == ".bak") { // the suffix, on BSD
		files = files[1:]
	}
	scripts := c.line.Values("e", "expression")
	if len(scripts) == 0 && len(files) > 0 && !c.line.Has("f", "file") {
		scripts, files = files[:1], files[1:]
	}
	for _, script := range scripts {
		if strings.Contains(script, "\n") {
			continue
		}
		command := strings.TrimLeft(script, "0123456789,$ ")
		if _, name, ok := strings.Cut(script, "/w "); ok && !strings.Contains(name, " ") && !strings.HasSuffix(name, "/") {
			command = "w " + name
		}
		switch verb, rest, _ := strings.Cut(command, " "); verb {
		case "r":
			c.file(effect.Read, rest, 0)
		case "w":
			c.file(effect.Write, rest, 0)
		case "e":
			c.shell(rest, nil)
		}
	}
	if !inPlace {
		if c.reads(files, 0); len(files) == 0 {
			c.executes(0)
		}
		return
	}
	for _, file := range files {
		c.file(effect.Write, file, 0)
	}
}

func (c *call) awk() {
	files, program := c.operands(), c.line.Value("e", "source")
	if program == "" && len(files) > 0 && !c.line.Has("f", "file") {
		program, files = files[0], files[1:]
	}
	c.executes(0)
	c.reads(files, 0)
	if c.line.Value("i", "include") == "inplace" {
		for _, file := range files {
			c.file(effect.Write, file, 0)
		}
	}
	// The text before each string literal says what the literal is for.
	pieces := strings.Split(strings.ReplaceAll(program, `\"`, "'"), `"`)
	for i := 1; i+1 < len(pieces); i += 2 {
		before, literal := strings.TrimRight(pieces[i-1], " "), pieces[i]
		if after := strings.TrimLeft(pieces[i+1], " "); after == "" || !strings.Contains(");}", after[:1]) {
			literal += anyText
		}
		switch {
		case strings.HasSuffix(before, "system("), strings.HasSuffix(before, " |"):
			c.feed(anyText, func() { c.shell(literal, nil) })
		case strings.HasSuffix(before, "<") && strings.Contains(before, "getline"):
			c.file(effect.Read, literal, 0)
		case strings.HasSuffix(before, ">") && strings.Contains(before, "print"):
			c.file(effect.Write, literal, 0)
		}
	}
	if containsAny(program, "system($", "system(c") {
		c.executes(effect.Unresolved)
	}
}
