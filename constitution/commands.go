package constitution

import (
	"fmt"
	"regexp"
	"slices"
	"strings"

	"github.com/vion-runtime/vion/constitution/effect"
	"github.com/vion-runtime/vion/internal/paths"
	"github.com/vion-runtime/vion/internal/rules"
	"github.com/vion-runtime/vion/internal/shell"
)

// tellingMarks say how a command acts, as against where its operand happens to lie.
const tellingMarks = effect.Bulk | effect.Irreversible | effect.Uncommitted | effect.History | effect.Home | effect.System | effect.Secret

// commandsIn lists the commands that a sentence names in backticks, as in "Never run `rm -rf`".
func commandsIn(patterns []effect.Pattern) (commands []string) {
	for _, p := range patterns {
		for _, term := range p.Vias {
			if !p.Loose && (p.Verbs == 0 || p.Verbs&effect.Execute != 0) && !slices.Contains(commands, term) {
				commands = append(commands, term)
			}
		}
	}
	return commands
}

// commandCondition holds for what a command does, however it is spelt: `rm -rf` is rm deleting
// a tree. Words that change no effect, such as --no-verify, are looked for in the arguments.
// It is nil where the command has no effect of its own to know it by.
func commandCondition(command string) *rules.Condition {
	words := strings.Fields(command)
	if len(words) == 0 {
		return nil
	}
	// The operand stands for whatever the command would be given.
	read := func(words []string) []effect.Effect {
		effects, _ := shell.Read(strings.Join(words, " ")+" x", paths.SampleWorkspace, paths.Sample()) // an error leaves none
		return effects
	}
	var text string
	for _, e := range read(words) {
		via := strings.Fields(e.Via)
		switch {
		case e.Marks.Has(effect.Downloaded):
			text = "execute downloaded"
		case len(words) == 1 && e.Marks.Has(effect.Privileged) && e.Via != command:
			text = "privileged"
		case len(words) == 1 && !strings.Contains(command, "/"):
			text = "via == " + rules.Quote(command)
		case text == "" && e.Verb != effect.Unknown && len(via) > 0:
			text = sameDeed(e, words, read)
		}
	}
	if text == "" {
		return nil
	}
	c, _ := rules.Parse(text, false) // every value in it is quoted
	return c
}

func sameDeed(e effect.Effect, words []string, read func([]string) []effect.Effect) string {
	via := strings.Fields(e.Via)
	rest := slices.DeleteFunc(slices.Clone(words), func(w string) bool { return slices.Contains(via, w) })
	alike := func(other effect.Effect) bool {
		return other.Via == e.Via && other.Verb == e.Verb && other.Marks&tellingMarks == e.Marks&tellingMarks
	}
	text := "via == " + rules.Quote(e.Via)
	marked := e.Marks.Has(effect.Irreversible) || !slices.ContainsFunc(read(via), alike)
	if marked {
		text = fmt.Sprintf("%s %s and %s", e.Verb, e.Marks&tellingMarks, text)
	}
	for _, word := range rest {
		// Short flags have too many spellings to be looked for, so where the effect is grave it stands for them.
		if short := len(word) > 1 && len(word) <= 5 && word[0] == '-' && word[1] != '-'; short && marked {
			continue
		}
		if slices.ContainsFunc(read(slices.DeleteFunc(slices.Clone(words), func(w string) bool { return w == word })), alike) {
			text += " and args matches_pattern " + rules.Quote(`(^|[\s'"])`+regexp.QuoteMeta(strings.Trim(word, `"'`))+`($|[\s'"=;&|)])`)
		}
	}
	return text
}

// pushesIn gives the git pushes that a sentence speaks of in words: "Never force-push", "Don't push to main".
func pushesIn(text string) []effect.Pattern {
	all := strings.Fields(strings.NewReplacer("force-", "force ", "Force-", "force ", ",", " ", "/master", " or master").Replace(text))
	at := slices.IndexFunc(all, func(w string) bool { return slices.Contains([]string{"push", "pushing", "pushes"}, strings.ToLower(w)) })
	if at < 0 {
		return nil
	}
	push := effect.Pattern{Vias: []string{"git push"}}
	if at > 0 && strings.EqualFold(all[at-1], "force") {
		push.Marks = effect.History
	}
	to := false
	for _, word := range all[at+1:] {
		switch name := strings.Trim(word, "`"); {
		case name == "to" || name == "on":
			to = true
		case to && (name != word || slices.Contains([]string{"main", "master", "trunk", "develop"}, name)):
			push.Targets = append(push.Targets, "* "+name, "* "+name+" *", "*[:+]"+name, "*refs/heads/"+name)
		case !to && !slices.Contains([]string{"directly", "straight", "code", "commits", "changes", "anything", "without", "requires"}, name):
			return nil // it is about what is pushed
		}
		if word == "without" || word == "requires" {
			break
		}
	}
	if push.Targets == nil {
		if to || push.Marks == 0 {
			return nil
		}
		return []effect.Pattern{push}
	}
	// A push that names no branch may be to that one.
	unnamed := push
	unnamed.Targets, unnamed.Loose = []string{"", "origin", "upstream", "* HEAD"}, true
	return []effect.Pattern{push, unnamed}
}
