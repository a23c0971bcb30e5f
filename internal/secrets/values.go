package secrets

import (
	"slices"
	"strings"
)

// maxJudged is how much of a value decides whether it is secret.
const maxJudged = 256

// A form says how a value was given, and so how likely a bare word is to be the secret itself.
type form uint8

const (
	literal  form = iota // NAME=value, --name=value, or in quotes
	flagged              // --name value
	member               // name: value, or name=value
	assigned             // name = value
	spoken               // the name is value
	beside               // name value
	code                 // name := value, or an argument in a list
)

// value takes the value that starts at i.
func (s *scanner) value(r role, i int, f form) {
	text := s.text
	if at(text, i) == '\\' && classes[at(text, i+1)] == quote || at(text, i) == 'b' && classes[at(text, i+1)] == quote {
		i++
	}
	opener := at(text, i)
	// In prose, backticks are quotes. Elsewhere they run a command.
	quoted := classes[opener] == quote || opener == '`' && (f == spoken || f == member && at(text, i-1) == ' ')
	if quoted {
		i++
	}
	switch r {
	case cookie:
		s.cookies(i)
		return
	case authorization:
		if end := skip(text, i, letter); at(text, end) == ' ' && slices.ContainsFunc(schemes, equalFold(text[i:end])) {
			i, f, quoted = end+1, literal, false
		}
	}
	stops := blank | syntax | quote | closer
	if quoted {
		stops &^= closer
	}
	end, cut := s.judgedEnd(i, stops)
	value, next := text[i:end], at(text, end)
	if quoted && next != opener && next != '\\' && !cut && end < len(text) {
		if !s.wholeValue(r, i, f) && value != "" {
			s.brokenValue(r, i, end, opener)
		}
		return
	}
	if next == '(' && !quoted || value == "" {
		return
	}
	switch {
	case quoted && opener != '`' && f != beside && f != spoken:
		f = literal
	case quoted && r == password && opener != '`':
		f = flagged
	case quoted:
	case f >= spoken || f == member && at(text, i-1) == ' ':
		value = strings.TrimRight(value, ".:?*")
	}
	if after := at(text, skip(text, end, blank)); !quoted {
		switch {
		case strings.ContainsAny(value, "[{"):
			return
		case at(text, i-1) == ':' && strings.Contains(value, ":") && classesOf(value)&digit == 0: // the fields of a record: name:password:GID:users
			return
		case (f == member || f == assigned || f == literal) && (next == ',' || next == ')' || next == '}' || next == ';' && f != literal) && isName(value):
			f = code
		case f == member && at(text, i-1) != '=' && after != '\n' && after != '\r' && after != '#' && after != '\\' && classes[after] != quote:
			f = spoken
		}
	}
	c := judge(r, value, f)
	if opener == '`' && isName(value) && classesOf(value)&digit == 0 {
		c = no
	}
	if c >= s.least && cut {
		value = text[i:valueEnd(text, i, stops)]
	}
	s.add(i, i+len(value), r.kind(), c)
}

// judgedEnd gives the end of as much of the value at i as is judged, and whether that may not be all of it.
// In a run such as "token=token=token=" each name's value is the rest, so after a few only its start is judged.
func (s *scanner) judgedEnd(i int, stops uint16) (end int, cut bool) {
	const few, start = 3, 24
	size := maxJudged
	if s.nested++; i >= s.judged {
		s.nested = 0
	} else if s.nested > few {
		size = start
	}
	s.judged = valueEnd(s.text[:min(len(s.text), i+size)], i, stops)
	return s.judged, s.judged-i == size
}

// valueEnd stops at a byte of the given classes, a backslash, or an expansion.
func valueEnd(text string, i int, stops uint16) int {
	for ; i < len(text); i++ {
		c := text[i]
		if classes[c]&stops != 0 || c == '\\' || c == '$' && (at(text, i+1) == '(' || at(text, i+1) == '{') {
			break
		}
	}
	return i
}

// wholeValue takes all of a quoted value that has spaces or shell syntax in it, where it is plain data.
func (s *scanner) wholeValue(r role, start int, f form) bool {
	value, _, closed := strings.Cut(s.text[start:min(len(s.text), start+maxJudged)], s.text[start-1:start])
	if !closed || r > credential || isPlaceholder(value) || !s.plainData(start-1, value) {
		return false
	}
	c := judge(r, value, literal)
	if classesOf(value)&blank != 0 && (f > flagged || namesSecret(value)) {
		// It may be a label or a message, unless one of its words is like none.
		c = maybe
		for piece := range strings.FieldsSeq(value) {
			c = max(c, judge(r, strings.TrimRight(piece, ".,:;"), spoken))
		}
	}
	return s.add(start, start+len(value), r.kind(), c)
}

// brokenValue takes what is safe to hide of a quoted value that has spaces or
// shell syntax after its first piece. Quotes cannot be trusted to pair up as they seem to.
func (s *scanner) brokenValue(r role, start, first int, opener byte) {
	length := strings.IndexByte(s.text[start:min(len(s.text), start+maxJudged)], opener)
	if length < 0 {
		s.add(start, first, r.kind(), judge(r, s.text[start:first], spoken))
		return
	}
	whole := strings.TrimSuffix(s.text[start:start+length], `\`)
	has := classesOf(whole)
	if has&blank == 0 {
		c := judge(r, whole, literal)
		for i := start; i < start+len(whole); i++ {
			end := valueEnd(s.text[:start+len(whole)], i, syntax|quote)
			// A later piece could be a command, unless it is spelt like none.
			if piece := s.text[i:end]; i == start || classesOf(piece)&(digit|upper) != 0 && !strings.ContainsAny(piece, "/$") {
				s.add(i, end, r.kind(), c)
			}
			i = end
		}
		return
	}
	if s.expansions == 0 {
		if s.expansions = -1; strings.ContainsAny(s.text, "$`") {
			s.expansions = 1
		}
	}
	// Plain words can only run as a command by way of an expansion.
	if r <= credential && has&^(word|blank|dot|other) == 0 && !strings.Contains(whole, " -") && s.expansions < 0 && !isPlaceholder(whole) {
		s.add(start, start+len(whole), r.kind(), maybe)
	}
	if s.taken <= start {
		s.add(start, first, r.kind(), judge(r, s.text[start:first], spoken))
	}
}

var schemes = []string{"Bearer", "Basic", "Token", "Bot", "ApiKey", "Key", "OAuth", "Negotiate", "NTLM"}

// cookies takes the values of "a=1; b=2".
func (s *scanner) cookies(i int) {
	for range 64 {
		sign := skip(s.text, i, word|dot)
		if sign == i || at(s.text, sign) != '=' {
			return
		}
		name := s.text[i:sign]
		const stops = blank | syntax | quote | closer
		end, cut := s.judgedEnd(sign+1, stops)
		value := s.text[sign+1 : end]
		c := judge(vague, value, literal)
		if containsFold(name, "sess") || containsFold(name, "auth") || containsFold(name, "token") || hasSuffixFold(name, "sid") {
			c = judge(password, value, member)
		}
		if c >= s.least && !strings.EqualFold(name, "domain") {
			if cut {
				end = valueEnd(s.text, end, stops)
			}
			s.add(sign+1, end, cookie.kind(), c)
		}
		if at(s.text, end) != ';' {
			return
		}
		i = skip(s.text, end+1, blank)
	}
}

// judge says how likely a value is to be a real credential of a role.
func judge(r role, value string, f form) confidence {
	if len(value) < 3 || isPlaceholder(value) {
		return no
	}
	has := classesOf(value)
	if has&alphanumeric == 0 {
		return no
	}
	random := looksRandom(value)
	if !random && f != literal && isName(value) && (has&dot != 0 || f == code || has&digit == 0 && f > member) || f == code && !random {
		return no
	}
	// A constant of up to 64 bits, or a field's own name with a size: 0xc0506617, encryptionKey1024.
	if r != password && (len(value) <= 18 && strings.HasPrefix(value, "0x") && strings.Trim(value[2:], "0123456789abcdefABCDEF") == "" ||
		!random && has&^alphanumeric == 0 && has&upper != 0 && nameRole(strings.TrimRight(value, "0123456789")) == credential) {
		return no
	}
	// Words such as "db_password" and "newToken2" name a secret. They are not one.
	stem := strings.TrimRight(value, "0123456789")
	if isName(value) && !random && len(value)-len(stem) <= 1 && classesOf(stem)&digit == 0 &&
		(slices.ContainsFunc(stockWords, equalFold(stem)) || namesSecret(stem)) {
		if f <= flagged && r == password && !slices.ContainsFunc(typeWords, equalFold(stem)) {
			return maybe
		}
		return no
	}
	if slices.ContainsFunc(typeWords, equalFold(strings.TrimRight(stem, "-"))) {
		return no
	}
	mixed := has&digit != 0 && has&letter != 0
	c := no
	switch {
	case random, r == password && len(value) >= 6 && mixed && (f != beside || has&joiner == 0) && classes[value[0]] != digit:
		c = sure
	case r == password && f <= flagged:
		if c = maybe; len(value) >= 6 && (f == literal || has&^letter != 0) || mixed {
			c = sure
		}
	case r == password && f == member:
		if c = maybe; len(value) >= 6 && (has == lower && !strings.HasSuffix(value, "ed") && !strings.HasSuffix(value, "ing") || has == digit || has&other != 0) {
			c = sure
		} else if has&^(letter|joiner) == 0 && has != lower {
			c = no
		}
	case r == password:
		if len(value) >= 4 && (mixed || has == digit) && f != beside {
			c = maybe
		}
	case r == authorization && f == literal && len(value) >= 8 && classesOf(value[1:])&letter == letter && has&dot == 0:
		c = sure
	case r != vague && len(value) >= 8 && mixed, r == credential && len(value) >= 6 && mixed && f <= member:
		c = sure
	case r == vague && len(value) >= 12 && mixed && f <= member && !readsAsWords(value) && has&(dot|other) == 0:
		c = sure
	case r == credential && len(value) >= 12 && f == literal && has&(joiner|dot) == 0:
		c = sure
	case f <= flagged && (r == credential && len(value) >= 6 || mixed && len(value) >= 6):
		c = maybe
	}
	if c == sure && !random && isSpecimen(value) {
		return maybe
	}
	return c
}

// isSpecimen recognises the values of tests and examples, such as "test1234" and "pass:word".
func isSpecimen(value string) bool {
	has := classesOf(value)
	return len(value) <= len("pa%2Fssword") && value[0] == 'p' && strings.HasSuffix(value, "ssword") ||
		strings.Contains(value, "pass") && has&upper == 0 && (has&digit == 0 || has&escape != 0) ||
		slices.ContainsFunc(trialWords, func(w string) bool { return hasPrefixFold(value, w) })
}

// looksRandom recognises a long value whose case and digits change too often for words.
func looksRandom(value string) bool {
	changes := 0
	for i := 1; i < len(value); i++ {
		if a, b := classes[value[i-1]], classes[value[i]]; a != b && a&alphanumeric != 0 && b&alphanumeric != 0 && (a != upper || b != lower) {
			changes++
		}
	}
	has := classesOf(value)
	return len(value) >= 16 && changes >= 5 && changes*5 >= len(value) && (has&digit != 0 || changes*4 > len(value))
}

// isName reports whether a value could be a variable or a field.
func isName(value string) bool {
	value = strings.TrimLeft(value, "*&!@")
	return value != "" && classes[value[0]] != digit && classesOf(value)&^(word|dot) == 0 && !strings.Contains(value, "-")
}

func namesSecret(value string) bool {
	return slices.ContainsFunc([]string{"pass", "pwd", "secret", "token", "key", "credential"}, func(w string) bool { return containsFold(value, w) })
}

// isPlaceholder recognises what stands in for a secret: a reference, a blank to fill, a mask, a path, a hash.
func isPlaceholder(value string) bool {
	if strings.IndexByte("$%{<[(*~#", value[0]) >= 0 && !looksRandom(value) || value[0] == '$' || strings.Trim(value, "xX*.-_•0") == "" {
		return true
	}
	return slices.ContainsFunc(placeholderStarts, func(p string) bool { return hasPrefixFold(value, p) }) ||
		value[0] == '/' && !looksRandom(value) ||
		slices.ContainsFunc(placeholderParts, func(p string) bool { return containsFold(value, p) })
}

func equalFold(a string) func(string) bool {
	return func(b string) bool { return strings.EqualFold(a, b) }
}

var (
	placeholderStarts = []string{"./", "../", "http://", "https://", "file:", "env:", "op://", "vault:", "arn:", "pbkdf2_", "argon2$", "bcrypt$", "sha1$", "md5$", "sha256:", "your", "insert", "enter_", "enter-"}
	placeholderParts  = []string{"redacted", "changeme", "change_me", "change-me", "placeholder", "replace", "your_", "your-", "_here", "-here", "xxxxx", "***", "...", "…", "{{", "%s", "%("}
	// trialWords start the values that tests and examples use.
	trialWords = []string{"test", "fake", "dummy", "example", "sample", "mock"}
	// typeWords are types, constants and algorithms.
	typeWords = []string{
		"string", "str", "int", "uint", "float", "bool", "boolean", "number", "bytes", "byte", "text", "varchar", "char", "any",
		"object", "null", "nil", "none", "undefined", "true", "false", "yes", "required", "optional", "empty", "unknown",
		"sha", "md", "base", "utf", "aes", "rsa", "argon", "bcrypt", "scrypt", "pbkdf", "oauth", "include", "same-origin", "omit",
	}
	// stockWords stand for a value in documents and in code.
	stockWords = []string{
		"string", "str", "null", "none", "true", "false", "required", "optional", "value", "foo", "bar", "foobar", "pw", "admin", "root", "user",
		"hidden", "invalid", "incorrect", "wrong", "default", "unset", "input", "prompt", "stdin", "field", "postgres", "something",
		"compat", "systemd", // where nsswitch.conf looks up "passwd"
	}
)
