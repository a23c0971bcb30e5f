package secrets

import (
	"slices"
	"strings"
)

// Sought reports whether a search for term is plainly one for credentials: it is
// the name of a variable that holds one, or the start of a provider's tokens.
// Names in source code, such as "token" or "PRIMARY_KEY", are not.
func Sought(term string, anyCase bool) bool {
	term = strings.TrimRight(term, "=: ")
	same := func(s string) bool { return s == term || anyCase && strings.EqualFold(s, term) }
	if slices.ContainsFunc(shapes[:], func(s shape) bool {
		return same(s.prefix) || len(term) > len("pypi") && same(strings.TrimRight(s.prefix, "_-"))
	}) {
		return true
	}
	if term = strings.Trim(term, "_"); slices.ContainsFunc(soughtWords, same) {
		return true
	}
	has := classesOf(term)
	if has&^word != 0 || has&lower != 0 && !anyCase {
		return false
	}
	r := nameRole(strings.ToUpper(term))
	return r == credential || has&lower == 0 && (r == password || r == vague)
}

var soughtWords = []string{
	"KEY", "TOKEN", "SECRET", "PASSWORD", "PASSWD", "CREDENTIAL", "CREDENTIALS", "PRIVATE KEY",
	"AWS", "AWS_SECRET", "AWS_ACCESS_KEY_ID", "DATABASE_URL", "VION_AUTH",
}
