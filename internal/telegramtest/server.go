// Package telegramtest is a Telegram Bot API server on loopback, for tests. It
// enforces the real server's limits, records what a bot sends, and lets a test
// play the users and the weather.
package telegramtest

import (
	"encoding/json"
	"io"
	"net/http"
	"net/http/httptest"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"
)

// The bot, and the people whom it meets.
const (
	Username = "vion_test_bot"
	// Owner is a user id, and also the id of that user's private chat, whose text is ChatID.
	Owner    int64 = 1001
	ChatID         = "1001"
	Stranger int64 = 2002
	// Group is the id of a public supergroup, also known as GroupName.
	Group     int64 = -1003003
	GroupName       = "@vion_test_group"
)

// waitLimit is generous, because it is only ever reached by a test that fails.
const waitLimit = 15 * time.Second

// A Server serves one bot until its test ends. It is safe for goroutines.
type Server struct {
	URL, Token string

	t       testing.TB
	closing chan struct{}

	mu       sync.Mutex
	changed  chan struct{} // closed and replaced at each change
	calls    []string
	faults   []*Fault
	down     bool
	webhook  bool
	lastID   int // of messages and documents, from anyone
	messages []*Message
	files    []Document
	edits    []Edit
	toasts   []Toast
	queries  map[string]time.Time // presses that can still be answered
	updates  []update
	updateID int64
	allowed  []string
	poller   int // the number of the latest getUpdates
}

// New starts a server on 127.0.0.1.
func New(t testing.TB) *Server {
	s := &Server{
		Token: "7000001" + ":" + strings.Repeat("fake", 8) + "-_0", t: t,
		closing: make(chan struct{}), changed: make(chan struct{}), queries: map[string]time.Time{}, updateID: 500,
	}
	server := httptest.NewServer(http.HandlerFunc(s.serve))
	s.URL = server.URL
	t.Cleanup(func() {
		close(s.closing)
		server.Close()
	})
	return s
}

// A Fault is an error answer.
type Fault struct {
	// Method is the one that fails; empty means any.
	Method string
	// Times is how many calls fail; zero means one.
	Times       int
	Code        int
	Description string
	RetryAfter  int // seconds
	MigrateTo   int64
}

func badRequest(why string) *Fault {
	return &Fault{Code: http.StatusBadRequest, Description: "Bad Request: " + why}
}

// Fail makes the next calls fail.
func (s *Server) Fail(f Fault) { s.change(func() { s.faults = append(s.faults, &f) }) }

// RateLimit answers the next calls of a method with 429.
func (s *Server) RateLimit(method string, times, retryAfterSeconds int) {
	s.Fail(Fault{Method: method, Times: times, Code: http.StatusTooManyRequests, Description: "Too Many Requests: retry later", RetryAfter: retryAfterSeconds})
}

// SetOutage starts or ends an outage, in which every call gets a gateway's 502 page.
func (s *Server) SetOutage(down bool) { s.change(func() { s.down = down }) }

// SetWebhook sets or removes a webhook. While there is one, getUpdates gets 409.
func (s *Server) SetWebhook(set bool) { s.change(func() { s.webhook = set }) }

// Calls gives the method of every request so far, failed ones too, in order.
func (s *Server) Calls() []string { return snapshot(s, &s.calls) }

func snapshot[T any](s *Server, list *[]T) []T {
	s.mu.Lock()
	defer s.mu.Unlock()
	return slices.Clone(*list)
}

func (s *Server) change(f func()) {
	s.mu.Lock()
	defer s.mu.Unlock()
	f()
	s.broadcast()
}

func (s *Server) broadcast() {
	close(s.changed)
	s.changed = make(chan struct{})
}

// Wait blocks until done is true, asking again after each change in the
// server. It fails the test, naming what, if that takes too long.
func (s *Server) Wait(what string, done func() bool) {
	s.t.Helper()
	limit := time.After(waitLimit)
	for {
		s.mu.Lock()
		changed := s.changed
		s.mu.Unlock()
		if done() {
			return
		}
		select {
		case <-changed:
		case <-limit:
			s.t.Fatalf("telegramtest: gave up waiting for %s\nmessages: %+v\ntoasts: %+v", what, s.Messages(), s.Toasts())
		}
	}
}

// A request holds each parameter as text, whether it came as a query, a form, multipart or JSON.
type request struct {
	*http.Request
	params map[string]string
	file   *Document
}

func parse(r *http.Request) (*request, error) {
	in := &request{Request: r, params: map[string]string{}}
	switch kind := r.Header.Get("Content-Type"); {
	case strings.HasPrefix(kind, "application/json"):
		var fields map[string]json.RawMessage
		if err := json.NewDecoder(r.Body).Decode(&fields); err != nil {
			return nil, err
		}
		for key, raw := range fields {
			var text string
			if json.Unmarshal(raw, &text) != nil {
				text = string(raw)
			}
			in.params[key] = text
		}
	case strings.HasPrefix(kind, "multipart/"):
		if err := r.ParseMultipartForm(maxUpload); err != nil {
			return nil, err
		}
		if file, header, err := r.FormFile("document"); err == nil {
			defer file.Close()
			content, err := io.ReadAll(file)
			if err != nil {
				return nil, err
			}
			in.file = &Document{Name: header.Filename, Content: string(content)}
		}
	}
	err := r.ParseForm()
	for key := range r.Form {
		in.params[key] = r.Form.Get(key)
	}
	return in, err
}

// decode reads a parameter that is JSON, and leaves into alone where there is none.
func (r *request) decode(key string, into any) *Fault {
	if text := r.params[key]; text != "" && json.Unmarshal([]byte(text), into) != nil {
		return badRequest("can't parse " + key)
	}
	return nil
}

func (s *Server) serve(w http.ResponseWriter, r *http.Request) {
	token, method, _ := strings.Cut(strings.TrimPrefix(r.URL.Path, "/bot"), "/")
	r.Body = http.MaxBytesReader(w, r.Body, maxUpload)
	in, err := parse(r)

	var result any
	var fault *Fault
	s.change(func() {
		s.calls = append(s.calls, method)
		switch {
		case s.down:
			fault = outage()
		case !strings.HasPrefix(r.URL.Path, "/bot"):
			fault = notFound()
		case token != s.Token:
			fault = &Fault{Code: http.StatusUnauthorized, Description: "Unauthorized"}
		case err != nil:
			fault = badRequest(err.Error())
		default:
			if fault = s.injected(method); fault == nil {
				result, fault = s.dispatch(method, in)
			}
		}
	})
	respond(w, result, fault)
}

func outage() *Fault   { return &Fault{Code: http.StatusBadGateway} }
func notFound() *Fault { return &Fault{Code: http.StatusNotFound, Description: "Not Found"} }

func (s *Server) injected(method string) *Fault {
	for i, f := range s.faults {
		if f.Method == "" || strings.EqualFold(f.Method, method) {
			if f.Times--; f.Times <= 0 {
				s.faults = slices.Delete(s.faults, i, i+1)
			}
			fault := *f
			return &fault
		}
	}
	return nil
}

func (s *Server) dispatch(method string, r *request) (any, *Fault) {
	switch strings.ToLower(method) {
	case "getme":
		return object{"id": 7000001, "is_bot": true, "first_name": "vion", "username": Username}, nil
	case "getupdates":
		return s.getUpdates(r)
	case "sendmessage":
		return s.sendMessage(r)
	case "senddocument":
		return s.sendDocument(r)
	case "editmessagetext":
		return s.edit(r, true)
	case "editmessagereplymarkup":
		return s.edit(r, false)
	case "answercallbackquery":
		return s.answerCallbackQuery(r)
	}
	return nil, notFound()
}

type object = map[string]any

func respond(w http.ResponseWriter, result any, f *Fault) {
	if f != nil && f.Description == "" {
		http.Error(w, "<html>"+http.StatusText(f.Code)+"</html>", f.Code)
		return
	}
	w.Header().Set("Content-Type", "application/json")
	body := object{"ok": true, "result": result}
	if f != nil {
		w.WriteHeader(f.Code)
		body = object{"ok": false, "error_code": f.Code, "description": f.Description}
		if f.RetryAfter != 0 {
			body["parameters"] = object{"retry_after": f.RetryAfter}
		} else if f.MigrateTo != 0 {
			body["parameters"] = object{"migrate_to_chat_id": f.MigrateTo}
		}
	}
	_ = json.NewEncoder(w).Encode(body) // fails only where the client has gone
}
