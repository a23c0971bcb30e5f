// Package report reads the verdicts out of a ledger and sums them up, for "vion
// trace" and "vion impact". Everything streams: memory does not grow with the ledger.
package report

import (
	"strings"
	"time"

	"github.com/go-json-experiment/json/jsontext"
	"github.com/tidwall/gjson"

	"github.com/vion-runtime/vion/constitution"
	"github.com/vion-runtime/vion/constitution/effect"
	"github.com/vion-runtime/vion/halt"
	"github.com/vion-runtime/vion/internal/entry"
	"github.com/vion-runtime/vion/ledger"
)

// withheldOutput stands for the intent of a result, whose text is never recorded.
const withheldOutput = "(withheld output)"

// An Event is a decision, or an output that was withheld. Where NeuroVerse's
// audit log has a field, it has the same JSON name here.
type Event struct {
	Seq       uint64              `json:"seq"`
	Time      time.Time           `json:"timestamp"`
	Kind      string              `json:"kind"`
	Decision  constitution.Status `json:"decision"`
	Actor     string              `json:"actor"`
	RuleID    string              `json:"ruleId,omitempty"`
	Reason    string              `json:"reason,omitempty"`
	Condition halt.Condition      `json:"condition,omitzero"`
	Approval  string              `json:"approvalId,omitempty"`
	Observed  string              `json:"observed,omitempty"`
	Of        uint64              `json:"of,omitzero"`
	Entrance  string              `json:"entrance,omitempty"`
	Session   string              `json:"session,omitempty"`
	DryRun    bool                `json:"dryRun,omitzero"`

	// evidence is the rest of the entry. It is the bulk, and most questions need none of it.
	evidence string
}

// Detail is the action of an [Event].
type Detail struct {
	// Intent is the one that the action states, or else the command or the call itself.
	Intent    string         `json:"intent"`
	Tool      string         `json:"tool,omitempty"`
	Args      jsontext.Value `json:"args,omitzero"`
	Scope     string         `json:"scope,omitempty"`
	RoleID    string         `json:"roleId,omitempty"`
	Direction string         `json:"direction,omitempty"`
	Payload   jsontext.Value `json:"payload,omitzero"`
	Cwd       string         `json:"cwd,omitempty"`
	Effects   jsontext.Value `json:"effects,omitzero"`
	Redacted  bool           `json:"redacted,omitzero"`
	Clipped   bool           `json:"clipped,omitzero"`

	stated string
}

// read fills e from an entry, and reports whether that is one of which reports speak.
func (e *Event) read(from ledger.Entry) bool {
	if from.Kind != entry.KindDecision && from.Kind != entry.KindResult {
		return false
	}
	*e = Event{Seq: from.Seq, Time: from.Time, Kind: from.Kind}
	fields, judged := "{"+string(from.Fields())+"}", false
	gjson.Parse(fields).ForEach(func(key, value gjson.Result) bool {
		switch key.Str {
		case "status":
			judged = e.Decision.UnmarshalText([]byte(value.Str)) == nil
		case "agent":
			e.Actor = value.Str
		case "ruleId":
			e.RuleID = value.Str
		case "reason":
			e.Reason = value.Str
		case "condition":
			e.Condition = halt.Condition(value.Uint())
		case "approvalId":
			e.Approval = value.Str
		case "observed":
			e.Observed = value.Str
		case "of":
			e.Of = value.Uint()
		case "entrance":
			e.Entrance = value.Str
		case "session":
			e.Session = value.Str
		case "dryRun":
			e.DryRun = value.Bool()
		case "engine", "digest":
			e.evidence = fields[value.Index+len(value.Raw):]
			return false
		}
		return true
	})
	return judged && (from.Kind == entry.KindDecision || e.Decision == constitution.Block)
}

// Withheld reports whether the event is an output that was kept back, and not an action.
func (e *Event) Withheld() bool { return e.Kind == entry.KindResult }

// Detail reads the action.
func (e *Event) Detail() (d Detail) {
	if e.Withheld() {
		return Detail{Intent: withheldOutput, stated: withheldOutput}
	}
	gjson.Result{Type: gjson.JSON, Raw: "{" + strings.TrimPrefix(e.evidence, ",")}.ForEach(func(key, value gjson.Result) bool {
		switch key.Str {
		case "redacted":
			d.Redacted = value.Bool()
		case "clipped":
			d.Clipped = value.Bool()
		case "action":
			value.ForEach(d.readAction)
		case "effects":
			d.Effects = jsontext.Value(value.Raw)
			return false
		}
		return true
	})
	if d.Intent = d.stated; d.Intent == "" {
		d.Intent = d.Verbatim()
	}
	return d
}

func (d *Detail) readAction(key, value gjson.Result) bool {
	switch key.Str {
	case "intent":
		d.stated = value.Str
	case "tool":
		d.Tool = value.Str
	case "args":
		d.Args = jsontext.Value(value.Raw)
	case "scope":
		d.Scope = value.Str
	case "roleId":
		d.RoleID = value.Str
	case "direction":
		d.Direction = value.Str
	case "payload":
		d.Payload = jsontext.Value(value.Raw)
	case "cwd":
		d.Cwd = value.Str
	}
	return true
}

// Verbatim gives the whole action, so that an intent cannot stand in for the call that it describes.
func (d *Detail) Verbatim() string {
	return Describe(&effect.Action{Intent: d.stated, Tool: d.Tool, Args: []byte(d.Args), Scope: d.Scope, Payload: []byte(d.Payload)})
}

// Describe gives an action for a person to read: a task or a shell command as it was typed, and a call after its tool's name.
func Describe(a *effect.Action) string {
	text := entry.Verbatim(a)
	if a.Tool == "" || strings.EqualFold(a.Tool, "shell") || strings.EqualFold(a.Tool, "bash") {
		return text
	}
	return strings.TrimSpace(a.Tool + " " + text)
}
