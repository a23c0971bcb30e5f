package secrets

import (
	"cmp"
	"slices"
	"strings"
)

// A quoting tells which quoted strings of a text are plain data, even if the
// text is a shell command. Hiding any other could hide a command from the owner:
// in `echo "PASSWORD="; reboot; echo ""` the quotes do not pair up as they seem
// to, and in `ssh host PASSWORD='a; reboot'` the string is parsed again.
type quoting struct {
	plain   []int // the places of their opening quotes, in order
	dollars int
}

// plainData reports whether value, in quotes that open at i, is plain data.
func (s *scanner) plainData(i int, value string) bool {
	if s.quoting == nil {
		s.quoting = readQuoting(s.text)
	}
	_, plain := slices.BinarySearch(s.quoting.plain, i)
	own := 0
	if s.text[i] == '\'' && !strings.Contains(value, "$(") {
		own = strings.Count(value, "$")
	}
	// Any other expansion could run the value.
	return plain && own == s.quoting.dollars && !strings.ContainsAny(value, "\\\r\n")
}

// readQuoting follows quotes as a shell does, up to the first place where shells differ or a heredoc starts.
func readQuoting(text string) *quoting {
	const maxWords = 32
	q := &quoting{dollars: strings.Count(text, "$")}
	if strings.Contains(text, "`") || strings.Contains(text, "printenv") {
		return q
	}
	var words []string // of the current statement
	start, lost := -1, false
	for i := 0; i < len(text); i++ {
		c := text[i]
		if classes[c]&(blank|syntax) != 0 {
			if start >= 0 && len(words) < maxWords {
				words = append(words, text[start:i])
			}
			if start = -1; classes[c] == blank {
				continue
			}
			if len(words) > 0 && slices.Contains(listers, words[len(words)-1]) {
				return &quoting{} // the variables are printed, perhaps into a shell
			}
			lost = lost || strings.HasPrefix(text[i:], "<<")
			if c == ';' || c == '\n' || c == '|' && at(text, i-1) != '>' || c == '&' && at(text, i-1) == '&' {
				words = words[:0]
			} else if c != '\r' && c != '&' && len(words) < maxWords {
				words = append(words, text[i:i+1])
			}
			continue
		}
		if c == '#' && start < 0 {
			comment, _, _ := strings.Cut(text[i:], "\n")
			i += len(comment) - 1
			continue
		}
		if start < 0 {
			start = i
		}
		switch {
		case c == '\\':
			i++
			lost = lost || classes[at(text, i)] == quote
		case classes[c] == quote:
			inside, _, closed := strings.Cut(text[i+1:], text[i:i+1])
			lost = lost || !closed || strings.HasSuffix(inside, `\`)
			if !lost && len(words) < maxWords && takesData(words, text[start:i]) {
				q.plain = append(q.plain, i)
			}
			i += len(inside) + 1
		}
	}
	return q
}

var (
	listers   = []string{"env", "set", "export", "declare", "-p", "-x"}
	declarers = []string{"export", "env", "sudo", "declare", "local", "readonly", "const", "let", "var", "-"}
	signs     = []string{"=", ":", ":=", "=>"}
)

// takesData reports whether a string is data after these words of a statement and the start of its own word:
// the value of a variable or a member, or the password of a known program.
func takesData(words []string, start string) bool {
	for len(words) > 0 && (slices.Contains(declarers, words[0]) || assigns(words[0])) {
		words = words[1:]
	}
	if len(words) == 0 {
		return assigns(start) || opensObject(start)
	}
	first := words[0]
	if opensObject(first) {
		return true
	}
	if i := slices.IndexFunc(programs, func(p program) bool { return p.name == first }); i >= 0 {
		flag := cmp.Or(start, words[len(words)-1])
		// To sshpass, all that follows its password is a command.
		return (flag == programs[i].flag || strings.TrimSuffix(flag, "=") == "--password") && (first != "sshpass" || len(words) <= 2)
	}
	return start == "" && first[0] != '-' && (len(words) == 1 && strings.HasSuffix(first, ":") || len(words) == 2 && slices.Contains(signs, words[1]))
}

func assigns(w string) bool {
	end := skip(w, 0, word)
	return end > 0 && w[0] != '-' && at(w, end) == '='
}

// opensObject recognises the start of JSON, which is no program's name.
func opensObject(w string) bool {
	name, ok := strings.CutPrefix(strings.TrimPrefix(strings.TrimPrefix(w, "["), "{"), `"`)
	return ok && strings.HasPrefix(name[skip(name, 0, word|dot):], `":`)
}
