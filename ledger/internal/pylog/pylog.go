// Package pylog checks the activity logs of the Python N VION Protocol.
//
// There, entry_hash is the SHA-256 of prev_hash, a colon, and the other members
// as Python's json.dumps writes them with sorted keys and raw Unicode.
package pylog

import (
	"bufio"
	"bytes"
	"crypto/sha256"
	"encoding/hex"
	"errors"
	"io"
	"slices"
	"strings"

	"github.com/go-json-experiment/json/jsontext"
)

// Fault is what is wrong with the first bad entry.
type Fault string

func (f Fault) Error() string { return string(f) }

// Verify returns how many entries are good and the hash of the last of those.
// It calls tick now and then with the bytes read, and stops at its error.
func Verify(r io.Reader, maxLine int, tick func(int64) error) (entries uint64, head string, err error) {
	head = hashOf([]byte("N-VION-PROTOCOL-GENESIS"))
	lines := bufio.NewScanner(r)
	lines.Buffer(make([]byte, 64<<10), maxLine)
	var decoder jsontext.Decoder
	var read int64
	for blank := false; lines.Scan(); {
		read += int64(len(lines.Bytes()) + 1)
		line := bytes.TrimSpace(bytes.TrimPrefix(lines.Bytes(), []byte("\uFEFF")))
		if len(line) == 0 {
			blank = entries > 0
			continue
		}
		if blank {
			return entries, head, Fault("a blank line stands in its place")
		}
		decoder.Reset(bytes.NewBuffer(line))
		next, err := check(&decoder, head)
		if err == nil && entries%4096 == 0 {
			err = tick(read)
		}
		if err != nil {
			return entries, head, err
		}
		entries, head = entries+1, next
	}
	if errors.Is(lines.Err(), bufio.ErrTooLong) {
		return entries, head, Fault("the line is too long")
	}
	return entries, head, lines.Err()
}

func hashOf(b []byte) string {
	sum := sha256.Sum256(b)
	return hex.EncodeToString(sum[:])
}

// check returns the hash of the entry in d, which must follow head.
func check(d *jsontext.Decoder, head string) (string, error) {
	const malformed = Fault("the line is not one JSON object")
	if d.PeekKind() != '{' {
		return "", malformed
	}
	members, err := readMembers(d)
	if errors.Is(err, jsontext.ErrDuplicateName) {
		return "", Fault("it was edited: it has the same key twice")
	}
	if _, end := d.ReadToken(); err != nil || !errors.Is(end, io.EOF) {
		return "", malformed
	}
	var prev, claimed string
	members = slices.DeleteFunc(members, func(m member) bool {
		switch m.name {
		case "prev_hash":
			prev = string(m.value)
		case "entry_hash":
			claimed = string(m.value)
		default:
			return false
		}
		return true
	})
	hash := hashOf(appendObject([]byte(head+":"), members))
	switch {
	case prev != `"`+head+`"`:
		return "", Fault("its prev_hash is not the hash of the entry before: a line was deleted, moved or edited")
	case claimed != `"`+hash+`"`:
		return "", Fault("it was edited: its content does not match its entry_hash")
	}
	return hash, nil
}

type member struct {
	name  string
	value []byte // as Python writes it
}

func readMembers(d *jsontext.Decoder) (members []member, err error) {
	if _, err := d.ReadToken(); err != nil {
		return nil, err
	}
	for {
		token, err := d.ReadToken()
		if err != nil || token.Kind() == '}' {
			return members, err
		}
		m := member{name: token.String()}
		if m.value, err = appendValue(nil, d); err != nil {
			return nil, err
		}
		members = append(members, m)
	}
}

func appendObject(b []byte, members []member) []byte {
	slices.SortFunc(members, func(x, y member) int { return strings.Compare(x.name, y.name) })
	b = append(b, '{')
	for i, m := range members {
		if i > 0 {
			b = append(b, ", "...)
		}
		b, _ = jsontext.AppendQuote(b, m.name) // the decoder has checked the UTF-8
		b = append(append(b, ": "...), m.value...)
	}
	return append(b, '}')
}

func appendValue(b []byte, d *jsontext.Decoder) ([]byte, error) {
	if d.PeekKind() == '{' {
		members, err := readMembers(d)
		return appendObject(b, members), err
	}
	token, err := d.ReadToken()
	switch {
	case err != nil:
		return nil, err
	case token.Kind() == '"':
		return jsontext.AppendQuote(b, token.String())
	case token.Kind() != '[':
		return append(b, token.String()...), nil
	}
	b = append(b, '[')
	for separator := ""; d.PeekKind() != ']'; separator = ", " {
		if b, err = appendValue(append(b, separator...), d); err != nil {
			return nil, err
		}
	}
	_, err = d.ReadToken()
	return append(b, ']'), err
}
