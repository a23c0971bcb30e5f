package mcp

import (
	"context"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"github.com/tidwall/gjson"

	"github.com/vion-runtime/vion/orchestrator"
)

func TestBytesPassUnchanged(t *testing.T) {
	c, server := deploy(t).pair()
	for _, line := range []string{
		`{ "method":"initialize", "id":"a", "params":{"protocolVersion":"2025-11-25"}, "x":1.50, "jsonrpc":"2.0"}`,
		`{"jsonrpc":"2.0","method":"some/new/notice"}`,
		`{"jsonrpc":"2.0","id":9007199254740993,"method":"tools/call","params":{"arguments":{"b":"\u00e9","a":1e2},"name":"echo"}}`,
		`{"jsonrpc":"2.0","id":"s1","result":{"text":"half an emoji \ud83d"}}`,
	} {
		c.say(line)
		assert.Equal(t, line, server.next())
	}
	for _, line := range []string{
		`{"jsonrpc":"2.0","id":9007199254740993,"method":"sampling/createMessage","params":{}}`,
		`{"result": {"content":[{"type":"text","text":"\u003c \ud83d"}],"n":1.0}, "id":9007199254740993}`,
		`{"jsonrpc":"2.0","id":"a","result":{}}`,
	} {
		server.say(line)
		assert.Equal(t, line, c.next())
	}
}

func TestRefusalsHaveTheShapeOfTheirGeneration(t *testing.T) {
	f := deploy(t)
	c, server := f.pair()
	c.say(call(1, "wipe", ""), call(2, "wipe", "", modern), call(3, "wipe", "", `"task":{}`))
	assert.JSONEq(t, result(1, text("vion: BLOCK (never): Never wipe.")+`,"isError":true`), c.next())
	assert.Equal(t, "complete", c.get("result.resultType").Str)
	assert.EqualValues(t, codeRefused, c.get("error.code").Int())

	key := filepath.ToSlash(filepath.Join(f.Cwd, "sub", ".env"))
	for i, uri := range []string{"file://" + key, "FILE://localhost" + strings.Replace(key, ".env", "%2eenv", 1), " fi\tle://" + key, key} {
		c.say(request(i, readResource, fmt.Sprintf(`"uri":%q`, uri)))
		assert.Contains(t, c.get("error.message").Str, "BLOCK (secrets)", uri)
	}
	c.say(`{"jsonrpc":"2.0","method":"tools/call","params":{"name":"wipe"}}`)
	nothingElse(c, server)
	assert.Contains(t, f.log.String(), "sent as a notification is refused")
	assert.Contains(t, f.ledger(), `"entrance":"mcp"`)
}

func TestAPageThatWasReadPausesSendingInThatSessionOnly(t *testing.T) {
	f := deploy(t)
	f.Wait = 0
	c, server := f.pair()
	mail := call(2, "send_email", `"to":"a@example.com"`)
	c.say(request(1, readResource, `"uri":"https://example.com/a"`), mail)
	server.next()
	assert.Contains(t, refusal(t, c.next()), "PAUSE")
	other, otherServer := f.pair()
	other.say(mail)
	assert.Equal(t, mail, otherServer.next())
}

func TestAHeldCallLetsOthersPassInOrder(t *testing.T) {
	f := deploy(t)
	c, server := f.pair()
	held := call(1, "deploy", "", `"_meta":{"progressToken":"p"}`)
	c.say(held)
	assert.Equal(t, "p", c.get("params.progressToken").Str)
	for id := 2; id < 30; id++ {
		c.say(call(id, "echo", ""))
	}
	for id := 2; id < 30; id++ {
		assert.Equal(t, call(id, "echo", ""), server.next())
	}
	f.answer(orchestrator.Yes)
	assert.Equal(t, held, server.next())

	c.say(call(30, "deploy", ""))
	f.answer(orchestrator.No)
	assert.Contains(t, refusal(t, c.next()), "owner-denied")
	nothingElse(c, server)
}

func TestAWaitThatRunsOutSaysHowToRetry(t *testing.T) {
	f := deploy(t)
	f.Wait = 20 * time.Millisecond
	c, server := f.pair()
	c.say(call(1, "deploy", `"a":1,"b":2`))
	assert.Contains(t, refusal(t, c.next()), "vion approve "+f.waiting(1)[0].ID)
	f.answer(orchestrator.Yes)
	c.say(call(2, "deploy", `"b":2, "a":1`))
	assert.Equal(t, call(2, "deploy", `"b":2, "a":1`), server.next())
}

func TestACancelledCallIsWithdrawn(t *testing.T) {
	f := deploy(t)
	c, server := f.pair()
	c.say(call(1, "deploy", ""))
	f.waiting(1)
	c.say(cancel(1))
	f.waiting(0)
	nothingElse(c, server)
}

func TestPausedCallsAreAnsweredWhenInputEnds(t *testing.T) {
	f := deploy(t)
	c, server := f.pair()
	c.say(call(1, "deploy", ""))
	f.waiting(1)
	c.say(call(2, "deploy", `"a":1`))
	c.leave()
	told := refusal(t, c.next()) + refusal(t, c.next())
	for _, approval := range f.waiting(2) {
		assert.Contains(t, told, "vion approve "+approval.ID)
	}
	assert.Empty(t, server.lines)
}

func TestCallsInFlightAreAnsweredWhenTheServerEnds(t *testing.T) {
	f := deploy(t)
	c := f.connect(&Child{Command: []string{os.Args[0], serverMode}})
	c.say(call(1, "deploy", ""))
	f.waiting(1)
	c.say(call(2, "crash", ""))
	want := `{"jsonrpc":"2.0","id":%d,"error":{"code":-32603,"message":"vion: the server ended before it answered"}}`
	assert.ElementsMatch(t, []string{fmt.Sprintf(want, 1), fmt.Sprintf(want, 2)}, []string{c.next(), c.next()})
	f.waiting(0)
}

func TestProxiesThatShareASessionShareItsPast(t *testing.T) {
	f := deploy(t)
	f.Wait, f.Session = 0, "one"
	web, webServer := f.pair()
	f.Proxy.Name = "other"
	mail, mailServer := f.pair()
	mail.say(call(1, "echo", ""))
	web.say(call(1, "fetch", `"url":"https://example.com"`))
	assert.Equal(t, call(1, "echo", ""), mailServer.next())
	assert.Contains(t, webServer.next(), "fetch", "an id of another proxy's is no replay")
	mail.say(call(2, "send_email", `"to":"a@example.com"`))
	assert.Contains(t, refusal(t, mail.next()), "PAUSE (send-after-untrusted-page)")
}

// The server gets either nothing, or the call and then its cancellation.
func TestACancellationRacesTheVerdict(t *testing.T) {
	c, server := deploy(t).pair()
	for id := range 200 {
		c.say(call(id, "echo", ""))
		time.Sleep(time.Duration(id*id) * 50 * time.Nanosecond)
		c.say(cancel(id), request(1000+id, "ping", ""))
		line := server.next()
		if line == call(id, "echo", "") {
			require.Equal(t, cancel(id), server.next())
			line = server.next()
		}
		require.Equal(t, request(1000+id, "ping", ""), line)
	}
}

func TestACallCancelledAfterItsAllowIsNotSent(t *testing.T) {
	s := deploy(t).newSession()
	m, _ := parseClient([]byte(call(1, "echo", "")))
	f, _ := s.board(context.Background(), m, true)
	require.Nil(t, s.judge(f, route{ask: func(context.Context, *message) (*message, error) { return new(message), nil }}))
	assert.True(t, s.withdraw(gjson.Parse("1.0")))
	assert.False(t, s.depart(f, func() {}))
}

func TestARetryForInputIsNotChargedOrAskedTwice(t *testing.T) {
	f := deploy(t)
	c, server := f.pair()
	c.say(call(1, "pay", `"amount":60`, modern))
	f.answer(orchestrator.Yes)
	server.next()
	retry := func(id int) string {
		return call(id, "pay", `"amount":60`, modern, `"requestState":"s","inputResponses":{}`)
	}
	for id := 2; id <= 3; id++ {
		server.say(result(id-1, `"resultType":"input_required","requestState":"s"`))
		c.next()
		c.say(retry(id))
		assert.Equal(t, retry(id), server.next())
	}
	server.say(result(3, `"resultType":"complete"`))
	c.next()
	status, err := f.Gov.Status(context.Background())
	require.NoError(t, err)
	assert.Equal(t, "60", status.Budgets[0].Used)

	c.say(retry(4))
	assert.Contains(t, refusal(t, c.next()), "BLOCK", "no round is open, so this is a second payment, over the cap")
}

func TestARetryIsStillJudged(t *testing.T) {
	f := deploy(t)
	f.Wait = 0
	c, server := f.pair()
	c.say(call(1, "send_email", `"to":"a@example.com"`, modern), request(2, readResource, `"uri":"https://example.com/a"`))
	server.next()
	server.next()
	server.say(result(1, `"resultType":"input_required","requestState":"s"`))
	c.next()
	c.say(call(3, "send_email", `"to":"a@example.com"`, modern, `"requestState":"s"`))
	assert.Contains(t, refusal(t, c.next()), "PAUSE", "the first round settled nothing about the page read since")
}

func TestAHaltCancelsCallsAndWithholdsResults(t *testing.T) {
	f := deploy(t)
	c, server := f.pair()
	c.say(call(1, "echo", ""), request(2, "tasks/get", `"taskId":"t"`))
	server.next()
	server.next()
	f.halt()
	assert.Contains(t, refusal(t, c.next()), "HALTED")
	assert.EqualValues(t, 1, server.get("params.requestId").Int())
	server.say(result(1, text("late")))
	server.say(`{"jsonrpc":"2.0","method":"notifications/tasks","params":{"result":{` + text("late") + `}}}`)
	server.say(result(2, `"result":{`+text("late")+`}`))
	line := c.next()
	assert.EqualValues(t, 2, gjson.Get(line, "id").Int())
	assert.Contains(t, gjson.Get(line, "error.message").Str, "withheld")
	c.say(call(3, "echo", ""))
	assert.Contains(t, refusal(t, c.next()), "HALTED")
	nothingElse(c, server)
}

func TestLimits(t *testing.T) {
	c, server := deploy(t).pair()
	c.say(call(1, "echo", `"a":"`+strings.Repeat("a", maxRequest)+`"`))
	assert.Contains(t, c.next(), `"id":1,"error":{"code":-32600,"message":"vion: the message is larger than 32 MB"`)
	c.say(call(1, "echo", ""), request(1, "ping", ""))
	assert.Contains(t, c.get("error.message").Str, "not answered yet")
	server.next()
	large := result(1, text(strings.Repeat("a line of ordinary text\n", 10<<20/24)))
	server.say(large)
	assert.True(t, large == c.next(), "a 10 MB result passes whole")
	for id := range maxFlights + 1 {
		c.say(request(id, "ping", ""))
	}
	assert.Contains(t, c.get("error.message").Str, "too much is in flight")
}

func TestSequencesOfHostedTools(t *testing.T) {
	f := deploy(t)
	f.Wait, f.Proxy.Name = 0, "github"
	for first, rule := range map[string]string{"get_customer": "send-after-private-data", "get_issue": "send-after-untrusted-page"} {
		c, server := f.pair()
		c.say(call(1, "create_issue", ""), call(2, first, ""), call(3, "add_issue_comment", fmt.Sprintf(`"body":%q`, first)))
		assert.Equal(t, call(1, "create_issue", ""), server.next())
		assert.Equal(t, call(2, first, ""), server.next())
		assert.Contains(t, refusal(t, c.next()), "PAUSE ("+rule+")")
	}
}
