package hook

import (
	"bufio"
	"bytes"
	"io"
	"strings"

	"github.com/go-json-experiment/json/jsontext"
	"github.com/tidwall/gjson"

	"github.com/vion-runtime/vion/internal/event"
)

const withheld = `"[withheld by vion]"`

// shapeOf gives a result with its texts withheld. Claude Code ignores a replacement of another shape.
func shapeOf(raw string) string {
	d := jsontext.NewDecoder(bytes.NewBufferString(raw), lenient, jsontext.AllowDuplicateNames(true))
	var shape strings.Builder
	done, name := 0, ""
	for {
		if d.PeekKind() != '"' {
			if _, err := d.ReadToken(); err != nil {
				return withheld
			}
		} else {
			value, err := d.ReadValue()
			if err != nil {
				return withheld
			}
			end := int(d.InputOffset())
			start := end - len(value)
			text := gjson.Parse(raw[start:end]).Str
			if kind, count := d.StackIndex(d.StackDepth()); kind == '{' && count%2 == 1 {
				name = text
			} else if text != "" && (kind != '{' || !isStructural(name, text)) {
				shape.WriteString(raw[done:start] + withheld)
				done = end
			}
		}
		if d.StackDepth() == 0 {
			return shape.String() + raw[done:d.InputOffset()]
		}
	}
}

// isStructural reports whether a client checks a value, which must then outlast a result that is withheld.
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

// maxAbridged is the longest string that abridge keeps.
const maxAbridged = 256

// abridge reads JSON that is too large to judge, and leaves out its long strings, so that its shape can be learnt.
func abridge(r io.Reader) (out []byte) {
	in := bufio.NewReader(r)
	start, escaped := -1, false // start is where the open string is in out
	for len(out) <= event.MaxSize {
		c, err := in.ReadByte()
		if err != nil {
			break
		}
		if start < 0 || len(out)-start <= maxAbridged {
			out = append(out, c)
		}
		switch {
		case escaped || c != '"':
			escaped = !escaped && c == '\\'
		case start < 0:
			start = len(out) - 1
		default:
			if len(out)-start > maxAbridged {
				out = append(out[:start], withheld...)
			}
			start = -1
		}
	}
	return out
}
