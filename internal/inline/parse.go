package inline

import (
	"slices"
	"strings"
)

const maxDepth = 200

// A program is what has been learnt so far. Its code is read once, from top to bottom.
type program struct {
	lang      language
	names     map[string]value
	dir       string // where it has changed to
	scratchDB bool   // its database lives in memory
	calls     []Call
	depth     int
	budget    int  // bytes of text that may still be built
	lost      bool // past a limit, so there may be calls that were not found
}

// A parser reads the expressions that all five languages share, and steps over the rest.
type parser struct {
	*program
	lexer      lexer
	now, ahead token
}

// run reads code and returns its value, if it is one expression.
func (p *program) run(code string) value {
	if p.budget -= len(code); p.budget < 0 {
		p.lost = true
		return value{}
	}
	r := parser{program: p, lexer: lexer{lang: p.lang, rest: code}}
	r.advance()
	r.advance()
	return r.sequence("").arg(0)
}

func (r *parser) advance() token {
	t := r.now
	r.now, r.ahead = r.ahead, r.lexer.next()
	return t
}

func (r *parser) accept(text string) bool {
	found := r.now.is(text)
	if found {
		r.advance()
	}
	return found
}

func (r *parser) atStatementEnd() bool {
	return r.now.class == end || r.now.class == newline || r.now.is(";") || r.now.is("}") || r.now.is(")")
}

// sequence reads statements, arguments or items up to closer. With ";" it stops where the statement does.
func (r *parser) sequence(closer string) value {
	all := value{sort: list}
	r.depth++
	defer func() { r.depth-- }()
	if r.depth > maxDepth {
		r.lost = true
		return value{}
	}
	var item value
	key, count := "", 0 // an item of more than one expression is not understood
	finish := func() {
		if count > 1 {
			item = value{}
		}
		if key != "" {
			if all.options == nil {
				all.options = map[string]value{}
			}
			all.options[key] = item
		} else if count > 0 {
			all.items = append(all.items, item)
		}
		key, count = "", 0
	}
	for r.now.class != end && !r.lost {
		if closer == ";" && (r.atStatementEnd() || r.atModifier()) || closer != ";" && closer != "" && r.accept(closer) {
			break
		}
		switch {
		case r.now.class == newline:
			r.advance()
		case r.accept(",") || r.accept(";"):
			finish()
		case count == 0 && closer != "" && r.now.class == name && (r.ahead.is(":") || r.ahead.is("=") && r.lang == python):
			key = r.advance().text
			r.advance()
		case r.statement(closer != ""):
			count += 2
		default:
			item = r.expression()
			count++
		}
	}
	finish()
	return all
}

func (r *parser) atModifier() bool {
	return r.now.class == name && slices.Contains([]string{"or", "and", "if", "unless", "for", "foreach", "while", "do"}, r.now.text)
}

// statement reads what gives a name its meaning, if that is what comes next.
func (r *parser) statement(nested bool) bool {
	switch t := r.now; {
	case t.class != name:
		return false
	case r.ahead.is("=") || r.ahead.is(":="):
		r.advance()
		r.advance()
		r.assign(t.text, r.wholeExpression(), nested || t.indented)
	case r.ahead.is("+=") || r.ahead.is(".=") || r.ahead.is("/="):
		r.advance()
		operator := r.advance().text[:1]
		r.assign(t.text, r.combine(r.names[t.text], operator, r.wholeExpression()), nested || t.indented)
	case t.is("import") && r.lang == javascript && !r.ahead.is("("), (t.is("const") || t.is("let") || t.is("var")) && r.ahead.is("{"):
		r.javascriptImport()
	case r.lang == python && (t.is("import") || t.is("from")):
		r.pythonImport()
	case t.is("def") || t.is("lambda") || t.is("function") || t.is("for") || t.is("foreach") || t.is("sub"):
		r.forgetParameters()
	default:
		return false
	}
	return true
}

// wholeExpression reads a value, which is unknown if a condition or an operator follows it.
func (r *parser) wholeExpression() value {
	v := r.expression()
	if !r.atStatementEnd() && !r.now.is(",") {
		return value{}
	}
	return v
}

// assign forgets a name that may have either of two values.
func (r *parser) assign(name string, v value, conditional bool) {
	if old, ok := r.names[name]; ok && conditional && (old.sort == text || old.sort == file) && old.text != v.text {
		v = value{}
	}
	r.names[name] = v
}

func (r *parser) forgetParameters() {
	loops := strings.HasPrefix(r.advance().text, "for")
	var last string
	for r.now.class == name && !r.now.is("in") && !r.now.is("of") || r.now.is(",") || r.now.is("*") ||
		r.now.is("(") && r.lang != perl {
		if t := r.advance(); t.class == name {
			last, r.names[t.text] = t.text, value{}
		}
	}
	if loops && (r.accept("in") || r.accept("of")) {
		if over := r.expression(); over.sort == list && len(over.items) > 0 {
			over.sort = each
			r.names[last] = over
		}
	}
}

func (r *parser) dottedName() string {
	var dotted strings.Builder
	for r.now.is(".") || r.now.class == name && !r.now.is("import") {
		if dotted.WriteString(r.now.text); r.advance().class == name && !r.now.is(".") {
			break
		}
	}
	return dotted.String()
}

func (r *parser) pythonImport() {
	prefix := ""
	if r.advance().is("from") {
		if prefix = r.dottedName() + "."; !r.accept("import") {
			return
		}
	}
	wrapped := r.accept("(")
	for {
		for wrapped && r.now.class == newline {
			r.advance()
		}
		if r.accept("*") {
			for _, name := range []string{"remove", "unlink", "rmdir", "rename", "system", "popen", "move", "run", "call"} {
				if action(prefix+name) != nothing {
					r.names[name] = value{sort: symbolic, text: prefix + name}
				}
			}
		}
		imported := r.dottedName()
		alias := imported
		if r.accept("as") {
			alias = r.advance().text
		}
		r.names[alias] = value{sort: symbolic, text: prefix + imported}
		if !r.accept(",") {
			return
		}
	}
}

// javascriptImport reads import x, {a as b} from "m", and const {a: b} = require("m").
func (r *parser) javascriptImport() {
	r.advance()
	members := map[string]string{} // by alias; "" is the module itself
	for inBraces := false; r.now.class != end && r.now.class != quote && !r.now.is(";") && !r.accept("from") && !r.accept("="); {
		t := r.advance()
		inBraces = t.is("{") || inBraces && !t.is("}")
		if t.class != name || t.is("as") {
			continue
		}
		alias, member := t.text, ""
		if r.accept("as") || r.accept(":") {
			alias = r.advance().text
		}
		if inBraces {
			member = "." + t.text
		}
		members[alias] = member
	}
	module := r.expression()
	for alias, member := range members {
		r.names[alias] = value{}
		if module.sort == text || module.sort == symbolic {
			r.names[alias] = named(moduleName(module.text) + member)
		}
	}
}

func (r *parser) expression() value {
	v := r.operand()
	for r.now.is("+") || r.now.is("/") || r.now.is("%") || r.now.is(".") {
		operator := r.advance().text
		v = r.combine(v, operator, r.operand())
	}
	if r.lang == python && r.now.is("as") && r.ahead.class == name {
		r.advance()
		r.names[r.advance().text] = v
	}
	return v
}

func (r *parser) combine(left value, operator string, right value) value {
	if r.budget -= len(left.text) + len(right.text) + len(left.items) + len(right.items); r.budget < 0 {
		r.lost = true
		return value{}
	}
	switch {
	case operator == "/" && (left.sort == file || right.sort == text || right.sort == file):
		return joinPaths([]value{left, right}, true).as(file)
	case operator == "%" && left.sort == text && right.sort == list:
		return fill(left.text, "%s", right.items)
	case operator == "%" && left.sort == text:
		return fill(left.text, "%s", []value{right})
	case operator == "/" || operator == "%":
		return value{}
	case left.sort == list && right.sort == list:
		return value{sort: list, items: slices.Concat(left.items, right.items)}
	case left.sort == list:
		return value{sort: list, items: append(slices.Clone(left.items), value{})}
	}
	return textOf(left.String() + right.String())
}

// operand reads a value with all the members, calls and subscripts that follow it.
func (r *parser) operand() value {
	if r.atStatementEnd() && r.depth > 1 && r.now.class != symbol {
		return value{}
	}
	v := r.primary()
	for !r.lost {
		switch {
		case r.ahead.class == name && r.atMember():
			r.advance()
			member := r.advance().text
			if v.sort != symbolic && r.accept("(") {
				v = r.method(v, member, r.sequence(")"))
			} else {
				v = memberOf(v, member)
			}
		case v.sort == symbolic && r.accept("("):
			v = r.call(v.text, r.sequence(")"))
		case r.accept("["):
			v = subscript(v, r.sequence("]").arg(0))
		case v.sort == symbolic && v.text == "$ENV" && r.accept("{"):
			key := r.sequence("}").arg(0)
			v = environment(key.text)
		case v.sort == symbolic && (r.lang == perl || r.lang == ruby) && action(v.text) != nothing:
			return r.call(v.text, r.sequence(";")) // parentheses are optional
		default:
			return v
		}
	}
	return v
}

func (r *parser) atMember() bool {
	return r.now.is("::") || r.now.is("->") || r.now.is("?.") || r.now.is(".") && r.lang != perl && r.lang != php
}

func (r *parser) primary() value {
	for r.now.is("await") || r.now.is("new") || r.now.is("my") {
		r.advance()
	}
	switch t := r.advance(); {
	case t.class == name:
		if r.now.is("=>") && r.lang == javascript {
			r.names[t.text] = value{}
		}
		if v, ok := r.names[t.text]; ok {
			r.budget -= len(v.text) + len(v.items)
			r.lost = r.lost || r.budget < 0
			return v
		}
		return named(t.text)
	case t.class == quote:
		var joined strings.Builder
		for r.interpolate(&joined, t); r.lang == python && r.now.class == quote; {
			r.interpolate(&joined, r.advance())
		}
		return textOf(joined.String())
	case t.class == command:
		var line strings.Builder
		r.interpolate(&line, t)
		r.start(textOf(line.String()), value{})
	case t.is("("):
		inner := r.sequence(")")
		if len(inner.items) == 1 {
			return inner.items[0]
		}
		return inner
	case t.is("["):
		return r.sequence("]")
	case t.is("{"):
		return value{options: r.sequence("}").options}
	}
	return value{}
}

func (r *parser) interpolate(b *strings.Builder, t token) {
	for i, part := range t.parts {
		if i%2 == 1 {
			part = r.run(part).String()
		}
		b.WriteString(part)
	}
}
