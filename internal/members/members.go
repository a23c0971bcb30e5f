// Package members appends the members of a JSON object to a buffer. Every
// decision writes an entry and a verdict, and encoding those by reflection costs
// more than judging the action does.
//
// A key is given with its quotes and colon. Each member is followed by a comma,
// which [Close] drops. Zero values are left out.
package members

import (
	"strconv"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"
)

// Close ends an object or array with its bracket.
func Close(b []byte, bracket byte) []byte {
	if b[len(b)-1] == ',' {
		b = b[:len(b)-1]
	}
	return append(b, bracket, ',')
}

// Text appends a string.
func Text(b []byte, key, s string) []byte {
	if s == "" {
		return b
	}
	b, _ = jsontext.AppendQuote(append(b, key...), s) // the error only says that bad UTF-8 was replaced
	return append(b, ',')
}

// List appends an array of strings, even an empty one.
func List(b []byte, key string, list []string) []byte {
	b = append(append(b, key...), '[')
	for _, s := range list {
		b = Text(b, "", s)
	}
	return Close(b, ']')
}

// Count appends a number, even zero.
func Count(b []byte, key string, n uint64) []byte {
	return append(strconv.AppendUint(append(b, key...), n, 10), ',')
}

// Number appends a number.
func Number(b []byte, key string, n uint64) []byte {
	if n == 0 {
		return b
	}
	return Count(b, key, n)
}

// Flag appends true.
func Flag(b []byte, key string, set bool) []byte {
	if !set {
		return b
	}
	return append(append(b, key...), "true,"...)
}

// Raw checks a caller's JSON and appends it on one line.
func Raw(b []byte, key string, data []byte) ([]byte, error) {
	if len(data) == 0 {
		return b, nil
	}
	b, err := jsontext.AppendFormat(append(b, key...), data, jsontext.AllowInvalidUTF8(true))
	return append(b, ','), err
}

// Value appends any value, by reflection.
func Value(b []byte, key string, v any) ([]byte, error) {
	data, err := json.Marshal(v, json.Deterministic(true), jsontext.AllowInvalidUTF8(true))
	return append(append(append(b, key...), data...), ','), err
}
