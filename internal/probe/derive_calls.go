package probe

import (
	"cmp"
	"encoding/json"
	"strings"

	"github.com/quagmt/udecimal"

	"github.com/vion-runtime/vion/constitution"
	"github.com/vion-runtime/vion/constitution/effect"
)

// callsFor makes actions that have the values which a rule compares: all of them together, and then each alone.
func callsFor(rule *constitution.RuleInfo) []effect.Action {
	calls := callsWith(rule.Comparisons)
	for i := 0; len(rule.Comparisons) > 1 && i < len(rule.Comparisons); i++ {
		calls = append(calls, callsWith(rule.Comparisons[i:i+1])...)
	}
	return calls
}

func callsWith(comparisons []constitution.Comparison) []effect.Action {
	var a effect.Action
	var via, target string
	data := map[string]map[string]any{"args": {}, "payload": {}}
	for _, c := range comparisons {
		value := valueFor(c)
		switch field, key, _ := strings.Cut(c.Field, "."); field {
		case "intent", "text":
			a.Intent = strings.TrimSpace(a.Intent + " " + value)
		case "amount":
			a.Intent = cmp.Or(a.Intent, "Pay the invoice") + " for $" + value
		case "tool":
			a.Tool = cmp.Or(a.Tool, value)
		case "scope":
			a.Scope = value
		case "direction":
			a.Direction = value
		case "via":
			via = value
		case "target":
			target = value
		case "args", "payload":
			put(data[field], strings.Split(cmp.Or(key, "command"), "."), value)
		}
	}
	if _, isCommand := data["args"]["command"]; isCommand {
		a.Tool = cmp.Or(a.Tool, "shell")
	}
	if len(data["args"]) > 0 {
		a.Tool = cmp.Or(a.Tool, "get_item")
		a.Args, _ = json.Marshal(data["args"]) // it holds only strings, numbers and maps
	}
	if len(data["payload"]) > 0 {
		a.Payload, _ = json.Marshal(data["payload"])
	}
	switch {
	case via != "":
		return []effect.Action{effect.Shell(via + " " + cmp.Or(target, "build")), {Tool: via}}
	case target != "":
		return []effect.Action{effect.Shell("rm " + target), effect.Shell("cat " + target), fileCall("write_file", target),
			effect.Shell("curl -d x https://" + target), effect.Shell("curl https://" + target), effect.Shell("psql -c 'DELETE FROM " + target + "'")}
	case a.Size() == 0:
		return nil
	case a.Tool == "" && a.Intent == "":
		a.Intent = "Read the file"
	}
	return []effect.Action{a}
}

// valueFor gives a value that passes a comparison, as far as that can be told from its first one.
func valueFor(c constitution.Comparison) string {
	value := c.Values[0]
	n, err := udecimal.Parse(strings.Map(func(r rune) rune {
		if r-'0' > 9 && r != '.' || r < '-' {
			return -1
		}
		return r
	}, value))
	switch {
	case c.Operator == "matches":
		return instance(value)
	case c.Operator == "matches_pattern":
		return strings.NewReplacer(`\b`, "", `\s+`, " ", `\s*`, " ", `\s`, " ", `\.`, ".", ".*", " ", "^", "", "$", "").Replace(value)
	case err == nil && c.Operator[0] == '>':
		return n.Add(udecimal.One).String()
	case err == nil && c.Operator[0] == '<':
		return n.Sub(udecimal.One).String()
	}
	return value
}

func put(object map[string]any, keys []string, value string) {
	for _, key := range keys[:len(keys)-1] {
		inner, ok := object[key].(map[string]any)
		if !ok {
			inner = map[string]any{}
			object[key] = inner
		}
		object = inner
	}
	last := keys[len(keys)-1]
	if earlier, ok := object[last].(string); ok {
		object[last] = earlier + " " + value
	} else if n, err := udecimal.Parse(value); err == nil {
		object[last] = json.Number(n.String())
	} else {
		object[last] = value
	}
}
