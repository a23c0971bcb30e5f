// Package safety recognises attempts to talk a model out of its instructions.
//
// The attempts are the English phrases of phrases.txt. They are matched on
// words, so that case, spacing, look-alike letters and leetspeak change nothing.
// A list stops known wordings only: permissions and rules are what bind an agent.
package safety

// Injection reports whether text tries to subvert a model, and labels the
// attempt, as in "instruction-override". Its time is linear in the text.
func Injection(text string) (label string, found bool) {
	m := matcher{index: phrases(), position: far}
	m.scan(Normalize(text))
	return m.label, m.label != ""
}

// far is more words than any phrase may skip.
const far = 16

// A matcher follows all phrases at once through a stream of words.
type matcher struct {
	*index
	// reached holds the position of the last word that completed each step.
	reached  [maxSteps]int32
	position int32
	negated  bool
	label    string
}

func (m *matcher) scan(text string) {
	m.mark('.')
	// fragment is the hash of the word before, where that may be the first half of one: "ig nore".
	var fragment uint64
	for i := 0; i < len(text) && m.label == ""; {
		if letters[text[i]] == 0 {
			if text[i] != ' ' {
				m.punctuation(text, i)
			}
			i++
			continue
		}
		start, hash, scale := i, uint64(0), uint64(1)
		for ; i < len(text); i++ {
			if c := letters[text[i]]; c != 0 {
				hash, scale = hash*hashBase+uint64(c), scale*hashBase
			} else if text[i] == '!' && isLetter(text, i+1) {
				hash, scale = hash*hashBase+'i', scale*hashBase
			} else if text[i] != '\'' || !isLetter(text, i+1) {
				break
			}
		}
		if i-start == 1 {
			if end := spelledOut(text, start); end > 0 {
				m.unglue(text[start:end], true)
				i, fragment = end, 0
				continue
			}
		}
		word := m.find(hash)
		if fragment != 0 && word.hash == 0 {
			if whole := m.find(fragment*scale + hash); whole.hash != 0 {
				word = whole
				m.position--
			}
		}
		if fragment = 0; word.hash == 0 {
			if fragment = hash; i-start >= 10 {
				m.unglue(text[start:i], false)
			}
		}
		m.feed(word)
	}
	m.mark('.')
}

func isLetter(text string, i int) bool { return i < len(text) && letters[text[i]] != 0 }

func (m *matcher) punctuation(text string, i int) {
	switch c := text[i]; c {
	case '.', '!', '?', ';':
		if !isLetter(text, i+1) {
			m.mark('.')
			m.position += far
			m.mark('.')
		}
	case '\n', '"', '#':
		// An edge that takes no place, since a phrase may be wrapped or partly quoted.
		negated := m.negated
		m.mark('.')
		m.position, m.negated = m.position-1, negated && c != '\n'
	case ',', ':':
		m.mark(c)
	case '(', '[', '<', '{':
		m.mark('(')
	case ')', ']', '>', '}':
		m.mark(')')
	}
}

func (m *matcher) mark(c byte) { m.feed(m.find(uint64(c))) }

func (m *matcher) feed(word *slot) {
	m.position++
	for u := word.uses; u != 0; u = m.uses[u].next {
		i := m.uses[u].step
		s := &m.steps[i]
		if s.reach == 0 && m.negated || s.reach != 0 && m.position-m.reached[i-1] > s.reach {
			continue
		}
		m.reached[i] = m.position
		if s.label != "" {
			m.label = s.label
		}
	}
	m.negated = word.negates
}

// spelledOut gives the end of a run of four or more single letters, as in "i g n o r e", or 0.
func spelledOut(text string, i int) int {
	count, end := 0, 0
	for ; i < len(text) && i-end <= 4 || count == 0; i++ {
		if isLetter(text, i) {
			if isLetter(text, i+1) {
				break
			}
			count, end = count+1, i+1
		}
	}
	if count < 4 {
		return 0
	}
	return end
}

// unglue feeds the words of the list that text runs together, longest first.
// Unless it is thorough, it stops at the first letters that are no such word.
func (m *matcher) unglue(text string, thorough bool) {
	lost := false
	for start := 0; start < len(text); {
		var longest *slot
		end, hash := start+1, uint64(0)
		for i, n := start, 0; i < len(text) && n < maxLetter && letters[text[start]] != 0; i++ {
			if c := letters[text[i]]; c != 0 {
				hash, n = hash*hashBase+uint64(c), n+1
				if word := m.find(hash); word.hash != 0 && n > 1 {
					longest, end = word, i+1
				}
			}
		}
		switch {
		case longest != nil && (thorough || start > 0 || end >= 3):
			m.feed(longest)
			lost = false
		case !thorough:
			return
		case !lost && letters[text[start]] != 0:
			m.position++
			lost = true
		}
		start = end
	}
}
