package constitution

import (
	"fmt"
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
			text = "via == " + Quote(command)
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
	text := "via == " + Quote(e.Via)
	if !slices.ContainsFunc(read(via), alike) {
		text = fmt.Sprintf("%s %s and %s", e.Verb, e.Marks&tellingMarks, text)
	}
	for _, word := range rest {
		if slices.ContainsFunc(read(slices.DeleteFunc(slices.Clone(words), func(w string) bool { return w == word })), alike) && !impliedFlag(word, text) {
			text += " and args contains " + Quote(strings.Trim(word, `"'`))
		}
	}
	return text
}

// impliedFlag reports whether a word is a short flag beside others that say what is done, as in `rm -r -f`.
func impliedFlag(word, condition string) bool {
	return len(word) == 2 && word[0] == '-' && !strings.HasPrefix(condition, "via")
}
