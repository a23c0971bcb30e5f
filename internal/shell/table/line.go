package table

import (
	"slices"
	"strings"
)

// A Line is a program's arguments, parsed as that program parses them.
type Line struct {
	Args     []string
	Flags    []Flag
	Operands []string
	// Dashes is the number of operands before "--", or -1 where there is none.
	Dashes int

	program *Program
	// These describe the first operands, among which a subcommand is sought.
	places [16]int32 // where each stands in Args
	loose  uint16    // those that may be the value of an option that the table does not know
}

// A Flag is an option, named without its dashes.
type Flag struct{ Name, Value string }

// Parse sorts arguments into flags and operands.
func (p *Program) Parse(args []string) Line {
	l := Line{Args: args, Dashes: -1, program: p}
	options, loose := true, false
	for i := 0; i < len(args); i++ {
		arg := args[i]
		switch {
		case options && arg == "--":
			options, loose, l.Dashes = false, false, len(l.Operands)
		case !options || len(arg) < 2 || arg[0] != '-':
			n := len(l.Operands)
			if n < len(l.places) {
				l.places[n] = int32(i)
				if loose {
					l.loose |= 1 << n
				}
			}
			// Operands that stand together are a part of args, and need no copy.
			switch {
			case n == 0:
				l.Operands = args[i : i+1 : i+1]
			case &l.Operands[0] == &args[i-n]:
				l.Operands = args[i-n : i+1 : i+1]
			default:
				l.Operands = append(l.Operands, arg)
			}
			options, loose = options && !p.ordered, false
		case arg[1] == '-' || p.long:
			name, value, hasValue := strings.Cut(strings.TrimLeft(arg, "-"), "=")
			if !hasValue && i+1 < len(args) && p.among(name, p.values) {
				i++
				value, hasValue = args[i], true
			}
			l.Flags, loose = append(l.Flags, Flag{name, value}), !hasValue
		default:
			loose = true
			for k := 1; k < len(arg) && loose; k++ {
				flag := Flag{Name: arg[k : k+1]}
				if attached := slices.Contains(p.attached, flag.Name); attached || slices.Contains(p.values, flag.Name) {
					flag.Value, loose = strings.TrimPrefix(arg[k+1:], "="), false
					if !attached && k+1 == len(arg) && i+1 < len(args) {
						i++
						flag.Value = args[i]
					}
				}
				l.Flags = append(l.Flags, flag)
			}
		}
	}
	return l
}

func (p *Program) among(given string, names []string) bool {
	for _, name := range names {
		if given == name || p.abbreviated && len(given) > 1 && strings.HasPrefix(name, given) && name[len(given)] != '-' {
			return true
		}
	}
	return false
}

// Has reports whether one of the flags is given, and not switched off.
func (l *Line) Has(names ...string) bool {
	on := false
	for _, f := range l.Flags {
		if l.program.among(f.Name, names) {
			on = f.Value != "false" && f.Value != "none"
		} else if rest, ok := strings.CutPrefix(f.Name, "no-"); ok && slices.Contains(names, rest) {
			on = false
		}
	}
	return on
}

// Values gives the values of the flags.
func (l *Line) Values(names ...string) (values []string) {
	for _, f := range l.Flags {
		if l.program.among(f.Name, names) {
			values = append(values, f.Value)
		}
	}
	return values
}

// Value gives the last value of the flags, or "".
func (l *Line) Value(names ...string) (value string) {
	for _, f := range l.Flags {
		if l.program.among(f.Name, names) {
			value = f.Value
		}
	}
	return value
}

// Dry reports whether one of the program's own dry-run flags is given.
func (l *Line) Dry() bool { return l.Has(l.program.dry...) }

// After gives the arguments, flags too, that follow the first n operands.
func (l *Line) After(n int) []string {
	if n == 0 {
		return l.Args
	}
	return l.Args[l.places[n-1]+1:]
}

// Match reports whether the row holds, and how many operands its words took.
func (l *Line) Match(row *Row) (taken int, ok bool) {
	for i := range row.conditions {
		if c := &row.conditions[i]; l.holds(c) == c.negated {
			return 0, false
		}
	}
	return l.matchWords(row.words, 0)
}

func (l *Line) holds(c *condition) bool {
	switch {
	case c.flags == nil:
		return slices.ContainsFunc(l.Operands, c.admits)
	case c.choices == nil:
		return l.Has(c.flags...)
	}
	return slices.ContainsFunc(l.Values(c.flags...), c.admits)
}

func (c *condition) admits(word string) bool {
	return slices.ContainsFunc(c.choices, func(choice string) bool { return Wildcard(choice, word) })
}

func (l *Line) matchWords(words []condition, at int) (int, bool) {
	if len(words) == 0 {
		return at, true
	}
	first := words[0].choices[0]
	if first == "$" {
		return at, at == len(l.Operands)
	}
	if at >= min(len(l.Operands), len(l.places)) {
		return 0, false
	}
	if first == ".." {
		if taken, ok := l.matchWords(words[1:], at); ok {
			return taken, true
		}
		return l.matchWords(words, at+1)
	}
	if words[0].admits(l.Operands[at]) != words[0].negated {
		return l.matchWords(words[1:], at+1)
	}
	if l.loose&(1<<at) != 0 && !l.program.ordered {
		return l.matchWords(words, at+1)
	}
	return 0, false
}

// Targets gives the words that a step acts on, where its row took the first operands.
func (l *Line) Targets(step *Step, taken int) (words []string) {
	rest := l.Operands[taken:]
	n := len(rest)
	for _, t := range step.targets {
		var more []string
		switch t.word {
		case "":
			more = l.Values(t.flags...)
		case "@*":
			more = rest
		case "@0+":
			more = l.Operands[max(taken-1, 0):]
		case "@1":
			more = rest[:min(1, n)]
		case "@2":
			more = rest[min(1, n):min(2, n)]
		case "@2+":
			more = rest[min(1, n):]
		case "@last":
			more = rest[max(n-1, 0):]
		case "@init":
			more = rest[:max(n-1, 0)]
		default:
			if word, isDefault := strings.CutPrefix(t.word, "?"); !isDefault || len(words) == 0 {
				more = []string{word}
			}
		}
		if words == nil {
			words = slices.Clip(more)
		} else {
			words = append(words, more...)
		}
	}
	return words
}

// Word gives the step's first target as the table spells it.
func (s *Step) Word() string {
	if len(s.targets) == 0 {
		return ""
	}
	return s.targets[0].word
}

// Wildcard matches text against a pattern in which * is any text and ? is any byte.
func Wildcard(pattern, text string) bool {
	p, t, star, resume := 0, 0, -1, 0
	for t < len(text) {
		switch {
		case p < len(pattern) && pattern[p] == '*':
			star, resume = p, t
			p++
		case p < len(pattern) && (pattern[p] == text[t] || pattern[p] == '?'):
			p++
			t++
		case star >= 0:
			resume++
			p, t = star+1, resume
		default:
			return false
		}
	}
	return strings.Trim(pattern[p:], "*") == ""
}

// Reparse parses other arguments for the same program.
func (l *Line) Reparse(args []string) Line { return l.program.Parse(args) }
