package notify

import (
	"slices"
	"strconv"
	"strings"
	"unicode"
)

// An update is the part of Telegram's Update that we read. The library's type
// predates forward_origin, so it cannot tell a forwarded message. An edit comes
// under another key, and is never seen.
type update struct {
	ID      int64    `json:"update_id"`
	Message *message `json:"message"`
	Query   *query   `json:"callback_query"`
}

type message struct {
	ID   int    `json:"message_id"`
	From user   `json:"from"`
	Chat chat   `json:"chat"`
	Date int64  `json:"date"`
	Text string `json:"text"`

	ForwardOrigin *struct{} `json:"forward_origin"`
	ForwardDate   int64     `json:"forward_date"`
	SenderChat    *struct{} `json:"sender_chat"`
	ViaBot        *struct{} `json:"via_bot"`
}

type query struct {
	ID   string `json:"id"`
	From user   `json:"from"`
	// Message may be absent, and then is in no chat.
	Message message `json:"message"`
	Data    string  `json:"data"`
}

type user struct {
	ID    int64 `json:"id"`
	IsBot bool  `json:"is_bot"`
}

type chat struct {
	ID       int64  `json:"id"`
	Username string `json:"username"`
}

// typed reports whether a person wrote m in their own name: it is not
// forwarded, nor from a bot, a channel or an anonymous administrator.
func (m *message) typed() bool {
	return m != nil && m.From.ID != 0 && !m.From.IsBot &&
		m.ForwardOrigin == nil && m.ForwardDate == 0 && m.SenderChat == nil && m.ViaBot == nil
}

// obeys reports whether a user speaks as the owner in a chat.
func (c Config) obeys(from user, in chat) bool {
	if from.ID == 0 || from.IsBot || in.ID == 0 || !slices.Contains(c.Owners, from.ID) {
		return false
	}
	if name, ok := strings.CutPrefix(c.ChatID, "@"); ok {
		return name != "" && strings.EqualFold(name, in.Username)
	}
	id, err := strconv.ParseInt(c.ChatID, 10, 64)
	return err == nil && id == in.ID
}

// parseCommand reads "/name@bot args". The name is empty where text is no command.
func parseCommand(text string) (name, bot, args string) {
	rest, ok := strings.CutPrefix(strings.TrimSpace(text), "/")
	if end := strings.IndexFunc(rest, unicode.IsSpace); end >= 0 {
		rest, args = rest[:end], strings.TrimSpace(rest[end:])
	}
	name, bot, _ = strings.Cut(rest, "@")
	if !ok || !isWord(name) {
		return "", "", ""
	}
	return strings.ToLower(name), bot, args
}

// cutName takes a deployment's name, in any case and of any number of words, from the front of args.
func cutName(args, name string) (rest string, ok bool) {
	if name == "" || len(args) < len(name) || !strings.EqualFold(args[:len(name)], name) {
		return args, false
	}
	after := args[len(name):]
	if rest = strings.TrimSpace(after); rest == after && rest != "" {
		return args, false
	}
	return rest, true
}
