// Package notify carries messages to the owner on Telegram, and the owner's
// commands and button presses back. It decides nothing but who the owner is:
// what to send, when to try again and what an answer means are the caller's.
package notify

import (
	"context"
	"time"
)

// Config names a bot, the owner's chat and the deployment that speaks.
type Config struct {
	// APIURL is the base of a Bot API server, such as http://127.0.0.1:8081.
	// Empty means Telegram's own.
	APIURL string
	Token  string
	// ChatID is a number, or the @name of a public channel or group.
	ChatID string
	// Owners are the user ids whose commands and presses count. With none, nobody's do.
	Owners []int64
	// Deployment is the name that heads every message.
	Deployment string
	// ID tells apart the deployments that share a bot: 1 to 23 letters, digits, "-" or "_".
	ID string
}

// A Message is plain text throughout: nothing in it is read as markup. In
// Title, Footer and labels a /command can be tapped, so an agent's words belong
// in a Fact's value or in Verbatim.
type Message struct {
	Title string
	Facts []Fact
	// Verbatim is the action. It is never cut: what does not fit is attached whole.
	Verbatim string
	Footer   string
	// Checkpoint is a signed note. It is never cut or changed.
	Checkpoint string
	Buttons    []Button
}

// A Fact is one labelled line. Its value may come from an agent, so it is shown as code.
type Fact struct{ Label, Value string }

// A Button comes back as a Press with its Data, which is at most 63 bytes less the length of Config.ID.
type Button struct{ Label, Data string }

// A Command is "/name args" from an owner in the configured chat.
type Command struct {
	// Name is in lower case, with no slash and no @bot.
	Name string
	// Args is the rest, without a first argument that named the deployment.
	Args string
	User int64
	// Sent is when the owner wrote it, to the second. Telegram keeps a command
	// for a day while nothing listens, so a handler should refuse a stale one.
	Sent time.Time
}

// A Press is an owner's tap on a button in the configured chat. A client can
// send any Data, and send it twice, so the handler must check it.
type Press struct {
	Data      string
	MessageID int
	User      int64
}

// A Handler acts on what the owner says. One Listen never makes two calls at
// once. A call must return promptly, and its context outlives that of Listen
// by a few seconds, so that an answer which ends the wait is still completed.
type Handler interface {
	// Command returns the reply. An empty one is not sent.
	Command(context.Context, Command) Message
	// Press returns a short text that is flashed to the owner.
	Press(context.Context, Press) (toast string)
	// Trouble is told of each new failure, and is given nil when it is mended.
	Trouble(error)
}
