package constitution

import (
	"path"
	"strings"

	"github.com/vion-runtime/vion/identity"
)

// The first two mean an import whatever follows them.
var importKeys = []string{"import", "imports", "include", "includes", "module", "modules"}

// cutModule finds the name in a link, a code span or the first word, and gives what follows it.
func cutModule(text string) (name, rest string) {
	text = strings.TrimLeft(text, bullets+"*")
	if label, target, ok := strings.Cut(text, "]("); ok && text[0] == '[' && !strings.Contains(label, "]") {
		name, rest, _ = strings.Cut(target, ")")
		return strings.ReplaceAll(strings.Trim(name, "<>"), "%20", " "), strings.TrimLeft(rest, "* ")
	}
	if text = strings.TrimLeft(text, "[ "); text != "" && strings.Contains("`\"'", text[:1]) {
		name, rest, _ = strings.Cut(text[1:], text[:1])
		if before, _, several := strings.Cut(name, ","); several {
			name, rest = before, text[1+len(before):]
		}
		return name, strings.TrimLeft(rest, "* ")
	}
	end := strings.IndexAny(text, " \t\u00a0,;]`")
	if end < 0 {
		end = len(text)
	}
	return strings.TrimRight(text[:end], "*:."), strings.TrimLeft(text[end:], " \t\u00a0`")
}

func isModule(name string) bool {
	return strings.HasPrefix(name, builtInPrefix) || strings.EqualFold(path.Ext(name), ".md")
}

// addImports takes each module that a line lists. A remark may follow the last.
func (p *parser) addImports(at place, text string) error {
	for {
		name, rest := cutModule(text)
		switch name = strings.ReplaceAll(name, `\`, "/"); {
		case strings.HasPrefix(name, builtInPrefix):
		case !isModule(name) || path.IsAbs(name) || strings.Contains(name, ":"):
			return at.errorf("cannot import %.60q: name a built-in module, such as vion:sequences, or a .md file by its path from this one", name)
		default:
			name = path.Join(path.Dir(p.path), name)
		}
		p.imports = append(p.imports, identity.Item{Text: name, Line: at.line})
		text = strings.TrimPrefix(strings.TrimLeft(rest, ",;&+ "), "and ")
		// One word after a comma is no remark, and so was meant as a module.
		next, after := cutModule(text)
		if isModule(next) && !strings.HasPrefix(text, "-") && !strings.HasPrefix(text, "—") || text != rest && next != "" && (after == "" || after[0] == ',' || after == "]") {
			continue
		}
		if strings.Contains(rest, builtInPrefix) {
			return at.errorf("it is unclear whether %.60q is a remark or an import: give each module a line of its own", rest)
		}
		return nil
	}
}
