package secrets

import (
	"strconv"
	"strings"
	"unicode/utf16"
	"unicode/utf8"
)

// RedactJSON is Redact for the strings of a JSON text, read with their escapes
// undone, and for values whose member name or preceding flag says that they are
// secret. All else is kept byte for byte. A text with no secret is returned as it is.
func RedactJSON(raw []byte, known ...string) []byte {
	text := view(raw)
	var (
		out     []byte
		done    int
		decoded []byte
		// name is the role of the current member, and named that of the name in {"name": N, "value": V}.
		name, named role
		key         string
		// flag and running carry a command from one element of an array to the next.
		flag    string
		running *program
	)
	replace := func(start, end int, with string) {
		out, done = append(append(out, text[done:start]...), with...), end
	}
	for i := 0; i < len(text); i++ {
		switch c := text[i]; {
		case c == '{' || c == '}' || c == ']':
			name, named, flag, running = none, none, "", nil
		case classes[c] == digit || c == '-':
			end := skip(text, i+1, word|dot|base64Sign)
			s := scanner{text: text[i:end], least: maybe}
			if name == password && end-i >= 4 {
				s.add(0, end-i, name.kind(), sure)
			}
			if spans := s.run(known); len(spans) > 0 {
				replace(i, end, `"`+marker(spans[0].Kind)+`"`)
			}
			i = end - 1
		case c == '"':
			start := i + 1
			i = stringEnd(text, start)
			source := text[start:i]
			s := scanner{text: source, least: maybe, program: running}
			escaped := strings.IndexByte(source, '\\') >= 0
			if escaped {
				decoded = unescape(decoded[:0], source)
				s.text = view(decoded)
			}
			if at(text, skipSpace(text, i+1)) == ':' {
				key, name, flag, s.program = source, nameRole(s.text), "", nil
				if strings.EqualFold(key, "value") {
					name = named
				}
			} else {
				s.member(name, flag)
				if flag = ""; strings.HasPrefix(source, "-") && classesOf(source)&^word == 0 {
					flag = source
				}
				if strings.EqualFold(key, "name") || strings.EqualFold(key, "key") {
					named = nameRole(s.text)
				}
			}
			cursor := offsets{source: source}
			for _, span := range s.run(known) {
				replace(start+cursor.seek(span.Start), start+cursor.seek(span.End), marker(span.Kind))
			}
			running = s.program
		}
	}
	if out == nil {
		return raw
	}
	return append(out, text[done:]...)
}

// member takes a whole string that a name or a flag gives away.
func (s *scanner) member(r role, flag string) {
	text := s.text
	switch {
	case text == "":
	case flag != "" && text[0] != '-':
		s.argument(flag, 0, false)
	case r == none:
	case (r == password || r == credential) && classesOf(text)&(blank|syntax|quote|closer|escape) != 0 && !strings.Contains(text, "PRIVATE KEY"):
		// Nothing runs a password, unless it is put into a command; then its substitutions must show.
		if !isPlaceholder(text) && !strings.Contains(text, "$(") && !strings.Contains(text, "`") &&
			(classesOf(text)&syntax == 0 || classesOf(text)&blank == 0) {
			s.add(0, len(text), r.kind(), maybe)
		} else {
			s.value(r, 0, literal)
		}
	default:
		s.value(r, 0, literal)
	}
}

func skipSpace(text string, i int) int {
	return len(text) - len(strings.TrimLeft(text[min(i, len(text)):], " \t\r\n"))
}

// stringEnd gives the place of the quote that closes a string, or the end of the text.
func stringEnd(text string, i int) int {
	for start := i; ; i++ {
		n := strings.IndexByte(text[i:], '"')
		if n < 0 {
			return len(text)
		}
		i += n
		if slashes := i - start - len(strings.TrimRight(text[start:i], `\`)); slashes%2 == 0 {
			return i
		}
	}
}

func unescape(out []byte, source string) []byte {
	for {
		i := strings.IndexByte(source, '\\')
		if i < 0 {
			return append(out, source...)
		}
		r, size := escapeAt(source[i:])
		out, source = utf8.AppendRune(append(out, source[:i]...), r), source[i+size:]
	}
}

// escapeAt reads the escape that source starts with.
func escapeAt(source string) (r rune, size int) {
	if i := strings.IndexByte(`"\/bfnrt`, at(source, 1)); i >= 0 {
		return rune("\"\\/\b\f\n\r\t"[i]), 2
	}
	r, ok := codeUnit(source)
	if !ok {
		return '\\', 1
	}
	if !utf16.IsSurrogate(r) {
		return r, 6
	}
	low, _ := codeUnit(source[6:])
	if r = utf16.DecodeRune(r, low); r != utf8.RuneError {
		return r, 12
	}
	return r, 6
}

func codeUnit(source string) (rune, bool) {
	if len(source) < 6 || !strings.HasPrefix(source, `\u`) {
		return 0, false
	}
	n, err := strconv.ParseUint(source[2:6], 16, 16)
	return rune(n), err == nil
}

// offsets turns rising offsets in a decoded string into offsets in its source.
type offsets struct {
	source       string
	raw, decoded int
}

func (o *offsets) seek(decoded int) int {
	for o.decoded < decoded {
		width, size := 1, 1
		if o.source[o.raw] == '\\' {
			var r rune
			r, size = escapeAt(o.source[o.raw:])
			width = utf8.RuneLen(r)
		}
		o.raw, o.decoded = o.raw+size, o.decoded+width
	}
	return o.raw
}
