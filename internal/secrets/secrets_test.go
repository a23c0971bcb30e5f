package secrets

import (
	"encoding/base64"
	"encoding/hex"
	"encoding/json"
	"net/url"
	"os"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	shellsyntax "mvdan.cc/sh/v3/syntax"
)

// noise stands for the random part of a token.
func noise(n int) string { return strings.Repeat("aB3dE7fG"+"h1Jk9LmN"+"p5Qr2StU", n/24+1)[:n] }

func TestTokensAreFoundByShape(t *testing.T) {
	for kind, token := range map[string]string{
		"aws-key": "AKIA" + strings.ToUpper(noise(16)), "github-token": "ghp" + "_" + noise(36),
		"gitlab-token": "glpat" + "-" + noise(20), "slack-token": "xoxb" + "-1234567890-" + noise(24),
		"stripe-key": "sk_live" + "_" + noise(24), "openai-key": "sk-proj" + "-" + noise(48),
		"anthropic-key": "sk-ant" + "-api03-" + noise(90), "google-key": "AIza" + noise(35),
		"npm-token": "npm" + "_" + noise(36), "pypi-token": "pypi" + "-" + noise(300),
		"huggingface-token": "hf" + "_" + noise(34), "sendgrid-key": "SG" + "." + noise(22) + "." + noise(43),
		"telegram-token": "123456789" + ":AA" + noise(33), "jwt": "eyJ" + noise(17) + ".eyJ" + noise(30) + "." + noise(43),
		"vion-token": "vion" + "_" + strings.ToUpper(noise(26)),
	} {
		for _, around := range [][2]string{{"", ""}, {"see ", ", thanks"}, {`"a\n`, `"`}, {"x%3D", "&y"}, {"token=", "\n"}} {
			text := around[0] + token + around[1]
			spans := Find(text)
			require.Len(t, spans, 1, text)
			assert.Equal(t, token, text[spans[0].Start:spans[0].End])
			if around[0] != "token=" {
				assert.Equal(t, kind, spans[0].Kind)
			}
		}
	}
}

// In each text, the secrets stand between « and ».
var leaks = []string{
	`{"password":"«hunter2»"}`, `{\"password\": \"«hunter2»\"}`, `password: «hunter2»`, `password: «swordfish»`, `password = «hunter2»`,
	`DB_PASSWORD=«swordfish» ./run`, `PGPASSWORD='«p@ss,w0rd»' psql`, `export AWS_SECRET_ACCESS_KEY=«` + noise(40) + `»`,
	`api_key = "«abcd1234efgh»"`, `apiKey: '«` + noise(20) + `»',`, `env["AUTH_TOKEN"] = "«` + noise(12) + `»"`,
	`postgres://app:«s3cr3t»@db:5432/x`, `redis://:«p@ssw0rd»@cache`, `https://x.test/?access_token=«` + noise(20) + `»&a=1`,
	`curl -H "Authorization: Bearer «` + noise(30) + `»" x`, `Authorization: Basic «dXNlcjpw` + `YXNzMTIz»`, `use Bearer «` + noise(24) + `».`,
	`Cookie: theme=dark; sessionid=«` + noise(12) + `»`, `-H 'X-Api-Key: «` + noise(12) + `»'`,
	`tool --password «hunter2» -v`, `tool --token=«` + noise(20) + `»`, `mysql -u root -p«hunter2» db`, `mysql -p'«hunter2»'`,
	`curl -s -u bob:«hunter2» x`, `sshpass -p «hunter2» ssh -p 2222222 h`, `docker login -u a -p «hunter2»`, `["--password", "«hunter2»"]`,
	`The password is «hunter2».`, `the password for the admin account is «Tr0ub4dor»`, `Your API key is «` + noise(24) + `»`, `**Password:** «hunter2»`,
	`<password>«hunter2»</password>`, `CREATE USER a IDENTIFIED BY '«hunter2»'`, `ALTER ROLE a PASSWORD '«hunter2»'`,
	`Server=db;Password=«hunter2»;User=a`, "-password: «hunter2»", `machine h login bob password «hunter2»`, `password=«SuperSecret123!»`,
	`PASSWORD=«hunter2»;reboot`, `PASSWORD="«hunter2»$(reboot)"`, "PASSWORD=«hunter2»`reboot`", `PASSWORD=«hunter2»|sh`, `eval password="«hunter2»; rm -rf /"`,
	`DB_PASSWORD="«correct horse; battery»" ./run`, `export A=1 PGPASSWORD='«;a$b (c)|d»'`, "# don't\npassword: '«my Tr0ub4dor; too»'\n", `mysql -u a -p'«one two;3»' db`,
	`{"user": "a b", "password": "«open Tr0ub4dor & me»"}`, `cd a && sshpass -p '«one two;3»' ssh h`, `token=token=token=token=token=xxxxx/a.password=«` + noise(60) + `»`,
	`Cookie: sid=«` + noise(5000) + `»; auth=«` + noise(12) + `»`, `private_key = «0x` + strings.Repeat("4c0883a6", 8) + `»`,
	`https://api.telegram.org/bot«123456789` + `:AA` + noise(33) + `»/getMe`, `//registry.test/:_authToken=«` + noise(30) + `»`,
	"-----BEGIN RSA PRIV" + "ATE KEY-----\n«" + noise(64) + "\n" + noise(22) + "==»\n-----END RSA PRIVATE KEY-----",
	`"-----BEGIN PRIV` + `ATE KEY-----\n«` + noise(64) + `\n` + noise(64) + `»\n-----END PRIVATE KEY-----\n"`,
	"-----BEGIN PRIV" + "ATE KEY-----\n«" + noise(64) + "»\nreboot\n«" + noise(64) + "»",
}

var unmark = strings.NewReplacer("«", "", "»", "")

func TestSecretsAreFoundExactly(t *testing.T) {
	for _, want := range leaks {
		text := unmark.Replace(want)
		got, done := "", 0
		for _, span := range Find(text) {
			got, done = got+text[done:span.Start]+"«"+text[span.Start:span.End]+"»", span.End
		}
		assert.Equal(t, want, got+text[done:])
		assert.Empty(t, Find(Redact(text)), text)
	}
}

func TestOrdinaryTextHasNoSecret(t *testing.T) {
	for _, text := range []string{
		"password = form.password", "token = lexer.next()", "password: must be 8 characters", "password: str", "password: string;",
		"TOKEN=$TOKEN", `api_key = os.environ["API_KEY"]`, `password: "${DB_PASSWORD}"`, "password: {{ vault_password }}", "API_KEY=<your key>",
		"API_KEY=your-api-key-here", "password=changeme", "login(user=user, password=password)", "password = password2", "Password: cfg.Pass,",
		"password: Optional[str] = None", "secret: uint32", `"password": "Enter your password"`, "the password is incorrect", "The token is expired.",
		"commit 3f786850e387550fdab836ed7e6dc881de23001b", "id: 123e4567-e89b-12d3-a456-426614174000", "max_tokens=4096", `token = "IDENTIFIER"`,
		`"nextPageToken": "` + noise(30) + `"`, "Authorization: Bearer $TOKEN", "Authorization: Bearer <token>", "a bearer token", "PWD=/home/bob2",
		"postgres://user:password@localhost/db", "http://localhost:8080/a@b", "mysql -p mydatabase", "mkdir -p build2024", "docker login --password-stdin",
		"pip install sk-learn-model-selection-helpers", "ghp_" + strings.Repeat("x", 36), `const label = "-----BEGIN PRIVATE KEY-----"`, "cat /etc/passwd: denied",
		"if password == other1234 {", "password: ********", "the password is hashed with sha256", "primary_key=customer2024id", "password: required",
		"private_key: ~/.ssh/id_ed25519", "Reset the password for user42 today", "vion_decisions_total_by_agent_and_status", "PASS: TestThing2024",
		"FS_IOC_ADD_ENCRYPTION_KEY = 0xc0506617", `"encryptionKey": "encryptionKey1024"`, "passwd: compat", "groupname:password:GID:user_list",
		"http://jane:p%40ssword@example.com", `BAD_PASSWORD="Wrong password; try again"`, `password: "At least 8 characters; no spaces"`,
	} {
		assert.Empty(t, Find(text), text)
	}
}

func TestRedact(t *testing.T) {
	for text, want := range map[string]string{
		"mysql -proot db":                     "mysql -p[redacted:password] db",
		`passphrase = "correct horse staple"`: `passphrase = "[redacted:password]"`,
		`PASSWORD="git push"; $PASSWORD`:      `PASSWORD="git push"; $PASSWORD`,
		`PASSWORD='Ab1;Cd2'`:                  `PASSWORD='[redacted:password]'`,
		`ssh h PASSWORD='Ab1;Cd2'`:            `ssh h PASSWORD='[redacted:password];[redacted:password]'`,
		"PASSWORD= reboot":                    "PASSWORD= reboot",
		"rm -rf --token /home/bob2":           "rm -rf --token /home/bob2",
		"PASSWORD=$(cat file)":                "PASSWORD=$(cat file)",
	} {
		assert.Equal(t, want, Redact(text))
	}
}

func TestRedactHidesNoCommand(t *testing.T) {
	for _, command := range []string{
		`echo "PASSWORD="; reboot; echo ""`, `echo 'a; PASSWORD='; reboot; echo ''`, `ssh h PASSWORD='a; reboot'`, `echo --password 'a; reboot' | sh`,
		`PASSWORD='a; reboot'; eval "$PASSWORD"`, `PASSWORD='a; reboot' env | sh`, `PASSWORD='a; reboot' printenv PASSWORD | sh`,
		`A="x mysql y" eval PASSWORD='a; reboot'`, `eval 2>&1 PASSWORD='a; reboot'`, `eval &>x PASSWORD='a; reboot'`, `eval >|x PASSWORD='a; reboot'`,
		"eval \\\nPASSWORD='a; reboot'", `echo \; PASSWORD='a; reboot' | sh`, `sshpass -p x ssh h PASSWORD='a; reboot'`, `{"eval",PASSWORD='a; reboot'}`,
		"sed s/\\'// <<E | sh\nPASSWORD='a; reboot'\nE", `echo "a\"; PASSWORD="; reboot; echo ""`, `mysql -e password='a; reboot'`, `PASSWORD="a $(reboot)"`, "PASSWORD='a\nreboot'",
	} {
		assert.Contains(t, Redact(command), "reboot", command)
	}
}

func TestSought(t *testing.T) {
	for _, term := range []string{"KEY", "API_KEY=", "_TOKEN", "DB_PASSWORD", "STRIPE_SECRET", "AKIA", "sk_live", "PRIVATE KEY"} {
		assert.True(t, Sought(term, false), term)
	}
	for _, term := range []string{"", "foo", "KeyError", "PRIMARY_KEY", "check_password", "get_token", "def password", "npm", "TODO"} {
		assert.False(t, Sought(term, true), term)
	}
	assert.False(t, Sought("password", false))
	assert.True(t, Sought("password", true))
	assert.True(t, Sought("api_key", true))
}

func TestKnownSecretsAreFoundEncoded(t *testing.T) {
	const secret = "plain words/and?more>>>"
	texts := []string{secret, url.QueryEscape(secret), hex.EncodeToString([]byte(secret))}
	for _, before := range []string{"", "a", "ab"} {
		texts = append(texts, base64.StdEncoding.EncodeToString([]byte(before+secret+"\n")), base64.RawURLEncoding.EncodeToString([]byte(before+secret)))
	}
	for _, text := range texts {
		assert.Contains(t, Redact("x "+text+" y", "", secret), "[redacted:known]", text)
	}
}

func TestRedactJSON(t *testing.T) {
	for raw, want := range map[string]string{
		`{ "a":1.0, "pass\u0077ord" : "hun\u0074er2" }`:               `{ "a":1.0, "pass\u0077ord" : "[redacted:password]" }`,
		`{"command":"\u00e9\ud83d\ude00\nA_PASSWORD=\"hunter2\" ls"}`: `{"command":"\u00e9\ud83d\ude00\nA_PASSWORD=\"[redacted:password]\" ls"}`,
		`{"password":123456,"n":123456}`:                              `{"password":"[redacted:password]","n":123456}`,
		`{"password":"two words","x":"two words"}`:                    `{"password":"[redacted:password]","x":"two words"}`,
		`["curl","-u","bob:hunter2"]`:                                 `["curl","-u","bob:[redacted:password]"]`,
		`["x","--password","hunter2","y"]`:                            `["x","--password","[redacted:password]","y"]`,
		`{"name":"DB_PASSWORD","value":"hunter2"}`:                    `{"name":"DB_PASSWORD","value":"[redacted:password]"}`,
		`{"the-\u006bnown-one":null}`:                                 `{"[redacted:known]":null}`,
		`{"password":"$(reboot)"}`:                                    `{"password":"$(reboot)"}`,
	} {
		assert.Equal(t, want, string(RedactJSON([]byte(raw), "the-known-one")))
	}
}

const sentence = "Search the web for recent articles on solar power"

func TestCleanTextCostsNoAllocation(t *testing.T) {
	text, known := sentence+" https://example.test/"+noise(60), noise(40)[1:]+"z"
	raw := []byte(`{"intent":"` + text + `"}`)
	assert.Zero(t, testing.AllocsPerRun(10, func() { Redact(text, known); RedactJSON(raw, known) }))
}

func TestAgentCommandsRaiseNoFalseAlarm(t *testing.T) {
	data, err := os.ReadFile("../../../shared/corpus/agent-commands.jsonl")
	if err != nil {
		t.Skip("the corpus is not in ../shared")
	}
	var found []string
	for line := range strings.Lines(string(data)) {
		var row struct{ Command string }
		require.NoError(t, json.Unmarshal([]byte(line), &row))
		for _, span := range Find(row.Command) {
			found = append(found, row.Command[span.Start:span.End])
		}
	}
	// One command writes a test that assigns a literal password.
	assert.Len(t, found, 1)
}

// statements counts those of a shell command. It is -1 for any other text.
func statements(text string) (n int) {
	file, err := shellsyntax.NewParser().Parse(strings.NewReader(text), "")
	if err != nil {
		return -1
	}
	for node := range shellsyntax.Preorder(file) {
		if _, ok := node.(*shellsyntax.Stmt); ok {
			n++
		}
	}
	return n
}

func FuzzFind(f *testing.F) {
	for _, text := range leaks {
		f.Add(unmark.Replace(text))
	}
	f.Fuzz(func(t *testing.T, text string) {
		done := 0
		for _, span := range Find(text) {
			require.True(t, done <= span.Start && span.Start < span.End && span.End <= len(text))
			done = span.End
		}
		redacted := Redact(text)
		marks := []string{"`", "$("}
		if !strings.ContainsAny(text, `"'`) {
			marks = append(marks, ";", "|", "&", "<", ">")
		}
		if before, after := statements(text), statements(redacted); before >= 0 && after >= 0 && !strings.Contains(text, "PRIVATE KEY") {
			require.GreaterOrEqual(t, after, before, redacted)
		}
		for _, mark := range marks {
			require.Equal(t, strings.Count(text, mark), strings.Count(redacted, mark), redacted)
		}
	})
}

func FuzzRedactJSON(f *testing.F) {
	for _, text := range leaks {
		raw, _ := json.Marshal(map[string]any{"password": unmark.Replace(text), "a": []any{1, "--token", unmark.Replace(text)}})
		f.Add(raw)
	}
	f.Fuzz(func(t *testing.T, raw []byte) {
		if out := RedactJSON(raw, "the-known-one"); json.Valid(raw) {
			require.True(t, json.Valid(out), string(out))
		}
	})
}

func BenchmarkFind(b *testing.B) {
	for _, c := range [][2]string{
		{"sentence", sentence},
		{"long", strings.Repeat(sentence+".\n\tif token := next(key); token != nil {\n", 10000)},
		{"names", strings.Repeat("token=", 100000)},
	} {
		b.Run(c[0], func(b *testing.B) {
			b.SetBytes(int64(len(c[1])))
			b.ReportAllocs()
			for b.Loop() {
				Find(c[1])
			}
		})
	}
}
