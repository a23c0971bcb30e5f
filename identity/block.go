package identity

import (
	"errors"
	"fmt"
	"strings"

	"github.com/vion-runtime/vion/internal/prose"
)

// maxID is the length of the longest id or alias.
const maxID = 128

// IsID reports whether text can be an id or an alias.
func IsID(text string) bool { return isID(text) }

// isID keeps ids to what is safe in a command, a header and a file name.
func isID(id string) bool {
	for i := range len(id) {
		c := id[i]
		if alphanumeric := c|0x20 >= 'a' && c|0x20 <= 'z' || c-'0' <= 9; !alphanumeric && (i == 0 || strings.IndexByte("-_.:@", c) < 0) {
			return false
		}
	}
	return id != "" && len(id) <= maxID
}

// agent builds an agent from the fields of its block.
func (p *parser) agent(fields []field, id field) (*Agent, error) {
	a := &Agent{Line: id.Line}
	var earlier [keyScope]Item
	for _, f := range fields {
		if f.key >= keyScope {
			if err := p.list(a, f); err != nil {
				return nil, err
			}
			continue
		}
		if f.key == keyOther {
			if meant := resembles(f.name); meant != keyOther {
				return nil, p.misspelt(f, meant)
			}
		}
		text, err := p.scalar(f)
		if err != nil {
			return nil, err
		}
		if f.key <= keyNote {
			continue
		}
		value, err := a.set(f.key, text)
		if err != nil {
			return nil, p.doc.Errorf(f.Line, "%w", err)
		}
		if first := earlier[f.key]; first.Line != 0 && first.Text != value {
			return nil, p.doc.Errorf(f.Line, "%s has another value on line %d; keep one of them", f.key, first.Line)
		}
		earlier[f.key] = Item{value, f.Line}
	}
	if a.Status == "" {
		return nil, p.doc.Errorf(a.Line, "agent %s has no STATUS; add STATUS : ACTIVE, SUSPENDED or TERMINATED", a.ID)
	}
	return a, nil
}

// scalar joins a value with its wrapped lines, and refuses lines below it that would be lost.
func (p *parser) scalar(f field) (string, error) {
	parts := append(make([]string, 0, 4), strings.TrimSpace(f.Text))
	for _, line := range f.below {
		text := strings.TrimSpace(line.Text)
		if text == "" {
			continue
		}
		item, bulleted := cutBullet(text)
		first, _, _ := strings.Cut(item, " ")
		freeText := f.key <= keyNote || f.key == keyRole
		isNotes := f.key == keyOther && f.Text == "" || strings.HasPrefix(upper(f.name), "NOTE")
		switch k := keyOf(strings.TrimRight(first, "=")); {
		case k > keyRole && k != keyRun && first == upper(first) && indentOf(line.Text) <= f.indent,
			keyOf(item) >= keyScope:
			return "", p.doc.Errorf(line.Line, "%s has no colon after it; write KEY : value", first)
		case f.key == keyRun:
			if parts[0] == "" || !strings.HasSuffix(parts[len(parts)-1], `\`) && indentOf(line.Text) <= f.indent {
				return "", p.doc.Errorf(line.Line, "the line is not part of RUN; start the command beside its key, and indent the lines that continue it")
			}
			parts[len(parts)-1] = strings.TrimSpace(strings.TrimSuffix(parts[len(parts)-1], `\`))
		case isPermission(item) && (bulleted || !isNotes), bulleted && f.key == keyOther && startsCap(item),
			bulleted && !isNotes && f.key != keyRole:
			return "", p.doc.Errorf(line.Line, "the item stands under %s, where it has no effect; move it under PERMISSIONS or RISK_CAPS", f.name)
		case !freeText && indentOf(line.Text) <= f.indent:
			return "", p.doc.Errorf(line.Line, "the line belongs to no key; write KEY : value, indent it to continue %s, or start it with #", f.name)
		}
		parts = append(parts, text)
	}
	if parts[0] == "" || f.key <= keyNote {
		return "", nil
	}
	return strings.Join(parts, " "), nil
}

// set stores a scalar, and gives its meaning in a form that can be compared.
func (a *Agent) set(k key, text string) (string, error) {
	value, _ := splitRemark(text)
	switch k {
	case keyID:
		if a.ID = value; !isID(value) {
			return "", fmt.Errorf("AGENT_ID %q is not an id; use up to %d letters, digits and - _ . : @, such as VION-DEV-001", value, maxID)
		}
	case keyName:
		a.Name = value
	case keyRole:
		value, _, _ = strings.Cut(text, " # ")
		a.Role = unquote(value)
	case keyStatus:
		a.Status = Status(upper(strings.TrimRight(value, ".,;")))
		if a.Status != Active && a.Status != Suspended && a.Status != Terminated {
			return "", fmt.Errorf("unknown STATUS %q; use ACTIVE, SUSPENDED or TERMINATED", value)
		}
		return string(a.Status), nil
	case keyDryRun:
		words := strings.Join(strings.FieldsFunc(upper(text), func(r rune) bool { return r < 'A' || r > 'Z' }), " ")
		a.OverrideRequired = strings.Contains(words, "OVERRIDE REQUIRED") || strings.Contains(words, "OVERRIDEREQUIRED")
		first, _, _ := strings.Cut(upper(value), " ")
		switch strings.TrimRight(first, ".,;") {
		case "", "DEFAULT", "N/A", "NA", "NONE", "YES", "TRUE", "NO", "FALSE":
		default:
			if !a.OverrideRequired {
				return "", fmt.Errorf("unknown DRY_RUN %q; use DEFAULT, OVERRIDE_REQUIRED or N/A", value)
			}
		}
		return fmt.Sprint(a.OverrideRequired), nil
	case keyRun:
		a.Run = command(text)
		return a.Run, nil
	case keyTimeLimit:
		if isNothing(value) {
			return "", nil
		}
		var ok bool
		if a.TimeLimit, ok = prose.Duration(value); !ok || a.TimeLimit <= 0 {
			return "", errors.New(`TIME_LIMIT is not a length of time; give a number and a unit, such as "90s" or "10 minutes"`)
		}
		return a.TimeLimit.String(), nil
	}
	return value, nil
}

// command gives a shell line as typed, up to a spaced em dash outside quotes.
func command(text string) string {
	var quote byte
	for i := 0; i < len(text); i++ {
		switch c := text[i]; {
		case c == '\\' && quote != '\'':
			i++
		case c == quote:
			quote = 0
		case quote == 0 && (c == '"' || c == '\''):
			quote = c
		case quote == 0 && (i == 0 || text[i-1] == ' ' || text[i-1] == '\t') && strings.HasPrefix(text[i:], "— "):
			text = strings.TrimSpace(text[:i])
		}
	}
	inner := strings.Trim(text, "`")
	ticks := text[:(len(text)-len(inner))/2]
	if ticks != "" && text == ticks+inner+ticks && !strings.Contains(inner, ticks) {
		text = strings.TrimSpace(inner)
	}
	if isNothing(text) {
		return ""
	}
	return text
}

// list adds the items of a field to an agent. A list may be given in several parts.
func (p *parser) list(a *Agent, f field) error {
	var complete func(string) bool
	if f.key == keyPermissions {
		complete = isPermission
	}
	for _, line := range f.below {
		if name := strings.TrimSpace(line.Text); keyOf(name) >= keyScope && indentOf(line.Text) <= f.indent {
			return p.doc.Errorf(line.Line, "%s has no colon after it; write KEY : value", name)
		}
	}
	items := f.items(complete)
	if f.key == keyPermissions {
		return p.permissions(a, items)
	}
	for _, item := range items {
		text, _, _ := strings.Cut(item.Text, " # ")
		text, bracketed := unbracket(strings.TrimSpace(text))
		parts := []string{text}
		switch {
		case f.key == keyRoles || f.key == keyAliases:
			text, _ = splitRemark(text)
			text, _ = unbracket(text)
			parts = splitList(text, ",;")
		case bracketed || item.Line == f.Line && f.key == keyScope:
			parts = splitList(text, ",;")
		case item.Line == f.Line:
			parts = splitCaps(text)
		}
		for _, part := range parts {
			entry := Item{unquote(part), item.Line}
			switch f.key {
			case keyScope:
				if permissions, err := ParsePermission(entry); err == nil && permissions[0].Level == Denied {
					return p.doc.Errorf(item.Line, "a denial under AUTH_SCOPE has no effect; move it under PERMISSIONS")
				}
				a.Scope = append(a.Scope, entry)
			case keyCaps:
				a.Caps = append(a.Caps, entry)
			case keyRoles:
				a.Roles = append(a.Roles, entry)
			default:
				if !isID(entry.Text) {
					return p.doc.Errorf(item.Line, "alias %q is not an id; use letters, digits and - _ . : @, and commas between aliases", entry.Text)
				}
				a.Aliases = append(a.Aliases, entry.Text)
			}
		}
	}
	return nil
}

// splitCaps splits caps written on one line. A comma parts two caps only where
// the second plainly starts one: "No refunds, credits or payouts" is a single cap.
func splitCaps(text string) []string {
	var caps []string
	for _, sentence := range splitList(text, ";") {
		parts := splitList(sentence, ",")
		start := 0
		for i := 1; i <= len(parts); i++ {
			if i == len(parts) || startsCap(parts[i]) {
				caps, start = append(caps, strings.Join(parts[start:i], ", ")), i
			}
		}
	}
	return caps
}

func startsCap(text string) bool {
	first, _, _ := strings.Cut(text, " ")
	switch upper(first) {
	case "NO", "MAX", "MAXIMUM", "NEVER", "CANNOT", "MUST", "AT":
		return true
	}
	return false
}

// permissions adds the items of PERMISSIONS. An item that is only a level heads those below it.
func (p *parser) permissions(a *Agent, items []Item) error {
	heading := ""
	for _, item := range items {
		if _, rest, ok := cutLevels(item.Text); ok && strings.TrimSpace(rest) == ":" {
			heading = item.Text
			continue
		}
		permissions, err := ParsePermission(item)
		if errors.Is(err, errNoLevel) && heading != "" {
			permissions, err = ParsePermission(Item{heading + " " + item.Text, item.Line})
		} else {
			heading = ""
		}
		if err != nil {
			return p.doc.Errorf(item.Line, "%w", err)
		}
		a.Permissions = append(a.Permissions, permissions...)
	}
	return nil
}
