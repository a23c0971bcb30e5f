package sql

import (
	"slices"
	"strings"
)

// maxDepth is how deep parentheses may nest.
const maxDepth = 100

// tokens is a statement or a part of one.
type tokens []token

// at returns the token at i, or an empty one past either end.
func (ts tokens) at(i int) token {
	if i < 0 || i >= len(ts) {
		return token{class: symbol}
	}
	return ts[i]
}

func (t token) in(keywords ...string) bool {
	return (t.class == word || t.class == symbol) && slices.Contains(keywords, t.text)
}

func (t token) isName() bool { return t.class == word || t.class == quoted }

// sound reports whether a server could parse ts at all.
func (ts tokens) sound() bool {
	depth := 0
	for _, t := range ts {
		switch {
		case t.is("("):
			depth++
		case t.is(")"):
			depth--
		}
		if t.class == broken || depth < 0 || depth > maxDepth {
			return false
		}
	}
	return depth == 0
}

// find returns the place of the first keyword outside parentheses, or where the enclosing ones close.
func (ts tokens) find(keywords ...string) int {
	depth := 0
	for i, t := range ts {
		switch {
		case t.is("("):
			depth++
		case t.is(")"):
			if depth--; depth < 0 {
				return i
			}
		case depth == 0 && t.in(keywords...):
			return i
		}
	}
	return len(ts)
}

func (ts tokens) has(keywords ...string) bool { return ts.at(ts.find(keywords...)).in(keywords...) }

// from returns what follows the first n tokens.
func (ts tokens) from(n int) tokens { return ts[min(n, len(ts)):] }

// split cuts ts at a keyword outside parentheses.
func (ts tokens) split(keywords ...string) (parts []tokens) {
	for {
		i := ts.find(keywords...)
		if parts = append(parts, ts[:i]); i == len(ts) {
			return parts
		}
		ts = ts[i+1:]
	}
}

// name returns the name that ts starts with, after any modifiers, and what follows it.
func (ts tokens) name() (string, tokens) {
	for ts.at(0).in("if", "not", "exists", "only", "table", "into", "from", "or", "replace", "ignore", "concurrently",
		"low_priority", "quick", "overwrite", "lateral") && len(ts) > 1 {
		ts = ts[1:]
	}
	if !ts.at(0).isName() && ts.at(0).class != literal {
		return "", ts
	}
	name, n := ts[0].text, 1
	for ; n < 8 && (ts.at(n).is(".") || strings.HasSuffix(name, ".") && ts.at(n).isName()); n++ {
		name += ts[n].text
	}
	return name, ts[n:]
}

// names returns the names of a list.
func (ts tokens) names() (names []string) {
	for {
		name, rest := ts.name()
		if names = append(names, name); !rest.at(0).is(",") {
			return names
		}
		ts = rest[1:]
	}
}

// joined returns the tables of a list with aliases and joins. A statement over several may change any.
func (ts tokens) joined() []string {
	first, _ := ts.name()
	names, depth := []string{first}, 0
	for i, t := range ts {
		switch {
		case t.is("("):
			depth++
		case t.is(")"):
			depth--
		case depth == 0 && t.in(",", "join"):
			if name, _ := ts[i+1:].name(); name != "" {
				names = append(names, name)
			}
		}
	}
	return names
}

// selective reports whether ts has a WHERE clause that can leave a row out.
func (ts tokens) selective() bool {
	i := ts.find("where")
	if !ts.at(i).is("where") {
		return false
	}
	condition := ts[i+1:]
	return !condition[:condition.find("returning", "order", "limit")].always()
}

// always reports whether a condition plainly holds for every row.
func (ts tokens) always() bool {
	if parts := ts.split("or"); len(parts) > 1 {
		return slices.ContainsFunc(parts, tokens.always)
	}
	if parts := ts.split("and"); len(parts) > 1 {
		return !slices.ContainsFunc(parts, func(part tokens) bool { return !part.always() })
	}
	if ts.at(0).is("(") && ts[1:].find() == len(ts)-2 {
		return ts[1 : len(ts)-1].always()
	}
	left, operator, right := ts.at(0), ts.at(1), ts.at(2)
	switch {
	case len(ts) == 1 && (left.is("false") || left.text == "0"):
		return false
	case len(ts) == 3 && operator.in("=", ">=", "<=") && left == right:
		return true
	case len(ts) == 3 && operator.is("=") && left.class == value && right.class == value:
		return strings.TrimRight(left.text, ".0") == strings.TrimRight(right.text, ".0") && left.text[0] == right.text[0]
	case len(ts) == 3 && operator.in("like", "ilike"):
		return right.class == literal && right.text != "" && strings.Trim(right.text, "%") == ""
	case left.isName() && (left.text == "id" || left.text == "rowid"): // every row has one, above zero
		return len(ts) == 3 && operator.in(">", ">=", "<>", "!=") && (right.text == "0" || right.text == "-1") ||
			len(ts) == 4 && operator.is("is") && right.is("not")
	}
	return !slices.ContainsFunc(ts, func(t token) bool {
		return t.isName() && !t.in("true", "false", "not", "null", "is", "in", "like", "select", "exists", "between")
	})
}
