package identity

import (
	"crypto/hmac"
	"crypto/rand"
	"crypto/sha256"
	"encoding/hex"
	"errors"
	"fmt"
	"slices"
	"strings"
	"unicode"
)

const (
	minTokenLength = 16
	// minSurprises is how many characters of a token must not follow from those before them.
	minSurprises   = 8
	verifierPrefix = "v1:"
)

// NewToken makes a token with 130 random bits.
func NewToken() string { return "vion_" + rand.Text() }

// A Verifier recognises a token without holding it, and may be stored:
// "v1:SALT:MAC", where MAC is the hexadecimal HMAC-SHA256 of the token keyed by
// SALT. A fast hash is enough because tokens are not guessable. The zero
// Verifier, and one of another version, matches nothing.
type Verifier string

// NewVerifier makes a Verifier of a token, with a fresh salt.
func NewVerifier(token string) Verifier {
	salt := rand.Text()
	return Verifier(verifierPrefix + salt + ":" + string(digest(salt, token)))
}

// Matches reports whether v was made from token. Its time does not depend on how close a guess is.
func (v Verifier) Matches(token string) bool {
	rest, ok := strings.CutPrefix(string(v), verifierPrefix)
	salt, want, _ := strings.Cut(rest, ":")
	return ok && token != "" && hmac.Equal(digest(salt, token), []byte(want))
}

func digest(salt, token string) []byte {
	mac := hmac.New(sha256.New, []byte(salt))
	mac.Write([]byte(token))
	return hex.AppendEncode(nil, mac.Sum(nil))
}

// Marks of a value copied from an example, spelt without separators.
var placeholderMarks = []string{
	"changeme", "changethis", "changeit", "replaceme", "replacewith", "replacethis", "placeholder", "goeshere",
	"tokenhere", "secrethere", "keyhere", "valuehere", "passwordhere", "yoursecret", "yourtoken", "yourauth",
	"yoursecure", "yourown", "yourstrong", "yourvion", "yourrandom", "yourlong", "yourapi", "insertyour", "changeinprod",
}

// What a guesser tries first: each of these counts as a single character.
var stockWords = []string{
	"password", "passw0rd", "qwertyuiop", "qwerty", "asdfghjkl", "asdfgh", "zxcvbnm", "letmein", "iloveyou", "welcome",
	"default", "example", "secret", "secure", "sample", "token", "admin", "owner", "super", "dummy", "vion", "auth", "test",
}

// CheckTokenStrength says why a token is too easy to guess. The error never holds the token.
func CheckTokenStrength(token string) error {
	token = strings.TrimSpace(token)
	if token == "" {
		return errors.New("the token is empty")
	}
	bare := strings.Map(func(r rune) rune {
		if strings.ContainsRune("-_. ", r) {
			return -1
		}
		return unicode.ToLower(r)
	}, token)
	bracketed := slices.Contains([]string{"<>", "[]", "{}", "$}"}, token[:1]+token[len(token)-1:]) && !strings.ContainsAny(token, "0123456789")
	if bracketed || slices.ContainsFunc(placeholderMarks, func(mark string) bool { return strings.Contains(bare, mark) }) {
		return errors.New("the token is a placeholder; use a random one")
	}
	if len([]rune(token)) < minTokenLength {
		return fmt.Errorf("the token is too short; use at least %d characters", minTokenLength)
	}
	for i, word := range stockWords {
		bare = strings.ReplaceAll(bare, word, string(rune(0xE000+2*i)))
	}
	if surprises([]rune(bare)) < minSurprises {
		return errors.New("the token is too predictable (repeats, sequences or stock words); use a random one")
	}
	return nil
}

// surprises counts the characters that neither continue a run, as in "aaa" or
// "123", nor complete a triple that came before.
func surprises(token []rune) int {
	count := 0
	seen := map[[3]rune]bool{}
	for i := range token {
		if i >= 2 {
			triple := [3]rune(token[i-2 : i+1])
			step := triple[2] - triple[1]
			if seen[triple] || step*step <= 1 && step == triple[1]-triple[0] {
				continue
			}
			seen[triple] = true
		}
		count++
	}
	return count
}
