package shell

import (
	"slices"
	"strings"

	"mvdan.cc/sh/v3/syntax"

	"github.com/vion-runtime/vion/constitution/effect"
)

// simple follows a command of assignments and words.
func (r *reader) simple(cmd *syntax.CallExpr, s scope) []scope {
	argv := r.fields(cmd.Args, &s)
	inner := s
	for _, a := range cmd.Assigns {
		r.assign(a, &inner, len(argv) > 0)
	}
	if len(argv) == 0 {
		return []scope{inner}
	}
	after := r.invoke(argv, inner)
	for i := range after {
		switch {
		case len(cmd.Assigns) == 0:
		case after[i].vars == inner.vars:
			after[i].vars = s.vars
		default:
			for _, a := range cmd.Assigns {
				after[i].set(a.Name.Value, r.variable(&s, a.Name.Value)...)
			}
		}
	}
	return after
}

func (r *reader) assign(a *syntax.Assign, s *scope, export bool) {
	if a.Name == nil {
		return
	}
	name := a.Name.Value
	var values []string
	switch {
	case a.Array != nil:
		for _, elem := range a.Array.Elems {
			if elem.Value != nil {
				values = append(values, r.fields([]*syntax.Word{elem.Value}, s)...)
			}
		}
		if a.Append {
			values = slices.Concat(r.variable(s, name), values)
		}
	case a.Index != nil:
		r.substitutions(a.Index, s)
		values = []string{opaque(r.text(a.Value, s))}
	case a.Append:
		values = []string{strings.Join(r.variable(s, name), " ") + r.text(a.Value, s)}
	case a.Naked:
		values = r.variable(s, name)
	default:
		values = []string{r.text(a.Value, s)}
		r.arm(name, values[0], *s)
	}
	r.spend(len(values), 0)
	if !export {
		old := r.find(s, name)
		export = old != nil && old.exported
	}
	s.bind(binding{name: name, values: values, exported: export})
}

func (r *reader) declare(cmd *syntax.DeclClause, s *scope) {
	export, reference, named := cmd.Variant.Value == "export", cmd.Variant.Value == "nameref", false
	for _, a := range cmd.Args {
		if a.Name != nil {
			named = true
			r.assign(a, s, export)
			if reference {
				s.set(a.Name.Value, anyText)
			}
			continue
		}
		for _, word := range r.fields([]*syntax.Word{a.Value}, s) {
			if name, value, ok := strings.Cut(word, "="); ok {
				r.arm(name, value, *s)
				s.bind(binding{name: name, values: []string{value}, exported: export})
			}
			if strings.HasPrefix(word, "-") {
				export = export || strings.Contains(word, "x")
				reference = reference || strings.Contains(word, "n")
			} else {
				named = true
			}
		}
	}
	if !named {
		r.print(environ + "\n")
	}
}

// function follows a call of a function that the command defined.
func (r *reader) function(body *syntax.Stmt, argv []string, s scope) []scope {
	name := functionPrefix + argv[0]
	calls := 0
	for _, running := range r.running {
		if running == name {
			calls++
		}
	}
	if calls > 0 && r.forks(body, argv[0]) {
		r.emit(effect.Effect{
			Verb: effect.Execute, Kind: effect.Resource, Target: "fork bomb", Via: argv[0],
			Marks: effect.Irreversible | effect.System | effect.Bulk,
		})
	}
	if calls > 1 {
		return []scope{s}
	}
	outer, jumped := r.variable(&s, parameters), len(r.jumped)
	inner := s
	inner.set(parameters, argv[1:]...)
	r.running = append(r.running, name)
	after := append(r.stmt(body, inner), r.jumped[jumped:]...)
	r.running, r.jumped = r.running[:len(r.running)-1], r.jumped[:jumped]
	after, locals := r.merge(after), r.localNames(body)
	for i := range after {
		if after[i].vars == inner.vars {
			after[i].vars = s.vars
			continue
		}
		after[i].set(parameters, outer...)
		for _, local := range locals {
			after[i].set(local, r.variable(&s, local)...)
		}
	}
	return after
}

// forks reports whether a function's body starts the function in a new process.
func (r *reader) forks(body *syntax.Stmt, name string) (found bool) {
	calls := func(st *syntax.Stmt) bool {
		cmd, ok := st.Cmd.(*syntax.CallExpr)
		return ok && len(cmd.Args) > 0 && cmd.Args[0].Lit() == name
	}
	syntax.Walk(body, func(n syntax.Node) bool {
		switch n := n.(type) {
		case *syntax.Stmt:
			found = found || n.Background && calls(n)
		case *syntax.BinaryCmd:
			found = found || n.Op == syntax.Pipe && calls(n.X) && calls(n.Y)
		}
		return !found && r.spend(1, 0)
	})
	return found
}

func (r *reader) localNames(body *syntax.Stmt) (names []string) {
	syntax.Walk(body, func(n syntax.Node) bool {
		if decl, ok := n.(*syntax.DeclClause); ok && decl.Variant.Value != "export" && decl.Variant.Value != "readonly" {
			for _, a := range decl.Args {
				if a.Name != nil {
					names = append(names, a.Name.Value)
				}
			}
		}
		_, isWord := n.(*syntax.Word)
		return n == nil || !isWord && r.spend(1, 0)
	})
	return names
}
