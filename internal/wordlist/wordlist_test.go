package wordlist

import (
	"testing"

	"github.com/stretchr/testify/assert"
)

func TestOnlyWholeWordsAreFound(t *testing.T) {
	const list = "reread read ready #read"
	for word, want := range map[string]int{"reread": 0, "read": 1, "ready": 2, "#read": 3, "ead": -1, "rea": -1, "read ready": -1, "": -1} {
		assert.Equal(t, want, Index(list, word), word)
		assert.Equal(t, want >= 0, Has(list, word), word)
	}
}
