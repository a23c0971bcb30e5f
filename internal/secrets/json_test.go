package secrets

import (
	"encoding/base64"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
)

func TestScreenJSON(t *testing.T) {
	token, password := "ghp"+"_"+"q7Zr2LmX9vKc4TbN8wYd"+"3HsF6jPe1GaU5oRi", "hunter2"+"hunter2"
	encode := func(s string) string { return base64.StdEncoding.EncodeToString([]byte(s)) }
	fill := func(template, with, word string) string {
		return strings.NewReplacer("TOKEN", with, "WORD!", word, "BLOB", encode("T="+with), "HANDLE", token,
			"IMAGE", encode(strings.Repeat("\xff", 300)+" "+token)).Replace(template)
	}
	keep := func(path []string) bool { return strings.Join(path, ".") == "a.handle" }
	for template, want := range map[string]string{
		`"TOKEN"`: "github-token",
		`{ "TOKEN" : 1.50, "s":"\u00e9\n TOKEN \ud83d"}`:         "github-token",
		`{"_meta":{"password":"WORD!"},"t":["TOKEN"]}`:           "github-token password",
		`{"env":[{"name":"DB_PASSWORD","value":"WORD!"}]}`:       "password",
		`{"text":"{\"password\": \"WORD!\"}"}`:                   "password",
		`[{"blob":"BLOB"},{"data":"IMAGE"},{"data":"TOKEN"}]`:    "github-token",
		`{"a":{"b":{"handle":"TOKEN"},"handle":"HANDLE"}}`:       "github-token",
		`{"password":{"type":"string"},"required":["password"]}`: "",
		`{"password":"Enter your password","pwd":"Forgotten password","max_tokens":100000,"nextPageToken":"CiAKGjBpNDd2Nmp2Zml2cXRwYjBpOXA"}`: "",
	} {
		clean, kinds := ScreenJSON([]byte(fill(template, token, password)), keep)
		assert.Equal(t, fill(template, marker("github-token"), marker("password")), string(clean))
		assert.Equal(t, want, strings.Join(kinds, " "), template)
	}
}

func TestScreenJSONTakesAPasswordWithPunctuationWhole(t *testing.T) {
	for _, password := range []string{"p4ss(" + "w0rd),x9", "Zx8&" + "kQ;p0Lm", "correct horse " + "battery staple"} {
		clean, _ := ScreenJSON([]byte(`{"password":"`+password+`"}`), nil)
		assert.Equal(t, `{"password":"[redacted:password]"}`, string(clean))
	}
}
