package entry

import (
	"strings"
	"unicode/utf8"

	"github.com/tidwall/gjson"

	"github.com/vion-runtime/vion/constitution/effect"
)

// Verbatim gives all that an action says, beside its tool and folder, for a
// person to read: a command appears as it was typed, not as JSON.
func Verbatim(a *effect.Action) string {
	if a == nil {
		return ""
	}
	type part struct{ name, text string }
	var parts []part
	add := func(name, text string) {
		if text != "" {
			parts = append(parts, part{name, text})
		}
	}
	add("intent", a.Intent)
	gjson.ParseBytes(a.Args).ForEach(func(key, value gjson.Result) bool {
		text := value.Raw
		if value.Type == gjson.String && value.Str != "" {
			text = value.Str
		}
		add(key.Str, text)
		return true
	})
	add("scope", a.Scope)
	add("payload", string(a.Payload))
	if len(parts) == 1 && (parts[0].name == "intent" || parts[0].name == "command") {
		return parts[0].text
	}
	lines := make([]string, len(parts))
	for i, p := range parts {
		lines[i] = p.name + ": " + p.text
	}
	return strings.Join(lines, "\n")
}

// Clip shortens text to about limit bytes, at the boundary of a character.
func Clip(text string, limit int) string {
	if len(text) <= limit {
		return text
	}
	for limit > 0 && !utf8.RuneStart(text[limit]) {
		limit--
	}
	return text[:limit] + "…"
}
