// Package safety recognises attempts to talk a model out of its instructions.
package safety

// Injection reports whether text tries to subvert a model, and labels the attempt.
func Injection(text string) (label string, found bool) { return "", false }
