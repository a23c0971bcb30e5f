package mcp

import (
	"fmt"

	"github.com/go-json-experiment/json/jsontext"
	"github.com/tidwall/gjson"

	"github.com/vion-runtime/vion/constitution"
	"github.com/vion-runtime/vion/orchestrator"
)

// The error codes of JSON-RPC and MCP, and our own, which lies outside the range that they reserve.
const (
	codeNotJSON    = -32700
	codeBadRequest = -32600
	codeNoMethod   = -32601
	codeBadParams  = -32602
	codeInternal   = -32603
	codeMismatch   = -32020
	codeRevision   = -32022
	codeRefused    = 403
)

func quote(text string) []byte {
	b, _ := jsontext.AppendQuote(nil, text) // the error only says that bad UTF-8 was replaced
	return b
}

func (m *message) respond(member string, value []byte) []byte {
	id := "null"
	if m.key() != "" && gjson.Valid(m.id.Raw) {
		id = m.id.Raw
	}
	return fmt.Appendf(nil, `{"jsonrpc":"2.0","id":%s,"%s":%s}`, id, member, value)
}

// fail is the JSON-RPC error that answers m.
func (m *message) fail(f *fault) []byte {
	return m.respond("error", fmt.Appendf(nil, `{"code":%d,"message":%s}`, f.code, quote("vion: "+f.why)))
}

// complete is the result that answers m, in the shape of its generation.
func (m *message) complete(members string) []byte {
	if m.revision() != "" {
		members = `"resultType":"complete",` + members
	}
	if members != "" && members[len(members)-1] == ',' {
		members = members[:len(members)-1]
	}
	return m.respond("result", []byte("{"+members+"}"))
}

// say is a tool's result of one text.
func (m *message) say(text string, isError bool) []byte {
	return m.complete(fmt.Sprintf(`"content":[{"type":"text","text":%s}],"isError":%t`, quote(text), isError))
}

// refuse answers m with a refusal. For a tool that is a result, which clients show to the model.
// A resource has no such result, and a call that asks for a task can only be given one or an error.
func (m *message) refuse(why string) []byte {
	if m.method == callTool && !m.task.IsObject() {
		return m.say("vion: "+why, true)
	}
	return m.fail(&fault{codeRefused, why})
}

// explain words a verdict for the agent.
func explain(v *orchestrator.Verdict) string {
	reason := v.Reason
	if v.Status == constitution.Pause && v.ApprovalID != "" {
		// The whole reason may quote a changed definition, which is for the owner to read and not for the model.
		for _, f := range v.Findings {
			if f.RuleID == v.RuleID {
				reason = f.Reason
			}
		}
		reason += " " + v.Advice()
	}
	return fmt.Sprintf("%s (%s): %s", v.Status, v.RuleID, reason)
}

// progress is the nth notice that a call still waits. Progress must rise, so it stays far below the server's own first step.
func progress(token gjson.Result, n int, approval string) []byte {
	return fmt.Appendf(nil, `{"jsonrpc":"2.0","method":"notifications/progress","params":{"progressToken":%s,"progress":%.6f,"message":%s}}`,
		token.Raw, float64(n)/1e6, quote("Waiting for the owner: vion approve "+approval))
}

// cancellation tells the server to stop work on m.
func (m *message) cancellation() []byte {
	return fmt.Appendf(nil, `{"jsonrpc":"2.0","method":%q,"params":{"requestId":%s,"reason":"stopped by vion"}}`, cancelled, m.id.Raw)
}
