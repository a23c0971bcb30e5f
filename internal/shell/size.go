package shell

import "strings"

// tooWordy reports whether a script has more than maxWords words and expansions outside quotes.
// The parser would build all of them before one was counted. Counting stops where it would take
// a parser to tell words from data, and what is let through still meets the other limits.
func tooWordy(text string) bool {
	if len(text) <= maxWords {
		return false
	}
	words, inWord := 0, false
	for i := 0; i < len(text) && words <= maxWords; i++ {
		c, rest := text[i], text[i+1:]
		switch c {
		case ' ', '\t', '\n', ';', '|', '&', '(', ')', '>', '<':
			if inWord = false; c == '<' && strings.HasPrefix(rest, "<") {
				return false
			}
			continue
		case '#':
			if !inWord {
				comment, _, _ := strings.Cut(rest, "\n")
				i += len(comment)
				continue
			}
		case '\\':
			i++
		case '\'', '"':
			inside, _, _ := strings.Cut(rest, string(c))
			if strings.HasSuffix(inside, `\`) || c == '"' && (strings.Contains(inside, "$(") || strings.Contains(inside, "`")) {
				return false
			}
			i += len(inside) + 1
		}
		if !inWord || c == '$' {
			words++
		}
		inWord = true
	}
	return words > maxWords
}
