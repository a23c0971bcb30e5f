package inline

import (
	"strconv"
	"strings"
)

type class uint8

const (
	end class = iota
	name
	quote   // a string
	command // a string that the language runs in a shell
	other   // a number or a regular expression
	symbol
	newline
)

type token struct {
	class class
	text  string
	// parts holds a string's pieces: text, code, text, and so on.
	parts []string
	// indented is set on the tokens of a line that starts with space.
	indented bool
}

func (t token) is(text string) bool { return t.text == text && (t.class == symbol || t.class == name) }

type lexer struct {
	lang     language
	rest     string
	last     token
	indented bool
}

func isLetter(c byte) bool { return 'a' <= c|0x20 && c|0x20 <= 'z' || c == '_' || c >= 0x80 }
func isDigit(c byte) bool  { return '0' <= c && c <= '9' }

func wordLength(s string) int {
	n := 0
	for n < len(s) && (isLetter(s[n]) || isDigit(s[n])) {
		n++
	}
	return n
}

func (l *lexer) take(n int) string {
	n = min(n, len(l.rest))
	taken := l.rest[:n]
	l.rest = l.rest[n:]
	return taken
}

func (l *lexer) skipTo(closer string) {
	if i := strings.Index(l.rest, closer); i >= 0 {
		l.take(i)
	} else {
		l.rest = ""
	}
}

func (l *lexer) next() token {
	l.skipBlank()
	t := l.scan()
	t.indented = l.indented
	if t.class == newline {
		l.indented = strings.HasPrefix(l.rest, " ") || strings.HasPrefix(l.rest, "\t")
	}
	l.last = t
	return t
}

func (l *lexer) skipBlank() {
	slashes := l.lang == javascript || l.lang == php
	for l.rest != "" {
		switch c := l.rest[0]; {
		case c == ' ' || c == '\t' || c == '\r' || c == '\f':
			l.take(1)
		case strings.HasPrefix(l.rest, "\\\n"):
			l.take(2)
		case c == '#' && l.lang != javascript, slashes && strings.HasPrefix(l.rest, "//"):
			l.skipTo("\n")
		case slashes && strings.HasPrefix(l.rest, "/*"):
			l.take(2)
			l.skipTo("*/")
			l.take(2)
		default:
			return
		}
	}
}

func (l *lexer) scan() token {
	if l.rest == "" {
		return token{}
	}
	switch c := l.rest[0]; {
	case c == '\n':
		return token{class: newline, text: l.take(1)}
	case c == '\'' || c == '"' || c == '`':
		return l.quoted("")
	case isDigit(c):
		return token{class: other, text: l.take(wordLength(l.rest))}
	case isLetter(c):
		return l.word()
	case c == '$' && l.lang != python || c == '@' && (l.lang == perl || l.lang == ruby):
		n := wordLength(l.rest[1:])
		if n == 0 && l.lang == perl && len(l.rest) > 1 && strings.IndexByte("#'\"`/", l.rest[1]) >= 0 {
			n = 1
		}
		return token{class: name, text: l.take(1 + n)}
	case c == '/' && l.lang != python && l.lang != php && l.wantsValue():
		l.delimited(l.take(1), true)
		l.take(wordLength(l.rest))
		return token{class: other}
	}
	for _, operator := range []string{"==", "!=", "<=", ">=", "=>", "=~", "->", "::", "+=", ".=", "/=", "?.", ":="} {
		if strings.HasPrefix(l.rest, operator) {
			return token{class: symbol, text: l.take(2)}
		}
	}
	return token{class: symbol, text: l.take(1)}
}

// wantsValue tells the slash that opens a regular expression from the one that divides.
func (l *lexer) wantsValue() bool {
	switch l.last.class {
	case name:
		switch l.last.text {
		case "if", "unless", "and", "or", "not", "return", "split", "grep", "while", "when":
			return true
		}
		return false
	case symbol:
		return !strings.Contains(")]}", l.last.text)
	}
	return l.last.class == end || l.last.class == newline
}

func (l *lexer) word() token {
	word := l.take(wordLength(l.rest))
	opens := func(delimiters string) bool { return l.rest != "" && strings.IndexByte(delimiters, l.rest[0]) >= 0 }
	if l.lang == python && len(word) <= 2 && strings.Trim(word, "rbfuRBFU") == "" && opens(`'"`) {
		return l.quoted(strings.ToLower(word))
	}
	if l.lang != perl || !opens(`/|#!{([<'"~@%,`) || l.last.is("->") || l.last.is("-") {
		return token{class: name, text: word}
	}
	switch word {
	case "q", "qw":
		return token{class: quote, parts: []string{l.delimited(l.take(1), false)}}
	case "qq":
		return token{class: quote, parts: l.pieces(l.delimited(l.take(1), false), true, true)}
	case "qx":
		return token{class: command, parts: l.pieces(l.delimited(l.take(1), false), true, true)}
	case "m", "qr", "s", "tr", "y":
		opener := l.take(1)
		l.delimited(opener, false)
		if word != "m" && word != "qr" {
			if strings.Contains("{([<", opener) {
				l.rest = strings.TrimLeft(l.rest, " \n")
				opener = l.take(1)
			}
			l.delimited(opener, false)
		}
		l.take(wordLength(l.rest))
		return token{class: other}
	}
	return token{class: name, text: word}
}

// delimited takes the text up to the closer of opener, and the closer.
func (l *lexer) delimited(opener string, oneLine bool) string {
	closer, depth, inClass := opener, 1, false
	if i := strings.Index("{([<", opener); i >= 0 && opener != "" {
		closer = "})]>"[i : i+1]
	}
	for i := 0; i < len(l.rest); i++ {
		switch c := l.rest[i]; {
		case c == '\\':
			i++
		case c == '\n' && oneLine:
			return l.take(i)
		case opener == "/" && l.lang == javascript && (c == '[' || inClass):
			inClass = c != ']'
		case strings.HasPrefix(l.rest[i:], closer):
			if depth--; depth == 0 {
				return l.take(i + len(closer))[:i]
			}
		case strings.HasPrefix(l.rest[i:], opener):
			depth++
		}
	}
	return l.take(len(l.rest))
}

func (l *lexer) quoted(prefix string) token {
	opener := l.take(1)
	if l.lang == python && strings.HasPrefix(l.rest, opener+opener) {
		opener += l.take(2)
	}
	body := l.delimited(opener, l.lang <= javascript && len(opener) == 1 && opener != "`")
	switch {
	case l.lang == python:
		return token{class: quote, parts: l.pieces(body, !strings.Contains(prefix, "r"), strings.Contains(prefix, "f"))}
	case l.lang == javascript:
		return token{class: quote, parts: l.pieces(body, true, opener == "`")}
	case opener == "`":
		return token{class: command, parts: l.pieces(body, true, true)}
	}
	return token{class: quote, parts: l.pieces(body, opener == `"`, opener == `"`)}
}

// pieces decodes a string's escapes and cuts it at the code that it embeds.
func (l *lexer) pieces(body string, escapes, embeds bool) (parts []string) {
	if !embeds && (!escapes || !strings.Contains(body, `\`)) {
		return []string{body}
	}
	var text strings.Builder
	for body != "" {
		if body[0] == '\\' && escapes && len(body) > 1 {
			r, _, tail, err := strconv.UnquoteChar(body, 0)
			switch {
			case err == nil:
				text.WriteRune(r)
			case l.lang == python && body[1] != '\'' && body[1] != '"':
				text.WriteString(body[:2])
			default:
				text.WriteString(body[1:2])
			}
			if body = body[2:]; err == nil {
				body = tail
			}
			continue
		}
		if embeds && l.lang == python && strings.HasPrefix(body, "{{") {
			body = body[1:]
		} else if embeds {
			if code, tail, ok := l.embedded(body); ok {
				parts, body = append(parts, text.String(), code), tail
				text.Reset()
				continue
			}
		}
		text.WriteByte(body[0])
		body = body[1:]
	}
	return append(parts, text.String())
}

func (l *lexer) embedded(body string) (code, tail string, ok bool) {
	if (l.lang == perl || l.lang == php) && body[0] == '$' && wordLength(body[1:]) > 0 {
		n := 1 + wordLength(body[1:])
		if strings.HasPrefix(body[n:], "{") {
			inner := lexer{rest: body[n+1:]}
			inner.delimited("{", false)
			n = len(body) - len(inner.rest)
		}
		return body[:n], body[n:], true
	}
	opener := [...]string{python: "{", javascript: "${", perl: "${", ruby: "#{", php: "${"}[l.lang]
	if !strings.HasPrefix(body, opener) {
		return "", "", false
	}
	inner := lexer{rest: body[len(opener):]}
	code = inner.delimited("{", false)
	return code, inner.rest, true
}
