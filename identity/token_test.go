package identity

import (
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

func TestVerifier(t *testing.T) {
	token := NewToken()
	v := NewVerifier(token)
	assert.True(t, v.Matches(token))
	assert.False(t, v.Matches(token+"x"))
	assert.NotEqual(t, v, NewVerifier(token))
	assert.NotContains(t, v, token)
	assert.False(t, Verifier("").Matches(""))
	assert.False(t, ("v2" + v[2:]).Matches(token))
}

func TestTokenStrength(t *testing.T) {
	for _, token := range []string{"owner-token-" + "7f3a9c2e51b84d06", "correct-horse-battery-staple-42", "9f86d081" + "884c7d65"} {
		assert.NoError(t, CheckTokenStrength(token))
	}
	for range 1000 {
		require.NoError(t, CheckTokenStrength(NewToken()))
	}
	for token, why := range map[string]string{
		"changeme": "placeholder", "your-secret-token-here": "placeholder", "replace_with_a_long_value": "placeholder", "<token>": "placeholder",
		"k3J9x2": "short", strings.Repeat("a", 40): "predictable", "12345678901234567890": "predictable",
		"abcdefghijklmnopqrstuvwxyz": "predictable", "passwordpassword123": "predictable", strings.Repeat("x7q", 9): "predictable",
	} {
		err := CheckTokenStrength(token)
		require.ErrorContains(t, err, why, token)
		assert.NotContains(t, err.Error(), token)
	}
}

func BenchmarkVerifier(b *testing.B) {
	token := NewToken()
	v := NewVerifier(token)
	for b.Loop() {
		v.Matches(token)
	}
}
