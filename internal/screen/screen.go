// Package screen writes for people at a terminal: with colour there and nowhere
// else, and with agents' text kept from acting on the terminal.
package screen

import (
	"fmt"
	"io"
	"os"
	"strings"
	"unicode"
	"unicode/utf8"

	"github.com/mattn/go-runewidth"
	"golang.org/x/term"
)

// A Screen is one output stream.
type Screen struct {
	io.Writer
	// Terminal reports that a person is looking at it.
	Terminal bool
	colour   bool
}

// New wraps w.
func New(w io.Writer) *Screen {
	s := &Screen{Writer: w, Terminal: IsTerminal(w)}
	s.colour = s.Terminal && os.Getenv("NO_COLOR") == "" && os.Getenv("TERM") != "dumb"
	return s
}

// IsTerminal reports whether a stream is a terminal.
func IsTerminal(stream any) bool {
	f, ok := stream.(*os.File)
	return ok && term.IsTerminal(int(f.Fd()))
}

// Width is the terminal's width, or zero for anything else.
func (s *Screen) Width() int {
	if f, ok := s.Writer.(*os.File); ok && s.Terminal {
		width, _, _ := term.GetSize(int(f.Fd()))
		return width
	}
	return 0
}

// Styled is text that is ready to be written: [Screen.Line] passes it through as it is.
type Styled struct{ plain, code string }

// Bold stands out.
func Bold(text string) Styled { return Styled{Inline(text), "1"} }

// Dim stands back.
func Dim(text string) Styled { return Styled{Inline(text), "2"} }

// Word gives a status, a response or a severity its colour.
func Word(word string) Styled {
	code := ""
	switch strings.ToUpper(word) {
	case "ALLOW", "ACTIVE", "RUNNING", "OK", "LOW":
		code = "1;32"
	case "PAUSE", "ESCALATE", "SUSPENDED", "PENDING", "WARNING", "HIGH":
		code = "1;33"
	case "BLOCK", "HALT", "HALTED", "TERMINATED", "FAILED", "CRITICAL", "ERROR":
		code = "1;31"
	}
	return Styled{Inline(word), code}
}

func (s *Screen) render(v any) (shown, plain string) {
	styled, ok := v.(Styled)
	if !ok {
		styled.plain = Inline(fmt.Sprint(v))
	}
	if !s.colour || styled.code == "" {
		return styled.plain, styled.plain
	}
	return "\x1b[" + styled.code + "m" + styled.plain + "\x1b[0m", styled.plain
}

// Line writes one line. Every argument is made safe and is formatted as a string, so the verb for each is %v.
func (s *Screen) Line(format string, args ...any) {
	safe := make([]any, len(args))
	for i, arg := range args {
		safe[i], _ = s.render(arg)
	}
	fmt.Fprintln(s, fmt.Sprintf(format, safe...))
}

// Block writes text of several lines, each after indent.
func (s *Screen) Block(indent, text string) {
	for line := range strings.Lines(text) {
		fmt.Fprintln(s, indent+escape(strings.TrimSuffix(line, "\n"), '\t'))
	}
}

// Table writes rows in aligned columns. The last column is cut to fit a terminal.
func (s *Screen) Table(rows [][]any) {
	var widths []int
	for _, row := range rows {
		for i, cell := range row {
			_, plain := s.render(cell)
			if widths = append(widths, make([]int, max(0, i+1-len(widths)))...); i < len(row)-1 {
				widths[i] = max(widths[i], runewidth.StringWidth(plain))
			}
		}
	}
	room := s.Width()
	for _, row := range rows {
		line, used := "", 0
		for i, cell := range row {
			shown, plain := s.render(cell)
			if i < len(row)-1 {
				shown += strings.Repeat(" ", widths[i]-runewidth.StringWidth(plain)+2)
				used += widths[i] + 2
			} else if shown == plain && room > 0 {
				shown = runewidth.Truncate(plain, max(room-used, 20), "…")
			}
			line += shown
		}
		fmt.Fprintln(s, strings.TrimRight(line, " "))
	}
}

// Inline makes text safe for one line of a terminal: control and format
// characters, which could move the cursor or reorder what is read, are spelt out.
func Inline(text string) string { return escape(text, ' ') }

func escape(text string, keep rune) string {
	hidden := func(r rune) bool {
		return r != keep && (unicode.IsControl(r) || r >= utf8.RuneSelf && unicode.In(r, unicode.Cf, unicode.Zl, unicode.Zp))
	}
	text = strings.ToValidUTF8(text, "\uFFFD")
	if !strings.ContainsFunc(text, hidden) {
		return text
	}
	var b strings.Builder
	for _, r := range text {
		if hidden(r) {
			b.WriteString(strings.Trim(fmt.Sprintf("%+q", r), "'"))
		} else {
			b.WriteRune(r)
		}
	}
	return b.String()
}
