package orchestrator

import (
	"errors"
	"os"
	"time"

	"github.com/go-json-experiment/json"

	"github.com/vion-runtime/vion/notify"
)

const (
	firstRetry, lastRetry = time.Second, 15 * time.Second
	// refusalPause spaces out tries that only the owner can make succeed.
	refusalPause = time.Minute
)

// courierState is a pair of notes that processes leave each other on how Telegram is doing. Losing them costs one early retry.
type courierState struct{ sending, polling string }

// A sendingNote says why the last try to send failed, and when to try again.
type sendingNote struct {
	Trouble   string    `json:"trouble"`
	Failures  int       `json:"failures"`
	NotBefore time.Time `json:"notBefore"`
	Refused   bool      `json:"refused"`
}

func (g *Governor) courierState() courierState {
	return courierState{sending: g.deployment.Own("sending.json"), polling: g.deployment.Own("polling.txt")}
}

func (c courierState) read() (note sendingNote) {
	if data, err := os.ReadFile(c.sending); err == nil && json.Unmarshal(data, &note) == nil {
		return note
	}
	return sendingNote{}
}

func (c courierState) noteSending(failure error) {
	if failure == nil {
		_ = os.Remove(c.sending)
		return
	}
	note := sendingNote{Trouble: failure.Error(), Failures: c.read().Failures + 1}
	pause := min(firstRetry<<min(note.Failures-1, 8), lastRetry)
	var retry *notify.RetryError
	var refused *notify.RefusedError
	switch {
	case errors.As(failure, &refused):
		pause, note.Refused = refusalPause, true
	case errors.As(failure, &retry) && retry.After > 0:
		pause = retry.After
	}
	note.NotBefore = time.Now().Add(pause)
	data, _ := json.Marshal(note)
	_ = os.WriteFile(c.sending, data, 0o600)
}

func (c courierState) notePolling(failure error) {
	if failure == nil {
		_ = os.Remove(c.polling)
		return
	}
	_ = os.WriteFile(c.polling, []byte(failure.Error()), 0o600)
}

// refused reports whether Telegram turned us away too lately to try again.
func (c courierState) refused() bool {
	note := c.read()
	return note.Refused && time.Now().Before(note.NotBefore)
}

// trouble says what stands in the way of what is being tried.
func (c courierState) trouble(sending, listening bool) string {
	if note := c.read(); sending && note.Trouble != "" {
		return note.Trouble
	}
	text, _ := os.ReadFile(c.polling)
	if len(text) > 0 && !listening {
		return "when last listening: " + string(text)
	}
	return string(text)
}

func (c courierState) clear() {
	c.noteSending(nil)
	c.notePolling(nil)
}
