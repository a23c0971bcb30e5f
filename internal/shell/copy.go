package shell

import (
	"path"
	"slices"
	"strings"

	"github.com/vion-runtime/vion/constitution/effect"
)

// transfer follows cp, mv and ln, which put each source at a destination or inside it.
func (c *call) transfer(how string) {
	sources, destination := c.operands(), c.line.Value("t", "target-directory")
	inside := destination != ""
	switch {
	case inside:
	case len(sources) == 1 && how == "link":
		destination, inside = ".", true
	case len(sources) < 2:
		c.unknown(c.line.Args)
		return
	default:
		sources, destination = sources[:len(sources)-1], sources[len(sources)-1]
		inside = len(sources) > 1 || strings.HasSuffix(destination, "/") ||
			!c.line.Has("T", "no-target-directory") && (how != "link" || !c.line.Has("n", "h")) && c.isFolder(destination)
	}
	var depth manner
	if c.line.Has("r", "R", "a", "recursive", "archive") {
		depth = tree
	}
	for _, source := range sources {
		target := destination
		if inside {
			target = within(destination, source)
		}
		switch how {
		case "copy":
			c.file(effect.Read, source, depth)
			c.arrive(target, 0)
		case "move":
			c.file(effect.Delete, source, tree|link)
			c.file(effect.Read, source, ifSecret|link) // under another name it would be a secret no more
			c.arrive(target, link)
		default:
			c.makeLink(source, target)
			continue
		}
		if text, written := c.content(source); written {
			c.store(target, text, false)
		} else if strings.HasSuffix(path.Dir(source), "bin") && isAbsolute(source) {
			c.store(target, quote(source)+` "$@"`, false) // a program is the same under any name
		}
		if how == "move" && known(source) && c.isFolder(source) {
			c.makeFolder(target)
		}
	}
}

// within gives the place of source inside the folder dir.
func within(dir, source string) string {
	name := path.Base(source)
	if name == "." || name == ".." || startsUnknown(name) || strings.Contains(name, foundMark) {
		name = anyName
	}
	return strings.TrimSuffix(dir, "/") + "/" + name
}

// arrive emits the writing of a copy. A wildcard in its name matches the sources, and need not match what is there.
func (c *call) arrive(target string, m manner) {
	if strings.ContainsAny(path.Base(target), globs) {
		target = path.Dir(target) + "/" + fill(strings.NewReplacer(star, anyName, query, anyName).Replace(path.Base(target)), anyName)
	}
	c.file(effect.Write, target, m)
}

func (c *call) makeLink(source, name string) {
	c.file(effect.Write, name, link)
	if !c.line.Has("s", "symbolic") {
		// A hard link is the file itself, under a name that no later look could trace.
		c.file(effect.Read, source, 0)
		c.file(effect.Write, source, perhaps)
	} else if !isAbsolute(source) && !startsUnknown(source) && !c.line.Has("r", "relative") {
		source = path.Dir(name) + "/" + source
	}
	put(&c.disk.links, c.absolute(name), c.absolute(source))
}

// farEnd splits host:path, or a bucket's URL.
func farEnd(word string) (host, name string, ok bool) {
	host, name, ok = strings.Cut(word, ":")
	return host, name, ok && host != "" && !isAbsolute(word) && !strings.Contains(host, "/")
}

// sync follows rsync, scp and the cloud's copiers, where either end may be far.
func (c *call) sync() {
	operands := c.operands()
	if len(operands) < 2 {
		c.executes(0)
		return
	}
	c.dry = c.dry || c.idle
	sources, destination := operands[:len(operands)-1], operands[len(operands)-1]
	verb := c.via[strings.LastIndexByte(c.via, ' ')+1:]
	moves := verb == "mv" || verb == "move" || c.line.Has("remove-source-files")
	prunes := c.via == "rclone sync" || c.via == "gsutil rsync" && c.line.Has("d")
	for _, flag := range c.line.Flags {
		prunes = prunes || strings.HasPrefix(flag.Name, "del")
	}
	host, place, uploads := farEnd(destination)
	for _, source := range sources {
		if from, name, far := farEnd(source); far {
			c.act(effect.Read, effect.Host, effect.External, from)
			if moves {
				c.act(effect.Delete, effect.Resource, effect.Irreversible|effect.Remote, source)
			}
			c.farFile(effect.Read, name, ifSecret)
			source = name
		} else {
			c.file(effect.Read, source, tree)
			if moves {
				c.file(effect.Delete, source, tree|link)
			}
		}
		if uploads {
			continue
		}
		target := destination
		if strings.HasSuffix(source, "/") {
			target += "/" + anyName
		} else if strings.HasSuffix(destination, "/") || c.isFolder(destination) {
			target = within(destination, source)
		}
		c.arrive(target, 0)
		if prunes {
			c.file(effect.Delete, strings.TrimSuffix(target, anyName), tree|perhaps)
		}
	}
	if uploads {
		c.act(effect.Send, effect.Host, effect.External, host)
		c.leaks(host, c.stdin)
		if c.name == "scp" || c.name == "rsync" {
			c.farFile(effect.Write, place, ifSystem)
		}
		if prunes {
			c.act(effect.Delete, effect.Resource, effect.Irreversible|effect.Remote|effect.Bulk, destination)
		}
	}
}

func (c *call) farFile(verb effect.Verb, name string, m manner) {
	c.elsewhere(&abroad{}, func(s scope) {
		inner := call{reader: c.reader, scope: s, via: c.via, dry: c.dry}
		inner.file(verb, strings.TrimPrefix(name, "~/"), m)
	})
}

func (c *call) tar() {
	if args := c.line.Args; len(args) > 0 && !strings.HasPrefix(args[0], "-") {
		// In the old form, the letters come first and their values follow in order.
		var spelt []string
		rest := args[1:]
		for _, letter := range args[0] {
			spelt = append(spelt, "-"+string(letter))
			if strings.ContainsRune("fCTX", letter) && len(rest) > 0 {
				spelt, rest = append(spelt, rest[0]), rest[1:]
			}
		}
		c.line = c.line.Reparse(append(spelt, rest...))
	}
	archives, dir := c.line.Values("f", "file"), c.line.Value("C", "directory")
	if !c.line.Has("c", "r", "u", "create", "append", "update") {
		c.reads(archives, 0)
		if c.line.Has("x", "extract", "get") && !c.line.Has("O", "to-stdout") {
			c.unpack(dir, archives)
		}
		return
	}
	for _, archive := range archives {
		c.file(effect.Write, archive, 0)
	}
	members := c.operands()
	if list := c.line.Values("T", "files-from"); len(list) > 0 {
		members = slices.Concat(members, lines(c.input(list)))
	}
	c.cwd = c.moveTo(dir)
	for _, member := range members {
		c.file(effect.Read, member, tree)
		if c.line.Has("remove-files") {
			c.file(effect.Delete, member, tree|link)
		}
	}
}

// reads emits the reading of files from which the program's output is made.
func (c *call) reads(names []string, m manner) {
	c.filters, c.sources = true, append(c.sources, names...)
	for _, name := range names {
		c.file(effect.Read, name, m)
	}
}

// unpack emits the writing of an archive's files into dir.
func (c *call) unpack(dir string, archives []string) {
	if dir == "" {
		dir = "."
	}
	c.file(effect.Write, dir+"/"+anyName, 0)
	if strings.Contains(c.input(archives), fetched) {
		c.disk.fetched = append(c.disk.fetched, c.absolute(dir))
	}
}

func (c *call) dd() {
	c.executes(0)
	for _, arg := range c.line.Args {
		if name, ok := strings.CutPrefix(arg, "if="); ok {
			c.reads([]string{name}, 0)
		} else if name, ok := strings.CutPrefix(arg, "of="); ok {
			c.file(effect.Write, name, 0)
		}
	}
}
