package notify

import (
	"cmp"
	"errors"
	"fmt"
	"net/http"
	"net/url"
	"strings"
	"time"

	tgbotapi "github.com/go-telegram-bot-api/telegram-bot-api/v5"
)

// ErrBusy is returned by Discover while a listener polls the same bot.
var ErrBusy = errors.New("another vion process is listening to this bot; close it and try again")

// A RetryError is a failure that may pass: a rate limit, an outage or a time-out.
type RetryError struct {
	// After is how long the server asked us to wait, or zero where it did not say.
	After time.Duration
	Cause string
}

func (e *RetryError) Error() string { return "telegram: " + e.Cause }

// A RefusedError is a failure that no retry can mend until the owner acts on Hint.
type RefusedError struct {
	// Code is the HTTP status, or zero where the request was not sent.
	Code        int
	Cause, Hint string
}

func (e *RefusedError) Error() string {
	if e.Hint == "" {
		return "telegram: " + e.Cause
	}
	return "telegram: " + e.Cause + "; " + e.Hint
}

// classify turns a failed call into a RetryError or a RefusedError. It keeps
// only text and wraps nothing, because the library's errors hold the token.
func (b *Bot) classify(status int, err error) error {
	if request, ok := errors.AsType[*url.Error](err); ok {
		err = request.Err
	}
	cause := b.withoutToken(err.Error())
	var answer *tgbotapi.Error
	if !errors.As(err, &answer) {
		answer = new(tgbotapi.Error)
		if status != 0 && status != http.StatusOK {
			cause = fmt.Sprintf("the server answered %d %s", status, http.StatusText(status))
		}
	}
	// The library leaves out the code of a failed upload.
	code := cmp.Or(answer.Code, status)
	cause = clip(visibleLine(cause), 300)
	if code < 300 || code >= 500 || code == http.StatusTooManyRequests || code == http.StatusRequestTimeout {
		seconds := min(max(answer.RetryAfter, 0), 24*60*60)
		return &RetryError{After: time.Duration(seconds) * time.Second, Cause: cause}
	}
	return &RefusedError{Code: code, Cause: cause, Hint: hint(code, answer)}
}

func hint(code int, answer *tgbotapi.Error) string {
	says := func(words string) bool { return strings.Contains(answer.Message, words) }
	switch {
	case answer.MigrateToChatID != 0:
		return fmt.Sprintf("the group became a supergroup: set the chat id to %d", answer.MigrateToChatID)
	case code < http.StatusBadRequest:
		return "a redirect is never followed with the bot token: set the API URL to the server's final address"
	case code == http.StatusUnauthorized:
		return "the bot token is wrong or revoked: get it from @BotFather"
	case code == http.StatusNotFound:
		return "check the bot token and the API URL"
	case code == http.StatusConflict && says("webhook"):
		return "this bot has a webhook, so answers cannot be read (409): give vion a bot of its own"
	case code == http.StatusConflict:
		return "something else polls this bot and takes its answers (409): give vion a bot of its own"
	case says("blocked"):
		return "unblock the bot in Telegram"
	case says("chat not found"):
		return "check the chat id, and send the bot a message first"
	case code == http.StatusForbidden || says("rights"):
		return "start the bot, or add it to the chat and let it post"
	}
	return ""
}

// withoutToken removes the token, and its secret half where that stands alone.
func (b *Bot) withoutToken(text string) string {
	const mark, shortestSecret = "[bot token]", 16
	if b.config.Token != "" {
		text = strings.ReplaceAll(text, b.config.Token, mark)
	}
	if _, secret, _ := strings.Cut(b.config.Token, ":"); len(secret) >= shortestSecret {
		text = strings.ReplaceAll(text, secret, mark)
	}
	return text
}

// retryAfter gives the wait that the server asked for, and whether a retry can help at all.
func retryAfter(err error) (time.Duration, bool) {
	if retry, ok := errors.AsType[*RetryError](err); ok {
		return retry.After, true
	}
	return 0, false
}

// refusedWith reports whether the server refused a call with these words.
func refusedWith(err error, words string) bool {
	refused, ok := errors.AsType[*RefusedError](err)
	return ok && strings.Contains(refused.Cause, words)
}
