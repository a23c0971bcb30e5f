package shell

import (
	"encoding/base64"
	"encoding/hex"
	"path"
	"slices"
	"strings"

	"github.com/vion-runtime/vion/constitution/effect"
)

func (c *call) echo() {
	args, end, escapes := c.line.Args, "\n", false
	for len(args) > 0 && len(args[0]) > 1 && args[0][0] == '-' && strings.Trim(args[0][1:], "neE") == "" {
		if strings.Contains(args[0], "n") {
			end = ""
		}
		escapes = escapes || strings.Contains(args[0], "e")
		args = args[1:]
	}
	text := strings.Join(args, " ")
	if escapes {
		text = unescape(text)
	}
	c.says(text + end)
}

func (r *reader) printf(args []string) string {
	if len(args) > 0 && args[0] == "--" {
		args = args[1:]
	}
	if len(args) == 0 {
		return ""
	}
	format, args := unescape(args[0]), args[1:]
	var b strings.Builder
	for r.spend(1, len(format)) {
		left, rest := len(args), format
		for {
			plain, spec, ok := strings.Cut(rest, "%")
			b.WriteString(plain)
			if spec = strings.TrimLeft(spec, "-+ #0123456789."); !ok || spec == "" {
				break
			}
			rest = spec[1:]
			if spec[0] == '%' {
				b.WriteByte('%')
				continue
			}
			if len(args) == 0 {
				continue
			}
			switch spec[0] {
			case 's':
				b.WriteString(args[0])
			case 'b':
				b.WriteString(unescape(args[0]))
			case 'q':
				b.WriteString(quote(args[0]))
			case 'c':
				b.WriteString(args[0][:min(1, len(args[0]))])
			default:
				b.WriteString(anyName)
			}
			args = args[1:]
		}
		if len(args) == 0 || len(args) == left {
			break
		}
	}
	return b.String()
}

// ls prints a wildcard for the names in a folder.
func (c *call) ls(names []string) {
	if c.line.Has("l", "R") {
		return
	}
	for _, name := range names {
		// Only a listing that is used is worth a look at the disk.
		if c.captures > 0 && !c.line.Has("d", "directory") && c.isFolder(name) {
			name = star
			if c.line.Has("a", "A") {
				name += "\n." + bracket + "!.]" + star
			}
		}
		c.says(name + "\n")
	}
}

// names prints what dirname, basename, realpath and which make of their operands.
func (c *call) names(targets []string) {
	how, names, suffix := targets[0], targets[1:], ""
	if how == "base" && len(names) == 2 {
		names, suffix = names[:1], names[1]
	}
	for _, name := range names {
		switch {
		case how == "which":
			name = "/usr/bin/" + name
		case how == "real":
			name = c.absolute(name)
		case how == "dir" && startsUnknown(name):
			name = opaque(name)
		case how == "dir" && strings.HasSuffix(name, foundMark): // at any depth
			name = path.Dir(name) + "/" + anyText
		case how == "dir":
			name = path.Dir(strings.TrimSuffix(name, "/"))
		case hasHole(path.Base(name)) || strings.Contains(name, foundMark):
			name = anyName
		default:
			name = strings.TrimSuffix(path.Base(name), suffix)
		}
		c.says(name + "\n")
	}
}

func (c *call) mktemp() {
	dir, template := c.line.Value("p"), "tmp."
	if dir == "" {
		dir = c.line.Value("tmpdir")
	}
	if operands := c.operands(); len(operands) > 0 {
		template = strings.TrimRight(operands[0], "X")
		if dir == "" && !c.line.Has("t", "tmpdir") {
			dir, template = path.Split(c.absolute(template))
		}
	}
	if dir == "" {
		dir = strings.Join(c.variable(&c.scope, "TMPDIR"), "")
	}
	name := path.Join(dir, template+anyName+c.disk.next())
	c.file(effect.Write, name, harmless)
	if c.line.Has("d", "directory") {
		c.makeFolder(name)
	}
	c.status = succeeded
	c.says(name + "\n")
}

// decode prints what base64 -d, xxd -r -p or rev make of literal text.
func (c *call) decode(targets []string) {
	text := c.input(targets[1:])
	if !known(text) {
		return
	}
	packed := strings.Join(strings.Fields(text), "")
	var plain []byte
	var err error
	switch targets[0] {
	case "base64":
		plain, err = base64.RawStdEncoding.DecodeString(strings.TrimRight(packed, "="))
	case "hex":
		plain, err = hex.DecodeString(packed)
	default:
		for _, line := range lines(text) {
			letters := []rune(line)
			slices.Reverse(letters)
			plain = append(plain, string(letters)+"\n"...)
		}
	}
	if err == nil {
		c.says(admit(string(plain)))
	}
}
