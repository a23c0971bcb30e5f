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
	lexer              lexer
	before, now, ahead token
	// used lists the known names that were read, which may turn out to be parameters.
	used []string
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
	r.before, r.now, r.ahead = r.now, r.ahead, r.lexer.next()
	return r.before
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
		case r.lang == perl && strings.HasPrefix(r.before.text, "$") && r.accept("{"):
			if r.ahead.is("}") { // a bare key, as in $h{system}
				r.advance()
			}
			r.sequence("}")
			v = value{}
		case v.sort == symbolic && (r.lang == perl || r.lang == ruby) && action(v.text) != nothing && !r.now.is("=>"):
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
			r.used = append(r.used, t.text)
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
		first := len(r.used)
		inner := r.sequence(")")
		if r.now.is("=>") {
			for _, parameter := range r.used[first:] {
				r.names[parameter] = value{}
			}
		}
		r.used = r.used[:first]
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
