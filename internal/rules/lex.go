package rules

import (
	"errors"
	"fmt"
	"strings"
	"unicode/utf8"

	"github.com/vion-runtime/vion/internal/spelling"
)

type token struct {
	text   string
	quoted bool
}

func (t token) is(word string) bool { return !t.quoted && strings.EqualFold(t.text, word) }

// lex splits a condition. Backticks are Markdown's, and count as spaces.
func lex(text string, tokens []token) ([]token, error) {
	for {
		text = strings.TrimLeft(text, " \t\r\n`\u00a0")
		if text == "" {
			return tokens, nil
		}
		end := 1
		switch r, size := utf8.DecodeRuneInString(text); r {
		case '"', '\'', '“', '‘':
			value, rest, err := unquote(text[size:], r)
			if err != nil {
				return nil, err
			}
			tokens, text = append(tokens, token{value, true}), rest
			continue
		case '(', ')', '[', ']', ',':
		case '=', '!', '<', '>':
			end = len(text) - len(strings.TrimLeft(text, "=!<>"))
		default:
			end = wordEnd(text)
		}
		tokens, text = append(tokens, token{text: text[:end]}), text[end:]
	}
}

func wordEnd(text string) int {
	for i, r := range text {
		switch r {
		case ',':
			// The comma of $1,000 is part of the sum.
			if first := text[0]; (first == '$' || first >= utf8.RuneSelf) && i+1 < len(text) && text[i+1]-'0' <= 9 {
				continue
			}
			return i
		case ' ', '\t', '\r', '\n', '`', '\u00a0', '(', ')', '[', ']', '=', '!', '<', '>':
			return i
		}
	}
	return len(text)
}

// unquote lets a backslash escape only the closing quote and itself, so that regular expressions read as usual.
func unquote(text string, opening rune) (value, rest string, err error) {
	closing := string(opening)
	if opening >= utf8.RuneSelf {
		closing = string(opening + 1)
	}
	var b strings.Builder
	for i := 0; i < len(text); i++ {
		if strings.HasPrefix(text[i:], closing) {
			return b.String(), text[i+len(closing):], nil
		}
		if text[i] == '\\' && (strings.HasPrefix(text[i+1:], closing) || strings.HasPrefix(text[i+1:], `\`)) {
			i++
		}
		b.WriteByte(text[i])
	}
	return "", "", errors.New("a quotation is not closed")
}

// Quote writes any text as one value of a condition.
func Quote(text string) string {
	return `"` + strings.ReplaceAll(strings.ReplaceAll(text, `\`, `\\`), `"`, `\"`) + `"`
}

// Unknown is the error for a word that is none of the known ones, with the likeliest as a hint.
func Unknown(what, word string, known []string) error {
	if near := Nearest(word, known); near != "" {
		return fmt.Errorf("unknown %s %.40q: did you mean %q?", what, word, near)
	}
	return fmt.Errorf("unknown %s %.40q: use %s", what, word, strings.Join(known, ", "))
}

// Nearest gives the known word that word is a slip of the fingers away from, if there is one.
func Nearest(word string, known []string) string {
	nearest, least := "", 3
	for _, candidate := range known {
		if d := spelling.Distance(strings.ToLower(word), strings.ToLower(candidate), least); d < least && 2*d <= len(candidate) {
			nearest, least = candidate, d
		}
	}
	return nearest
}
