// Package secrets finds credentials in text and takes them out.
//
// One pass over the words of a text finds tokens by their shape, private keys,
// passwords in URLs, and values whose name, header or flag says that they are
// secret. Find reports only what is surely a credential, since callers punish
// it. Redact also takes out what only may be one. Neither hides what a shell
// would act on: whoever approves a redacted command still sees all that it does.
package secrets

import (
	"bytes"
	"cmp"
	"slices"
	"strings"
)

// A Span is where a secret lies in a text, in bytes. Kind is a short name such
// as "password" or "github-token", and "known" for a string that the caller gave.
type Span struct {
	Start, End int
	Kind       string
}

// Find gives the secrets of a text, in order and without overlap. known holds
// further secrets, which are found in base64, hexadecimal and URL encoding too.
func Find(text string, known ...string) []Span {
	s := scanner{text: text, least: sure}
	return s.run(known)
}

// Redact replaces each secret by "[redacted:kind]". A text with none is returned as it is.
func Redact(text string, known ...string) string {
	s := scanner{text: text, least: maybe}
	spans := s.run(known)
	if len(spans) == 0 {
		return text
	}
	var b strings.Builder
	b.Grow(len(text))
	done := 0
	for _, span := range spans {
		b.WriteString(text[done:span.Start])
		b.WriteString(marker(span.Kind))
		done = span.End
	}
	b.WriteString(text[done:])
	return b.String()
}

const markerStart = "[redacted:"

func marker(kind string) string { return markerStart + kind + "]" }

// HoldsMarker reports whether data holds what [Redact] puts in place of a secret.
func HoldsMarker(data []byte) bool {
	for {
		_, kind, found := bytes.Cut(data, []byte(markerStart))
		if !found || len(kind) > 0 && 'a' <= kind[0] && kind[0] <= 'z' {
			return found
		}
		data = kind
	}
}

// A confidence says how likely a value is to be a credential.
type confidence uint8

const (
	no confidence = iota
	maybe
	sure
)

type scanner struct {
	text  string
	least confidence
	spans []Span
	// taken is the end of the last span. Nothing before it is judged again, which keeps the scan linear.
	taken int
	// program is the last program of this command whose short flags take passwords.
	program *program
	// expansions says whether the text has shell expansions: 0 until looked up, then 1 or -1.
	expansions int8
	// quoting is read when it is first needed.
	quoting *quoting
	// judged is the end of the last value that was judged, and nested counts the names in a row that lay within one.
	judged, nested int
}

func (s *scanner) add(start, end int, kind string, c confidence) bool {
	if c < s.least || start >= end {
		return false
	}
	s.spans = append(s.spans, Span{start, end, kind})
	s.taken = max(s.taken, end)
	return true
}

func (s *scanner) run(known []string) []Span {
	s.words()
	for _, secret := range known {
		s.known(secret)
	}
	if len(s.spans) < 2 {
		return s.spans
	}
	slices.SortStableFunc(s.spans, func(a, b Span) int { return cmp.Compare(a.Start, b.Start) })
	merged := s.spans[:1]
	for _, span := range s.spans[1:] {
		last := &merged[len(merged)-1]
		if span.Start >= last.End {
			merged = append(merged, span)
			continue
		}
		last.End = max(last.End, span.End)
		if span.Kind == kindKnown {
			last.Kind = kindKnown
		}
	}
	return merged
}

// words looks at each word once, and further only where its length, its end or the byte after it is telling.
func (s *scanner) words() {
	text := s.text
	for i := 0; i < len(text); {
		if c := text[i]; classes[c]&word == 0 {
			i++
			if classes[c]&(syntax|escape) != 0 {
				i = s.punctuation(i - 1)
			}
			continue
		}
		start := i
		for i++; i < len(text) && classes[text[i]]&word != 0; i++ {
		}
		w, next := text[start:i], byte(0)
		if i < len(text) {
			next = text[i]
		}
		switch {
		case (len(w) >= minToken || next == '.' || next == ':') && s.token(start, i):
		case next == ':' && strings.HasPrefix(text[i:], "://"):
			s.url(i + len("://"))
		case w[0] == '-':
			s.flag(start, i)
		case len(w) >= 3:
			if ending := endingOf(w); ending != nil {
				s.keyword(ending, start, i)
			}
		}
		i = max(i, s.taken)
	}
}

// punctuation notes the end of a command, and steps over an escape such as \n or %3D, which parts words.
func (s *scanner) punctuation(i int) int {
	switch rest := s.text[i+1:]; s.text[i] {
	case '\\':
		if rest != "" && strings.IndexByte("nrt\n", rest[0]) >= 0 {
			return i + 2
		}
	case '%':
		if len(rest) >= 2 && rest[0] >= '0' && rest[0] <= '3' {
			return i + 3
		}
	case ';', '|', '\n':
		s.program = nil
	}
	return i + 1
}

// The classes of bytes.
const (
	lower uint16 = 1 << iota
	upper
	digit
	joiner // _ and -
	dot
	base64Sign // + / =
	blank
	syntax // what a shell acts on
	quote
	closer // what ends a value in a list
	escape
	other

	letter = lower | upper
	word   = letter | digit | joiner
)

var classes = func() (table [256]uint16) {
	for i := range table {
		table[i] = other
	}
	for bit, members := range [...]string{
		"abcdefghijklmnopqrstuvwxyz", "ABCDEFGHIJKLMNOPQRSTUVWXYZ", "0123456789", "_-", ".", "+/=",
		" \t", ";|&<>()`\n\r", `"'`, ",]}", `\%`,
	} {
		for i := range len(members) {
			table[members[i]] = 1 << bit
		}
	}
	return table
}()

// skip gives the end of the run of bytes of a class that starts at i.
func skip(text string, i int, class uint16) int {
	for i < len(text) && classes[text[i]]&class != 0 {
		i++
	}
	return i
}

// classesOf gives the classes that occur in a text.
func classesOf(text string) (all uint16) {
	for i := range len(text) {
		all |= classes[text[i]]
	}
	return all
}

// at gives the byte at i, or a line end beyond the text.
func at(text string, i int) byte {
	if i < 0 || i >= len(text) {
		return '\n'
	}
	return text[i]
}
