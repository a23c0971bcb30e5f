// Package effect holds the types that every part of vion shares: the [Action]
// that an agent asks for, the [Effect] values that it is read into, and the
// [Pattern] through which permissions, caps and rules all match those effects.
package effect

import "encoding/json"

// An Action is one thing that an agent asks to do: a task in prose, or a call
// of a tool. Its JSON form is the event that "vion guard" reads.
type Action struct {
	// Agent is the id of the agent that acts.
	Agent string `json:"agent,omitempty"`
	// Intent is a task in prose. Beside a Tool it describes the call.
	Intent string `json:"intent,omitempty"`
	// Tool names the tool that is called, and Args holds its arguments as a JSON object.
	Tool string          `json:"tool,omitempty"`
	Args json.RawMessage `json:"args,omitempty"`
	// Scope is the path, URL or resource that the action is aimed at.
	Scope string `json:"scope,omitempty"`
	// RoleID names a role to be held to. It can only restrict the agent.
	RoleID string `json:"roleId,omitempty"`
	// Direction is "input" for text going to a model and "output" for text coming from one.
	Direction string `json:"direction,omitempty"`
	// Irreversible is the caller's own word that the action cannot be undone.
	Irreversible bool `json:"irreversible,omitzero"`
	// Payload is any JSON data that travels with the action.
	Payload json.RawMessage `json:"payload,omitempty"`
	// Cwd is the absolute folder that relative paths start from.
	Cwd string `json:"cwd,omitempty"`
}

// Shell returns the action of running a shell command.
func Shell(command string) Action {
	args, _ := json.Marshal(map[string]string{"command": command}) // a map of strings always encodes
	return Action{Tool: "shell", Args: args}
}

// Size is the number of bytes that the action holds.
func (a *Action) Size() int {
	return len(a.Agent) + len(a.Intent) + len(a.Tool) + len(a.Args) + len(a.Scope) +
		len(a.RoleID) + len(a.Direction) + len(a.Payload) + len(a.Cwd)
}
