package pipeline

import (
	"errors"
	"slices"

	"github.com/vion-runtime/vion/constitution"
	"github.com/vion-runtime/vion/constitution/effect"
	"github.com/vion-runtime/vion/identity"
)

// A Reading is an action as one law sees it. Making one needs no state, so
// callers do that side by side, before they queue for the ledger.
type Reading struct {
	Action *effect.Action
	// Agent is nil where the action names none that is registered.
	Agent   *identity.Agent
	Effects []effect.Effect
	// Decision is the law's answer for a session that has done nothing yet.
	Decision constitution.Decision

	level constitution.Level
	// unread is set where Decision refuses an action that could not be read.
	unread bool
}

// Read reads an action into effects and judges them.
func Read(law *constitution.Law, a *effect.Action, level constitution.Level, facts effect.Facts) Reading {
	r := Reading{Action: a, Agent: law.Registry().Lookup(a.Agent), level: level}
	var err error
	if r.Effects, err = law.Read(a, facts); err == nil {
		r.Decision = law.Decide(&constitution.Request{Action: a, Effects: r.Effects, Agent: r.Agent, Level: level})
		return r
	}
	f := block("safety-input-malformed", "The action cannot be read: %v.", err)
	if errors.Is(err, effect.ErrLimit) {
		f = block("safety-input-length", "The action is refused unread: %v. Split it into smaller ones.", err)
	}
	f.Layer = constitution.LayerSafety
	r.Effects, r.unread = nil, true
	r.Decision = constitution.Decision{Finding: f, Findings: []constitution.Finding{f}}
	return r
}

// decision is the law's answer for a session with these marks.
func (r *Reading) decision(law *constitution.Law, before []string) constitution.Decision {
	if len(before) == 0 || r.unread {
		d := r.Decision
		d.Findings = slices.Clip(d.Findings) // a Reading may be decided again, so nothing may be appended in place
		return d
	}
	return law.Decide(&constitution.Request{Action: r.Action, Effects: r.Effects, Agent: r.Agent, Level: r.level, Before: before})
}
