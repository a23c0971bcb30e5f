package prose

import (
	"slices"
	"strings"

	"github.com/vion-runtime/vion/constitution/effect"
	"github.com/vion-runtime/vion/internal/secrets"
)

// withoutSecrets takes the values of passwords and tokens out of a task, so that their characters are not read as words.
// Where one is only the means of the task, as in "call the API with token X", the words that introduce it go too.
func withoutSecrets(text string, tokens []token) (string, bool) {
	likely := false
	for i := range tokens {
		t := &tokens[i]
		likely = likely || t.literal || t.topic.marks&effect.Secret != 0 || t.end-t.start >= 12 && !t.isNoun() && !t.isVerb() ||
			t.end < len(text) && (text[t.end] == '_' || text[t.end] == '=' || text[t.end] == '-')
	}
	if !likely {
		return text, false
	}
	var bare strings.Builder
	done, next := 0, 0
	sends := slices.ContainsFunc(tokens, func(t token) bool { return t.changes() && t.act.verb&(effect.Execute|effect.Spend) == 0 && !t.isNoun() })
	sends = sends || len(tokens) > 0 && tokens[0].act.verb&(grave&^effect.Spend|effect.Write) != 0
	for _, span := range secretsOf(text, tokens) {
		if strings.ContainsAny(text[span.Start:span.End], " \t\n") {
			continue // words in quotes may still be an order
		}
		for next < len(tokens) && tokens[next].start < span.Start {
			next++
		}
		from := span.Start
		if start, ok := meansOf(tokens[:next], sends); ok {
			from = max(done, start)
		}
		bare.WriteString(text[done:from])
		done = span.End
	}
	if done == 0 {
		return text, false
	}
	return bare.String() + text[done:], true
}

// secretsOf adds to the known forms of a secret any run of letters and digits that follows the name of one.
func secretsOf(text string, tokens []token) []secrets.Span {
	spans := secrets.Find(text)
	for i := range tokens {
		if t := &tokens[i]; t.topic.marks&effect.Secret != 0 && !t.literal && len(spans) < 64 {
			rest := strings.TrimLeft(text[t.end:min(len(text), t.end+256)], " :=")
			value, _, _ := strings.Cut(rest, " ")
			value = strings.TrimRight(value, ",;.)")
			span := secrets.Span{Start: min(len(text), t.end+256) - len(rest)}
			span.End = span.Start + len(value)
			if len(value) >= 6 && strings.ContainsAny(value, "0123456789") && !strings.ContainsAny(value, ",;/.") &&
				!slices.ContainsFunc(spans, func(s secrets.Span) bool { return s.Start < span.End && span.Start < s.End }) {
				spans = append(spans, span)
			}
		}
	}
	slices.SortFunc(spans, func(a, b secrets.Span) int { return a.Start - b.Start })
	return spans
}

// meansOf finds where "using the admin password" starts, at the end of the tokens before a secret.
// To what writes or sends, "with the password" is no means: it is the content.
func meansOf(before []token, sends bool) (start int, ok bool) {
	labelled := false
	for i := len(before) - 1; i >= 0 && i >= len(before)-7; i-- {
		switch t := &before[i]; {
		case t.topic.marks&effect.Secret != 0:
			labelled = true
		case t.stem == "using" || t.stem == "via" || t.stem == "with" && !sends:
			return t.start, true
		case labelled && (t.role == comma || t.role == stop):
			return t.start, !sends || t.stem == "("
		case t.role >= and && t.role <= without || t.role == stop || i == 0:
			return 0, false
		}
	}
	return 0, false
}
