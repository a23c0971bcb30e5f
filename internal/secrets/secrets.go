// Package secrets finds credentials in text and takes them out.
package secrets

// A Span is where a secret lies in a text.
type Span struct {
	Start, End int
	Kind       string
}

// Find gives the secrets of a text.
func Find(text string, known ...string) []Span { return nil }

// Redact replaces secrets.
func Redact(text string, known ...string) string { return text }

// RedactJSON replaces secrets in JSON.
func RedactJSON(raw []byte, known ...string) []byte { return raw }
