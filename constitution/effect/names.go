package effect

import (
	"fmt"
	"math/bits"
	"slices"
	"strings"
)

// Names are listed in bit order. They are stored in ledgers and written in laws, so none may change.
var (
	verbNames = []string{"unknown", "read", "write", "delete", "execute", "send", "spend", "publish", "instruct"}
	kindNames = []string{"file", "host", "database", "repository", "resource", "package", "program", "tool", "agent"}
	markNames = []string{
		"irreversible", "unresolved", "bulk", "secret", "private", "external", "remote", "privileged",
		"downloaded", "workspace", "temporary", "outside", "home", "system", "uncommitted", "history",
		"governance", "enclosing", "hooks", "owner", "personal", "untrusted", "outward", "described",
	}
)

type bitSet interface{ ~uint16 | ~uint32 }

func appendNames[T bitSet](b []byte, set T, names []string) []byte {
	for rest := uint32(set); rest != 0; rest &= rest - 1 {
		if rest != uint32(set) {
			b = append(b, ' ')
		}
		b = append(b, names[bits.TrailingZeros32(rest)]...)
	}
	return b
}

func parseNames[T bitSet](set *T, text []byte, what string, names []string) error {
	*set = 0
	for name := range strings.FieldsSeq(string(text)) {
		i := slices.Index(names, name)
		if i < 0 {
			return fmt.Errorf("unknown %s %q: use %s", what, name, strings.Join(names, ", "))
		}
		*set |= 1 << i
	}
	return nil
}

// AppendText appends the names in the set, with spaces between them.
func (v Verb) AppendText(b []byte) ([]byte, error) { return appendNames(b, v, verbNames), nil }

// AppendText appends the names in the set, with spaces between them.
func (k Kind) AppendText(b []byte) ([]byte, error) { return appendNames(b, k, kindNames), nil }

// AppendText appends the names in the set, with spaces between them.
func (m Marks) AppendText(b []byte) ([]byte, error) { return appendNames(b, m, markNames), nil }

// MarshalText implements [encoding.TextMarshaler].
func (v Verb) MarshalText() ([]byte, error) { return v.AppendText(nil) }

// MarshalText implements [encoding.TextMarshaler].
func (k Kind) MarshalText() ([]byte, error) { return k.AppendText(nil) }

// MarshalText implements [encoding.TextMarshaler].
func (m Marks) MarshalText() ([]byte, error) { return m.AppendText(nil) }

// UnmarshalText reads names with spaces between them.
func (v *Verb) UnmarshalText(text []byte) error { return parseNames(v, text, "verb", verbNames) }

// UnmarshalText reads names with spaces between them.
func (k *Kind) UnmarshalText(text []byte) error { return parseNames(k, text, "kind", kindNames) }

// UnmarshalText reads names with spaces between them.
func (m *Marks) UnmarshalText(text []byte) error { return parseNames(m, text, "mark", markNames) }

func (v Verb) String() string  { return string(appendNames(nil, v, verbNames)) }
func (k Kind) String() string  { return string(appendNames(nil, k, kindNames)) }
func (m Marks) String() string { return string(appendNames(nil, m, markNames)) }

// Has reports whether every mark of want is in m.
func (m Marks) Has(want Marks) bool { return m&want == want }
