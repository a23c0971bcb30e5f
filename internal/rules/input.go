package rules

import (
	"strings"
	"unicode"

	"github.com/vion-runtime/vion/constitution/effect"
	"github.com/vion-runtime/vion/identity"
	"github.com/vion-runtime/vion/internal/safety"
)

// An Input is an action as conditions see it. It keeps what it has worked out, so it serves one goroutine.
type Input struct {
	Action *effect.Action
	// Agent is nil where no registered agent acts.
	Agent *identity.Agent

	folded [textField + 1]string
	known  uint8
	// The last argument that was looked up: rules on one argument tend to come together.
	lastField string
	lastValue value
}

type source uint8

// The sources up to textField are plain text, compared without regard to case.
const (
	intentField source = iota
	toolField
	scopeField
	agentField
	directionField
	textField
	roleField
	argsField
	payloadField
	targetField
	viaField
	amountField
	verbField
	kindField
	marksField
)

var fieldNames = []string{
	"intent", "tool", "scope", "agent", "direction", "text", "role", "args", "payload",
	"target", "via", "amount", "verb", "kind", "marks",
}

type field struct {
	source source
	name   string // as written: "args.to"
	path   string // the keys within args or payload, with dots between them
}

func (in *Input) raw(s source) string {
	a := in.Action
	switch s {
	case intentField:
		return a.Intent
	case toolField:
		return a.Tool
	case scopeField:
		return a.Scope
	case directionField:
		return a.Direction
	case agentField:
		if in.Agent != nil {
			return in.Agent.ID
		}
		return a.Agent
	}
	return a.Intent + " " + a.Tool + " " + a.Scope
}

func (in *Input) text(s source) string {
	if in.known&(1<<s) == 0 {
		in.folded[s] = Fold(in.raw(s))
		in.known |= 1 << s
	}
	return in.folded[s]
}

func foldUnusual(text string) string {
	space := false
	return strings.Map(func(r rune) rune {
		if unicode.IsSpace(r) {
			if space {
				return -1
			}
			space = true
			return ' '
		}
		space = false
		return unicode.ToLower(r)
	}, safety.Normalize(text))
}
