package inline

import "strings"

// statement reads what gives a name its meaning, if that is what comes next.
func (r *parser) statement(nested bool) bool {
	conditional := nested || r.now.indented || r.before.is(":") || r.before.is(")") || r.before.is("else")
	switch t := r.now; {
	case t.class != name:
		return false
	case t.is("my") || t.is("our"):
		r.advance()
	case !nested && r.lang == python && r.ahead.is(",") && (r.before.class == newline || r.before.is(";")): // a, b = ...
		for r.now.class == name && (r.ahead.is(",") || r.ahead.is("=")) {
			r.names[r.advance().text] = value{}
			r.advance()
		}
	case r.ahead.is("=") || r.ahead.is(":="):
		r.advance()
		r.advance()
		r.assign(t.text, r.wholeExpression(), conditional)
	case r.ahead.is("+=") || r.ahead.is(".=") || r.ahead.is("/="):
		r.advance()
		operator := r.advance().text[:1]
		r.assign(t.text, r.combine(r.names[t.text], operator, r.wholeExpression()), conditional)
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
