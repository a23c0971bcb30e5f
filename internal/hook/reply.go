package hook

import (
	"bytes"
	"cmp"
	"strings"

	"github.com/tidwall/gjson"

	"github.com/vion-runtime/vion/internal/members"
	"github.com/vion-runtime/vion/internal/screen"
	"github.com/vion-runtime/vion/orchestrator"
)

// maxReason keeps a reason under Claude Code's limit of 10,000 characters.
const maxReason = 8000

// An object is a JSON object being built. Empty texts are left out.
type object []byte

func (o object) text(key, value string) object { return members.Text(o, `"`+key+`":`, value) }

func (o object) raw(key, value string) object { return append(o, `"`+key+`":`+value+`,`...) }

func (o object) String() string { return "{" + strings.TrimSuffix(string(o), ",") + "}" }

// explain gives the text of a BLOCK or PAUSE, for the agent or for the user at the prompt.
func explain(v *orchestrator.Verdict) string {
	reason := cmp.Or(v.Reason, "The law does not allow this.") // Codex runs a tool that is denied with no reason
	if len(reason) > maxReason {
		reason = strings.ToValidUTF8(reason[:maxReason], "") + "..."
	}
	return strings.TrimSpace("vion " + v.Status.String() + " (" + v.RuleID + "): " + screen.Inline(reason) + " " + v.Advice())
}

// verdictReply is the client's reply before a tool. An ALLOW is no opinion, so the client's own prompts still apply.
func verdictReply(p *payload, v *orchestrator.Verdict) string {
	var o object
	d, warning := p.dialect, ""
	if v.Warning != "" {
		warning = "vion: " + screen.Inline(v.Warning)
	}
	switch {
	case d == cursor && v.Allowed():
		// Cursor has no word for "no opinion", and with failClosed it takes silence for a failure.
		return o.text("permission", "allow").text("user_message", warning).String()
	case d == cursor:
		if o = o.text("permission", "deny").text("user_message", strings.TrimSpace(explain(v)+" "+warning)); p.event != cursorRead {
			o = o.text("agent_message", explain(v))
		}
		return o.String()
	case v.Allowed():
	case d == gemini:
		o = o.text("decision", "deny").text("reason", explain(v))
	default:
		decision := "deny"
		if v.Prompt {
			decision = "ask"
		}
		specific := object{}.text("hookEventName", "PreToolUse").text("permissionDecision", decision).text("permissionDecisionReason", explain(v))
		o = o.raw("hookSpecificOutput", specific.String())
	}
	if o = o.text("systemMessage", warning); len(o) == 0 {
		return silence(d)
	}
	return o.String()
}

func silence(d dialect) string {
	if d == gemini || d == cursor {
		return "{}"
	}
	return ""
}

// resultReply is the client's reply after a tool. Shown is the result as it may be seen, and nil where none of it may.
func resultReply(p *payload, v *orchestrator.Verdict, shown []byte) string {
	if v.Allowed() {
		return silence(p.dialect)
	}
	var o object
	reason, clean := explain(v), string(shown)
	if shown == nil {
		clean = shapeOf(p.result)
	}
	switch {
	case p.dialect == claudeCode:
		specific := o.text("hookEventName", "PostToolUse").raw("updatedToolOutput", clean).text("additionalContext", reason)
		return object{}.raw("hookSpecificOutput", specific.String()).text("systemMessage", reason).String()
	case p.dialect == cursor && isCursorMCP(p.call.Tool):
		if !gjson.Parse(clean).IsObject() {
			clean = object{}.raw("content", clean).String()
		}
		return o.raw("updated_mcp_tool_output", clean).text("additional_context", reason).String()
	case p.dialect == cursor:
		return o.text("additional_context", reason+" Cursor shows this tool's result all the same: do not use or repeat what should have been withheld.").String()
	}
	// The other two put the reason in the place of the result, so the rest of the result goes into it.
	if shown != nil {
		rest := gjson.Parse(clean)
		if content := rest.Get("llmContent"); p.dialect == gemini && content.Exists() {
			rest = content
		}
		reason += " The tool did run, and returned:\n\n" + rest.String()
	}
	if p.dialect == gemini {
		return o.text("decision", "deny").text("reason", reason).String()
	}
	return o.text("decision", "block").text("reason", reason).String()
}

// withholding is the reply to a payload that could not be judged, where it holds a result that an exit status
// would not withhold. It reads as much as it can of one that is malformed. For any other payload it is empty.
func withholding(c *Client, data []byte, cause error) string {
	members := gjson.ParseBytes(bytes.TrimPrefix(data, []byte(byteOrderMark))).Map()
	c = c.sender(members)
	p := &payload{dialect: c.dialect, result: members["tool_response"].Raw}
	p.call.Tool = members["tool_name"].Str
	switch {
	case !strings.EqualFold(members["hook_event_name"].Str, c.after):
		return ""
	case c.dialect == cursor && isCursorMCP(p.call.Tool):
		p.result = `{"content":[{"type":"text","text":` + withheld + `}]}`
	case c.dialect != claudeCode:
		return ""
	}
	return resultReply(p, &orchestrator.Verdict{RuleID: "error", Reason: failure(cause)}, nil)
}
