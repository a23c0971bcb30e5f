package telegramtest

import (
	"cmp"
	"maps"
	"net/http"
	"slices"
	"strconv"
	"strings"
	"time"
	"unicode/utf8"
)

const (
	maxPoll       = 50 // seconds
	maxBatch      = 100
	queryLifetime = 15 * time.Second
)

type update struct {
	id   int64
	kind string
	body any
}

// A Toast is the bot's answer to a press.
type Toast struct{ Query, Text string }

// Say writes to the bot as a user, in that user's private chat.
func (s *Server) Say(user int64, text string) { s.SayIn(user, user, text, nil) }

// SayIn writes in any chat. The fields of extra, such as "forward_origin" or "date", are set in the message.
func (s *Server) SayIn(chat, user int64, text string, extra map[string]any) {
	s.change(func() {
		s.lastID++
		m := wireMessage(s.lastID, chat, text)
		m["from"] = wireUser(user)
		maps.Copy(m, extra)
		s.push("message", m)
	})
}

// Press taps the first button of m whose label contains label, in any case, and gives
// the id of the press. A copy of m from before an edit still has its buttons, as a phone may.
func (s *Server) Press(user int64, m Message, label string) (query string) {
	s.t.Helper()
	for _, b := range m.Buttons {
		if strings.Contains(strings.ToLower(b.Label), strings.ToLower(label)) {
			return s.PressData(user, m, b.Data)
		}
	}
	s.t.Fatalf("telegramtest: no button %q among %+v", label, m.Buttons)
	return ""
}

// PressData sends any data as a press on m, as a modified client can. With the zero Message the press has none.
func (s *Server) PressData(user int64, m Message, data string) (query string) {
	s.change(func() {
		query = "q" + strconv.FormatInt(s.updateID, 10)
		s.queries[query] = time.Now()
		body := object{"id": query, "from": wireUser(user), "chat_instance": "1", "data": data}
		if m.ID != 0 {
			body["message"] = wireMessage(m.ID, m.Chat, m.Text)
		}
		s.push("callback_query", body)
	})
	return query
}

// Push queues an update of any kind, such as "edited_message".
func (s *Server) Push(kind string, body any) { s.change(func() { s.push(kind, body) }) }

// ExpirePresses makes every press so far too old to answer.
func (s *Server) ExpirePresses() { s.change(func() { clear(s.queries) }) }

// Unconfirmed counts the updates that the next poller would get.
func (s *Server) Unconfirmed() int { return len(snapshot(s, &s.updates)) }

// Toasts gives the bot's answers to presses, in order.
func (s *Server) Toasts() []Toast { return snapshot(s, &s.toasts) }

// WaitToast gives the text that answers a press, once there is an answer.
func (s *Server) WaitToast(query string) (text string) {
	s.t.Helper()
	s.Wait("the answer to press "+query, func() bool {
		return slices.ContainsFunc(s.Toasts(), func(t Toast) bool {
			text = t.Text
			return t.Query == query
		})
	})
	return text
}

func wireUser(id int64) object { return object{"id": id, "is_bot": false, "first_name": "User"} }

func (s *Server) push(kind string, body any) {
	if len(s.allowed) == 0 || slices.Contains(s.allowed, kind) {
		s.updates = append(s.updates, update{s.updateID, kind, body})
	}
	s.updateID++
}

// getUpdates is called with the lock held, and gives it up while it waits.
func (s *Server) getUpdates(r *request) (any, *Fault) {
	var offset int64
	timeout, limit := 0, maxBatch
	if f := cmp.Or(r.decode("offset", &offset), r.decode("timeout", &timeout), r.decode("limit", &limit), r.decode("allowed_updates", &s.allowed)); f != nil {
		return nil, f
	}
	if !s.webhook {
		s.updates = slices.DeleteFunc(s.updates, func(u update) bool { return u.id < offset })
	}
	s.poller++
	s.broadcast()
	turn, over := s.poller, timeout <= 0
	expiry := time.After(time.Duration(min(timeout, maxPoll)) * time.Second)
	for {
		switch {
		case s.down:
			return nil, outage()
		case s.webhook:
			return nil, &Fault{Code: http.StatusConflict, Description: "Conflict: can't use getUpdates method while webhook is active"}
		case s.poller != turn:
			return nil, &Fault{Code: http.StatusConflict, Description: "Conflict: terminated by other getUpdates request"}
		case len(s.updates) > 0 || over:
			batch := []object{}
			for _, u := range s.updates[:min(len(s.updates), max(limit, 1), maxBatch)] {
				batch = append(batch, object{"update_id": u.id, u.kind: u.body})
			}
			return batch, nil
		}
		changed := s.changed
		s.mu.Unlock()
		over = true
		select {
		case <-changed:
			over = false
		case <-expiry:
		case <-s.closing:
		case <-r.Context().Done():
		}
		s.mu.Lock()
	}
}

func (s *Server) answerCallbackQuery(r *request) (any, *Fault) {
	toast := Toast{r.params["callback_query_id"], r.params["text"]}
	if pressed, ok := s.queries[toast.Query]; !ok || time.Since(pressed) > queryLifetime {
		return nil, badRequest("query is too old and response timeout expired or query ID is invalid")
	}
	if utf8.RuneCountInString(toast.Text) > maxToast {
		return nil, badRequest("MESSAGE_TOO_LONG")
	}
	delete(s.queries, toast.Query)
	s.toasts = append(s.toasts, toast)
	return true, nil
}
