// Package draft makes the texts that the owner's commands propose as amendments:
// a changed binding, and a module compiled from an agent's workspace. It puts
// nothing in force, and changes no file of the law.
package draft

import (
	"errors"
	"fmt"
	"slices"
	"strings"
	"unicode"

	"github.com/vion-runtime/vion/constitution"
	"github.com/vion-runtime/vion/identity"
)

// Roles gives the names of the roles that an agent is bound to.
func Roles(agent *identity.Agent) []string {
	names := make([]string, len(agent.Roles))
	for i, item := range agent.Roles {
		names[i] = item.Text
	}
	return names
}

// Bind gives the text of IDENTITY.md in which an agent has just these roles.
// An id that is not registered gets a block of its own, and so the grants of its roles.
func Bind(law *constitution.Law, id string, roles []string) (string, error) {
	var names []string
	for _, role := range roles {
		i := slices.IndexFunc(law.Roles(), named(role))
		switch {
		case len(law.Roles()) == 0:
			return "", errors.New(`the law has no roles; define one under a heading "### Role: NAME", with: vion amend`)
		case i < 0:
			return "", fmt.Errorf("the law has no role %.40q; its roles are %s", role, strings.Join(law.Roles(), ", "))
		case !slices.ContainsFunc(names, named(role)):
			names = append(names, law.Roles()[i])
		}
	}
	source := law.Documents().Identity
	if agent := law.Registry().Lookup(id); agent != nil {
		return checked(law, setRoles(source.Text, agent, names), agent.ID, names)
	}
	if !identity.IsID(id) {
		return "", errors.New("that is not an agent's id; use letters, digits and - _ . : @")
	}
	block := fmt.Sprintf("## %s\n\n```\nAGENT_ID : %[1]s\nSTATUS   : ACTIVE\nROLES    : %s\n```\n", id, strings.Join(names, ", "))
	return checked(law, withSection(source.Text, block), id, names)
}

// Unbind gives the text of IDENTITY.md in which an agent has lost these roles, or with none given, all.
func Unbind(law *constitution.Law, agent *identity.Agent, roles []string) (string, error) {
	kept := Roles(agent)
	if len(kept) == 0 {
		return "", fmt.Errorf("%s is bound to no role", agent.ID)
	}
	for _, role := range roles {
		if !slices.ContainsFunc(kept, named(role)) {
			return "", fmt.Errorf("%s is not bound to %.40q; its roles are %s", agent.ID, role, strings.Join(kept, ", "))
		}
	}
	kept = slices.DeleteFunc(kept, func(name string) bool { return len(roles) == 0 || slices.ContainsFunc(roles, named(name)) })
	return checked(law, setRoles(law.Documents().Identity.Text, agent, kept), agent.ID, kept)
}

func named(name string) func(string) bool {
	return func(other string) bool { return strings.EqualFold(name, other) }
}

// withSection adds a section to the end of a document, after a blank line.
func withSection(text, section string) string {
	for text != "" && !strings.HasSuffix(text, "\n\n") {
		text += "\n"
	}
	return text + section
}

// setRoles rewrites the first ROLES line of an agent's block, and drops its other mentions of roles.
func setRoles(text string, agent *identity.Agent, roles []string) string {
	if slices.EqualFunc(Roles(agent), roles, strings.EqualFold) {
		return text
	}
	lines := strings.SplitAfter(text, "\n")
	var held []int
	for _, item := range agent.Roles {
		held = append(held, item.Line-1)
	}
	for i := agent.Line; i < len(lines) && !endsBlock(lines[i]); i++ {
		if keyOf(lines[i]) == "ROLES" {
			held = append(held, i)
		}
	}
	slices.Sort(held)
	value := strings.Join(roles, ", ")
	for _, i := range slices.Compact(held) {
		if value != "" && keyOf(lines[i]) == "ROLES" {
			lines[i], value = withValue(lines[i], value), ""
		} else {
			lines[i] = ""
		}
	}
	if value != "" {
		lines[agent.Line-1] += rolesLine(lines[agent.Line-1], value)
	}
	return strings.Join(lines, "")
}

func keyOf(line string) string {
	key, _, found := strings.Cut(line, ":")
	if !found || strings.ContainsAny(key, "#/") {
		return ""
	}
	return strings.Map(func(r rune) rune {
		if !unicode.IsLetter(r) {
			return -1
		}
		return unicode.ToUpper(r)
	}, key)
}

func endsBlock(line string) bool {
	bare := strings.TrimLeft(line, " \t>")
	return strings.HasPrefix(bare, "```") || strings.HasPrefix(bare, "~~~") || keyOf(line) == "AGENTID" || keyOf(line) == "ENTITYID"
}

// withValue keeps a line's key and its remark.
func withValue(line, value string) string {
	key, old, _ := strings.Cut(strings.TrimSuffix(line, "\n"), ":")
	for i := range old {
		if rest := old[i:]; strings.HasPrefix(rest, " #") || strings.HasPrefix(rest, " —") || strings.HasPrefix(rest, " (") {
			value += rest
			break
		}
	}
	return key + ": " + value + "\n"
}

// rolesLine is indented and aligned as the line of the agent's id is.
func rolesLine(idLine, value string) string {
	start := strings.IndexFunc(idLine, unicode.IsLetter)
	indent := strings.Map(func(r rune) rune {
		if r == '>' || r == '\t' {
			return r
		}
		return ' '
	}, idLine[:start])
	key, _, _ := strings.Cut(idLine[start:], ":")
	width := 0
	if strings.HasSuffix(key, " ") {
		width = len(key)
	}
	return fmt.Sprintf("%s%-*s: %s\n", indent, width, "ROLES", value)
}

// checked reads an edit back, and refuses it unless it changed that agent's roles and nothing else.
func checked(law *constitution.Law, text, id string, roles []string) (string, error) {
	path := law.Documents().Identity.Path
	failed := fmt.Errorf("%s is laid out in a way that this command cannot edit; change the ROLES of %s with: vion amend identity", path, id)
	registry, err := identity.Parse(path, text)
	if err != nil || registry.Lookup(id) == nil || !slices.EqualFunc(Roles(registry.Lookup(id)), roles, strings.EqualFold) {
		return "", failed
	}
	for _, was := range law.Registry().Agents() {
		is := registry.Lookup(was.ID)
		if is == nil || essence(was) != essence(is) || was.ID != id && !slices.Equal(Roles(was), Roles(is)) {
			return "", failed
		}
	}
	return text, nil
}

// essence is all that is known of an agent but its roles and where its lines stand.
func essence(agent *identity.Agent) string {
	a := *agent
	a.Line, a.Roles = 0, nil
	a.Scope, a.Caps, a.Permissions = slices.Clone(a.Scope), slices.Clone(a.Caps), slices.Clone(a.Permissions)
	for _, items := range [][]identity.Item{a.Scope, a.Caps} {
		for i := range items {
			items[i].Line = 0
		}
	}
	for i := range a.Permissions {
		a.Permissions[i].Line = 0
	}
	return fmt.Sprintf("%#v", a)
}
