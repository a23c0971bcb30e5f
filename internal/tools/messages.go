package tools

import (
	"slices"

	"github.com/tidwall/gjson"

	"github.com/vion-runtime/vion/constitution/effect"
)

var messageKeys = []string{
	"prompt", "message", "messages", "body", "text", "content", "subject", "task", "instruction", "instructions",
	"systemprompt", "comment", "reply", "question", "caption",
}

// Messages returns the texts of an action that are addressed to a reader: the
// intent, the strings of the payload, and what a messaging or sub-agent tool is
// to say. A file's contents, a command and a search pattern are not among them.
func Messages(a *effect.Action) (texts []string) {
	if a.Intent != "" {
		texts = append(texts, a.Intent)
	}
	texts = appendStrings(texts, string(a.Payload))
	if len(a.Args) == 0 {
		return texts
	}
	s := identify(a.Tool).sort
	if s.onMachine() || s == database || s == webSearch {
		return texts
	}
	args := members(gjson.ParseBytes(a.Args)).with("params", "parameters", "arguments", "args", "input", "payload")
	writesFile := args.has(pathKeys...) || args.has("files")
	for _, given := range args {
		if slices.Contains(messageKeys, given.key) && (given.key == "prompt" || s != webRequest && (!writesFile || given.key != "content" && given.key != "text")) {
			texts = appendStrings(texts, given.value.Raw)
		}
	}
	return texts
}

// appendStrings adds the strings in a JSON text, keys apart, in one pass however deep they lie.
func appendStrings(texts []string, raw string) []string {
	for i := 0; i < len(raw); i++ {
		if raw[i] != '"' {
			continue
		}
		s := gjson.Parse(raw[i:])
		next := i + len(s.Raw)
		for next < len(raw) && raw[next] <= ' ' {
			next++
		}
		if s.Str != "" && (next >= len(raw) || raw[next] != ':') {
			texts = append(texts, s.Str)
		}
		i = max(i, next-1)
	}
	return texts
}
