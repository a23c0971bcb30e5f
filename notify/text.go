package notify

import (
	"fmt"
	"strings"
	"unicode"
	"unicode/utf16"
	"unicode/utf8"
)

// visible spells out whatever would hide or reorder text, so that the owner
// approves what will run: ⟨U+202E⟩ for a character, ⟨0xFF⟩ for a stray byte.
func visible(text string) string {
	var out strings.Builder
	out.Grow(len(text))
	for text != "" {
		r, size := utf8.DecodeRuneInString(text)
		switch {
		case r == utf8.RuneError && size == 1:
			fmt.Fprintf(&out, "⟨0x%02X⟩", text[0])
		case hidden(r):
			fmt.Fprintf(&out, "⟨%U⟩", r)
		default:
			out.WriteRune(r)
		}
		text = text[size:]
	}
	return out.String()
}

// visibleLine also keeps text to one line, so that it cannot pose as the next.
func visibleLine(text string) string { return strings.ReplaceAll(visible(text), "\n", "⏎") }

func hidden(r rune) bool {
	switch r {
	case '\n', '\t', '\uFE0F': // the last only asks for an emoji's colour form
		return false
	case '\u030A', '\u0333', '\u033F': // Telegram drops these marks
		return true
	}
	if r < utf8.RuneSelf {
		return unicode.IsControl(r)
	}
	return unicode.In(r, unicode.Cc, unicode.Cf, unicode.Zl, unicode.Zp,
		unicode.Other_Default_Ignorable_Code_Point, unicode.Variation_Selector)
}

// units counts UTF-16 code units. Entities are measured in them, and no way
// of counting a message's characters gives more.
func units(text string) (n int) {
	for _, r := range text {
		n += utf16.RuneLen(r)
	}
	return n
}

// clip shortens text to at most limit units, the last of which is then an ellipsis.
func clip(text string, limit int) string {
	n, cut := 0, 0
	for i, r := range text {
		if n < limit {
			cut = i
		}
		if n += utf16.RuneLen(r); n > limit {
			return text[:cut] + "…"
		}
	}
	return text
}
