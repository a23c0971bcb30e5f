package mcp

import (
	"encoding/base64"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
)

func TestSecretsAreTakenOutInPlace(t *testing.T) {
	f := deploy(t)
	c, server := f.pair()
	encode := func(s string) string { return base64.StdEncoding.EncodeToString([]byte(s)) }
	const marker = "[redacted:github-token]"
	fill := func(template, secret, escaped, known, password string) string {
		return strings.NewReplacer("SECRET", secret, "ESCAPED", escaped, "KNOWN", known, "PASSWORD", password,
			"BLOB", encode("t "+secret), "IMAGE", encode("\xff "+fakeSecret), "HANDLE", fakeSecret).Replace(template)
	}
	for _, template := range []string{
		`{"id":1, "result":{"content":[{"text":"\u00e9"},{"type":"text","text":"a SECRET b"}],"n":1.50}}`,
		`{"id":1,"result":{"content":[{"type":"text","text":"ESCAPED"},{"text":"KNOWN"}]}}`,
		`{"id":1,"result":{"content":[{"type":"resource","resource":{"text":"SECRET","blob":"BLOB"}},{"type":"image","data":"IMAGE"}]}}`,
		`{"id":1,"result":{"structuredContent":{"a":[{"password":"PASSWORD"}],"SECRET":1,"data":"SECRET","requestState":"SECRET"},"requestState":"HANDLE"}}`,
		`{"id":1,"result":{"_meta":{"password":"PASSWORD"},"toolResult":{"password":"PASSWORD"},"SECRET":0}}`,
		`{"id":1,"error":{"code":1,"message":"SECRET","data":{"detail":["SECRET"]}}}`,
		`{"id":1,"result":{"text":"fine","text":"SECRET"}}`,
		`{"id":"1","result":{"text":"SECRET"}}`,
	} {
		c.say(call(1, "echo", ""))
		server.next()
		server.say(fill(template, fakeSecret, `\u0067`+fakeSecret[1:], ownerToken, "Zx81"+"kQp0Lm3v"))
		assert.Equal(t, fill(template, marker, marker, "[redacted:known]", "[redacted:password]"), c.next())
	}
	for id, method := range []string{"tasks/result", "tasks/get", "prompts/get", "resources/list", "completion/complete"} {
		c.say(request(id+2, method, ""))
		server.next()
		server.say(result(id+2, text(fakeSecret)))
		assert.Equal(t, result(id+2, text(marker)), c.next())
	}
	for _, method := range []string{"notifications/message", "notifications/progress", "notifications/tasks", "sampling/createMessage", "notifications/resources/updated"} {
		server.say(`{"method":"` + method + `","params":{"message":"` + fakeSecret + `"}}`)
		assert.Equal(t, marker, c.get("params.message").Str)
	}
	assert.NotContains(t, f.ledger(), fakeSecret)

	before := f.ledger()
	c.say(request(9, "resources/list", ""))
	server.next()
	server.say(result(9, text("fine")))
	assert.Equal(t, result(9, text("fine")), c.next())
	assert.Equal(t, before, f.ledger(), "a list with no secret is not recorded")
}

func TestAMalformedResponseIsNotPassedOn(t *testing.T) {
	c, server := deploy(t).pair()
	c.say(call(1, "echo", ""))
	server.next()
	server.say(`{"id":1,"result":{},"Result":{` + text(fakeSecret) + `}}`)
	assert.Contains(t, c.get("error.message").Str, "malformed")
}
