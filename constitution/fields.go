package constitution

import (
	"path"
	"slices"
	"strings"
	"unicode"

	"github.com/yuin/goldmark/ast"

	"github.com/vion-runtime/vion/identity"
	"github.com/vion-runtime/vion/internal/rules"
)

// A field is a line of the form "key: value". Its key is in lower case, without spaces.
type field struct {
	place
	key, value string
}

var settingKeys = []string{"level", "mode", "edits", "import"}

const bullets = "-•◦▪‣·–— \t\u00a0"

func cutField(l line) (field, bool) {
	label, value, ok := strings.Cut(strings.TrimLeft(l.raw, bullets), ":")
	if !ok || len(label) > 28 || strings.Count(label, " ") > 1 {
		return field{}, false
	}
	name := strings.TrimLeft(label, "*_`")
	if opener := label[:len(label)-len(name)]; !strings.HasSuffix(strings.TrimSpace(name), opener) {
		value = strings.TrimPrefix(value, opener)
	}
	key := strings.Map(func(r rune) rune {
		if strings.ContainsRune("*_`- \t\u00a0", r) {
			return -1
		}
		return unicode.ToLower(r)
	}, name)
	letters := key != "" && !strings.ContainsFunc(key, func(r rune) bool { return r < 'a' || r > 'z' })
	return field{l.place, key, strings.TrimSpace(value)}, letters
}

// fieldLines reads the field that lines start with, if they do, and says how many lines it took.
func (p *parser) fieldLines(node ast.Node, lines []line, listed bool) (int, error) {
	if p.foreign {
		return 0, nil
	}
	first := lines[0]
	f, isField := cutField(first)
	if b := p.block; b != nil {
		if key := b.listKey; key != "" && listed && node.Parent().Parent() == b.list {
			f, isField = field{first.place, key, first.raw}, true
		}
		if isField && b.takes(f.key) {
			return b.add(f, node, lines, listed), nil
		}
		if isField && !slices.Contains(settingKeys, f.key) && (rules.Nearest(f.key, b.keys) != "" || listed && !binds(f.value) && !binds(f.key)) {
			return 0, f.errorf("%w", rules.Unknown("key", f.key, b.keys))
		}
	}
	inSettings := p.topic == settingsTopic
	switch {
	case isField && slices.Contains(settingKeys, f.key):
		err := p.setting(f)
		// Elsewhere "Mode: DRY_RUN or LIVE" is prose. One word is meant as a setting, wherever it stands.
		if err == nil || inSettings || f.key == "import" || !strings.Contains(f.value, " ") && f.key != "mode" {
			return 1, err
		}
	case isField && inSettings && (rules.Nearest(f.key, settingKeys) != "" || listed && !binds(first.raw)):
		return 0, f.errorf("%w", rules.Unknown("setting", f.key, settingKeys))
	case isField && listed && (f.key == "when" || f.key == "unless" || f.key == "verdict"):
		return 0, f.errorf(`%q belongs to a rule: put a heading such as "### Rule: my-rule" above it`, f.key)
	case p.topic == importsTopic && listed && (!binds(first.raw) || isModule(moduleName(first.raw))):
		return 1, p.addImport(first.place, first.raw)
	}
	return 0, nil
}

func (p *parser) setting(f field) error {
	if f.key == "import" {
		return p.addImport(f.place, f.value)
	}
	value, _, _ := strings.Cut(strings.ToLower(f.value), " ")
	value = strings.Trim(value, "`*_.,;\"")
	known := map[string][]string{"level": {"basic", "standard", "strict"}, "mode": {"enforce", "observe"}, "edits": {"halt", "pending"}}[f.key]
	choice := slices.Index(known, value)
	if choice < 0 {
		return f.errorf("%w", rules.Unknown(f.key, value, known))
	}
	if first, again := p.set[f.key]; again {
		return f.errorf("%s is already set on line %d", f.key, first.line)
	}
	if p.set == nil {
		p.set = map[string]place{}
	}
	switch p.set[f.key] = f.place; {
	case f.key == "level":
		p.level, p.levelAt = Basic+Level(choice), f.place
	case choice == 1:
		p.observing, p.pending = p.observing || f.key == "mode", p.pending || f.key == "edits"
		p.notInModule(f.place, f.key+": "+value)
	}
	return nil
}

// notInModule records something that could allow what the law stops.
func (p *parser) notInModule(at place, what string) {
	if p.loosens == nil {
		p.loosens = at.errorf("a module only restricts: %q belongs in VION.md", what)
	}
}

// moduleName finds the name in a link, a code span or the first word. A remark may follow it.
func moduleName(text string) string {
	text = strings.TrimLeft(text, bullets)
	if _, target, ok := strings.Cut(text, "]("); ok && text[0] == '[' {
		name, _, _ := strings.Cut(target, ")")
		return strings.ReplaceAll(strings.Trim(name, "<>"), "%20", " ")
	}
	if rest, ok := strings.CutPrefix(text, "`"); ok {
		name, _, _ := strings.Cut(rest, "`")
		return name
	}
	name, _, _ := strings.Cut(text, " ")
	return strings.Trim(name, "*\":,")
}

func isModule(name string) bool {
	return strings.HasPrefix(name, builtInPrefix) || strings.EqualFold(path.Ext(name), ".md")
}

func (p *parser) addImport(at place, text string) error {
	name := strings.ReplaceAll(moduleName(text), `\`, "/")
	switch {
	case strings.HasPrefix(name, builtInPrefix):
	case !isModule(name) || path.IsAbs(name) || strings.Contains(name, ":"):
		return at.errorf("cannot import %.60q: name a built-in module, such as vion:sequences, or a .md file by its path from this one", name)
	default:
		name = path.Join(path.Dir(p.path), name)
	}
	p.imports = append(p.imports, identity.Item{Text: name, Line: at.line})
	return nil
}
