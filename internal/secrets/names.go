package secrets

import (
	"slices"
	"strings"
)

// A role is what a word says about the value after it.
type role uint8

const (
	none       role = iota
	password        // anything that a person may choose
	credential      // a key or token that grants access
	vague           // a token or secret of some other sort, perhaps a lexer's
	authorization
	cookie
	bearer
	command
)

func (r role) kind() string {
	switch r {
	case password:
		return "password"
	case authorization, bearer:
		return "authorization"
	case cookie:
		return "cookie"
	}
	return "secret"
}

// An ending is the last word of a telling name.
type ending struct {
	text string
	role role
	// glued endings count even with nothing to part them from the word before: PGPASSWORD.
	glued bool
}

var endings = [...]ending{
	{"password", password, true}, {"passwd", password, true}, {"passphrase", password, true},
	{"passcode", password, true}, {"pwd", password, false},
	{"token", vague, true}, {"secret", credential, true}, {"key", vague, true}, {"key_base", credential, false},
	{"credential", vague, false}, {"credentials", vague, false}, {"auth", vague, false}, {"mnemonic", credential, false},
	{"authorization", authorization, false}, {"cookie", cookie, false}, {"bearer", bearer, false},
	{"sshpass", command, false}, {"pass", password, false},
	{"mysql", command, false}, {"mysqldump", command, false}, {"mysqladmin", command, false}, {"mariadb", command, false},
	{"curl", command, false}, {"redis-cli", command, false}, {"mongo", command, false}, {"mongosh", command, false},
	{"mongodump", command, false}, {"sqlcmd", command, false}, {"login", command, false}, {"zip", command, false},
	{"unzip", command, false}, {"identified", command, false}, {"echo", command, false}, {"printf", command, false},
}

// The words that make a key or a token a credential, and those that make a token none.
var (
	keyOwners = []string{
		"api", "secret", "access", "private", "auth", "signing", "encryption", "master", "account", "license",
		"client", "app", "service", "subscription", "admin", "deploy", "stripe", "openai", "role",
	}
	tokenOwners = []string{"api", "auth", "access", "refresh", "bearer", "bot", "session", "private", "secret", "github", "gh", "npm", "slack", "owner"}
	cursors     = []string{"page", "next", "continuation", "pagination", "sync", "csrf", "xsrf", "middleware", "cancel", "idempotency", "client", "key"}
)

// tails holds, by a hash of its last three bytes, whether a word may have one of the endings.
var tails = func() (table [1024]bool) {
	for _, e := range endings {
		table[tailHash(e.text)] = true
	}
	return table
}()

func tailHash(w string) uint {
	n := len(w)
	return (uint(w[n-1]&31)*97 ^ uint(w[n-2]&31)<<5 ^ uint(w[n-3]&31)*7) % 1024
}

// endingOf gives the telling ending of a word of three bytes or more, or nil.
func endingOf(w string) *ending {
	if !tails[tailHash(w)] {
		return nil
	}
	return findEnding(w)
}

func findEnding(w string) *ending {
	for i := range endings {
		e := &endings[i]
		cut := len(w) - len(e.text)
		if cut < 0 || w[cut]|0x20 != e.text[0] || !strings.EqualFold(w[cut:], e.text) {
			continue
		}
		if e.glued || cut == 0 || classes[w[cut-1]] == joiner || classes[w[cut-1]] == lower && classes[w[cut]] == upper {
			return e
		}
	}
	return nil
}

// roleOf says what a name with a given ending holds.
func roleOf(name string, e *ending) role {
	owner := strings.TrimRight(name[:len(name)-len(e.text)], "_- ")
	ownedBy := func(owners []string) bool {
		return slices.ContainsFunc(owners, func(o string) bool { return hasSuffixFold(owner, o) })
	}
	shouted := owner != "" && classesOf(name)&lower == 0
	switch {
	case e.role == command, e.text == "pwd" && name == "PWD":
		return none
	case e.text == "pass" && !shouted && !ownedBy([]string{"db", "user", "admin", "smtp", "mail", "root"}):
		return vague
	case e.text == "key" && ownedBy(keyOwners), e.text == "token" && ownedBy(tokenOwners):
		return credential
	case e.text == "key", e.text == "token" && ownedBy(cursors):
		return none
	}
	return e.role
}

// nameRole says what the value of a name holds.
func nameRole(name string) role {
	if len(name) >= 3 {
		if e := endingOf(name); e != nil {
			return roleOf(name, e)
		}
	}
	return none
}

// keyword takes the value that follows a telling word.
func (s *scanner) keyword(e *ending, start, end int) {
	text, name := s.text, s.text[start:end]
	if e.role == command {
		if i := slices.IndexFunc(programs, func(p program) bool { return p.name == name }); i >= 0 {
			s.program = &programs[i]
		} else if strings.EqualFold(name, "identified") && hasPrefixFold(text[end:], " by '") {
			s.value(password, end+len(" by "), literal)
		} else if name == "echo" || name == "printf" {
			s.piped(end)
		}
		return
	}
	if name == "secret" && strings.HasPrefix(text[end:], " set ") {
		s.program = &secretSetter
	}
	if e.role == vague && len(name) == len(e.text) && at(text, start-1) == ' ' { // "API key"
		name = text[max(0, start-16):end]
	}
	r := roleOf(name, e)
	if r == none || at(text, start-1) == '$' || at(text, start-1) == '{' && at(text, start-2) == '$' || at(text, start-1) == '/' {
		return
	}
	// The name may be quoted, a subscript or in bold: "password", env["TOKEN"], **Password**.
	closed := end
	for closed < len(text) && closed < end+3 && strings.IndexByte(`"'\]*`+"`", text[closed]) >= 0 {
		closed++
	}
	sign := skip(text, closed, blank)
	rest := text[sign:]
	switch {
	case strings.HasPrefix(rest, "==") || strings.HasPrefix(rest, "::"):
	case strings.HasPrefix(rest, ":=") || strings.HasPrefix(rest, "=>"):
		s.value(r, skip(text, sign+2, blank), code)
	case strings.HasPrefix(rest, "=") && sign > closed:
		s.value(r, skip(text, sign+1, blank), assigned)
	case strings.HasPrefix(rest, "="):
		form := member
		if before := at(text, start-1); classesOf(name)&lower == 0 || before == '?' || before == '&' || before == ';' {
			form = literal
		}
		s.value(r, sign+1, form)
	case strings.HasPrefix(rest, ":** "):
		s.value(r, sign+len(":** "), member)
	case strings.HasPrefix(rest, ":"):
		s.value(r, skip(text, sign+1, blank), member)
	case r == bearer && sign > end:
		s.value(r, sign, spoken)
	case at(text, end) == '>' && at(text, start-1) == '<':
		if stop := skip(text, end+1, ^(syntax | blank)); strings.HasPrefix(text[stop:], "</") {
			s.value(r, end+1, literal)
		}
	case r <= vague && sign > end && closed == end:
		s.spokenValue(r, name, sign)
	}
}

// spokenValue takes the X of "the password is X", "the password for root is X", and "PASSWORD 'X'".
func (s *scanner) spokenValue(r role, name string, i int) {
	text := s.text
	for n := range 6 {
		end := skip(text, i, word|dot)
		w := text[i:end]
		if w == "is" || w == "was" || w == "to" && n == 0 && at(text, end+1) != 't' {
			if at(text, end) == ':' {
				end++
			}
			s.value(r, skip(text, end, blank), spoken)
			return
		}
		if n == 0 && w != "for" && w != "of" {
			if r == password || r == credential && len(name) > len("secret") && !strings.Contains(name, " ") {
				s.value(r, i, beside)
			}
			return
		}
		if i = skip(text, end, blank); i == end {
			return
		}
	}
}

// A program takes a password after a short flag.
type program struct {
	name, flag string
	// attached says that the password follows the flag with no space, and pair that it follows "user:".
	attached, pair bool
}

var programs = []program{
	{name: "mysql", flag: "-p", attached: true}, {name: "mysqldump", flag: "-p", attached: true},
	{name: "mysqladmin", flag: "-p", attached: true}, {name: "mariadb", flag: "-p", attached: true},
	{name: "curl", flag: "-u", pair: true}, {name: "sshpass", flag: "-p"}, {name: "redis-cli", flag: "-a"},
	{name: "mongo", flag: "-p"}, {name: "mongosh", flag: "-p"}, {name: "mongodump", flag: "-p"},
	{name: "sqlcmd", flag: "-P"}, {name: "login", flag: "-p"}, {name: "zip", flag: "-P"}, {name: "unzip", flag: "-P"},
}

// secretSetter is "gh secret set".
var secretSetter = program{flag: "-b"}

// secretTakers read a secret from standard input, and run nothing.
var secretTakers = []string{
	"docker login", "podman login", "nerdctl login", "buildah login", "skopeo login", "oras login", "helm registry login",
	"gh auth login", "glab auth login", "gh secret set", "docker secret create", "wrangler secret put", "vercel env add", "vault login",
}

// piped takes what the echo that ends at i prints, where that goes straight to a program that takes a secret.
func (s *scanner) piped(i int) {
	line := s.text[:min(len(s.text), i+4*maxJudged)]
	pipe := skip(line, i, ^syntax)
	if at(line, pipe) != '|' {
		return
	}
	taker := strings.TrimLeft(line[pipe+1:], " \t")
	taker = strings.TrimPrefix(strings.TrimPrefix(taker, "sudo "), "npx ")
	if !slices.ContainsFunc(secretTakers, func(t string) bool { return strings.HasPrefix(taker, t) }) {
		return
	}
	for i = skip(line, i, blank); at(line, i) == '-' || at(line, skip(line, i, quote)) == '%'; { // options, and printf's format
		i = skip(line, skip(line, i, ^(blank|syntax)), blank)
	}
	s.value(password, i, literal)
}

// flag takes the value of a word that starts with a hyphen.
func (s *scanner) flag(start, end int) {
	text, name := s.text, s.text[start:end]
	if strings.HasSuffix(name, "-----BEGIN") {
		s.pem(end)
		return
	}
	next := end + 1
	if at(text, end) != '=' {
		next = skip(text, end, blank)
		if classes[at(text, end)] == quote && at(text, end+1) == ',' { // a list of arguments
			next = skip(text, end+2, blank)
		}
	}
	if p := s.program; p != nil && strings.HasPrefix(name, p.flag) && (len(name) > len(p.flag) || next == end) {
		s.argument(p.flag, start+len(p.flag), true)
	} else if next > end && (at(text, next) != '-' || at(text, end) == '=') {
		s.argument(name, next, false)
	}
	// A name that a diff or a list has put a hyphen before.
	if len(name) > 3 && name[1] != '-' && s.taken <= end {
		if e := endingOf(name); e != nil {
			s.keyword(e, start, end)
		}
	}
}

// argument takes the value at i of a flag.
func (s *scanner) argument(flag string, i int, attached bool) {
	p := s.program
	switch {
	case p != nil && p.pair && (flag == p.flag || flag == "--user" || flag == "--proxy-user"):
		user := skip(s.text, i, quote)
		colon := user + strings.IndexByte(s.text[user:min(len(s.text), user+maxJudged)], ':')
		if colon >= user && classesOf(s.text[user:colon])&(blank|syntax) == 0 {
			s.value(password, colon+1, literal)
		}
	case p != nil && p.name == "curl" && flag == "-b":
		s.value(cookie, i, literal)
	case p != nil && flag == p.flag, p == &secretSetter && flag == "--body":
		if attached || !p.attached {
			s.program = nil // in "sshpass -p X ssh -p 22", the second is a port
			s.value(password, i, literal)
		}
	case !strings.Contains(flag, "-no-") && !strings.Contains(flag, "-ask-"):
		if r := nameRole(flag); r != none && r != bearer {
			form := flagged
			if at(s.text, i-1) == '=' {
				form = literal
			}
			s.value(r, i, form)
		}
	}
}

func hasPrefixFold(text, prefix string) bool {
	return len(text) >= len(prefix) && strings.EqualFold(text[:len(prefix)], prefix)
}

func hasSuffixFold(text, suffix string) bool {
	return len(text) >= len(suffix) && strings.EqualFold(text[len(text)-len(suffix):], suffix)
}

// containsFold looks for a lower-case part in any case.
func containsFold(text, part string) bool {
	for i := 0; i+len(part) <= len(text); i++ {
		if text[i]|0x20 == part[0]|0x20 && strings.EqualFold(text[i:i+len(part)], part) {
			return true
		}
	}
	return false
}
