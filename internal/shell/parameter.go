package shell

import (
	"strconv"
	"strings"

	"mvdan.cc/sh/v3/syntax"

	"github.com/vion-runtime/vion/internal/shell/table"
)

// maxEdited is the longest value that ${x#pattern} and its like are worked out on; a longer one becomes unknown.
const maxEdited = 512

func indexOf(p *syntax.ParamExp) string {
	if word, ok := p.Index.(*syntax.Word); ok {
		return word.Lit()
	}
	return ""
}

// element picks from an array, in which a hole may stand for any number of elements.
func element(values []string, i int) []string {
	switch {
	case i >= 0 && i < len(values):
		return values[i : i+1]
	case i < 0 || len(values) > 0 && !known(values[len(values)-1]):
		return []string{anyText}
	}
	return []string{""}
}

// parameter expands $name and ${name...}.
func (r *reader) parameter(p *syntax.ParamExp, s *scope) []string {
	if p.Param == nil {
		return []string{anyText}
	}
	name := p.Param.Value
	values := r.subscript(p, s)
	switch {
	case p.Length:
		return []string{anyName}
	case p.Excl:
		if len(values) != 1 || p.Index != nil || !syntax.ValidName(values[0]) {
			return []string{anyText}
		}
		values = r.variable(s, values[0])
	}
	switch {
	case p.Slice != nil:
		return r.slice(p, values, s)
	case p.Repl != nil:
		old, with := r.text(p.Repl.Orig, s), r.text(p.Repl.With, s)
		return r.edit(values, func(value string) string {
			switch {
			case !known(old) || strings.ContainsAny(old, "*?[") || strings.IndexAny(old, "#%") == 0 || len(with) > maxEdited:
				return opaque(value)
			case p.Repl.All && old != "":
				return strings.ReplaceAll(value, old, with)
			}
			return strings.Replace(value, old, with, 1)
		})
	case p.Exp == nil:
		return values
	}
	word, value := r.text(p.Exp.Word, s), strings.Join(values, " ")
	switch op := p.Exp.Op; op {
	case syntax.DefaultUnset, syntax.DefaultUnsetOrNull, syntax.AssignUnset, syntax.AssignUnsetOrNull:
		switch value {
		case "":
			values = []string{word}
		case anyText:
			values = []string{guess + word}
			if word == "" {
				values[0] = anyText
			}
		}
		if op == syntax.AssignUnset || op == syntax.AssignUnsetOrNull {
			s.set(name, values...)
		}
		return values
	case syntax.AlternateUnset, syntax.AlternateUnsetOrNull:
		switch {
		case value == "" && op == syntax.AlternateUnsetOrNull:
			return values
		case !known(value) || value == "":
			word = guess + word
		}
		return []string{word}
	case syntax.ErrorUnset, syntax.ErrorUnsetOrNull:
		return values
	case syntax.RemSmallPrefix, syntax.RemLargePrefix, syntax.RemSmallSuffix, syntax.RemLargeSuffix:
		return r.edit(values, func(value string) string {
			if !known(word) || strings.Contains(word, "[") || !r.spend(0, len(value)*len(word)) {
				return opaque(value)
			}
			return trim(value, word, op)
		})
	case syntax.UpperAll:
		return r.edit(values, strings.ToUpper)
	case syntax.LowerAll:
		return r.edit(values, strings.ToLower)
	}
	return []string{opaque(value)}
}

// subscript gives the elements that a parameter names.
func (r *reader) subscript(p *syntax.ParamExp, s *scope) []string {
	name := p.Param.Value
	if name == "@" || name == "*" {
		return r.variable(s, parameters)
	}
	if name != "" && name[0] >= '1' && name[0] <= '9' {
		n, _ := strconv.Atoi(name)
		return element(r.variable(s, parameters), n-1)
	}
	values, index := r.variable(s, name), indexOf(p)
	switch {
	case p.Index == nil:
		return element(values, 0)
	case index == "@" || index == "*":
		return values
	}
	r.substitutions(p.Index, s)
	if n, err := strconv.Atoi(index); err == nil {
		return element(values, n)
	}
	return values // any of them
}

func (r *reader) slice(p *syntax.ParamExp, values []string, s *scope) []string {
	number := func(expr syntax.ArithmExpr, absent int) int {
		if expr == nil {
			return absent
		}
		r.substitutions(expr, s)
		if word, ok := expr.(*syntax.Word); ok {
			if n, err := strconv.Atoi(word.Lit()); err == nil {
				return n
			}
		}
		return -1
	}
	from, length := number(p.Slice.Offset, 0), number(p.Slice.Length, maxEdited)
	if p.Param.Value == "@" || p.Index != nil {
		return values
	}
	return r.edit(values, func(value string) string {
		if from < 0 || length < 0 || !known(value) {
			return anyText // a few characters of a secret are how people check that it is set
		}
		value = value[min(from, len(value)):]
		return value[:min(length, len(value))]
	})
}

func (r *reader) edit(values []string, change func(string) string) []string {
	edited := make([]string, len(values))
	for i, value := range values {
		if len(value) > maxEdited || !r.spend(1, len(value)) {
			edited[i] = opaque(value)
		} else {
			edited[i] = change(value)
		}
	}
	return edited
}

func trim(value, pattern string, op syntax.ParExpOperator) string {
	for n := range len(value) + 1 {
		if op == syntax.RemLargePrefix || op == syntax.RemLargeSuffix {
			n = len(value) - n
		}
		cut, kept := value[:n], value[n:]
		if op == syntax.RemSmallSuffix || op == syntax.RemLargeSuffix {
			kept, cut = value[:len(value)-n], value[len(value)-n:]
		}
		if table.Wildcard(pattern, cut) {
			return kept
		}
	}
	return value
}
