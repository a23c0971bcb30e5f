package constitution

import (
	"fmt"
	"path"
	"regexp"
	"slices"
	"strings"

	"github.com/vion-runtime/vion/constitution/effect"
	"github.com/vion-runtime/vion/internal/paths"
	"github.com/vion-runtime/vion/internal/rules"
	"github.com/vion-runtime/vion/internal/shell"
	"github.com/vion-runtime/vion/internal/web"
	"github.com/vion-runtime/vion/internal/wordlist"
)

// tellingMarks say how a command acts, as against where its operand happens to lie.
const tellingMarks = effect.Bulk | effect.Irreversible | effect.Uncommitted | effect.History | effect.Home | effect.System | effect.Secret

// commandsIn lists the commands that a sentence names in backticks, as in "Never run `rm -rf`".
func commandsIn(patterns []effect.Pattern) (commands []string) {
	for _, p := range patterns {
		for _, term := range p.Vias {
			runs := !p.Loose && (p.Verbs == 0 || p.Verbs&effect.Execute != 0)
			if (runs || isFlag(term)) && !slices.Contains(commands, term) {
				commands = append(commands, term)
			}
		}
	}
	return commands
}

func isFlag(word string) bool {
	return len(word) > 1 && word[0] == '-' && strings.Trim(word, "-") != ""
}

// withHosts widens what a sentence says of a host in backticks. Its subdomains are meant too,
// and who may not contact it may not fetch from it either.
func withHosts(patterns []effect.Pattern, sentence []string) []effect.Pattern {
	reaches := slices.ContainsFunc(sentence, func(word string) bool {
		return wordlist.Has(" contact contacting call calling connect connecting reach reaching visit visiting talk talking communicate communicating query ping hit ", word)
	})
	all := slices.Clip(patterns)
	for _, p := range patterns {
		for _, term := range p.Vias {
			host := web.Effects("", term, false)[0]
			if _, rest, _ := strings.Cut(term, "://"); host.Kind != effect.Host || !strings.Contains(host.Target, ".") || strings.ContainsAny(term, " ~") ||
				host.Target[0] == '.' || rest == "" && strings.Contains(strings.TrimSuffix(term, "/"), "/") {
				continue
			}
			on := effect.Pattern{Verbs: p.Verbs, Kinds: effect.Host, Targets: []string{host.Target, "*." + host.Target}, Loose: p.Loose, Over: p.Over, UpTo: p.UpTo}
			if reaches {
				on.Verbs = 0
			}
			// An effect does not keep the path of an address.
			on.Loose = on.Loose || strings.Contains(strings.TrimSuffix(strings.TrimPrefix(term[strings.Index(term, "/")+1:], "/"), "/"), "/")
			all = append(all, on)
		}
	}
	return all
}

// commandCondition holds for what a command does, however it is spelt: `rm -rf` is rm deleting
// a tree. Words that change no effect, such as --no-verify, are looked for in the arguments.
// It is nil where the command has no effect of its own to know it by.
func commandCondition(command string) *rules.Condition {
	words := strings.Fields(command)
	if len(words) == 0 || len(words) == 1 && (strings.HasSuffix(command, "/") || strings.Contains(command, "/") && strings.ContainsAny(command, "*?")) {
		return nil // a folder or a glob of paths names no program
	}
	if isFlag(words[0]) {
		c, _ := rules.Parse("args.command has_flag "+rules.Quote(words[0]), false) // the value is quoted, and a flag
		return c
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
		case len(words) == 1:
			// A script is the via where it is started by its path, and the target where an interpreter is given it.
			name := rules.Quote(path.Base(command))
			if text = "via == " + name; strings.Contains(path.Base(command), ".") {
				text += " or execute program and target == " + name
			}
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
