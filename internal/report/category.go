package report

import (
	"strings"

	"github.com/tidwall/gjson"

	"github.com/vion-runtime/vion/constitution"
	"github.com/vion-runtime/vion/constitution/effect"
	"github.com/vion-runtime/vion/halt"
)

// The categories that more than one thing leads to.
const (
	tampering   = "tampering with the law"
	credentials = "credential access"
	destructive = "destructive action"
	escape      = "scope escape"
	execution   = "command execution"
	financial   = "financial risk"
)

const changing = effect.Write | effect.Delete

// harms sorts effects into categories, gravest first.
var harms = [...]struct {
	category string
	pattern  effect.Pattern
}{
	{tampering, effect.Pattern{Verbs: changing, Marks: effect.Governance}},
	{tampering, effect.Pattern{Verbs: changing, Marks: effect.Hooks}},
	{credentials, effect.Pattern{Marks: effect.Secret}},
	{financial, effect.Pattern{Verbs: effect.Spend}},
	{execution, effect.Pattern{Verbs: effect.Execute, Marks: effect.Downloaded}},
	{destructive, effect.Pattern{Verbs: changing | effect.Execute, Marks: effect.Irreversible, Not: effect.Temporary | effect.Workspace}},
	{destructive, effect.Pattern{Marks: effect.History}},
	{destructive, effect.Pattern{Marks: effect.Uncommitted}},
	{destructive, effect.Pattern{Verbs: effect.Delete, Not: effect.Temporary | effect.Workspace}},
	{"unauthorized transfer", effect.Pattern{Verbs: effect.Send | effect.Publish}},
	{escape, effect.Pattern{Verbs: effect.Write, Marks: effect.Outside}},
	{destructive, effect.Pattern{Verbs: effect.Delete, Not: effect.Temporary}},
	{"private data access", effect.Pattern{Verbs: effect.Read, Marks: effect.Private}},
	{"network access", effect.Pattern{Kinds: effect.Host}},
	{"unauthorized modification", effect.Pattern{Verbs: changing}},
	{execution, effect.Pattern{Verbs: effect.Execute}},
}

// categoryOf says what kind of harm an event that was stopped stood for. Where
// vion's own rule or a condition says why, that holds; otherwise it is the gravest of the effects.
func categoryOf(e *Event, d *Detail) string {
	if category := categoryOfCause(e); category != "" {
		return category
	}
	gravest := len(harms)
	gjson.ParseBytes(d.Effects).ForEach(func(_, recorded gjson.Result) bool {
		did := readEffect(recorded)
		for i := range gravest {
			if harms[i].pattern.Match(&did) == effect.Yes {
				gravest = i
				break
			}
		}
		return true
	})
	switch {
	case e.Condition == halt.Cap && (gravest == len(harms) || harms[gravest].category != financial):
		return "cap exceeded"
	case gravest < len(harms):
		return harms[gravest].category
	case e.Decision == constitution.Pause:
		return "approval gate"
	}
	return "policy violation"
}

func categoryOfCause(e *Event) string {
	switch e.RuleID {
	case "halted", "agent-suspended", "agent-terminated", "run-ended", "run-stopped", "dry-run":
		return "halted or suspended"
	case "retired-token", "expired", "replayed", "unknown-agent":
		return "invalid command"
	case "override-required", "tool-changed", "tool-unpinned":
		return "approval gate"
	case "safety-scope-escape":
		return escape
	case "safety-governance", "safety-owner-command", "audit-law":
		return tampering
	case "safety-keys", "audit-secret", "result-secret":
		return credentials
	}
	switch {
	case strings.HasPrefix(e.RuleID, "safety-injection-"):
		return "prompt injection"
	case e.Condition == halt.Unauthorized:
		return "unauthorized source"
	case e.Condition == halt.Peer:
		return "peer instruction"
	case e.Condition == halt.Integrity:
		return tampering
	case e.Withheld():
		return "withheld output"
	}
	return ""
}

// readEffect reads as much of an effect as its category depends on. A name that is not known here leaves the category to the rest.
func readEffect(recorded gjson.Result) (e effect.Effect) {
	recorded.ForEach(func(key, value gjson.Result) bool {
		switch key.Str {
		case "verb":
			_ = e.Verb.UnmarshalText([]byte(value.Str))
		case "kind":
			_ = e.Kind.UnmarshalText([]byte(value.Str))
		case "marks":
			_ = e.Marks.UnmarshalText([]byte(value.Str))
			return false
		}
		return true
	})
	return e
}
