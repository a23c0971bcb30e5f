package shell

import (
	"path"
	"slices"
	"strconv"
	"strings"

	"mvdan.cc/sh/v3/syntax"
)

// An expansion gathers the fields of words.
type expansion struct {
	*reader
	scope  *scope
	whole  bool // no splitting and no wildcards, as in an assignment
	done   []string
	field  string
	longer []byte // takes over from field where it has many pieces
	open   bool   // there is a field, though it may be empty
}

func (x *expansion) add(text string) {
	x.open = true
	switch {
	case !x.spend(0, len(text)):
	case len(x.longer)+len(x.field)+len(text) > maxCommand:
		x.refuse("bytes in one word", maxCommand)
	case x.longer != nil:
		x.longer = append(x.longer, text...)
	case len(x.field) > 256:
		x.longer = append([]byte(x.field), text...)
	default:
		x.field += text
	}
}

func (x *expansion) take() string {
	field := x.field
	if x.longer != nil {
		field = string(x.longer)
	}
	x.field, x.longer, x.open = "", nil, false
	return field
}

func (x *expansion) end() {
	if x.open && x.spend(1, 0) {
		x.done = append(x.done, x.take())
	}
}

// fields expands the words of a command.
func (r *reader) fields(words []*syntax.Word, s *scope) []string {
	x := expansion{reader: r, scope: s, done: make([]string, 0, len(words))}
	for _, word := range words {
		if !slices.ContainsFunc(word.Parts, hasBrace) {
			x.parts(word.Parts)
			x.end()
			continue
		}
		split := *word // SplitBraces changes its argument, and a loop comes here again
		syntax.SplitBraces(&split)
		for _, parts := range r.braces(split.Parts) {
			x.parts(parts)
			x.end()
		}
	}
	return x.done
}

// text expands a word into one string.
func (r *reader) text(word *syntax.Word, s *scope) string {
	if word == nil {
		return ""
	}
	x := expansion{reader: r, scope: s, whole: true}
	x.parts(word.Parts)
	return x.take()
}

func hasBrace(part syntax.WordPart) bool {
	lit, ok := part.(*syntax.Lit)
	return ok && strings.Contains(lit.Value, "{")
}

func (r *reader) braces(parts []syntax.WordPart) [][]syntax.WordPart {
	if !r.enter() {
		return nil
	}
	defer r.leave()
	words := [][]syntax.WordPart{nil}
	for _, part := range parts {
		brace, ok := part.(*syntax.BraceExp)
		if !ok {
			for i := range words {
				words[i] = append(words[i], part)
			}
			if !r.spend(0, 16*len(words)) {
				return nil
			}
			continue
		}
		var choices [][]syntax.WordPart
		if brace.Sequence {
			for _, item := range sequence(brace.Elems[0].Lit(), brace.Elems[1].Lit()) {
				choices = append(choices, []syntax.WordPart{&syntax.SglQuoted{Value: item}})
			}
		} else {
			for _, elem := range brace.Elems {
				choices = append(choices, r.braces(elem.Parts)...)
			}
		}
		if len(words)*len(choices) > maxFields {
			r.refuse("words from one brace expansion", maxFields)
		}
		var next [][]syntax.WordPart
		for _, word := range words {
			for _, choice := range choices {
				if !r.spend(0, 16*(len(word)+len(choice))) {
					return nil
				}
				next = append(next, slices.Concat(word, choice))
			}
		}
		words = next
	}
	return words
}

// sequence expands {from..to}. One number is as harmless as another, so they are not listed.
func sequence(from, to string) (items []string) {
	if _, err := strconv.Atoi(from); err == nil || from == "" || to == "" {
		return []string{anyName}
	}
	for c := rune(min(from[0], to[0])); c <= rune(max(from[0], to[0])); c++ {
		items = append(items, string(c))
	}
	return items
}

// parts expands parts that stand outside quotes.
func (x *expansion) parts(parts []syntax.WordPart) {
	for i, part := range parts {
		switch part := part.(type) {
		case *syntax.Lit:
			text := part.Value
			if i == 0 {
				text = x.tilde(text)
			}
			x.literal(text)
		case *syntax.SglQuoted:
			if part.Dollar {
				x.add(unescape(part.Value))
			} else {
				x.add(part.Value)
			}
		case *syntax.DblQuoted:
			if len(part.Parts) == 0 {
				x.add("")
			}
			x.quoted(part.Parts, "$`\"\\\n")
		case *syntax.ExtGlob:
			x.add(star)
		default:
			for k, value := range x.values(part) {
				x.separate(k)
				x.split(value)
			}
		}
	}
}

// separate comes before the k-th element of an array.
func (x *expansion) separate(k int) {
	switch {
	case k == 0:
	case x.whole:
		x.add(" ")
	default:
		x.end()
	}
}

// tilde expands a leading ~, also in NAME=~, and gives the rest of text.
func (x *expansion) tilde(text string) string {
	if name, _, ok := strings.Cut(text, "=~"); ok && syntax.ValidName(name) {
		x.add(name + "=")
		text = text[len(name)+1:]
	}
	if !strings.HasPrefix(text, "~") {
		return text
	}
	user, _, _ := strings.Cut(text[1:], "/")
	switch home := x.home(); user {
	case "":
		x.add(strings.Join(x.variable(x.scope, "HOME"), ""))
	case "+":
		x.add(orUnknown(x.scope.cwd))
	case "-":
		x.add(strings.Join(x.variable(x.scope, "OLDPWD"), ""))
	case path.Base(home):
		x.add(home)
	case "root":
		x.add("/root")
	default:
		x.add("/home/" + user)
	}
	return text[1+len(user):]
}

func (x *expansion) literal(text string) {
	for text != "" {
		plain, rest, escaped := strings.Cut(text, `\`)
		if !x.whole && plain != "[" {
			plain = activate(plain)
		}
		x.add(plain)
		if !escaped || rest == "" {
			return
		}
		x.add(rest[:1])
		text = rest[1:]
	}
}

// quoted expands the inside of double quotes or of a heredoc, where a backslash escapes only the special characters.
func (x *expansion) quoted(parts []syntax.WordPart, special string) {
	for _, part := range parts {
		lit, ok := part.(*syntax.Lit)
		if !ok {
			param, _ := part.(*syntax.ParamExp)
			values := x.values(part)
			if param != nil && (param.Param != nil && param.Param.Value == "*" || indexOf(param) == "*") {
				values = []string{strings.Join(values, " ")}
			}
			for k, value := range values {
				x.separate(k)
				x.add(value)
			}
			continue
		}
		text := lit.Value
		for {
			i := strings.IndexByte(text, '\\')
			if i < 0 || i+1 == len(text) {
				break
			}
			x.add(text[:i])
			if strings.IndexByte(special, text[i+1]) < 0 {
				x.add(`\`)
			}
			x.add(text[i+1 : i+2])
			text = text[i+2:]
		}
		x.add(text)
	}
}

// split adds the result of an unquoted expansion.
func (x *expansion) split(value string) {
	if x.whole {
		x.add(value)
		return
	}
	separators := strings.Join(x.variable(x.scope, "IFS"), "")
	for value != "" && x.err == nil {
		i := strings.IndexAny(value, separators)
		if i < 0 || !known(separators) {
			x.add(activate(value))
			return
		}
		if i > 0 {
			x.add(activate(value[:i]))
		}
		x.end()
		value = value[i+1:]
	}
}

// values expands a parameter, a substitution or arithmetic.
func (x *expansion) values(part syntax.WordPart) []string {
	r, s := x.reader, *x.scope
	if !r.enter() {
		return nil
	}
	defer r.leave()
	switch part := part.(type) {
	case *syntax.ParamExp:
		defer func() { *x.scope = s }()
		return r.parameter(part, &s)
	case *syntax.CmdSubst:
		text := r.capture(func() {
			r.subshell(part.Stmts, s)
			if len(part.Stmts) == 1 && part.Stmts[0].Cmd == nil { // $(<file)
				r.print(anyText)
			}
		})
		return []string{strings.TrimRight(text, "\n")}
	case *syntax.ProcSubst:
		if part.Op == syntax.CmdOut {
			return []string{r.disk.sink(part.Stmts, s, r)}
		}
		return []string{r.disk.pipe(r.capture(func() { r.subshell(part.Stmts, s) }))}
	case *syntax.ArithmExp:
		if part.X != nil {
			r.substitutions(part.X, &s)
		}
		return []string{anyName}
	}
	return []string{anyText}
}
