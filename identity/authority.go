package identity

import "github.com/vion-runtime/vion/constitution/effect"

// An Outcome is what an agent's permissions say about one effect.
type Outcome uint8

// The outcomes.
const (
	Ungranted Outcome = iota
	Forbidden
	Unclear
	Asked
	Granted
)

// A Ruling is an Outcome and the permission behind it, if there is one.
type Ruling struct {
	Outcome    Outcome
	Permission *Permission
}

// An Authority judges effects.
type Authority struct{}

// NewAuthority returns the authority that the permissions give.
func NewAuthority(permissions []Permission) *Authority { return &Authority{} }

// Judge rules on one effect.
func (a *Authority) Judge(e *effect.Effect) Ruling { return Ruling{} }

// Unread lists the permissions that cannot be enforced.
func (a *Authority) Unread() []Permission { return nil }
