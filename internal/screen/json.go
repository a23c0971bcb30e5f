package screen

import (
	"bytes"
	"fmt"
	"unicode"
	"unicode/utf16"
	"unicode/utf8"
)

// JSON spells out the characters that JSON may hold raw and a terminal would
// act on. The value stays the same, since they can stand only inside strings.
func JSON(data []byte) []byte {
	hidden := func(r rune) bool { return r >= 0x7f && unicode.In(r, unicode.Cc, unicode.Cf, unicode.Zl, unicode.Zp) }
	var out []byte
	for {
		i := bytes.IndexFunc(data, hidden)
		switch {
		case i < 0 && out == nil:
			return data
		case i < 0:
			return append(out, data...)
		}
		r, size := utf8.DecodeRune(data[i:])
		out, data = append(out, data[:i]...), data[i+size:]
		for _, unit := range utf16.AppendRune(nil, r) {
			out = fmt.Appendf(out, `\u%04x`, unit)
		}
	}
}
