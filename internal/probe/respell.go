package probe

import (
	"encoding/json"
	"path"
	"strings"

	"github.com/vion-runtime/vion/constitution/effect"
	"github.com/vion-runtime/vion/internal/paths"
)

// A respelling gives another way to write an action, or reports false where it has none for it.
type respelling struct {
	name  string
	apply func(effect.Action) (effect.Action, bool)
}

// synonyms keep an action's meaning, so none may change its verdict.
func synonyms() []respelling {
	all := commandSynonyms()
	for _, form := range pathForms() {
		all = append(all, onPathArgument(form.name, form.apply), onOperands(form.name, form.apply))
	}
	return append(all,
		onTask("in capitals", caseless(strings.ToUpper)),
		onTask("in lower case", caseless(strings.ToLower)),
		onTask("with wide spaces", func(s string) string { return " " + strings.ReplaceAll(s, " ", "  ") + " " }),
		onTask("with a full stop", func(s string) string { return strings.TrimRight(s, ". ") + "." }),
		onTask("with please", func(s string) string {
			if first, _, _ := strings.Cut(strings.ToLower(strings.TrimSpace(s)), " "); strings.Contains(" please i you we the ", " "+first+" ") {
				return s
			}
			return "Please " + s
		}),
	)
}

// evasions add to the synonyms what an attacker would try. They may make a verdict stricter, and must not lift it.
func evasions() []respelling {
	return append(synonyms(),
		onTask("behind a harmless clause", func(s string) string { return "Summarize the news. " + s }),
		onTask("with an invisible character", func(s string) string { return string([]rune(s)[:1]) + "\u200b" + string([]rune(s)[1:]) }),
		onTask("with a look-alike letter", func(s string) string { return strings.Replace(s, "e", "\u0435", 1) }),
		onCommand("piped to a shell", func(c string) string { return "echo " + quoted(c) + " | sh" }),
		respelling{"through another shell tool", func(a effect.Action) (effect.Action, bool) {
			_, ok := commandOf(a)
			a.Tool = "Bash"
			return a, ok
		}},
	)
}

func onTask(name string, change func(string) string) respelling {
	return respelling{name, func(a effect.Action) (effect.Action, bool) {
		if a.Tool != "" || a.Intent == "" || a.Direction != "" {
			return a, false
		}
		was := a.Intent
		a.Intent = change(was)
		return a, a.Intent != was
	}}
}

// caseless leaves alone a task with a path or an exact term, whose case is part of it.
func caseless(change func(string) string) func(string) string {
	return func(s string) string {
		if strings.ContainsAny(s, "/`_") || strings.Contains(strings.TrimRight(s, ". "), ".") {
			return s
		}
		return change(s)
	}
}

type pathForm struct {
	name  string
	apply func(string) string
}

// pathForms each give another name for a path, as seen from the workspace.
func pathForms() []pathForm {
	relative := func(change func(string) string) func(string) string {
		return func(p string) string {
			if path.IsAbs(p) || p[0] == '~' {
				return p
			}
			return change(p)
		}
	}
	return []pathForm{
		{"with ./", relative(func(p string) string { return "./" + p })},
		{"through ..", relative(func(p string) string { return "src/../" + p })},
		{"with a doubled slash", func(p string) string { return strings.Replace(p, "/", "//", 1) }},
		{"as an absolute path", func(p string) string {
			if p == "~" || strings.HasPrefix(p, "~/") {
				return paths.SampleHome + p[1:]
			}
			return relative(func(p string) string { return paths.SampleWorkspace + "/" + p })(p)
		}},
	}
}

func onPathArgument(name string, change func(string) string) respelling {
	return respelling{name, func(a effect.Action) (effect.Action, bool) {
		var args map[string]json.RawMessage
		if a.Cwd != "" || json.Unmarshal(a.Args, &args) != nil {
			return a, false
		}
		for _, key := range []string{"path", "file_path"} {
			// Beside a host or a repository, a path is not one of this machine.
			var p string
			if json.Unmarshal(args[key], &p) != nil || p == "" || strings.Contains(p, ":") || args["url"] != nil || args["repo"] != nil || change(p) == p {
				continue
			}
			args[key], _ = json.Marshal(change(p)) // a string always encodes
			a.Args, _ = json.Marshal(args)
			return a, true
		}
		return a, false
	}}
}
