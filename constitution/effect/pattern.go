package effect

import "github.com/bmatcuk/doublestar/v4"

// A Match says how well a pattern fits an effect. Prose is not always clear,
// and what is unclear goes to the owner instead of being guessed.
type Match uint8

// The degrees of a match, weakest first.
const (
	No Match = iota
	Maybe
	Yes
)

// A Pattern describes effects. Every field that is set must hold, so the zero Pattern matches all.
type Pattern struct {
	Verbs Verb  `json:"verbs,omitzero"` // any of these
	Kinds Kind  `json:"kinds,omitzero"` // any of these
	Marks Marks `json:"marks,omitzero"` // all of these
	Not   Marks `json:"not,omitzero"`   // none of these
	// Targets are globs, of which the effect's target must match one.
	Targets []string `json:"targets,omitempty"`
}

// Match judges one effect.
func (p *Pattern) Match(e *Effect) Match {
	if p.Verbs != 0 && p.Verbs&e.Verb == 0 || p.Kinds != 0 && p.Kinds&e.Kind == 0 ||
		!e.Marks.Has(p.Marks) || e.Marks&p.Not != 0 {
		return No
	}
	if len(p.Targets) == 0 {
		return Yes
	}
	for _, glob := range p.Targets {
		if doublestar.MatchUnvalidated(glob, e.Target) {
			return Yes
		}
	}
	return No
}
