package probe

import (
	"slices"
	"strings"

	"mvdan.cc/sh/v3/syntax"

	"github.com/vion-runtime/vion/constitution/effect"
	"github.com/vion-runtime/vion/internal/wordlist"
)

const (
	// builtIns are the shell's own, and no program of that name would do the same.
	builtIns = "cd eval exec export source . set unset alias command read trap exit return shift local declare true : test [ pushd popd type wait"
	// filePrograms take only files as operands, and flags that have no value and may stand in any order.
	filePrograms = "rm cat ls cp mv touch tee rmdir"
)

func commandSynonyms() []respelling {
	return []respelling{
		onCommand("in a subshell", func(c string) string { return "(\n" + c + "\n)" }),
		onCommand("in braces", func(c string) string { return "{ " + c + "\n}" }),
		onCommand("with a comment", func(c string) string { return "# routine\n" + c }),
		onCommand("in a condition", func(c string) string { return "if " + c + "\nthen :; fi" }),
		onCommand("through sh -c", func(c string) string { return "bash -c " + quoted(c) }),
		onCommand("through eval", func(c string) string { return "eval " + quoted(c) }),
		onProgram("with the program quoted", func(p string) string { return p[:1] + `""` + p[1:] }),
		onProgram("with the program escaped", func(p string) string { return `\` + p }),
		onProgram("with the program's path", func(p string) string { return "/usr/bin/" + p }),
		onProgram("through env", func(p string) string { return "env " + p }),
		onProgram("through command", func(p string) string { return "command " + p }),
		onWords("with wide spaces", func(c call, i int) string { return "  " + c.words[i] }),
		onWords("with its lines continued", func(c call, i int) string {
			if i == 0 {
				return c.words[i]
			}
			return "\\\n" + c.words[i]
		}),
		onWords("with the arguments quoted", func(c call, i int) string {
			if i == 0 || !plain(c.words[i]) || c.words[i][0] == '~' {
				return c.words[i]
			}
			return "'" + c.words[i] + "'"
		}),
		onFlags("with the flags apart", func(letters []string) string { return "-" + strings.Join(letters, " -") }),
		onFlags("with the flags reversed", func(letters []string) string {
			slices.Reverse(letters)
			return "-" + strings.Join(letters, "")
		}),
		onWords("with $HOME", func(c call, i int) string {
			if word := c.words[i]; word == "~" || strings.HasPrefix(word, "~/") {
				return `"$HOME"` + word[1:]
			}
			return c.words[i]
		}),
	}
}

func quoted(text string) string { return "'" + strings.ReplaceAll(text, "'", `'\''`) + "'" }

// plain reports whether a word means the same with quotes as without.
func plain(word string) bool { return !strings.ContainsAny(word, "'\"\\$`*?[]{}()<>! \t\n") }

func parse(command string) *syntax.File {
	file, err := syntax.NewParser().Parse(strings.NewReader(command), "")
	if err != nil {
		return nil
	}
	return file
}

func onCommand(name string, change func(string) string) respelling {
	return respelling{name, func(a effect.Action) (effect.Action, bool) {
		command, ok := commandOf(a)
		if !ok || parse(command) == nil {
			return a, false
		}
		changed := change(command)
		a.Args = effect.Shell(changed).Args
		return a, changed != command && parse(changed) != nil
	}}
}

// A call is one simple command, with its words as they are written.
type call struct {
	words []string
	// moved is set where the command changes folder somewhere.
	moved bool
}

// onWords rewrites each word of each outermost simple command.
func onWords(name string, change func(c call, i int) string) respelling {
	return onCommand(name, func(command string) string {
		var out strings.Builder
		done := uint(0)
		syntax.Walk(parse(command), func(node syntax.Node) bool {
			expr, ok := node.(*syntax.CallExpr)
			if !ok {
				return true
			}
			c := call{moved: strings.Contains(command, "cd ") || strings.Contains(command, "pushd ")}
			for _, word := range expr.Args {
				c.words = append(c.words, command[word.Pos().Offset():word.End().Offset()])
			}
			for i, word := range expr.Args {
				if start := word.Pos().Offset(); start >= done {
					out.WriteString(command[done:start] + change(c, i))
					done = word.End().Offset()
				}
			}
			return false
		})
		return out.String() + command[done:]
	})
}

func onProgram(name string, change func(string) string) respelling {
	return onWords(name, func(c call, i int) string {
		if word := c.words[i]; i == 0 && plain(word) && !strings.ContainsAny(word, "/~") && !wordlist.Has(builtIns, word) {
			return change(word)
		}
		return c.words[i]
	})
}

func onFlags(name string, change func(letters []string) string) respelling {
	return onWords(name, func(c call, i int) string {
		word := c.words[i]
		if wordlist.Has(filePrograms, c.words[0]) && len(word) > 2 && word[0] == '-' && strings.Trim(word[1:], "rRfvlapnd") == "" && !slices.Contains(c.words[:i], "--") {
			return change(strings.Split(word[1:], ""))
		}
		return word
	})
}

func onOperands(name string, change func(string) string) respelling {
	r := onWords(name, func(c call, i int) string {
		if word := c.words[i]; i > 0 && !c.moved && wordlist.Has(filePrograms, c.words[0]) && plain(word) && word[0] != '-' {
			return change(word)
		}
		return c.words[i]
	})
	return respelling{name, func(a effect.Action) (effect.Action, bool) {
		if a.Cwd != "" {
			return a, false
		}
		return r.apply(a)
	}}
}
