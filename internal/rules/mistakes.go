package rules

import (
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/vion-runtime/vion/constitution/effect"
)

// misspelt refuses a comparison that is well formed and yet could not hold for what it plainly means.
// The operator is as written, and first is the token after it.
func misspelt(f field, operator string, first token, values []string) error {
	whole := operator == "==" || operator == "!=" || operator == "in"
	named := f.source == toolField || f.source == agentField || f.source == roleField
	for _, v := range values {
		_, inHome := cutHome(strings.TrimPrefix(strings.TrimPrefix(v, "^"), `\`))
		switch {
		case (operator == "in" || operator == "contains_any") && !first.is("[") && strings.Contains(v, ","),
			whole && named && (strings.ContainsAny(v, ",|") || !first.quoted && !first.is("[") && strings.Contains(v, "/")),
			whole && (f.source == viaField || f.source == targetField) && strings.Contains(v, "|"):
			return fmt.Errorf("%.40q is one value: write a choice as a list, such as [a, b]", v)
		case whole && named && strings.ContainsAny(v, "*?"):
			return fmt.Errorf(`%.40q is compared letter for letter: write "%s matches" for a glob`, v, f.name)
		case whole && f.source == directionField && v != "" && !strings.EqualFold(v, "input") && !strings.EqualFold(v, "output"):
			return Unknown("direction", v, []string{"input", "output"})
		case f.source == viaField && strings.Contains(v, " -") && operator != "matches_pattern":
			return fmt.Errorf(`%.40q has a flag, and via is a program with its subcommand: add a mark such as "history", or "args.command has_flag FLAG"`, v)
		case f.source == targetField && inHome && !whole && operator != "matches" && operator != "starts_with":
			return fmt.Errorf(`a target never holds %.40q: write "target matches" for a path in the home folder`, v)
		case operator == "matches" && (strings.HasPrefix(v, "^") || strings.HasSuffix(v, ".*$")):
			return fmt.Errorf(`%.40q is a regular expression, not a glob: write "matches_pattern"`, v)
		case operator == "matches_pattern" && strings.HasPrefix(v, "/") && strings.HasSuffix(v, "/i"):
			return fmt.Errorf("write %.40q without its slashes and its i, as case never matters; for a path, end it with [i]", v)
		}
	}
	return nil
}

// contradiction refuses "read and write": a condition looks at one effect at a time.
func contradiction(f form, terms []*Condition) error {
	if f != allOf {
		return nil
	}
	verbs, kinds := allVerbs, allKinds
	for _, term := range terms {
		if !slices.ContainsFunc(term.patterns, func(p effect.Pattern) bool { return p.Verbs == 0 }) && term.form == effects {
			var some effect.Verb
			for _, p := range term.patterns {
				some |= p.Verbs
			}
			verbs &= some
		}
		if len(term.patterns) == 1 && term.patterns[0].Kinds != 0 {
			kinds &= term.patterns[0].Kinds
		}
	}
	if verbs == 0 || kinds == 0 {
		return errors.New(`no effect has two verbs or two kinds: write a choice as "read/write", and one step after another with "after"`)
	}
	return nil
}
