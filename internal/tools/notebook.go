package tools

import (
	"strings"
	"unicode"
)

// escapes gives, as one script, what a notebook's cell hands to the shell: "!command", "%cd dir", or all under "%%bash".
func escapes(cell string) string {
	if !strings.ContainsAny(cell, "!%") {
		return ""
	}
	first, body, _ := strings.Cut(strings.TrimSpace(cell), "\n")
	switch magic, rest, _ := strings.Cut(strings.Join(strings.Fields(first), " "), " "); magic {
	case "%%bash", "%%sh", "%%zsh", "%%shell", "%%system", "%%sx", "%%!":
		return body
	case "%%script":
		return "printf %s '" + strings.ReplaceAll(body, "'", `'\''`) + "' | " + rest
	case "%%writefile", "%%file":
		return "tee " + rest
	}
	var script strings.Builder
	for line := range strings.Lines(strings.NewReplacer("\\\r\n", " ", "\\\n", " ").Replace(cell)) {
		line = strings.TrimSpace(line)
		if names, value, ok := strings.Cut(line, "="); ok && strings.TrimFunc(names, inNames) == "" {
			line = strings.TrimSpace(value) // files = !ls
		}
		magic, rest, _ := strings.Cut(line, " ")
		switch magic {
		case "%cd", "%pushd", "%rm", "%rmdir", "%mv", "%cp", "%cat", "%mkdir", "%pip", "%conda", "%uv":
			script.WriteString(interpolated(line[1:]) + "\n")
			continue
		case "%sx", "%system":
			line = "!" + rest
		case "%load", "%pycat":
			line = "!cat " + rest
		}
		// A comparison may start a line, and so may an image in a string of Markdown.
		isImage := strings.HasPrefix(line, "![") && !strings.HasPrefix(line, "![ ") && strings.HasSuffix(line, ")")
		if strings.HasPrefix(line, "!") && len(line) > 1 && line[1] != '=' && !isImage {
			script.WriteString("( " + interpolated(strings.TrimLeft(line, "!")) + "\n)\n")
		}
	}
	return script.String()
}

func inName(r rune) bool  { return r == '_' || r == '.' || unicode.IsLetter(r) || unicode.IsDigit(r) }
func inNames(r rune) bool { return inName(r) || r == ',' || r == ' ' || r == '\t' }

// interpolated turns each {name}, which Python fills in, into a variable that the shell does not know.
func interpolated(command string) string {
	pieces := strings.Split(command, "{")
	for i := 1; i < len(pieces); i++ {
		name, rest, closed := strings.Cut(pieces[i], "}")
		if closed && name != "" && strings.TrimFunc(name, inName) == "" && !strings.HasSuffix(pieces[i-1], "$") {
			pieces[i] = "${python}" + rest
		} else {
			pieces[i] = "{" + pieces[i]
		}
	}
	return strings.Join(pieces, "")
}
