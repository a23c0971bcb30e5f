package identity

import (
	"slices"
	"strings"
	"unicode"
	"unicode/utf8"

	"github.com/vion-runtime/vion/internal/spelling"
)

// A key says what a field of a block is for.
type key uint8

const (
	keyOther key = iota // the owner's own
	keyNote             // known, and only for people
	keyEntity
	keyID
	keyName
	keyRole
	keyStatus
	keyDryRun
	keyRun
	keyTimeLimit
	keyScope // this and those below hold lists
	keyPermissions
	keyCaps
	keyRoles
	keyAliases
)

// keyNames spells each key; the first spelling is the usual one.
var keyNames = []struct {
	name string
	key  key
}{
	{"AGENT_ID", keyID}, {"AGENT_NAME", keyName}, {"ROLE", keyRole}, {"STATUS", keyStatus},
	{"PERMISSIONS", keyPermissions}, {"RISK_CAPS", keyCaps}, {"AUTH_SCOPE", keyScope}, {"DRY_RUN", keyDryRun},
	{"RUN", keyRun}, {"TIME_LIMIT", keyTimeLimit}, {"TIMEOUT", keyTimeLimit}, {"ROLES", keyRoles},
	{"ALIASES", keyAliases}, {"ALIAS", keyAliases}, {"NAME", keyName}, {"ENTITY_ID", keyEntity},
	{"ROLE_CODE", keyNote}, {"REGISTERED", keyNote}, {"ACTIVATED", keyNote}, {"REPORTS_TO", keyNote},
	{"PEER_COMMS", keyNote}, {"AUDIT_REQUIRED", keyNote}, {"NOTES", keyNote}, {"NOTE", keyNote},
}

// keyOf ignores case and what separates the words of a key.
func keyOf(name string) key {
next:
	for _, k := range keyNames {
		want := k.name
		for i := range len(name) {
			if c := name[i]; c != '_' && c != '-' && c != ' ' {
				if want = strings.TrimPrefix(want, "_"); want == "" || want[0] != c&^0x20 {
					continue next
				}
				want = want[1:]
			}
		}
		if want == "" {
			return k.key
		}
	}
	return keyOther
}

func (k key) String() string {
	for _, known := range keyNames {
		if known.key == k {
			return known.name
		}
	}
	return ""
}

// resembles gives the key with an effect that an unknown name may be meant for, or keyOther.
func resembles(name string) key {
	name = strings.NewReplacer(" ", "_", "-", "_").Replace(upper(name))
	switch name {
	case "CAPS", "LIMITS", "RISK_LIMITS", "RESTRICTIONS", "CONSTRAINTS", "BUDGET", "RATE_LIMIT", "SPEND_LIMIT", "SPENDING_LIMIT":
		return keyCaps
	case "PERMS", "DENIED", "DENY", "FORBIDDEN", "PROHIBITED", "DENIED_ACTIONS", "ALLOWED", "ASK", "READ", "WRITE", "EXECUTE":
		return keyPermissions
	case "OVERRIDE_REQUIRED", "DRY_RUN_DEFAULT", "DRY_RUN_MODE":
		return keyDryRun
	}
	for _, k := range keyNames {
		slips := 1 + len(k.name)/9
		if k.key > keyEntity && k.key != keyName && k.key != keyRole && k.key != keyRun && name != "RULES" && spelling.Distance(name, k.name, slips+1) <= slips {
			return k.key
		}
	}
	return keyOther
}

func (p *parser) misspelt(f field, meant key) error {
	return p.doc.Errorf(f.Line, "unknown key %s would have no effect; did you mean %s?", f.name, meant)
}

// A field is a key with what follows it. Its Item is the rest of the key's own line.
type field struct {
	Item
	name   string
	key    key
	indent int
	// below holds the lines down to the next key.
	below []Item
}

// readFields appends the fields of a fence. The error is for the first line that
// belongs to no field, which matters only if the fence turns out to hold an agent.
func (p *parser) readFields(fields []field, lines []Item) (_ []field, stray error) {
	for i, line := range lines {
		text := plain(line.Text)
		lines[i].Text = ""
		body := strings.TrimSpace(text)
		if isFence(body) && stray == nil {
			stray = p.doc.Errorf(line.Line, "a fence starts inside an agent's block; close the block above with a line like the one that opens it")
		}
		if !isComment(body) {
			lines[i].Text = text
		}
		var last *field
		if len(fields) > 0 {
			last = &fields[len(fields)-1]
		}
		if f, ok := startField(lines[i], last); ok {
			if f.key == keyRun {
				_, f.Text, _ = strings.Cut(strings.ReplaceAll(line.Text, "\u00a0", " "), ":")
			}
			f.below = lines[i+1 : i+1]
			fields = append(fields, f)
		} else if last != nil {
			last.below = last.below[:len(last.below)+1]
			if last.key == keyRun && lines[i].Text != "" {
				lines[i].Text = line.Text
			}
		}
	}
	return fields, stray
}

// startField reports whether a line starts a field, given the field before it.
func startField(line Item, last *field) (field, bool) {
	body := strings.TrimSpace(line.Text)
	unbulleted, bulleted := cutBullet(body)
	name, value, ok := splitKey(unbulleted)
	if !ok {
		return field{}, false
	}
	f := field{Item: Item{value, line.Line}, name: name, key: keyOf(name), indent: indentOf(line.Text)}
	if bulleted {
		// Only an id is a key after a bullet, as in a YAML list of agents.
		f.indent += 2
		return f, f.key == keyID && (last == nil || !endsInLevel(value))
	}
	if last == nil {
		return f, true
	}
	if last.key == keyPermissions && f.key != keyDryRun && f.key != keyNote {
		if _, isLevel := levelOf(name); isLevel || endsInLevel(value) && (f.key != keyOther || !strings.Contains(name, "_")) {
			return f, false
		}
	}
	if f.indent > last.indent+1 {
		// A deeper line continues the field above, unless it is plainly a key.
		return f, f.key != keyOther && (name == upper(name) || f.key == keyPermissions || f.key == keyCaps)
	}
	// A cap without a bullet, such as "Maximum spend: $50", must not pass for a key of the owner's own.
	return f, f.key != keyOther || last.key != keyCaps && last.key != keyPermissions ||
		!strings.Contains(name, " ") && !strings.HasPrefix(upper(name), "MAX") || resembles(name) != keyOther
}

// splitKey splits "KEY : value".
func splitKey(line string) (name, value string, ok bool) {
	name, value, ok = strings.Cut(line, ":")
	if !ok || strings.HasPrefix(value, "//") {
		return "", "", false
	}
	name = strings.Trim(name, " \t*`\"'")
	for i := range len(name) {
		c := name[i]
		if letter := c|0x20 >= 'a' && c|0x20 <= 'z'; !letter && (i == 0 || c != '_' && c != '-' && c != ' ' && (c < '0' || c > '9')) {
			return "", "", false
		}
	}
	return name, strings.TrimSpace(strings.TrimPrefix(value, "**")), name != "" && len(name) <= 40
}

// items gives the entries of a list, with wrapped lines joined. complete says
// whether a text can stand as an entry.
func (f field) items(complete func(string) bool) []Item {
	items := make([]Item, 0, len(f.below)+1)
	var wrapped []string
	join := func() {
		if len(wrapped) > 0 {
			last := &items[len(items)-1]
			last.Text = strings.TrimSpace(last.Text + " " + strings.Join(wrapped, " "))
			wrapped = wrapped[:0]
		}
	}
	indent, listed, previous := f.indent, false, ""
	if text := f.Text; !isComment(text) && text != "" && text != "|" && text != ">" {
		previous, listed = cutBullet(text)
		items = append(items, Item{previous, f.Line})
	}
	for _, line := range f.below {
		text, bulleted := cutBullet(strings.TrimSpace(line.Text))
		if text == "" {
			continue
		}
		depth := indentOf(line.Text)
		if !bulleted && len(items) > 0 && continues(previous, text, listed || depth > indent, complete) {
			wrapped = append(wrapped, text)
		} else {
			join()
			items = append(items, Item{text, line.Line})
			indent, listed = depth, bulleted
		}
		previous = text
	}
	join()
	return slices.DeleteFunc(items, func(item Item) bool { return isNothing(item.Text) })
}

// continues reports whether a line without a bullet belongs to the line before it.
// hanging says that the layout suggests so.
func continues(previous, line string, hanging bool, complete func(string) bool) bool {
	if complete != nil {
		return hanging && (!complete(previous) || !complete(line))
	}
	return hanging && (line[0] >= 'a' || !startsCap(line))
}

// isComment recognises remarks and rules on a line of their own.
func isComment(line string) bool {
	return strings.HasPrefix(line, "#") || strings.HasPrefix(line, "//") ||
		strings.HasPrefix(line, "<!--") && strings.HasSuffix(line, "-->") || strings.Trim(line, "-=_*─━═—") == ""
}

// isNothing recognises the ways of saying that a list is empty.
func isNothing(text string) bool {
	return len(text) <= len("(none)") && slices.Contains([]string{"", "NONE", "N/A"}, upper(strings.Trim(text, "()[].-— ")))
}

// cutBullet takes a bullet or a number from the start of a line.
func cutBullet(line string) (string, bool) {
	r, size := utf8.DecodeRuneInString(line)
	if rest := line[size:]; strings.ContainsRune("-+•◦‣⁃▪▸►●○■□·–—→\uf0b7", r) || r == '*' && strings.TrimLeft(rest, " \t") != rest {
		return strings.TrimSpace(rest), true
	}
	label := strings.TrimPrefix(line, "(")
	rest := strings.TrimLeft(label, "0123456789")
	if len(rest) == len(label) && len(rest) > 0 && unicode.IsLetter(rune(rest[0])) {
		rest = rest[1:]
	}
	if n := len(label) - len(rest); n > 0 && n <= 3 && len(rest) > 1 && (rest[0] == '.' || rest[0] == ')') && (rest[1] == ' ' || rest[1] == '\t') {
		return strings.TrimSpace(rest[1:]), true
	}
	return line, false
}

func indentOf(line string) int {
	lead := line[:len(line)-len(strings.TrimLeft(line, " \t"))]
	return len(lead) + 3*strings.Count(lead, "\t")
}

// plain undoes what word processors do to spaces, quotes and hyphens.
func plain(text string) string {
	return strings.Map(func(r rune) rune {
		switch {
		case r < utf8.RuneSelf:
			return r
		case r == '‘' || r == '’':
			return '\''
		case r == '“' || r == '”':
			return '"'
		case r == '‐' || r == '‑':
			return '-'
		case r == '：':
			return ':'
		case unicode.IsSpace(r):
			return ' '
		case unicode.Is(unicode.Cf, r):
			return -1
		}
		return r
	}, text)
}

// splitRemark parts a value from the remark that follows it.
func splitRemark(text string) (value, remark string) {
	for i, r := range text {
		spaced := i == 0 || text[i-1] == ' ' || text[i-1] == '\t'
		rest := text[i:]
		if r == '—' || r == '(' || spaced && (r == '#' || r == '–' || strings.HasPrefix(rest, "- ") ||
			strings.HasPrefix(rest, "--") || strings.HasPrefix(rest, "//") || strings.HasPrefix(rest, "<!--")) {
			return unquote(text[:i]), trimRemark(rest)
		}
	}
	return unquote(text), ""
}

func trimRemark(text string) string {
	text = strings.TrimSpace(strings.TrimLeft(text, " \t—–-#/,;.*`\"'"))
	if strings.HasPrefix(text, "(") && strings.IndexByte(text, ')') == len(text)-1 {
		return strings.TrimSpace(text[1 : len(text)-1])
	}
	return text
}

// unquote takes away spaces, and quotes or emphasis that enclose the whole text.
func unquote(text string) string {
	text = strings.TrimSpace(text)
	for _, mark := range []string{"**", `"`, "'", "`"} {
		if len(text) > 2*len(mark) && strings.HasPrefix(text, mark) && strings.Index(text[len(mark):], mark) == len(text)-2*len(mark) {
			text = text[len(mark) : len(text)-len(mark)]
		}
	}
	return text
}

// splitList splits an inline list at separators that are outside brackets, quotes and numbers.
func splitList(text, separators string) []string {
	var parts []string
	start, depth, quoted := 0, 0, false
	for i := 0; i <= len(text); i++ {
		switch {
		case i == len(text) || depth == 0 && !quoted && strings.IndexByte(separators, text[i]) >= 0 && !inNumber(text, i):
			if part := strings.TrimSpace(text[start:i]); part != "" {
				parts = append(parts, part)
			}
			start = i + 1
		case text[i] == '"' || text[i] == '`':
			quoted = !quoted
		case text[i] == '(' || text[i] == '{':
			depth++
		case (text[i] == ')' || text[i] == '}') && depth > 0:
			depth--
		}
	}
	return parts
}

func inNumber(text string, i int) bool {
	return i > 0 && i+1 < len(text) && text[i-1]-'0' <= 9 && text[i+1]-'0' <= 9
}

// unbracket opens a list written as "[a, b]".
func unbracket(text string) (string, bool) {
	if strings.HasPrefix(text, "[") && strings.IndexByte(text, ']') == len(text)-1 {
		return text[1 : len(text)-1], true
	}
	return text, false
}
