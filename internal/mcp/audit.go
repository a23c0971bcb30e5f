package mcp

import (
	"bytes"
	"context"
	"encoding/base64"
	"slices"
	"strings"
	"unicode/utf8"

	"github.com/go-json-experiment/json/jsontext"

	"github.com/vion-runtime/vion/internal/secrets"
	"github.com/vion-runtime/vion/orchestrator"
)

// inspect returns what the client may see of a server's message, or nil for nothing.
// F is the request that it answers. A response to no known request is audited
// and read as a list both, since a client may match ids more loosely than we do.
func (s *session) inspect(m *message, f *flight) []byte {
	switch {
	case m.method == toolsChanged:
		s.catalog.changed()
		return m.raw
	case strings.HasPrefix(m.method, "notifications/tasks") || m.method == "sampling/createMessage" || m.method == "elicitation/create" ||
		(m.method == "notifications/message" || m.method == "notifications/progress") && s.suspect(m):
		shown, _ := s.audit(m, 0)
		return shown
	case m.method != "":
		return m.raw
	}
	if f == nil || f.method == listTools {
		if fault := s.catalog.learn(m.result, f != nil && !f.cursor.Exists()); fault != nil {
			return m.fail(fault)
		}
	}
	request, of := m, uint64(0)
	if f != nil {
		if !f.judged() && f.method != "prompts/get" && !strings.HasPrefix(f.method, "tasks/") || f.method == "tasks/cancel" && !m.failure.Exists() {
			return m.raw
		}
		request, of = f.message, f.verdict.Seq
	}
	shown, v := s.audit(m, of)
	if shown == nil {
		return request.refuse("The result is withheld. " + explain(&v))
	}
	if of != 0 && bytes.Contains(m.raw, []byte("input_required")) && m.result.Get("resultType").Str == "input_required" {
		s.rounds.suspend(f, m.result.Get("requestState").Str)
	}
	return shown
}

// suspect reports whether a message may hold a secret. Logs and progress come in floods, too many to record each.
func (s *session) suspect(m *message) bool {
	_, texts := stringsOf(m.raw)
	known := strings.Fields(s.Gov.Token())
	return slices.ContainsFunc(texts, func(text string) bool { return len(secrets.Find(text, known...)) > 0 })
}

func (s *session) screen(of uint64, texts []string) (orchestrator.Verdict, []string) {
	// What has run is recorded even if its client is gone. An error comes with a BLOCK that names it.
	v, shown, _ := s.Gov.Screen(context.Background(), orchestrator.Return{Agent: s.Agent, Session: s.id, Entrance: entrance, Of: of, Texts: texts})
	return v, shown
}

// interrupted records that a HALT cut a call short, and returns the answer to it.
func (s *session) interrupted(f *flight) []byte {
	why := "The call was cancelled while it ran, and may have had its effect."
	if v, _ := s.screen(f.verdict.Seq, nil); !v.Allowed() {
		why += " " + explain(&v)
	}
	return f.refuse(why)
}

// audit returns the message with each string that held a secret replaced, or nil where all is withheld.
func (s *session) audit(m *message, of uint64) ([]byte, orchestrator.Verdict) {
	places, texts := stringsOf(m.raw)
	v, shown := s.screen(of, texts)
	switch {
	case v.Allowed():
		return m.raw, v
	case shown == nil:
		return nil, v
	}
	out, done := make([]byte, 0, len(m.raw)), 0
	for i, p := range places {
		if shown[i] != texts[i] {
			out, done = append(append(out, m.raw[done:p.start]...), p.literal(shown[i])...), p.end
		}
	}
	return append(out, m.raw[done:]...), v
}

// A place is where a string stands in a message, and how its text was got from it.
type place struct {
	start, end int
	// label went before the text, and a quote after it.
	label  string
	base64 bool
}

func (p place) literal(text string) []byte {
	switch {
	case p.base64:
		text = base64.StdEncoding.EncodeToString([]byte(text))
	case p.label != "":
		text = strings.TrimSuffix(strings.TrimPrefix(text, p.label), `"`)
	}
	return quote(text)
}

const (
	// maxLabelled is the longest value that is audited together with its name, which may be all that shows it to be a password.
	maxLabelled = 1024
	// minEncoded is the length from which free-form "data" that decodes as base64 is taken for that.
	minEncoded = 256
)

// isHandle reports whether a member is of the envelope, or is one that a client must give back unchanged.
func isHandle(name string, depth int) bool {
	switch name {
	case "id", "jsonrpc", "method":
		return depth == 1
	case "requestState", "taskId", "nextCursor", "progressToken":
		return true
	}
	return false
}

// stringsOf lists the texts of a valid message, in one pass. It leaves out handles and binary data.
func stringsOf(raw []byte) (places []place, texts []string) {
	d := jsontext.NewDecoder(bytes.NewBuffer(raw), jsontext.AllowInvalidUTF8(true), jsontext.AllowDuplicateNames(true))
	var name string
	var scratch []byte
	free := 0 // the depth of the member that holds the server's own data, while we are inside it
	for {
		depth := d.StackDepth()
		if d.PeekKind() != '"' {
			if _, err := d.ReadToken(); err != nil {
				return places, texts
			}
			name = ""
			continue
		}
		kind, n := d.StackIndex(depth)
		literal, _ := d.ReadValue()
		p := place{start: int(d.InputOffset()) - len(literal), end: int(d.InputOffset())}
		scratch, _ = jsontext.AppendUnquote(scratch[:0], literal) // the error only says that bad UTF-8 was replaced
		text := string(scratch)
		switch isName := kind == '{' && n%2 == 0; {
		case isName && (free == 0 || depth <= free):
			if name, free = text, 0; name == "structuredContent" || name == "data" && depth == 2 {
				free = depth
			}
			continue
		case isName:
			name = text
		case free == 0 && isHandle(name, depth):
			continue
		case (name == "blob" || name == "data") && (free == 0 || len(text) >= minEncoded):
			if data, err := base64.StdEncoding.DecodeString(text); err == nil {
				if !utf8.Valid(data) {
					continue
				}
				text, p.base64 = string(data), true
			}
		case free > 0 && name != "" && len(text)+len(name) <= maxLabelled && !strings.ContainsAny(text, "\"\n"):
			p.label = `"` + name + `": "`
			text = p.label + text + `"`
		}
		places, texts = append(places, p), append(texts, text)
	}
}
