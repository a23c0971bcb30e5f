package hook

import (
	"bytes"
	"strings"

	"github.com/go-json-experiment/json/jsontext"
	"github.com/tidwall/gjson"
)

const withheld = "[withheld by vion]"

// A result is a tool's JSON result, with its strings picked out so that they
// can be replaced in place. Claude Code ignores a replacement of another shape.
type result struct {
	raw   string
	texts []string
	slots []slot
}

// A slot is where one string stands in the result.
type slot struct {
	start, end int
	// label is the member's name as it was put before the text: some secrets are known only by their name.
	label string
	// structural is set on names, and on values that a client checks and that must outlast a result withheld whole.
	structural bool
}

// readResult takes JSON that is known to be valid.
func readResult(raw string) *result {
	r := &result{raw: raw}
	d := jsontext.NewDecoder(bytes.NewBufferString(raw), lenient)
	for name := ""; ; {
		if d.PeekKind() != '"' {
			if _, err := d.ReadToken(); err != nil {
				return r
			}
			continue
		}
		value, err := d.ReadValue()
		if err != nil {
			return r
		}
		s := slot{end: int(d.InputOffset())}
		s.start = s.end - len(value)
		text := gjson.Parse(raw[s.start:s.end]).Str
		switch kind, count := d.StackIndex(d.StackDepth()); {
		case kind != '{':
		case count%2 == 1:
			name, s.structural = text, true
		default:
			s.structural = isStructural(name, text)
			if !strings.ContainsAny(text, " \n") {
				s.label = name + ": "
			}
		}
		r.texts, r.slots = append(r.texts, s.label+text), append(r.slots, s)
	}
}

func isStructural(name, text string) bool {
	switch name {
	case "type", "mode", "kind", "status", "mimeType", "media_type":
		return !strings.ContainsAny(text, " \n")
	case "base64", "data": // a model's provider rejects a whole conversation over one broken image
		return strings.HasPrefix(text, "iVBOR") || strings.HasPrefix(text, "/9j/") || strings.HasPrefix(text, "R0lGOD") ||
			strings.HasPrefix(text, "UklGR") || strings.HasPrefix(text, "JVBER")
	}
	return false
}

// with gives the result with shown in the place of its texts. With nil, only its shape is left.
func (r *result) with(shown []string) string {
	var b []byte
	done := 0
	for i, s := range r.slots {
		text := withheld
		switch {
		case shown == nil && (s.structural || r.texts[i] == s.label), shown != nil && shown[i] == r.texts[i]:
			continue
		case shown != nil:
			if rest, labelled := strings.CutPrefix(shown[i], s.label); labelled {
				text = rest
			}
		}
		b, _ = jsontext.AppendQuote(append(b, r.raw[done:s.start]...), text) // the error only says that bad UTF-8 was replaced
		done = s.end
	}
	return string(b) + r.raw[done:]
}
