package inline

import (
	"path"
	"strings"
)

const (
	// hole stands in a text for a part that is computed.
	hole = "\x00"
	// temporary stands for whatever the language's own temporary files are called.
	temporary = "/tmp/tmp.XXXXXX"
	// maxText bounds a text that doubles itself, line after line.
	maxText = 1 << 20
)

type sort uint8

const (
	unknown sort = iota
	text         // a string
	file         // a path object, whose text is its path
	list
	each     // any one of items, as a loop gives them
	symbolic // a module, or something in one, by its dotted name in text
	foreign  // downloaded or decoded
)

// A value is what is known of an expression.
type value struct {
	sort  sort
	text  string
	items []value
	// options holds the keyword arguments of a call, or the fields of an object.
	options map[string]value
}

func textOf(s string) value {
	if len(s) > maxText {
		return value{}
	}
	return value{sort: text, text: s}
}

// String gives the text, with holes where it is not known.
func (v value) String() string {
	if v.sort == text || v.sort == file {
		return v.text
	}
	return hole
}

func (v value) as(s sort) value { return value{sort: s, text: v.String()} }

// arg returns the argument at i, or the one given under one of the keywords.
func (v value) arg(i int, keywords ...string) value {
	for _, keyword := range keywords {
		if given, ok := v.options[keyword]; ok {
			return given
		}
	}
	if i < len(v.items) {
		return v.items[i]
	}
	return value{}
}

// option finds a setting among keyword arguments or in a final object.
func (v value) option(key string) (value, bool) {
	if given, ok := v.options[key]; ok || len(v.items) == 0 {
		return given, ok
	}
	for _, item := range v.items {
		if given, ok := item.options[key]; ok {
			return given, true
		}
	}
	return value{}, false
}

// joinPaths joins names as Python does where restart is set: an absolute one drops what came before.
func joinPaths(names []value, restart bool) value {
	joined := ""
	for _, item := range names {
		switch name := item.String(); {
		case joined == "" || restart && (strings.HasPrefix(name, "/") || strings.HasPrefix(name, "~/") || name == "~"):
			joined = name
		case len(joined) > maxText:
			return value{}
		default:
			joined = strings.TrimSuffix(joined, "/") + "/" + name
		}
	}
	if joined == "" {
		joined = "."
	}
	return textOf(joined)
}

func parentOf(v value) value {
	p := v.String()
	if name := path.Base(p); name == "." || name == ".." || name == "~" || strings.Contains(name, hole) {
		return textOf(p + "/..")
	}
	if dir, _ := path.Split(strings.TrimSuffix(p, "/")); dir != "" {
		return textOf(dir[:max(1, len(dir)-1)])
	}
	return textOf(".")
}

// fill puts arguments in the place of a format's fields, such as {} or %s.
func fill(format, field string, args []value) value {
	var b strings.Builder
	for i := 0; b.Len() <= maxText; i++ {
		before, after, found := strings.Cut(format, field[:1])
		if b.WriteString(before); !found {
			break
		}
		if rest, plain := strings.CutPrefix(after, field[1:]); plain && i < len(args) {
			b.WriteString(args[i].String())
			format = rest
		} else {
			b.WriteString(hole)
			format = strings.TrimPrefix(after[wordLength(after):], "}")
		}
	}
	return textOf(b.String())
}

// shellWord quotes a text as one word, in which a hole is an unset variable.
func shellWord(s string) string {
	return "'" + strings.NewReplacer("'", `'\''`, hole, `'"${computed}"'`).Replace(s) + "'"
}
