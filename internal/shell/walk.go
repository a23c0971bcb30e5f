package shell

import (
	"slices"

	"mvdan.cc/sh/v3/syntax"
)

// list follows statements in order, from each of the scopes, and gives the scopes that they can end in.
func (r *reader) list(stmts []*syntax.Stmt, scopes []scope) []scope {
	for i, st := range stmts {
		next := r.each(st, scopes)
		if _, simple := st.Cmd.(*syntax.CallExpr); simple && r.unsure == 0 {
			next = slices.DeleteFunc(next, func(s scope) bool { return s.status == failed && r.stopsOnError(&s) })
		}
		if len(next) == 0 {
			// What seems unreachable is judged all the same.
			for _, rest := range stmts[i+1:] {
				if next = r.each(rest, scopes); len(next) > 0 {
					scopes = next
				}
			}
			return nil
		}
		scopes = next
	}
	return scopes
}

func (r *reader) stopsOnError(s *scope) bool {
	b := r.find(s, exitOnError)
	return b != nil && len(b.values) == 0
}

func (r *reader) each(st *syntax.Stmt, scopes []scope) []scope {
	if len(scopes) == 1 {
		return r.stmt(st, scopes[0])
	}
	var next []scope
	for _, s := range scopes {
		next = append(next, r.stmt(st, s)...)
	}
	return r.merge(next)
}

// branch follows statements that run only after the given status. It gives the
// scopes after them, and the scopes that pass them by.
func (r *reader) branch(stmts []*syntax.Stmt, scopes []scope, when status) (after, passed []scope) {
	var taken []scope
	for _, s := range scopes {
		if s.status == when || s.status == either {
			taken = append(taken, s)
		}
		if s.status != when {
			passed = append(passed, s.with(succeeded+failed-when))
		}
	}
	if len(taken) == 0 {
		r.capture(func() { r.list(stmts, scopes) })
		return nil, passed
	}
	r.unsure++
	after = r.list(stmts, taken)
	r.unsure--
	return after, passed
}

func (r *reader) stmt(st *syntax.Stmt, s scope) []scope {
	if !r.enter() {
		return nil
	}
	defer r.leave()
	var after []scope
	if len(st.Redirs) > 0 {
		after = r.redirected(st, s)
	} else {
		after = r.command(st.Cmd, s)
	}
	if st.Background || st.Coprocess {
		return []scope{s.with(either)}
	}
	if st.Negated {
		for i := range after {
			if after[i].status != either {
				after[i].status = succeeded + failed - after[i].status
			}
		}
	}
	return after
}

func (r *reader) command(cmd syntax.Command, s scope) []scope {
	s.status = either
	switch cmd := cmd.(type) {
	case nil:
	case *syntax.CallExpr:
		return r.simple(cmd, s)
	case *syntax.BinaryCmd:
		return r.chain(cmd, s)
	case *syntax.Block:
		return r.list(cmd.Stmts, []scope{s})
	case *syntax.Subshell:
		r.subshell(cmd.Stmts, s)
	case *syntax.IfClause:
		return r.conditional(cmd, s)
	case *syntax.WhileClause:
		return r.while(cmd, s)
	case *syntax.ForClause:
		return r.forLoop(cmd, s)
	case *syntax.CaseClause:
		r.text(cmd.Word, &s)
		after := []scope{s}
		for _, item := range cmd.Items {
			for _, pattern := range item.Patterns {
				r.text(pattern, &s)
			}
			ends, _ := r.branch(item.Stmts, []scope{s}, succeeded)
			after = append(after, ends...)
		}
		return r.merge(after)
	case *syntax.FuncDecl:
		if cmd.Name != nil {
			r.named = true
			s.bind(binding{name: functionPrefix + cmd.Name.Value, body: cmd.Body})
		}
	case *syntax.DeclClause:
		r.declare(cmd, &s)
	case *syntax.TimeClause:
		if cmd.Stmt != nil {
			return r.stmt(cmd.Stmt, s)
		}
	case *syntax.CoprocClause:
		r.stmt(cmd.Stmt, s)
	default: // tests and arithmetic
		r.substitutions(cmd, &s)
	}
	return []scope{s}
}

func (r *reader) subshell(stmts []*syntax.Stmt, s scope) {
	jumped := len(r.jumped)
	r.list(stmts, []scope{s})
	r.jumped = r.jumped[:jumped]
}

// chain follows a run of &&, || and |. The tree leans left, and is unwound so that a long run is not deep nesting.
func (r *reader) chain(cmd *syntax.BinaryCmd, s scope) []scope {
	isPipe := func(c *syntax.BinaryCmd) bool { return c.Op == syntax.Pipe || c.Op == syntax.PipeAll }
	links := append(make([]*syntax.BinaryCmd, 0, 8), cmd)
	for {
		x := links[len(links)-1].X
		left, ok := x.Cmd.(*syntax.BinaryCmd)
		if !ok || isPipe(left) != isPipe(cmd) || x.Negated || len(x.Redirs) > 0 {
			break
		}
		links = append(links, left)
	}
	first := links[len(links)-1].X
	if isPipe(cmd) {
		text := r.capture(func() { r.stmt(first, s) })
		for i := len(links) - 1; i > 0; i-- {
			r.feed(text, func() { text = r.capture(func() { r.stmt(links[i].Y, s) }) })
		}
		r.feed(text, func() { r.stmt(cmd.Y, s) })
		return []scope{s}
	}
	scopes := r.stmt(first, s)
	for _, link := range slices.Backward(links) {
		when := succeeded
		if link.Op == syntax.OrStmt {
			when = failed
		}
		if len(scopes) == 0 {
			r.stmt(link.Y, s)
			continue
		}
		after, passed := r.branch([]*syntax.Stmt{link.Y}, scopes, when)
		scopes = r.merge(append(after, passed...))
	}
	return scopes
}

func (r *reader) conditional(cmd *syntax.IfClause, s scope) []scope {
	var ends []scope
	scopes := []scope{s}
	for ; cmd != nil; cmd = cmd.Else {
		r.unsure++
		tested := r.list(cmd.Cond, scopes)
		r.unsure--
		if len(tested) == 0 {
			tested = []scope{s}
		}
		if len(cmd.Cond) == 0 { // else
			for i := range tested {
				tested[i].status = succeeded
			}
		}
		var after []scope
		after, scopes = r.branch(cmd.Then, tested, succeeded)
		ends = append(ends, after...)
	}
	for _, passed := range scopes {
		ends = append(ends, passed.with(either))
	}
	return r.merge(ends)
}

// round follows a loop's body once.
func (r *reader) round(body []*syntax.Stmt, scopes []scope) []scope {
	jumped := len(r.jumped)
	after := r.list(body, scopes)
	// They stay listed, since a return among them also leaves the function.
	after = r.merge(append(after, r.jumped[jumped:]...))
	r.jumped = append(r.jumped[:jumped], r.merge(r.jumped[jumped:])...)
	if len(after) == 0 {
		return scopes
	}
	return after
}

// repeat follows a body that runs any number of times: a second round shows what the first one changed.
func (r *reader) repeat(body []*syntax.Stmt, s scope) []scope {
	r.unsure++
	defer func() { r.unsure-- }()
	once := r.round(body, []scope{s})
	if len(once) == 1 && once[0].with(either) == s.with(either) {
		return []scope{s}
	}
	return r.merge(slices.Concat([]scope{s}, once, r.round(body, once)))
}

func (r *reader) while(cmd *syntax.WhileClause, s scope) []scope {
	body := slices.Concat(cmd.Cond, cmd.Do)
	input := lines(r.stdin)
	if len(input) < 2 {
		return r.repeat(body, s)
	}
	// The body may read a line, or all of them.
	var ends []scope
	for _, line := range slices.Compact(input) {
		r.feed(line+"\n", func() { ends = r.merge(append(ends, r.repeat(body, s)...)) })
	}
	return ends
}

func (r *reader) forLoop(cmd *syntax.ForClause, s scope) []scope {
	iter, ok := cmd.Loop.(*syntax.WordIter)
	if !ok || iter.Name == nil {
		r.substitutions(cmd.Loop, &s)
		return r.repeat(cmd.Do, s)
	}
	items := r.fields(iter.Items, &s)
	if !iter.InPos.IsValid() {
		items = r.variable(&s, parameters)
	}
	if len(items) == 0 {
		items = []string{anyName}
	}
	scopes := []scope{s}
	for _, item := range items {
		for i := range scopes {
			scopes[i].set(iter.Name.Value, item)
		}
		scopes = r.round(cmd.Do, scopes)
	}
	return scopes
}

// substitutions follows the commands inside a test or arithmetic, where a variable that is assigned becomes a number.
func (r *reader) substitutions(node syntax.Node, s *scope) {
	syntax.Walk(node, func(n syntax.Node) bool {
		switch n := n.(type) {
		case *syntax.Word:
			r.text(n, s)
			return false
		case *syntax.BinaryArithm:
			if w, ok := n.X.(*syntax.Word); ok && n.Op == syntax.Assgn && syntax.ValidName(w.Lit()) {
				s.set(w.Lit(), anyName)
			}
		}
		return r.spend(1, 0)
	})
}
