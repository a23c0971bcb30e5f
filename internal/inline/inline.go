// Package inline finds, in a short program given on a command line, the plain
// calls that touch a file, start a command or run SQL. Strings and comments stay
// data. It follows imports and simple variables, and is no interpreter: what a
// program hides behind its own logic is not found.
package inline

import (
	"strings"

	"github.com/vion-runtime/vion/constitution/effect"
)

// A Call is one thing that the program does. One of Path, Command, Argv and SQL
// is set, unless it is Unresolved.
type Call struct {
	Verb effect.Verb // Read, Write, Delete or Execute
	// Path may start with "~", for the home folder.
	Path      string
	Recursive bool
	// Command is a shell line, in which a computed part is an unset variable.
	Command string
	Argv    []string
	SQL     string
	// Unresolved says that the path or the command is computed.
	Unresolved bool
}

type language uint8

const (
	python language = iota
	javascript
	perl
	ruby
	php
)

// Scan returns the calls in code, in order. The language is "python",
// "javascript", "perl", "ruby" or "php"; in any other nothing is found.
func Scan(languageName, code string) []Call {
	lang, ok := languageNamed(languageName)
	if !ok {
		return nil
	}
	p := program{lang: lang, names: map[string]value{}, scratchDB: strings.Contains(code, ":memory:"), budget: 64*len(code) + 1<<16}
	p.run(code)
	if p.lost {
		p.calls = append(p.calls, Call{Verb: effect.Execute, Unresolved: true})
	}
	return p.calls
}

func languageNamed(name string) (language, bool) {
	switch strings.ToLower(name) {
	case "python", "python3", "py":
		return python, true
	case "javascript", "js", "node", "typescript", "ts":
		return javascript, true
	case "perl":
		return perl, true
	case "ruby":
		return ruby, true
	case "php":
		return php, true
	}
	return 0, false
}
