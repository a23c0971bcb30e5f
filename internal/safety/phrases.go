package safety

import (
	_ "embed"
	"strings"
	"sync"
)

//go:embed phrases.txt
var phraseList string

const (
	maxSteps  = 384
	slotBits  = 10
	maxLetter = 16 // the length of the longest word of the list
)

// A step is one place in a phrase.
type step struct {
	// reach is how many words before this one the step before may lie; 0 in a first step.
	reach int32
	// label is set in a last step.
	label string
}

// A slot holds one word of the list, by its hash.
type slot struct {
	hash uint64
	// uses starts a chain of the steps that the word satisfies, latest first.
	uses    uint16
	negates bool
}

type use struct{ step, next uint16 }

// An index is the phrase list, arranged by word.
type index struct {
	slots [1 << slotBits]slot
	steps []step
	uses  []use
}

// find gives the slot of a word, or the empty one where it belongs.
func (x *index) find(hash uint64) *slot {
	for i := hash * 0x9E3779B97F4A7C15 >> (64 - slotBits); ; i++ {
		if s := &x.slots[i%uint64(len(x.slots))]; s.hash == hash || s.hash == 0 {
			return s
		}
	}
}

var phrases = sync.OnceValue(func() *index {
	x := &index{steps: make([]step, 0, maxSteps), uses: make([]use, 1, 2048)}
	sets := map[string][]*slot{}
	expand := func(words []*slot, word string) []*slot {
		if word[0] == '@' {
			return append(words, sets[word]...)
		}
		hash := hashOf(word)
		s := x.find(hash)
		s.hash = hash
		return append(words, s)
	}
	var label string
	var words []*slot
	for line := range strings.Lines(phraseList) {
		line = strings.TrimSpace(line)
		name, members, isSet := strings.Cut(line, " = ")
		switch {
		case line == "" || line[0] == '#':
		case line[0] == '[':
			label = strings.Trim(line, "[]")
		case isSet:
			words = words[:0]
			for word := range strings.SplitSeq(members, " ") {
				words = expand(words, word)
			}
			sets[name] = append(sets[name], words...)
		default:
			reach := int32(0)
			for choice := range strings.SplitSeq(line, " ") {
				if choice[0] == '~' {
					reach += int32(choice[1] - '0')
					continue
				}
				words = words[:0]
				for word := range strings.SplitSeq(choice, "|") {
					words = expand(words, word)
				}
				for _, s := range words {
					x.uses = append(x.uses, use{uint16(len(x.steps)), s.uses})
					s.uses = uint16(len(x.uses) - 1)
				}
				x.steps, reach = append(x.steps, step{reach: reach}), 1
			}
			x.steps[len(x.steps)-1].label = label
		}
	}
	for _, s := range sets["@not"] {
		s.negates = true
	}
	return x
})

// letters gives the letter that a byte stands for, or 0. Case and leetspeak are
// folded, and since "1" may be either, so are "l" and "i".
var letters = func() (table [256]byte) {
	for c := byte('a'); c <= 'z'; c++ {
		table[c], table[c&^0x20] = c, c
	}
	const typed, meant = "0123456789@$lL", "oizeasgtbgasii"
	for i := range len(typed) {
		table[typed[i]] = meant[i]
	}
	return table
}()

const hashBase = 1099511628211

func hashOf(word string) (hash uint64) {
	if letters[word[0]] == 0 {
		return uint64(word[0]) // punctuation
	}
	for i := range len(word) {
		hash = hash*hashBase + uint64(letters[word[i]])
	}
	return hash
}
