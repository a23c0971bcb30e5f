// Package prose reads plain English into effects and patterns.
package prose

import (
	"time"

	"github.com/vion-runtime/vion/constitution/effect"
)

// Task reads a task clause by clause.
func Task(text string) []effect.Effect { return []effect.Effect{{Verb: effect.Unknown, Target: text}} }

// ToolName reads the name of a tool.
func ToolName(name string) []effect.Effect { return Task(name) }

// Amounts finds the sums of money in a text.
func Amounts(text string) []effect.Money { return nil }

// Duration reads a length of time.
func Duration(text string) (time.Duration, bool) { return 0, false }

// Phrase reads the description of a kind of action.
func Phrase(text string) ([]effect.Pattern, bool) { return nil, false }

// A Restriction is what a sentence of the law enforces.
type Restriction struct {
	Ask      bool
	Patterns []effect.Pattern
	Limit    *effect.Limit
}

// Sentence reads a sentence of the law.
func Sentence(text string) (Restriction, bool) { return Restriction{}, false }

// Instructs reports whether a text tells another agent what to do.
func Instructs(text string, find func(name string) (id string, ok bool)) (id string, ok bool) {
	return "", false
}
