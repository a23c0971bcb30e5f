package identity

import (
	"strings"

	"github.com/vion-runtime/vion/internal/spelling"
)

// A Registry holds the agents of one IDENTITY.md. It does not change once parsed.
type Registry struct {
	agents []*Agent
	// byName holds each id and alias in upper case.
	byName map[string]*Agent
}

// Agents gives the agents in the order of the document.
func (r *Registry) Agents() []*Agent { return r.agents }

// Lookup finds an agent by its id or an alias, in any case. It gives nil where there is none.
func (r *Registry) Lookup(id string) *Agent { return r.byName[upper(id)] }

// Nearest gives the id of the agent that id may be a slip for, or "".
func (r *Registry) Nearest(id string) string {
	id = upper(strings.TrimSpace(id))
	nearest, best := "", min(len(id)/3, 3)+1
	for _, a := range r.agents {
		for _, name := range append([]string{a.ID, a.Name}, a.Aliases...) {
			if d := spelling.Distance(id, upper(name), best); d < best && name != "" {
				nearest, best = a.ID, d
			}
		}
	}
	return nearest
}

// upper changes ASCII letters only, so that no other letter can pass for one of them.
func upper(s string) string {
	return strings.Map(func(r rune) rune {
		if r >= 'a' && r <= 'z' {
			return r - 'a' + 'A'
		}
		return r
	}, s)
}
