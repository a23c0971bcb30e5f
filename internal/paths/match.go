package paths

import (
	"strings"

	"github.com/bmatcuk/doublestar/v4"
)

// wildcardAt returns the place of the first wildcard in pattern, or -1.
func wildcardAt(pattern string) int {
	for i := 0; i < len(pattern); i++ {
		switch pattern[i] {
		case '\\':
			i++
		case '*', '?', '[', '{':
			return i
		case '@', '+', '!':
			if strings.HasPrefix(pattern[i+1:], "(") {
				return i
			}
		}
	}
	return -1
}

func hasWildcard(pattern string) bool { return wildcardAt(pattern) >= 0 }

// splitPattern separates the literal folder that pattern starts with from the rest.
func splitPattern(pattern string) (dir, rest string) {
	at := wildcardAt(pattern)
	if at < 0 {
		return unescape(pattern), ""
	}
	slash := strings.LastIndexByte(pattern[:at], '/')
	return unescape(pattern[:slash+1]), pattern[slash+1:]
}

func escape(literal string) string {
	if !strings.ContainsAny(literal, `*?[{(\`) {
		return literal
	}
	var b strings.Builder
	for _, c := range []byte(literal) {
		if strings.IndexByte(`*?[{(\`, c) >= 0 {
			b.WriteByte('\\')
		}
		b.WriteByte(c)
	}
	return b.String()
}

func unescape(pattern string) string {
	if !strings.Contains(pattern, `\`) {
		return pattern
	}
	var b strings.Builder
	for i := 0; i < len(pattern); i++ {
		if pattern[i] == '\\' && i+1 < len(pattern) {
			i++
		}
		b.WriteByte(pattern[i])
	}
	return b.String()
}

// A matcher is a pattern for one name. It never matches less than a shell would.
type matcher string

func newMatcher(pattern string) matcher {
	// What the library cannot match, or not quickly, widens to a star.
	from := len(pattern)
	for _, opening := range []string{"[[:", "[![:", "[^[:", "[]", "[!]", "[^]", "@(", "+(", "!(", "?(", "*("} {
		if i := strings.Index(pattern, opening); i >= 0 {
			from = min(from, wildcardAt(pattern[:i]+"*"))
		}
	}
	if strings.Count(pattern, "{") > 4 || len(pattern) > 1024 {
		from = min(from, wildcardAt(pattern))
	}
	if from >= 0 && from < len(pattern) {
		tail := pattern[strings.LastIndexAny(pattern, ")]}*?")+1:]
		pattern = pattern[:from] + "*" + tail
	}
	if !doublestar.ValidatePattern(pattern) {
		pattern = strings.NewReplacer("[", "?", "{", "?", "}", "?", `\`, "*").Replace(pattern)
	}
	return matcher(pattern)
}

func (m matcher) match(name string) bool { return doublestar.MatchUnvalidated(string(m), name) }

// matchesAll reports whether a pattern selects by nothing but having a name: *, .*, *.*, .[!.]*, **/*.
func matchesAll(pattern string) bool {
	return strings.Contains(pattern, "*") && strings.Trim(pattern, "*?.[]!^/") == "" || strings.HasPrefix(pattern, "!(")
}
