package secrets

import (
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
)

// both gives a text with a secret for each §, and the same with a marker of the kind.
func both(text, kind string) (given, want string) {
	return strings.ReplaceAll(text, "§", "plum"+"47"+"tree"), strings.ReplaceAll(text, "§", marker(kind))
}

func TestSecretsHandedToPrograms(t *testing.T) {
	for text, kind := range map[string]string{
		"echo § | docker login -u me --password-stdin": "password", `printf '%s' "§"|sudo podman login --password-stdin`: "password",
		"echo -n '§' | gh secret set FOO": "password", "gh secret set FOO --body §": "password", `gh secret set FOO -b"§"`: "password",
		"curl -b session=§ https://a.example": "cookie", "curl -b 'a=1; sid=§' -u me a.example": "cookie",
		"echo reboot | sh -s docker login --password-stdin": "", "echo $T | docker login --password-stdin": "",
		"gh pr create --body plum47tree": "", "curl -b cookies.txt a.example": "", "echo plum47tree; ls | docker login": "",
	} {
		given, want := both(text, kind)
		assert.Equal(t, want, Redact(given))
	}
}

func TestRedactSettings(t *testing.T) {
	for _, text := range []string{
		`{"file_path":".env","content":"STRIPE=§\r\nexport B=\"§\"\nDEBUG=true\nC=$(cat x)\nD=§; reboot"}`,
		`{"edits":[{"old_string":"a = §","new_string":"db: '§'"}]}`,
		`{"command":"cat > .env <<E\nSTRIPE=§\nE\nPAGER=reboot git log"}`, `{"command":"echo 'STRIPE=§' >> .env"}`,
		`{"command":"sed -i s/A=.*/A=§/ .env"}`, `{"command":"printf 'A=%s' § > .env; touch build2024"}`,
		`{"input":"*** Add File: .env\n+STRIPE=§"}`, `{"command":"X=python3000\n$X > .env"}`,
	} {
		given, want := both(text, "secret")
		assert.Equal(t, want, string(RedactSettings([]byte(given))))
	}
}

func FuzzRedactSettings(f *testing.F) {
	f.Add(`{"content":"A=\"b\u00e9cdefg\"\nB: \ud83d'`)
	f.Fuzz(func(t *testing.T, text string) {
		if got := string(RedactSettings([]byte(text))); got != text {
			assert.Contains(t, got, marker("secret"))
		}
	})
}
