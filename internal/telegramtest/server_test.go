package telegramtest

import (
	"bytes"
	"encoding/json"
	"io"
	"net/http"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"github.com/tidwall/gjson"
)

func call(t *testing.T, s *Server, method string, params object) gjson.Result {
	body, err := json.Marshal(params)
	assert.NoError(t, err)
	response, err := http.Post(s.URL+"/bot"+s.Token+"/"+method, "application/json", bytes.NewReader(body))
	if !assert.NoError(t, err) {
		return gjson.Result{}
	}
	defer response.Body.Close()
	body, err = io.ReadAll(response.Body)
	assert.NoError(t, err)
	return gjson.ParseBytes(body)
}

func TestLimits(t *testing.T) {
	s := New(t)
	keyboard := func(size int) object {
		return object{"inline_keyboard": [][]Button{{{"Yes", strings.Repeat("y", size)}}}}
	}
	text := strings.Repeat("é", 4096)
	require.True(t, call(t, s, "sendMessage", object{"chat_id": Owner, "text": text, "reply_markup": keyboard(64)}).Get("ok").Bool())
	query := s.Press(Owner, s.WaitMessage("é"), "yes")

	for _, c := range []struct {
		method, want string
		params       object
	}{
		{"sendMessage", "too long", object{"text": text + "x"}},
		{"sendMessage", "empty", object{"text": " \n"}},
		{"sendMessage", "BUTTON_DATA_INVALID", object{"text": "x", "reply_markup": keyboard(65)}},
		{"sendMessage", "entity", object{"text": "x", "entities": []Entity{{"pre", 0, 2}}}},
		{"sendMessage", "entity", object{"text": "😀", "entities": []Entity{{"pre", 0, 1}}}},
		{"sendDocument", "no document", object{}},
		{"editMessageText", "not modified", object{"message_id": 1, "text": text, "reply_markup": keyboard(64)}},
		{"editMessageReplyMarkup", "not found", object{"message_id": 9}},
		{"answerCallbackQuery", "TOO_LONG", object{"callback_query_id": query, "text": strings.Repeat("x", 201)}},
		{"answerCallbackQuery", "too old", object{"callback_query_id": "unknown"}},
	} {
		c.params["chat_id"] = ChatID
		assert.Contains(t, call(t, s, c.method, c.params).Get("description").Str, c.want)
	}
	assert.Len(t, s.Messages(), 1)
	assert.Empty(t, s.Edits())

	call(t, s, "editMessageText", object{"chat_id": Owner, "message_id": 1, "text": "new"})
	require.Len(t, s.Edits(), 1)
	assert.Equal(t, Message{ID: 1, Chat: Owner, Text: "new"}, s.Edits()[0].After)
}

func TestLongPolling(t *testing.T) {
	s := New(t)
	poll := func() chan gjson.Result {
		answer, before := make(chan gjson.Result, 1), len(s.Calls())
		go func() { answer <- call(t, s, "getUpdates", object{"timeout": 30}) }()
		s.Wait("the poll", func() bool { return len(s.Calls()) > before })
		return answer
	}
	first, second := poll(), poll()
	assert.EqualValues(t, http.StatusConflict, (<-first).Get("error_code").Int())
	s.Say(Owner, "hello")
	update := (<-second).Get("result.0")
	assert.Equal(t, "hello", update.Get("message.text").Str)

	assert.Equal(t, update.Raw, (<-poll()).Get("result.0").Raw, "unconfirmed, it comes again")
	assert.Empty(t, call(t, s, "getUpdates", object{"offset": update.Get("update_id").Int() + 1}).Get("result").Array())
	assert.Zero(t, s.Unconfirmed())
}
