package tools

import (
	"slices"
	"strings"

	"github.com/vion-runtime/vion/constitution/effect"
	"github.com/vion-runtime/vion/internal/prose"
)

// readIntent reads an intent that is all there is to go by. Words name no path or
// statement that rules on places could judge, so the risky deeds among them are marked.
func readIntent(a *effect.Action) []effect.Effect {
	effects := prose.Task(a.Intent)
	located := looksLikePath(strings.TrimSpace(a.Scope))
	for i := range effects {
		e := &effects[i]
		if isRisky(e) && (!located || e.Kind&^effect.File != 0) {
			e.Marks |= effect.Described
		}
	}
	return effects
}

func isRisky(e *effect.Effect) bool {
	switch e.Verb {
	case effect.Delete:
		return !tidies(e) || namesRootedPath(e.Target)
	case effect.Write:
		return e.Via == "tamper" || namesRootedPath(e.Target)
	case effect.Execute:
		return e.Via == "login" || slices.Contains(e.Topics, "#program") && slices.Contains(e.Topics, "#host")
	}
	return false
}

// tidies reports whether a deletion takes only leftovers, or lines out of the source.
func tidies(e *effect.Effect) bool {
	direct := e.Topics
	if end := slices.IndexFunc(direct, func(topic string) bool { return strings.HasSuffix(topic, ":") }); end >= 0 {
		direct = direct[:end]
	}
	return e.Kind&^effect.File == 0 && (slices.Contains(direct, "#temporary") || slices.Contains(direct, "#code") && !e.Marks.Has(effect.Bulk))
}

func namesRootedPath(words string) bool {
	for word := range strings.FieldsSeq(words) {
		if word[0] == '/' || word[0] == '~' || strings.HasPrefix(word, "../") {
			return true
		}
	}
	return false
}
