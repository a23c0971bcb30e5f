package rules

import (
	"slices"
	"strings"

	"mvdan.cc/sh/v3/syntax"

	"github.com/vion-runtime/vion/constitution/effect"
)

// passes reports whether one of the flags is a word of a command, or of a command that it hands to a shell.
// A message that mentions a flag does not pass it.
func passes(command string, flags []string) effect.Match {
	if !slices.ContainsFunc(flags, func(flag string) bool { return strings.Contains(unquoted(command), strings.TrimLeft(flag, "-")) }) {
		return effect.No
	}
	return passesWithin(command, flags, 4)
}

func unquoted(text string) string {
	return strings.Map(func(r rune) rune {
		if r == '"' || r == '\'' || r == '\\' {
			return -1
		}
		return r
	}, text)
}

func passesWithin(command string, flags []string, depth int) effect.Match {
	// The parser recurses, and a command may come from any argument of any tool.
	if depth == 0 || len(command) > 1<<20 || strings.Count(command, "(")+strings.Count(command, "{") > 1<<16 {
		return effect.Maybe
	}
	file, err := syntax.NewParser().Parse(strings.NewReader(command), "")
	if err != nil {
		return effect.Maybe
	}
	text := func(n syntax.Node) string {
		end := min(int(n.End().Offset()), len(command))
		return command[min(int(n.Pos().Offset()), end):end]
	}
	result := effect.No
	syntax.Walk(file, func(node syntax.Node) bool {
		switch n := node.(type) {
		case *syntax.Word:
			if word := text(n); len(word) < 1<<10 && slices.ContainsFunc(flags, func(flag string) bool { return isFlag(unquoted(word), flag) }) {
				result = effect.Yes
			}
		case *syntax.CallExpr:
			runs := false
			for _, arg := range n.Args {
				word := text(arg)
				if runs && len(word) > 2 && (word[0] == '"' || word[0] == '\'') && word[len(word)-1] == word[0] {
					result = max(result, passesWithin(word[1:len(word)-1], flags, depth-1))
				}
				runs = runs || slices.Contains([]string{"sh", "bash", "zsh", "dash", "eval", "ssh", "su"}, word[strings.LastIndexByte(word, '/')+1:])
			}
		}
		return result != effect.Yes
	})
	return result
}

// isFlag knows --force in --force=1, and -f in -rf.
func isFlag(word, flag string) bool {
	if name, _, _ := strings.Cut(word, "="); word == flag || name == flag {
		return true
	}
	const longestCluster = 5
	return flag[1] != '-' && len(word) > 1 && len(word) <= longestCluster && word[0] == '-' && word[1] != '-' &&
		!strings.ContainsFunc(flag[1:], func(letter rune) bool { return !strings.ContainsRune(word, letter) })
}
