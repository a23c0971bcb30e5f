package orchestrator

import (
	"fmt"
	"strings"
	"time"

	"github.com/vion-runtime/vion/halt"
	"github.com/vion-runtime/vion/internal/entry"
	"github.com/vion-runtime/vion/ledger"
	"github.com/vion-runtime/vion/notify"
)

// maxEffectsShown keeps a question readable on a phone. The action itself is always shown whole.
const maxEffectsShown = 8

// alertFor words the alert of one entry. Answerable says that the owner can press buttons.
func alertFor(e ledger.Entry, r *entry.Record, answerable bool) notify.Message {
	c := r.Changes
	if c == nil {
		c = new(entry.Changes)
	}
	if c.Ask != nil {
		return question(approvalOf(*c.Ask, e.Seq, r), answerable)
	}
	m := notify.Message{Verbatim: entry.Verbatim(r.Action)}
	const recovery = "Every agent is stopped until you run vion restart, or send /restart while vion listens."
	switch v := c.Violation; {
	case v != nil && v.Halt:
		m.Title, m.Footer = "HALT: "+conditionName(v.Condition), recovery
	case v != nil:
		m.Title = "ESCALATE: " + conditionName(v.Condition)
		if v.Suspend {
			m.Footer = "The agent is suspended until you run vion reactivate, or send /reactivate while vion listens."
		}
	case e.Kind == entry.KindRecovery:
		m.Title, m.Footer = "HALT: vion recover was run", recovery
	case c.Halt != nil:
		m.Title, m.Footer = "HALT: stopped by hand", recovery
	case c.Restart:
		m.Title = "Restarted"
	case c.Law != nil:
		m.Title = "The law was amended"
	default:
		m.Title = "The settings were changed"
	}
	agent := r.Agent
	if c.Violation != nil && c.Violation.Agent != "" {
		agent = c.Violation.Agent
	}
	m.Facts = facts("Agent", agent, "Reason", r.Reason, "Rule", r.RuleID, "By", r.By)
	if r.Action != nil {
		m.Facts = append(m.Facts, facts("Tool", r.Action.Tool)...)
	}
	m.Facts = append(m.Facts, facts("Entry", fmt.Sprintf("%d, %s", e.Seq, e.Time.Format(time.RFC3339)))...)
	return m
}

func unrecordedAlert(cause halt.Cause) notify.Message {
	title := "HALT: stopped by hand"
	if cause.Condition != 0 {
		title = "HALT: " + conditionName(cause.Condition)
	}
	return notify.Message{Title: title, Facts: facts("Reason", cause.Reason), Footer: "The ledger could not record this. Every agent is stopped. Look with vion status."}
}

func question(a Approval, answerable bool) notify.Message {
	m := notify.Message{Title: "PAUSE: may this go ahead?", Verbatim: entry.Verbatim(&a.Action)}
	if a.DryRun {
		m.Title = "PAUSE: may this dry run pass?"
	}
	var effects []string
	for _, e := range a.Effects[:min(len(a.Effects), maxEffectsShown)] {
		effects = append(effects, e.String())
	}
	if more := len(a.Effects) - len(effects); more > 0 {
		effects = append(effects, fmt.Sprintf("and %d more", more))
	}
	m.Facts = facts("Agent", a.Agent, "Reason", a.Reason, "Rule", a.RuleID, "Tool", a.Action.Tool, "Folder", a.Action.Cwd,
		"Effects", strings.Join(effects, "; "), "Always grants", strings.Join(a.Always, "; "))
	m.Footer = fmt.Sprintf("Or run: vion approve %s. With no answer by %s it is refused.", a.ID, a.Expires.UTC().Format("15:04 UTC"))
	if answerable {
		m.Buttons = []notify.Button{{Label: "Yes", Data: "yes:" + a.ID}, {Label: "Always", Data: "always:" + a.ID}, {Label: "No", Data: "no:" + a.ID}}
	}
	return m
}

func conditionName(c halt.Condition) string { return fmt.Sprintf("condition %d, %s", c, c) }

// facts pairs labels with values, and leaves out those with none.
func facts(pairs ...string) []notify.Fact {
	var list []notify.Fact
	for i := 0; i < len(pairs); i += 2 {
		if pairs[i+1] != "" {
			list = append(list, notify.Fact{Label: pairs[i], Value: pairs[i+1]})
		}
	}
	return list
}
