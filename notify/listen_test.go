package notify

import (
	"context"
	"fmt"
	"io"
	"io/fs"
	"net/http"
	"net/http/httptest"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/vion-runtime/vion/internal/telegramtest"
)

const (
	owner    = telegramtest.Owner
	stranger = telegramtest.Stranger
)

// A recorder notes what it is told, and echoes it.
type recorder struct {
	mu      sync.Mutex
	heard   []string
	trouble error
	onPress func(Press)
}

func newRecorder() *recorder { return &recorder{onPress: func(Press) {}} }

func (r *recorder) note(text string) string {
	r.mu.Lock()
	defer r.mu.Unlock()
	r.heard = append(r.heard, text)
	return text
}

func (r *recorder) Command(_ context.Context, c Command) Message {
	if text := r.note(c.Name + "(" + c.Args + ")"); c.Name != "quiet" {
		return Message{Title: text}
	}
	return Message{}
}

func (r *recorder) Press(_ context.Context, p Press) string {
	r.onPress(p)
	return r.note(p.Data)
}

func (r *recorder) Trouble(err error) {
	r.mu.Lock()
	defer r.mu.Unlock()
	r.trouble = err
}

func (r *recorder) all() []string {
	r.mu.Lock()
	defer r.mu.Unlock()
	return slices.Clone(r.heard)
}

func (r *recorder) waitTrouble(t *testing.T, words string) {
	t.Helper()
	eventually(t, func() bool {
		r.mu.Lock()
		defer r.mu.Unlock()
		return strings.Contains(fmt.Sprint(r.trouble), words)
	})
}

func eventually(t *testing.T, done func() bool) {
	t.Helper()
	require.Eventually(t, done, 15*time.Second, 2*time.Millisecond)
}

// listen starts a listener, and gives the function that ends it and waits.
func listen(t *testing.T, dir string, c Config, h Handler) (stop func()) {
	t.Helper()
	ctx, cancel := context.WithCancel(t.Context())
	var running sync.WaitGroup
	running.Go(func() { assert.NoError(t, New(c).Listen(ctx, dir, h)) })
	stop = func() { cancel(); running.Wait() }
	t.Cleanup(stop)
	eventually(t, func() bool { return Listening(dir, c) })
	return stop
}

func waitPolls(s *telegramtest.Server, n int) {
	s.Wait("a poll", func() bool { return calls(s, "getUpdates") >= n })
}

func TestOnlyTheOwnerInTheChatCounts(t *testing.T) {
	t.Parallel()
	for _, chatID := range []string{fmt.Sprint(telegramtest.Group), strings.ToUpper(telegramtest.GroupName)} {
		s, h := telegramtest.New(t), newRecorder()
		c := config(s, "shop")
		c.ChatID = chatID
		listen(t, t.TempDir(), c, h)
		const group = telegramtest.Group
		type object = map[string]any

		s.SayIn(group, stranger, "/halt", nil)
		s.Say(owner, "/halt")
		for _, extra := range []object{
			{"forward_origin": object{"type": "hidden_user"}}, {"forward_date": 1}, {"sender_chat": object{"id": group}},
			{"via_bot": object{"id": 5}}, {"from": object{"id": owner, "is_bot": true}}, {"from": nil},
		} {
			s.SayIn(group, owner, "/halt", extra)
		}
		s.Push("edited_message", object{"from": object{"id": owner}, "chat": object{"id": group}, "text": "/halt"})
		for _, text := range []string{"/halt@other_bot", "halt", "do /halt", "/etc/passwd", "/quiet", "/Status@VION_test_bot  a  b "} {
			s.SayIn(group, owner, text, nil)
		}
		assert.Equal(t, group, s.WaitMessage("status(a  b)", "shop").Chat)
		assert.Len(t, s.Messages(), 1)

		m := ask(t, s, c)
		data := m.Buttons[0].Data
		for _, query := range []string{
			s.Press(stranger, m, "Yes"),
			s.PressData(owner, telegramtest.Message{}, data),
			s.PressData(owner, telegramtest.Message{ID: m.ID, Chat: owner}, data),
		} {
			assert.Contains(t, s.WaitToast(query), "Only the owner")
		}
		assert.Contains(t, s.WaitToast(s.PressData(owner, m, "../../x:yes")), "not one of")
		assert.Equal(t, "yes", s.WaitToast(s.Press(owner, m, "Yes")))
		assert.Equal(t, []string{"quiet()", "status(a  b)", "yes"}, h.all())
	}
}

func TestDeploymentsShareOneBot(t *testing.T) {
	t.Parallel()
	s, dir := telegramtest.New(t), t.TempDir()
	shop, blog := config(s, "shop"), config(s, "shop blog")
	shops, blogs := newRecorder(), newRecorder()
	for range 3 {
		listen(t, dir, shop, shops)
	}
	waitPolls(s, 1)
	stopBlog := listen(t, dir, blog, blogs)

	toShop, toBlog := ask(t, s, shop), ask(t, s, blog)
	s.Say(owner, "/status")
	s.Say(owner, "/halt SHOP now")
	s.Say(owner, "/halt shop blog")
	s.Say(owner, "/pending "+blog.ID)
	s.Say(owner, "/reactivate shopper")
	first, second := s.Press(owner, toShop, "Yes"), s.Press(owner, toBlog, "Yes")
	s.WaitToast(first)
	s.WaitToast(second)
	assert.Equal(t, []string{"status()", "halt(now)", "reactivate(shopper)", "yes"}, shops.all())
	assert.Equal(t, []string{"status()", "halt()", "pending()", "reactivate(shopper)", "yes"}, blogs.all())

	stopBlog()
	assert.False(t, Listening(dir, blog))
	assert.True(t, Listening(dir, shop))
	s.Say(owner, "/restart shop blog")
	assert.Contains(t, s.WaitToast(s.Press(owner, toBlog, "Yes")), "Nothing is listening")
	s.WaitMessage("Nothing is listening", "shop blog")
	assert.Len(t, shops.all(), 4)

	require.NoError(t, filepath.WalkDir(dir, func(path string, _ fs.DirEntry, err error) error {
		content, _ := os.ReadFile(path) // a folder has none
		assert.NotContains(t, path+string(content), s.Token)
		return err
	}))
}

func TestProbesDoNotTakeEachOtherForListeners(t *testing.T) {
	t.Parallel()
	s, dir := telegramtest.New(t), t.TempDir()
	c := config(s, "shop")
	assert.False(t, Listening(dir, c))
	listen(t, dir, c, newRecorder())()
	var probes sync.WaitGroup
	for range 8 {
		probes.Go(func() {
			for range 100 {
				assert.False(t, Listening(dir, c))
			}
		})
	}
	probes.Wait()
}

func TestAnAnswerThatEndsTheWaitIsCompleted(t *testing.T) {
	t.Parallel()
	s, h := telegramtest.New(t), newRecorder()
	c := config(s, "shop")
	m := ask(t, s, c)
	ctx, cancel := context.WithCancel(t.Context())
	h.onPress = func(p Press) {
		cancel()
		assert.Equal(t, Press{Data: "yes", MessageID: m.ID, User: owner}, p)
	}
	query := s.Press(owner, m, "Yes")
	require.NoError(t, New(c).Listen(ctx, t.TempDir(), h))
	assert.Equal(t, []telegramtest.Toast{{Query: query, Text: "yes"}}, s.Toasts())
}

// TestListenerProcess is the process that the next test kills in the middle of a press.
func TestListenerProcess(t *testing.T) {
	settings := strings.Split(os.Getenv("NOTIFY_TEST_LISTENER"), "\n")
	if len(settings) != 3 {
		t.Skip("runs only as another test's child")
	}
	h := newRecorder()
	h.onPress = func(Press) {
		fmt.Print("!")
		select {}
	}
	go func() {
		_, _ = io.Copy(io.Discard, os.Stdin)
		os.Exit(1) // the parent has gone
	}()
	c := config(&telegramtest.Server{URL: settings[0], Token: settings[1]}, "shop")
	require.NoError(t, New(c).Listen(t.Context(), settings[2], h))
}

func TestAKilledPollerLosesNothing(t *testing.T) {
	t.Parallel()
	s, dir, h := telegramtest.New(t), t.TempDir(), newRecorder()
	c := config(s, "shop")
	child := exec.CommandContext(t.Context(), os.Args[0], "-test.run=^TestListenerProcess$")
	child.Env = append(os.Environ(), "NOTIFY_TEST_LISTENER="+s.URL+"\n"+s.Token+"\n"+dir)
	_, err := child.StdinPipe()
	require.NoError(t, err)
	handling, err := child.StdoutPipe()
	require.NoError(t, err)
	require.NoError(t, child.Start())

	query := s.Press(owner, ask(t, s, c), "Yes")
	_, err = handling.Read(make([]byte, 1))
	require.NoError(t, err)
	assert.True(t, Listening(dir, c))
	_, _, err = Discover(t.Context(), dir, c, "code")
	assert.ErrorIs(t, err, ErrBusy)

	listen(t, dir, c, h)
	require.NoError(t, child.Process.Kill())
	assert.Error(t, child.Wait())
	assert.Equal(t, "yes", s.WaitToast(query))
	s.Say(owner, "/status")
	s.WaitMessage("status()")
	assert.Equal(t, []string{"yes", "status()"}, h.all())
}

func TestTroubleIsReportedToEveryListenerAndMended(t *testing.T) {
	t.Parallel()
	s, dir := telegramtest.New(t), t.TempDir()
	polls, waits := newRecorder(), newRecorder()
	listen(t, dir, config(s, "shop"), polls)
	waitPolls(s, 1)
	listen(t, dir, config(s, "blog"), waits)
	for words, set := range map[string]func(bool){"webhook": s.SetWebhook, "502": s.SetOutage} {
		set(true)
		polls.waitTrouble(t, words)
		waits.waitTrouble(t, words)
		set(false)
		polls.waitTrouble(t, "<nil>")
		waits.waitTrouble(t, "<nil>")
	}
	listen(t, t.TempDir(), config(s, "rival"), newRecorder())
	polls.waitTrouble(t, "something else polls")
}

func TestRateLimitsAreHonoured(t *testing.T) {
	t.Parallel()
	s, h := telegramtest.New(t), newRecorder()
	s.RateLimit("getUpdates", 1, 1)
	s.RateLimit("sendMessage", 1, 1)
	s.Say(owner, "/status")
	s.Say(owner, "/halt")
	start := time.Now()
	listen(t, t.TempDir(), config(s, "shop"), h)
	s.WaitMessage("halt()")
	assert.GreaterOrEqual(t, time.Since(start), 2*time.Second)
	assert.Contains(t, s.Messages()[0].Text, "status()")
	assert.Zero(t, s.Unconfirmed())
}

func TestLateAndLongToasts(t *testing.T) {
	t.Parallel()
	s := telegramtest.New(t)
	c := config(s, "shop")
	m := ask(t, s, c)
	query := s.Press(owner, m, "Yes")
	require.NoError(t, New(c).toast(t.Context(), query, strings.Repeat("é", 300)))
	assert.Equal(t, strings.Repeat("é", 199)+"…", s.WaitToast(query))
	query = s.Press(owner, m, "Yes")
	s.ExpirePresses()
	assert.NoError(t, New(c).toast(t.Context(), query, "late"))
	assert.Len(t, s.Toasts(), 1)
}

func TestAServerThatIgnoresOffsetAndTimeout(t *testing.T) {
	t.Parallel()
	var polls atomic.Int64
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) {
		polls.Add(1)
		fmt.Fprintf(w, `{"ok":true,"result":[{"update_id":7,"message":{"from":{"id":%d},"chat":{"id":%[1]d},"text":"/quiet"}}]}`, owner)
	}))
	t.Cleanup(server.Close)
	c, dir, h := config(&telegramtest.Server{URL: server.URL, Token: "1:none"}, "shop"), t.TempDir(), newRecorder()
	for range 2 {
		polls.Store(0)
		start := time.Now()
		stop := listen(t, dir, c, h)
		eventually(t, func() bool { return polls.Load() >= 5 })
		stop()
		assert.GreaterOrEqual(t, time.Since(start), 2*idlePace)
	}
	assert.Equal(t, []string{"quiet()"}, h.all(), "a later process does not repeat it either")
}

func TestAnUpdateThatCannotBeSpooledIsNotConfirmed(t *testing.T) {
	t.Parallel()
	s, dir, h := telegramtest.New(t), t.TempDir(), newRecorder()
	c := config(s, "shop")
	listen(t, dir, c, h)
	board := New(c).board(dir)
	require.NoError(t, os.Remove(board.path("done")))
	s.Say(owner, "/halt")
	waitPolls(s, 3)
	h.waitTrouble(t, "done")
	assert.Equal(t, 1, s.Unconfirmed())
	require.NoError(t, board.create())
	s.WaitMessage("halt()")
}

func TestDiscoverWaitsForTheCode(t *testing.T) {
	t.Parallel()
	s, dir := telegramtest.New(t), t.TempDir()
	c := Config{APIURL: s.URL, Token: s.Token}
	s.Fail(telegramtest.Fault{Code: http.StatusBadGateway})
	s.Say(stranger, "/start")
	s.SayIn(stranger, stranger, "k7x2m9", map[string]any{"forward_date": 1})
	s.SayIn(telegramtest.Group, owner, "/start K7X2M9", nil)
	chatID, userID, err := Discover(t.Context(), dir, c, "k7x2m9")
	require.NoError(t, err)
	assert.Equal(t, fmt.Sprint(telegramtest.Group), chatID)
	assert.Equal(t, owner, userID)
	assert.Zero(t, s.Unconfirmed())

	_, _, err = Discover(t.Context(), dir, c, " ")
	assert.ErrorContains(t, err, "code")
	ctx, cancel := context.WithTimeout(t.Context(), 20*time.Millisecond)
	defer cancel()
	_, _, err = Discover(ctx, dir, c, "other")
	assert.ErrorIs(t, err, context.DeadlineExceeded)
	c.Token += "x"
	_, _, err = Discover(t.Context(), dir, c, "other")
	assert.ErrorContains(t, err, "@BotFather")
}

type commandHandler struct {
	*recorder
	got chan Command
}

func (h commandHandler) Command(_ context.Context, c Command) Message {
	h.got <- c
	return Message{}
}

func TestAWaitingCommandKeepsTheTimeItWasWritten(t *testing.T) {
	t.Parallel()
	s, h := telegramtest.New(t), commandHandler{newRecorder(), make(chan Command, 1)}
	written := time.Now().Add(-5 * time.Hour).Unix()
	s.SayIn(owner, owner, "/restart", map[string]any{"date": written})
	listen(t, t.TempDir(), config(s, "shop"), h)
	c := <-h.got
	assert.Equal(t, written, c.Sent.Unix())
	assert.Equal(t, owner, c.User)
}
