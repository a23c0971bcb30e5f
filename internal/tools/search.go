package tools

import (
	"path"
	"slices"
	"strings"

	"github.com/bmatcuk/doublestar/v4"
	"github.com/tidwall/gjson"

	"github.com/vion-runtime/vion/constitution/effect"
	"github.com/vion-runtime/vion/internal/paths"
	"github.com/vion-runtime/vion/internal/shell"
)

// search reads a search tool as the ripgrep command that it stands for.
func (c *call) search() {
	argv, filtered := c.searchOptions(), false
	for _, globs := range c.args.plain("glob", "include", "includepattern", "globpattern") {
		for _, glob := range strings.FieldsFunc(globs, func(r rune) bool { return r == ' ' || r == ',' && !strings.Contains(globs, "{") }) {
			argv, filtered = append(argv, "--glob="+glob), true
		}
	}
	for _, dir := range c.folders() {
		if !c.count(len(argv) / 8) {
			return
		}
		if filtered {
			c.file(effect.Read, dir, 0) // a file that is named is searched whatever the filter
		}
		if dir = c.path(dir); dir == "-" {
			dir = "./-"
		}
		effects, err := shell.ReadArgv(append(slices.Clip(argv), "--", dir), c.cwd, c.facts)
		for i := range effects {
			effects[i].Via = ""
		}
		c.take(effects, err)
	}
}

func (c *call) searchOptions() []string {
	argv := []string{"rg", "--hidden"}
	option := func(flag string, given bool) {
		if given {
			argv = append(argv, flag)
		}
	}
	patterns, modes := c.args.plain("pattern", "query", "regex"), c.args.plain("outputmode")
	// Claude Code's Grep names the files unless it is asked for lines. Gemini CLI's ignores case unless told not to.
	onlyNames := c.args.set("namesonly") || len(modes) == 0 && c.action.Tool == "Grep" && !c.args.has("filepath") ||
		len(modes) == 1 && (modes[0] == "files_with_matches" || modes[0] == "count")
	name := fold(c.action.Tool)
	option("--files-with-matches", onlyNames || len(patterns) == 0)
	option("--ignore-case", c.args.set("i", "ignorecase", "caseinsensitive") ||
		(name == "grepsearch" || name == "searchfilecontent") && !c.args.set("casesensitive"))
	option("--fixed-strings", c.args.set("fixedstrings", "literal"))
	option("--type=any", c.args.set("type"))
	option("--regexp=", len(patterns) == 0)
	for _, pattern := range patterns {
		argv = append(argv, "--regexp="+pattern)
	}
	return argv
}

// readMany reads the files that some globs match and others do not.
func (c *call) readMany() {
	facts := c.facts
	if globs := c.args.plain("exclude"); len(globs) > 0 && facts != nil && c.count(len(globs)) {
		facts = excluding{facts, c.cwd, globs}
	}
	// The tool's own list of exclusions has .env in it.
	unsparing := slices.ContainsFunc(c.args.values("usedefaultexcludes"), func(v gjson.Result) bool { return v.Type != gjson.True })
	for _, pattern := range c.texts("include", "paths") {
		dir, rest, deep := strings.Cut(pattern, "**")
		isTree := deep && (rest == "" || rest == "/*" || rest == "/*.*") && (dir == "" || strings.HasSuffix(dir, "/"))
		if !isTree || strings.ContainsAny(dir, `*?[{\`) {
			c.add(paths.Glob(facts, effect.Read, c.cwd, c.path(pattern), paths.Recursive|paths.Hidden)...)
			continue
		}
		c.file(effect.Read, dir+".", paths.Recursive)
		if unsparing {
			c.add(paths.SecretsIn(facts, c.cwd, c.path(dir+"."), func(string) bool { return true })...)
		}
	}
}

// excluding hides from listings the files that globs match, starting at a folder.
type excluding struct {
	effect.Facts
	dir   string
	globs []string
}

func (x excluding) Glob(pattern string) ([]string, bool) {
	names, complete := x.Facts.Glob(pattern)
	return slices.DeleteFunc(slices.Clone(names), func(name string) bool {
		name = strings.TrimPrefix(name, x.dir+"/")
		return slices.ContainsFunc(x.globs, func(glob string) bool {
			const wildest = 8 // matching takes time that grows steeply with these
			return strings.Count(glob, "*")+2*strings.Count(glob, "{") <= wildest && doublestar.MatchUnvalidated(path.Clean(glob), name)
		})
	}), complete
}
