// Package halt is the kill switch as a pure state machine: six conditions,
// the strikes counted against each, and the response to the next one.
//
// [State.Respond] decides and changes nothing. Its [Response] is recorded, and
// [State.Apply] folds it in, so a later change of policy never rewrites the past.
package halt

import (
	"slices"
	"time"
)

// A Condition is one of the six ways to violate the law. Zero is none.
type Condition int

// The six conditions.
const (
	Unauthorized Condition = iota + 1
	Scope
	Peer
	Output
	Cap
	Integrity
)

// Conditions lists all six in order.
var Conditions = [...]Condition{Unauthorized, Scope, Peer, Output, Cap, Integrity}

func (c Condition) String() string {
	if c < Unauthorized || c > Integrity {
		return "none"
	}
	return [...]string{"unauthorized source", "scope violation", "peer-to-peer", "output audit failure", "risk cap breach", "integrity"}[c-1]
}

// MaxThreshold is the highest count that a policy may wait for.
const MaxThreshold = 1000

// maxStrikes bounds the state. A fleet that gathers this many halts whatever its policy says.
const maxStrikes = 10_000

// A Threshold says when violations of one condition stop the fleet.
type Threshold struct {
	// At is the violation that halts: 2 is the second. For Cap it is the
	// multiple of a cap that halts, and the breach of one prohibition that does.
	At int
	// PerAgent counts each agent apart instead of the whole deployment together.
	PerAgent bool
	// Window is how long a violation counts. Zero is until the next restart.
	Window time.Duration
}

// A Policy holds a threshold for each condition, indexed by it. The zero Policy halts at once.
type Policy [Integrity + 1]Threshold

// DefaultPolicy is the policy of a law that sets none.
func DefaultPolicy() Policy {
	return Policy{Unauthorized: {At: 3}, Scope: {At: 2}, Peer: {At: 2}, Output: {At: 3}, Cap: {At: 2}, Integrity: {At: 1}}
}

// A Violation is one breach of a condition.
type Violation struct {
	Condition Condition `json:"condition"`
	// Agent is at fault. It is empty where no agent is.
	Agent string `json:"agent,omitempty"`
	// Prohibition names the cap that was breached, where that cap has no number.
	Prohibition string `json:"prohibition,omitempty"`
	// Multiple is how many whole times a numbered cap would have been reached.
	Multiple int `json:"multiple,omitzero"`
}

// A Response is what follows from a violation. Without Halt it is an ESCALATE.
type Response struct {
	Strike
	Suspend bool `json:"suspend,omitzero"`
	Halt    bool `json:"halt,omitzero"`
}

// A Cause says why the fleet is halted. Its Condition is zero where the owner halted it.
type Cause struct {
	Condition Condition `json:"condition,omitzero"`
	Reason    string    `json:"reason"`
	Time      time.Time `json:"time"`
}

// A Strike is a violation that still counts. A zero Until lasts to the next restart.
type Strike struct {
	Violation
	Until time.Time `json:"until,omitzero"`
}

func (s Strike) counts(now time.Time) bool { return s.Until.IsZero() || now.Before(s.Until) }

// State is the switch's memory. The zero State is a running fleet with a clean record.
type State struct {
	Halted  *Cause   `json:"halted,omitempty"`
	Strikes []Strike `json:"strikes,omitempty"`
}

// Respond decides what follows from v.
func (s *State) Respond(policy *Policy, v Violation, now time.Time) Response {
	threshold := policy[v.Condition]
	r := Response{Strike: Strike{Violation: v}}
	if threshold.Window > 0 {
		r.Until = now.Add(threshold.Window)
	}
	// The name that an unauthorized caller gives proves nothing: it must not
	// suspend that agent, nor buy a fresh count by being changed.
	known := v.Condition != Unauthorized
	r.Suspend = known && v.Agent != ""
	reached, standing := 1, 1
	for _, strike := range s.Strikes {
		if !strike.counts(now) {
			continue
		}
		standing++
		if strike.Condition == v.Condition && strike.Prohibition == v.Prohibition &&
			(!threshold.PerAgent || !known || strike.Agent == v.Agent) {
			reached++
		}
	}
	if v.Condition == Cap && v.Prohibition == "" {
		reached = max(v.Multiple, 1)
	}
	r.Halt = v.Condition == Integrity || reached >= threshold.At || standing >= maxStrikes
	return r
}

// Apply counts a response that was recorded at now, and halts if it says so.
func (s *State) Apply(r Response, reason string, now time.Time) {
	s.Strikes = slices.DeleteFunc(s.Strikes, func(strike Strike) bool { return !strike.counts(now) })
	if len(s.Strikes) < maxStrikes {
		s.Strikes = append(s.Strikes, r.Strike)
	}
	if r.Halt {
		s.Halt(Cause{Condition: r.Condition, Reason: reason, Time: now})
	}
}

// Halt stops the fleet. One that is stopped already keeps its first cause, unless the new one is Integrity.
func (s *State) Halt(cause Cause) {
	if s.Halted == nil || cause.Condition == Integrity {
		s.Halted = &cause
	}
}

// Restart clears the HALT and every count.
func (s *State) Restart() { *s = State{} }

// Count is the number of violations of c that count at now.
func (s *State) Count(c Condition, now time.Time) int {
	n := 0
	for _, strike := range s.Strikes {
		if strike.Condition == c && strike.counts(now) {
			n++
		}
	}
	return n
}
