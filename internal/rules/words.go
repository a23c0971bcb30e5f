package rules

import (
	"errors"
	"fmt"
	"slices"
	"strings"
	"sync"

	"github.com/vion-runtime/vion/constitution/effect"
)

const (
	allVerbs = effect.Instruct<<1 - 1
	allKinds = effect.Agent<<1 - 1
	allMarks = effect.Described<<1 - 1

	maxAlternatives = 256
)

func names(set fmt.Stringer) []string { return strings.Fields(set.String()) }

// vocabulary holds the names of verbs, kinds and marks, each in bit order.
var vocabulary = sync.OnceValue(func() [3][]string { return [3][]string{names(allVerbs), names(allKinds), names(allMarks)} })

// A word is a set of verbs, of kinds or of marks, any of which will do.
type word struct {
	verbs effect.Verb
	kinds effect.Kind
	marks effect.Marks
}

func parseWord(text string) (w word, err error) {
	known := vocabulary()
	for name := range strings.SplitSeq(strings.ToLower(text), "/") {
		if i := slices.Index(known[0], name); i >= 0 {
			w.verbs |= 1 << i
		} else if i := slices.Index(known[1], name); i >= 0 {
			w.kinds |= 1 << i
		} else if i := slices.Index(known[2], name); i >= 0 {
			w.marks |= 1 << i
		} else {
			return w, Unknown("verb, kind or mark", name, slices.Concat(known[:]...))
		}
	}
	if w.verbs != 0 && (w.kinds != 0 || w.marks != 0) || w.kinds != 0 && w.marks != 0 {
		return w, fmt.Errorf(`%.40q mixes verbs, kinds and marks: put a space between them, or "or"`, text)
	}
	return w, nil
}

// narrow adds a word to each pattern. A pattern needs all of its marks, so a choice of marks multiplies them.
func (w word) narrow(patterns []effect.Pattern) (narrowed []effect.Pattern, err error) {
	for _, p := range patterns {
		if w.verbs != 0 && p.Verbs != 0 || w.kinds != 0 && p.Kinds != 0 {
			return nil, errors.New(`an effect has one verb and one kind: write a choice as "write/delete"`)
		}
		p.Verbs, p.Kinds = p.Verbs|w.verbs, p.Kinds|w.kinds
		if w.marks == 0 {
			narrowed = append(narrowed, p)
		}
		for rest := w.marks; rest != 0; rest &= rest - 1 {
			marked := p
			marked.Marks |= rest & -rest
			narrowed = append(narrowed, marked)
		}
	}
	if len(narrowed) > maxAlternatives {
		return nil, fmt.Errorf("the marks combine in more than %d ways", maxAlternatives)
	}
	return narrowed, nil
}

// effect reads words such as "write/delete file not workspace".
func (p *parser) effect() (*Condition, error) {
	if p.ends(0) {
		return nil, fmt.Errorf("a condition is missing before %q", p.peek(0).text)
	}
	patterns := []effect.Pattern{{}}
	for !p.ends(0) {
		negate := p.take("not")
		t := p.next()
		w, err := parseWord(t.text)
		switch {
		case err != nil && (t.quoted || strings.ContainsAny(t.text, ".*~") || t.is("target")):
			return nil, fmt.Errorf(`%.40q is not a verb, kind or mark: for a path or a host, add: and target matches "GLOB"`, t.text)
		case err != nil:
			return nil, err
		case negate && w.marks == 0:
			return nil, fmt.Errorf(`only a mark can follow "not" here: write "and not %s"`, t.text)
		case negate:
			for i := range patterns {
				patterns[i].Not |= w.marks
			}
		default:
			if patterns, err = w.narrow(patterns); err != nil {
				return nil, err
			}
		}
	}
	return Matching(patterns...), nil
}

// effectField reads the long forms: verb == delete, kind in [file, host], marks contains secret.
func effectField(f field, op operator, values []string) (*Condition, error) {
	if op != equals && op != contains {
		return nil, fmt.Errorf("%s cannot test %s: use ==, !=, in or contains", op, f.name)
	}
	known := vocabulary()[f.source-verbField]
	for _, v := range values {
		if !slices.Contains(known, strings.ToLower(v)) {
			return nil, Unknown(strings.TrimSuffix(f.name, "s"), v, known)
		}
	}
	w, err := parseWord(strings.Join(values, "/"))
	if err != nil {
		return nil, err
	}
	patterns, err := w.narrow([]effect.Pattern{{}})
	return Matching(patterns...), err
}

// Describe reads the words of one effect, such as "send host external".
func Describe(text string) (e effect.Effect, err error) {
	for name := range strings.FieldsSeq(text) {
		w, err := parseWord(name)
		if err != nil {
			return e, err
		}
		e.Verb, e.Kind, e.Marks = e.Verb|w.verbs, e.Kind|w.kinds, e.Marks|w.marks
	}
	if e.Verb == 0 || e.Verb&(e.Verb-1) != 0 || e.Kind&(e.Kind-1) != 0 {
		return e, fmt.Errorf("an effect needs one verb (%s) and at most one kind", strings.Join(vocabulary()[0], ", "))
	}
	return e, nil
}
