package identity

import "strings"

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
			if d := distance(id, upper(name), best); d < best && name != "" {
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

// distance counts the insertions, deletions, changes and swaps that lead from a to b, up to limit.
func distance(a, b string, limit int) int {
	if len(a)-len(b) >= limit || len(b)-len(a) >= limit || len(b) > maxID {
		return limit
	}
	var rows [3][maxID + 1]uint8
	for i := range len(a) + 1 {
		row, above, older := &rows[i%3], &rows[(i+2)%3], &rows[(i+1)%3]
		for j := range len(b) + 1 {
			switch {
			case i == 0 || j == 0:
				row[j] = uint8(i + j)
			case a[i-1] == b[j-1]:
				row[j] = above[j-1]
			default:
				row[j] = 1 + min(above[j-1], above[j], row[j-1])
				if i > 1 && j > 1 && a[i-1] == b[j-2] && a[i-2] == b[j-1] {
					row[j] = min(row[j], older[j-2]+1)
				}
			}
		}
	}
	return min(int(rows[len(a)%3][len(b)]), limit)
}
