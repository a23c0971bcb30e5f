package notify

import (
	"io"
	"net/http"
	"net/http/httptest"
	"path"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/vion-runtime/vion/internal/telegramtest"
)

func TestServerThatNeedsLengthsAndGivesNoResults(t *testing.T) {
	t.Parallel()
	methods := make(chan string, 8)
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		assert.Positive(t, r.ContentLength)
		methods <- path.Base(r.URL.Path)
		_, _ = io.WriteString(w, `{"ok":true}`)
	}))
	defer server.Close()

	bot := New(config(&telegramtest.Server{URL: server.URL, Token: "1:none"}, "shop"))
	_, err := bot.Send(t.Context(), Message{Title: "PAUSE", Verbatim: strings.Repeat("echo long; ", 1000)})
	require.NoError(t, err)
	require.Len(t, methods, 2)
	assert.Equal(t, []string{"sendDocument", "sendMessage"}, []string{<-methods, <-methods})
}
