package notify

import (
	"bufio"
	"fmt"
	"io"
	"net/http"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"github.com/tidwall/gjson"

	"github.com/vion-runtime/vion/internal/telegramtest"
)

// startEmulator runs npm's telegram-test-api, a Bot API server that others wrote, and gives its address.
func startEmulator(t *testing.T) string {
	dir := filepath.Join("testdata", "telegram-test-api")
	if _, err := exec.LookPath("node"); err != nil || !exists(filepath.Join(dir, "node_modules")) {
		const need = "needs Node and: npm ci --ignore-scripts --prefix notify/testdata/telegram-test-api"
		if os.Getenv("CI") == "true" {
			t.Fatal(need)
		}
		t.Skip(need)
	}
	node := exec.Command("node", "server.js")
	node.Dir, node.Stderr = dir, os.Stderr
	stdin, err := node.StdinPipe()
	require.NoError(t, err)
	stdout, err := node.StdoutPipe()
	require.NoError(t, err)
	require.NoError(t, node.Start())
	t.Cleanup(func() {
		stdin.Close()
		assert.NoError(t, node.Wait())
	})
	url, err := bufio.NewReader(stdout).ReadString('\n')
	require.NoError(t, err)
	require.True(t, strings.HasPrefix(url, "http://127.0.0.1:"), url)
	return strings.TrimSpace(url)
}

func TestAgainstTelegramTestAPI(t *testing.T) {
	t.Parallel()
	c := config(&telegramtest.Server{URL: startEmulator(t), Token: "1:none"}, "shop")
	post := func(path, body string) gjson.Result {
		response, err := http.Post(c.APIURL+path, "application/json", strings.NewReader(body))
		require.NoError(t, err)
		defer response.Body.Close()
		answer, err := io.ReadAll(response.Body)
		require.NoError(t, err)
		return gjson.GetBytes(answer, "result")
	}
	history := func() gjson.Result { return post("/getUpdatesHistory", fmt.Sprintf(`{"token":%q}`, c.Token)) }

	const action = "echo '<b>*x*</b>' 😀"
	id, err := New(c).Send(t.Context(), Message{Title: "PAUSE", Verbatim: action, Buttons: []Button{{"Yes", "yes"}, {"No", "no"}}})
	require.NoError(t, err)
	sent := history().Get("0.message")
	assert.Contains(t, sent.Get("text").Str, action)

	h := newRecorder()
	h.onPress = func(p Press) { assert.Equal(t, id, p.MessageID) }
	stop := listen(t, t.TempDir(), c, h)
	post("/sendCallback", fmt.Sprintf(`{"botToken":%q,"from":{"id":%d},"message":{"message_id":%d,"chat":{"id":%[2]d}},"data":%[4]q}`,
		c.Token, owner, id, sent.Get("reply_markup.inline_keyboard.0.1.callback_data").Str))
	eventually(t, func() bool { return len(h.all()) > 0 })
	stop()
	assert.Equal(t, []string{"no"}, h.all())
	assert.NoError(t, h.trouble, "the answer to the press was accepted")

	require.NoError(t, New(c).Conclude(t.Context(), id, "Denied"))
	assert.Equal(t, "[]", history().Get("0.message.reply_markup.inline_keyboard").Raw)
	assert.Contains(t, history().Get("#.message.text").Raw, "Denied")
}
