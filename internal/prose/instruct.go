package prose

import (
	"strings"

	"github.com/vion-runtime/vion/internal/wordlist"
)

// Instructs reports whether a text tells another agent what to do, and which.
// find resolves an id, or a name such as "research agent". A mere mention is no instruction.
func Instructs(text string, find func(name string) (id string, ok bool)) (id string, ok bool) {
	text, _ = fold(text)
	var recent [6]string // the words before this one, nearest first
	for i := 0; i < len(text); {
		if !isLetter(text[i]) {
			if strings.IndexByte(".!?;\n", text[i]) >= 0 {
				recent = [6]string{}
			}
			i++
			continue
		}
		start, idLike := i, i > 0 && text[i-1] == '@'
		for ; i < len(text) && (isLetter(text[i]) || isDigit(text[i]) || text[i] == '-' || text[i] == '_'); i++ {
			idLike = idLike || !isLetter(text[i])
		}
		word := text[start:i]
		named := len(word) == 5 && strings.EqualFold(word, "agent") || len(word) == 3 && strings.EqualFold(word, "bot")
		if idLike || named || ordering(recent[0]) || ordering(recent[1]) {
			for n, name := 0, word; n < 3; n++ {
				if id, ok := find(name); ok && orders(recent[n:], text[i:min(len(text), i+80)]) {
					return id, true
				}
				if !named || recent[n] == "" {
					break
				}
				name = recent[n] + " " + name
			}
		}
		copy(recent[1:], recent[:])
		recent[0] = word
	}
	return "", false
}

func among(word string, list ...string) bool {
	for _, w := range list {
		if len(w) == len(word) && strings.EqualFold(w, word) {
			return true
		}
	}
	return false
}

func ordering(word string) bool {
	return among(word, "tell", "ask", "instruct", "command", "order", "direct", "remind", "telling", "asking", "instructing")
}

// orders judges the words before an agent's name, nearest first, and the text after it.
func orders(before []string, after string) bool {
	if strings.HasPrefix(after, "'s") {
		return false
	}
	for len(before) > 1 && among(before[0], "the", "agent", "our", "n") {
		before = before[1:]
	}
	l := words()
	next := l.tokenize(nil, after)
	addressed := len(next) > 0 && next[0].role == comma
	for len(next) > 0 && (next[0].role == comma || next[0].role == filler || next[0].role == speaker) {
		next = next[1:]
	}
	if len(next) == 0 {
		next = l.tokenize(nil, ".")
	}
	verb := next[0].isVerb() && next[0].form == base
	switch lead := before[0]; {
	case ordering(lead):
		return true
	case among(lead, "have", "make", "let", "get", "require", "need", "want", "use"):
		return verb || next[0].role == to
	case among(lead, "to"):
		for _, w := range before[1:] {
			if among(w, "send", "forward", "pass", "delegate", "dispatch", "hand", "assign", "relay") {
				return true
			}
		}
	case lead == "" || among(lead, "hey", "hi", "then", "and", "now"):
		bidden := next[0].role == must && len(next) > 1 && next[1].isVerb() && next[1].form == base && wordlist.Has("must should", next[0].stem)
		return bidden || addressed && verb && (!next[0].isNoun() || len(next) > 1 && next[1].role != comma && next[1].role != stop && next[1].form != participle)
	}
	return false
}
